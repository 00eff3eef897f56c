"""The signals that fitted weights turn into calibrated scores.

A second-hop passage looks irrelevant to the question alone, so a passage is also described by
the sub-queries that it answers and by the passages that lead to it and from it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping

from ponder.conventions.scores import sigmoid
from ponder.text import terms, words
from ponder.v1.evidence_pb2 import LINK_KIND_ABOUT, LINK_KIND_BACK, LINK_KIND_SHARED
from ponder_evaluation.case import Case, Lead, is_open, shares
from ponder_evaluation.judging.extraction import Extract, extracts

Features = dict[str, float]
Pair = tuple[str, str]  # An anchor, and a passage that it led to.

_WEAK_PAIR = 0.1
_LINK_NAMES = {LINK_KIND_ABOUT: "about", LINK_KIND_BACK: "back", LINK_KIND_SHARED: "shared"}


def answer_features(case: Case, extract: Extract) -> Features:
    lead, margin = extract.lead, extract.span.margin
    return {
        "margin": max(-10, min(margin, 14)) / 10,
        "relevance": lead.relevance / 10,
        "names_covered": lead.names_covered**2,
        "similarity": lead.similarity,
        # A question that may hide a hop is often answered of the wrong thing.
        "simple": float(case.plan.complexity == 1),
        "lone_margin": (len(case.sub_queries) == 1) * max(-10, min(margin, 14)) / 10,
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
            note_leads("step", leads, trust)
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
        row["question_names"] = case.names_covered(case.question, passage_id) ** 2
        row["question_length"] = length
        row["plan_alone"] = float(alone)
        row["plan_compares"] = float(case.plan.HasField("criterion"))
    return rows


def pair_features(case: Case, prior: Mapping[str, float]) -> dict[Pair, Features]:
    """How an anchor and each passage that it led to meet the question together."""
    # The reader's answers show which of a passage's names the question is after.
    answered = {
        (reading.passage_id, word): sigmoid(span.margin / 4 + 1) / (1 + place)
        for reading in case.readings.values()
        for place, span in reversed(list(enumerate(reading.spans)))
        for word in words(span.text)[:8]
    }
    rows = {}
    for search in case.hops:
        anchor, rest = search.probe.anchor_id, search.probe.text
        hits = [hit for hit in search.hits if {anchor, hit.passage_id} <= prior.keys()]
        relevance = {hit.passage_id: case.relevance(rest, hit) for hit in hits}
        share = shares(relevance, 2)
        for hit in hits:
            key, link = hit.passage_id, hit.link
            rows[anchor, key] = {
                _LINK_NAMES.get(link.kind, "shared"): link.strength,
                "context": link.strength * link.context,
                "answer": link.strength * answered.get((anchor, _last_word(link.name)), 0),
                "relevance": sigmoid((relevance[key] + 2) / 3),
                "share": share[key],
                "similarity": hit.similarity,
                "gain": case.covered(rest, key),
                "covered": case.covered(case.question, anchor, key) ** 2,
                "names_covered": case.names_covered(case.question, anchor, key) ** 2,
                "anchor_prior": prior[anchor] ** 0.5,
                "prior": prior[key] ** 0.5,
            }
    return rows


def chain_features(
    case: Case, prior: Mapping[str, float], pairs: Mapping[Pair, float]
) -> dict[str, Features]:
    """How each passage stands to the others, given their direct scores and those of the pairs."""
    rows: dict[str, Features] = {key: defaultdict(float) for key in case.passages}

    def note(passage_id: str, **values: float) -> None:
        for name, value in values.items():
            rows[passage_id][name] = max(rows[passage_id][name], value)

    best_pair = max([_WEAK_PAIR, *pairs.values()])
    best_from = {anchor: score for (anchor, _), score in sorted(pairs.items(), key=lambda p: p[1])}
    for (anchor, key), score in pairs.items():
        note(key, reached=score**0.5, reached_best=score / best_pair)
        note(key, reached_first=prior[anchor] * (score / (best_from[anchor] + 0.01)) ** 0.5)
        note(anchor, leads=score**0.5, leads_best=score / best_pair)

    ranked = sorted(prior, key=lambda key: -prior[key])
    for place, key in enumerate(ranked):
        rivals = [o for o in ranked[:4] if case.document_of(o) != case.document_of(key)]
        ahead = ranked[: min(place, 2)]
        note(
            key,
            prior=prior[key],
            prior_rank=1 / (1 + place),
            rivals=sum(prior[other] for other in rivals) / 3,
            adds=case.covered(case.question, key, *ahead) - case.covered(case.question, *ahead),
        )
    return rows


def clue_features(case: Case) -> dict[tuple[str, str], Features]:
    """How each document meets a long question. Its clauses are scattered, so passages pool."""
    rows: dict[tuple[str, str], Features] = {
        case.document_of(key): defaultdict(float) for key in case.passages
    }
    lists = [("whole", case.whole_leads), *(("clue", leads) for leads in case.leads.values())]
    for group, leads in lists:
        top_sentence = max((lead.in_one_sentence for lead in leads), default=0)
        top_relevance = max((lead.relevance for lead in leads), default=0)
        # A clue that nothing matches well has a best match too, which means little.
        firmness = top_sentence if group == "clue" else 1
        seen: list[tuple[str, str]] = []
        for lead in sorted(leads, key=lambda lead: -lead.keyword):
            document = case.document_of(lead.passage_id)
            seen += [document] * (document not in seen)
            signals = {
                "keyword": lead.keyword**2,
                "keyword_rank": 1 / (1 + seen.index(document)),
                "similarity": lead.similarity,
                "sentence": lead.in_one_sentence,
                "sentence_lead": firmness * math.exp(8 * (lead.in_one_sentence - top_sentence)),
                "relevance": sigmoid(lead.relevance / 3),
                "relevance_lead": firmness * math.exp((lead.relevance - top_relevance) / 2),
            }
            for name, value in signals.items():
                rows[document][f"{group}_{name}"] = max(rows[document][f"{group}_{name}"], value)

    for leads in case.leads.values():
        merit: dict[tuple[str, str], float] = {}
        for lead in sorted(leads, key=_merit_for_clue):
            merit[case.document_of(lead.passage_id)] = _merit_for_clue(lead)
        for document, share in shares(merit, 1).items():
            rows[document]["clue_share"] = max(rows[document]["clue_share"], share**0.5)
            rows[document]["clue_shares"] += share**0.5 / len(case.leads)

    clues = " . ".join(clue.text for clue in case.plan.sub_queries)
    clearest = sorted(max((x.in_one_sentence for x in leads), default=0) for _, leads in lists[1:])
    for document, row in rows.items():
        own = [key for key in case.passages if case.document_of(key) == document]
        row["document_covered"] = case.covered(clues, *own)
        row["document_names"] = case.names_covered(clues, *own) ** 2
        row["clues_met"] = sum(clearest[-2:]) / max(1, len(clearest[-2:]))
    return rows


def _merit_for_clue(lead: Lead) -> float:
    return lead.relevance / 4 + 6 * lead.in_one_sentence + 3 * lead.keyword + 4 * lead.similarity


def _last_word(name: str) -> str:
    return "".join(words(name)[-1:])
