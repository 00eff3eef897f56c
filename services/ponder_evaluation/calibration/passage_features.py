"""The signals that say whether a passage is evidence for the question.

A second-hop passage looks irrelevant to the question alone, so a passage is also described by
the sub-queries that it answers and by the passages that lead to it and from it.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ponder.conventions.scores import sigmoid
from ponder.text import terms, words
from ponder.v1.evidence_pb2 import LINK_KIND_ABOUT, LINK_KIND_BACK, LINK_KIND_SHARED
from ponder_evaluation.calibration.model import Features
from ponder_evaluation.candidates import Candidate
from ponder_evaluation.evidence import Evidence, Match, shares

Pair = tuple[str, str]  # An anchor, and a passage that it led to.

_WEAK_PAIR = 0.1
_LINK_NAMES = {LINK_KIND_ABOUT: "about", LINK_KIND_BACK: "back", LINK_KIND_SHARED: "shared"}


Candidates = Mapping[str, Sequence[Candidate]]  # By step.


def direct_features(evidence: Evidence, candidates: Candidates) -> dict[str, Features]:
    """How each passage meets the question and the sub-queries, whatever leads to it."""
    rows: dict[str, Features] = {key: defaultdict(float) for key in evidence.passages}

    def note(passage_id: str, group: str, **values: float) -> None:
        for name, value in values.items():
            key = f"{group}_{name}"
            rows[passage_id][key] = max(rows[passage_id][key], value)

    def note_matches(group: str, matches: list[Match], trust: float = 1.0) -> None:
        share = shares({match.passage_id: match.promise for match in matches}, 2)
        for rank, match in enumerate(matches):
            note(
                match.passage_id,
                group,
                share=trust * share[match.passage_id],
                rank=trust / (1 + rank),
                relevance=trust * sigmoid((match.relevance - 2) / 3),
                keyword=trust * match.keyword**2,
                similarity=trust * match.similarity,
                covered=trust * match.covered**2,
                named=trust * match.named,
            )

    confidence = {
        key: max((c.extracted_chance for c in own), default=0) for key, own in candidates.items()
    }
    note_matches("whole", evidence.whole_matches)
    alone = len(evidence.sub_queries) == 1
    for key, matches in evidence.matches.items():
        sub_query = evidence.sub_queries[key]
        trust = 0.4 + 0.6 * confidence.get(sub_query.dependency, 1.0)
        if not alone:
            note_matches("step", matches, trust)
        follows = [
            confidence.get(s.id, 0) for s in evidence.plan.sub_queries if s.dependency == key
        ]
        for candidate in candidates.get(key, ()):
            note(candidate.match.passage_id, "answer", unit=trust * candidate.prior)
        extracted = [c for c in candidates.get(key, ()) if c.extracted]
        for rank, candidate in enumerate(sorted(extracted, key=lambda c: -c.extracted_chance)):
            note(
                candidate.match.passage_id,
                "answer",
                margin=trust * sigmoid(candidate.extracted_margin / 3),
                best=trust * confidence[key] * (rank == 0),
                leads_on=max(follows, default=0) * (rank == 0),
            )

    length = min(len(terms(evidence.question)), 16) / 16
    for passage_id, row in rows.items():
        row["question_covered"] = evidence.covered(evidence.question, passage_id)
        row["question_names"] = evidence.names_covered(evidence.question, passage_id) ** 2
        row["question_length"] = length
        row["plan_involved"] = float(evidence.plan.complexity > 1)
        row["plan_alone"] = float(alone)
        row["plan_compares"] = float(evidence.plan.HasField("criterion"))
    return rows


def pair_features(
    evidence: Evidence, candidates: Candidates, prior: Mapping[str, float]
) -> dict[Pair, Features]:
    """How an anchor and each passage that it led to meet the question together."""
    # The reader's answers show which of a passage's names the question is after.
    answered = {
        (candidate.match.passage_id, word): sigmoid(span.margin / 4 + 1) / (1 + place)
        for own in candidates.values()
        for candidate in own
        for place, span in reversed(list(enumerate(candidate.reading.extracted)))
        for word in words(span.text)[:8]
    }
    rows = {}
    for search in evidence.hops:
        anchor, rest = search.probe.anchor_id, search.probe.text
        hits = [hit for hit in search.hits if {anchor, hit.passage_id} <= prior.keys()]
        relevance = {hit.passage_id: evidence.relevance(rest, hit) for hit in hits}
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
                "gain": evidence.covered(rest, key),
                "covered": evidence.covered(evidence.question, anchor, key) ** 2,
                "names_covered": evidence.names_covered(evidence.question, anchor, key) ** 2,
                "anchor_prior": prior[anchor] ** 0.5,
                "prior": prior[key] ** 0.5,
            }
    return rows


def chain_features(
    evidence: Evidence, prior: Mapping[str, float], pairs: Mapping[Pair, float]
) -> dict[str, Features]:
    """How each passage stands to the others, given their direct scores and those of the pairs."""
    rows: dict[str, Features] = {key: defaultdict(float) for key in evidence.passages}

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
        rivals = [o for o in ranked[:4] if evidence.document_of(o) != evidence.document_of(key)]
        ahead = ranked[: min(place, 2)]
        note(
            key,
            prior=prior[key],
            prior_rank=1 / (1 + place),
            rivals=sum(prior[other] for other in rivals) / 3,
            adds=evidence.covered(evidence.question, key, *ahead)
            - evidence.covered(evidence.question, *ahead),
        )
    return rows


def clue_features(evidence: Evidence) -> dict[tuple[str, str], Features]:
    """How each document meets a long question. Its clauses are scattered, so passages pool."""
    rows: dict[tuple[str, str], Features] = {
        evidence.document_of(key): defaultdict(float) for key in evidence.passages
    }
    lists = [
        ("whole", evidence.whole_matches),
        *(("clue", matches) for matches in evidence.matches.values()),
    ]
    for group, matches in lists:
        top_sentence = max((match.in_one_sentence for match in matches), default=0)
        top_relevance = max((match.relevance for match in matches), default=0)
        # A clue that nothing matches well has a best match too, which means little.
        firmness = top_sentence if group == "clue" else 1
        seen: list[tuple[str, str]] = []
        for match in sorted(matches, key=lambda match: -match.keyword):
            document = evidence.document_of(match.passage_id)
            seen += [document] * (document not in seen)
            signals = {
                "keyword": match.keyword**2,
                "keyword_rank": 1 / (1 + seen.index(document)),
                "similarity": match.similarity,
                "sentence": match.in_one_sentence,
                "sentence_lead": firmness * math.exp(8 * (match.in_one_sentence - top_sentence)),
                "relevance": sigmoid(match.relevance / 3),
                "relevance_lead": firmness * math.exp((match.relevance - top_relevance) / 2),
            }
            for name, value in signals.items():
                rows[document][f"{group}_{name}"] = max(rows[document][f"{group}_{name}"], value)

    for matches in evidence.matches.values():
        merit: dict[tuple[str, str], float] = {}
        for match in sorted(matches, key=_merit_for_clue):
            merit[evidence.document_of(match.passage_id)] = _merit_for_clue(match)
        for document, share in shares(merit, 1).items():
            rows[document]["clue_share"] = max(rows[document]["clue_share"], share**0.5)
            rows[document]["clue_shares"] += share**0.5 / len(evidence.matches)

    clues = " . ".join(clue.text for clue in evidence.plan.sub_queries)
    clearest = sorted(
        max((x.in_one_sentence for x in matches), default=0) for _, matches in lists[1:]
    )
    for document, row in rows.items():
        own = [key for key in evidence.passages if evidence.document_of(key) == document]
        row["document_covered"] = evidence.covered(clues, *own)
        row["document_names"] = evidence.names_covered(clues, *own) ** 2
        row["clues_met"] = sum(clearest[-2:]) / max(1, len(clearest[-2:]))
    return rows


def _merit_for_clue(match: Match) -> float:
    return (
        match.relevance / 4 + 6 * match.in_one_sentence + 3 * match.keyword + 4 * match.similarity
    )


def _last_word(name: str) -> str:
    return "".join(words(name)[-1:])
