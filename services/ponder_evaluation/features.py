"""The signals that fitted weights turn into calibrated scores.

A second-hop passage looks irrelevant to the question alone, so a passage is also described by
the sub-queries that it answers and by the passages that lead to it and from it.
"""

from collections import defaultdict
from collections.abc import Mapping

from ponder.scores import sigmoid
from ponder.text import terms
from ponder.v1.evidence_pb2 import LINK_KIND_ABOUT, LINK_KIND_BACK, LINK_KIND_SHARED
from ponder_evaluation.case import Case, Lead, is_open, shares
from ponder_evaluation.extraction import Extract, extracts

Features = dict[str, float]

_LINK_NAMES = {LINK_KIND_ABOUT: "about", LINK_KIND_BACK: "back", LINK_KIND_SHARED: "shared"}


def answer_features(extract: Extract) -> Features:
    lead, margin = extract.lead, extract.span.margin
    return {
        "margin": max(-10, min(margin, 14)) / 10,
        "relevance": lead.relevance / 10,
        "covered": lead.covered,
        "similarity": lead.similarity,
    }


def direct_features(case: Case, confidence: Mapping[str, float]) -> dict[str, Features]:
    """How each passage meets the question and the sub-queries, whatever leads to it."""
    rows: dict[str, Features] = {key: defaultdict(float) for key in case.passages}

    def note(passage_id: str, group: str, **values: float) -> None:
        for name, value in values.items():
            key = f"{group}_{name}"
            rows[passage_id][key] = max(rows[passage_id][key], value)

    def note_leads(group: str, leads: list[Lead], trust: float = 1.0) -> None:
        share = shares({lead.passage_id: lead.promise for lead in leads}, 2)
        for rank, lead in enumerate(leads):
            note(
                lead.passage_id,
                group,
                share=trust * share[lead.passage_id],
                rank=trust / (1 + rank),
                relevance=trust * sigmoid((lead.relevance - 2) / 3),
                keyword=trust * lead.keyword**2,
                similarity=trust * lead.similarity,
                covered=trust * lead.covered**2,
                named=trust * lead.named,
            )

    note_leads("whole", case.whole_leads)
    alone = len(case.sub_queries) == 1
    for key, leads in case.leads.items():
        sub_query = case.sub_queries[key]
        trust = 0.4 + 0.6 * confidence.get(sub_query.dependency, 1.0)
        if not alone and not is_open(sub_query):
            note_leads("clue" if sub_query.clue else "step", leads, trust)
        follows = [confidence.get(s.id, 0) for s in case.plan.sub_queries if s.dependency == key]
        for rank, extract in enumerate(extracts(case, sub_query)):
            note(
                extract.lead.passage_id,
                "answer",
                margin=trust * sigmoid(extract.span.margin / 3),
                best=trust * confidence[key] * (rank == 0),
                leads_on=max(follows, default=0) * (rank == 0),
            )

    length = min(len(terms(case.question)), 16) / 16
    for passage_id, row in rows.items():
        row["question_covered"] = case.covered(case.question, passage_id)
        row["question_length"] = length
        row["plan_alone"] = float(alone)
        row["plan_clues"] = float(any(sub_query.clue for sub_query in case.plan.sub_queries))
        row["plan_compares"] = float(case.plan.HasField("criterion"))
    return rows


def chain_features(case: Case, prior: Mapping[str, float]) -> dict[str, Features]:
    """How each passage stands to the others, given how likely each of those is to be evidence."""
    rows: dict[str, Features] = {key: defaultdict(float) for key in case.passages}

    def note(passage_id: str, weight: float, **values: float) -> None:
        for name, value in values.items():
            rows[passage_id][name] = max(rows[passage_id][name], weight * value)

    for search in case.hops:
        anchor, rest = search.probe.anchor_id, search.probe.text
        hits = [hit for hit in search.hits if {anchor, hit.passage_id} <= prior.keys()]
        relevance = {hit.passage_id: case.relevance(rest, hit) for hit in hits}
        bonus = {
            hit.passage_id: hit.link.strength * (2 + 4 * (hit.link.kind == LINK_KIND_ABOUT))
            + 2 * hit.link.context
            for hit in hits
        }
        share = shares({key: relevance[key] + bonus[key] for key in relevance}, 2)
        for hit in hits:
            key, link, kind = hit.passage_id, hit.link, _LINK_NAMES[hit.link.kind]
            gain = case.covered(rest, key)
            note(
                key,
                prior[anchor],
                **{f"link_{kind}": link.strength, f"link_{kind}_gain": link.strength * gain},
                link_context=link.context * link.strength,
                link_share=share[key],
                link_relevance=sigmoid((relevance[key] + 2) / 3),
                link_similarity=hit.similarity,
                link_completes=case.covered(case.question, anchor, key) ** 3,
            )
            note(anchor, prior[key], **{f"leads_{kind}": link.strength}, leads_gain=gain)

    ranked = sorted(prior, key=lambda key: -prior[key])
    for place, key in enumerate(ranked):
        rivals = [other for other in ranked[:4] if other != key]
        ahead = ranked[: min(place, 2)]
        siblings = [o for o in ranked[:12] if o != key and _same_document(case, key, o)]
        note(
            key,
            1.0,
            prior=prior[key],
            prior_rank=1 / (1 + place),
            rivals=sum(prior[other] for other in rivals) / 3,
            sibling=max((prior[other] for other in siblings), default=0),
            adds=case.covered(case.question, key, *ahead) - case.covered(case.question, *ahead),
        )
    return rows


def _same_document(case: Case, one: str, other: str) -> bool:
    first, second = case.passages[one], case.passages[other]
    return (first.collection, first.document_id) == (second.collection, second.document_id)
