"""Weighs a language model's opinions into the local judge's findings and scores.

The local judgement is the floor. An opinion moves the odds, and it cannot overturn what the local
judge is sure of or invent an answer, so a weak model does little harm.
"""

import math
from collections.abc import Sequence

from ponder.conventions.scores import sigmoid
from ponder.text import terms
from ponder.v1.documents_pb2 import IMPORTANCE_HIGH, IMPORTANCE_LOW, IMPORTANCE_MEDIUM
from ponder.v1.evaluation_pb2 import Opinion
from ponder.v1.evidence_pb2 import Finding, Judgement, Ranked
from ponder_evaluation.case import Case
from ponder_evaluation.judging.extraction import wants_phrase
from ponder_evaluation.judging.findings import whole_finding

# Shifts of log-odds. They are chosen, not fitted: each model would need a fit of its own.
_ENDORSED = 2.0
_REJECTED = -1.0
# The local judge is not overruled where it is this sure.
_SURE = 0.8
# Above any that the reader gives, so that the conclusion prefers an answer that was judged twice.
_ENDORSED_MARGIN = 30.0


def weigh_in(
    case: Case, judgement: Judgement, opinions: Sequence[Opinion], threshold: float
) -> None:
    """`opinions` are in the order in which they were given."""
    if not opinions:
        return
    ranking = {ranked.passage_id: ranked for ranked in judgement.ranking}
    opinions = [o for o in opinions if ranking.keys() >= {*o.shown_ids, *o.relevant_ids}]
    latest = {opinion.sub_query_id: opinion for opinion in opinions}
    proving = set()
    for finding in judgement.findings:
        if (opinion := latest.get(finding.sub_query_id)) and _revise(case, finding, opinion):
            proving.add(finding.passage_ids[0])

    endorsed = {key: opinion for opinion in opinions for key in opinion.relevant_ids}
    proves = {f.passage_ids[0]: f for f in reversed(judgement.findings) if f.settled}
    rejected = {key for opinion in opinions for key in opinion.shown_ids} - {*endorsed, *proves}
    for key, ranked in ranking.items():
        if key in proving:
            ranked.score = max(_vouched_for(ranked.score), threshold)
        elif key in endorsed:
            ranked.score = _shifted(ranked.score, _ENDORSED)
        elif key in rejected and ranked.score < _SURE:
            ranked.score = _shifted(ranked.score, _REJECTED)
        _describe(ranked, proves.get(key), endorsed.get(key), threshold)
    judgement.ranking.sort(key=lambda ranked: (ranked.passage_id not in proves, -ranked.score))
    judgement.whole.CopyFrom(whole_finding(case, list(judgement.findings)))


def _revise(case: Case, finding: Finding, opinion: Opinion) -> bool:
    """Whether the finding now rests on a passage that the model vouches for."""
    sure = finding.settled and finding.confidence >= _SURE
    sub_query = case.sub_queries[finding.sub_query_id]
    needs_phrase = wants_phrase(case, sub_query) and not case.takes_account(sub_query)
    if opinion.HasField("answer"):
        source = opinion.relevant_ids[0]
        if _agree(finding.answer.text, opinion.answer.text):
            source = finding.passage_ids[0]
        elif sure and source != finding.passage_ids[0]:
            return False
        else:
            finding.answer.CopyFrom(opinion.answer)
        finding.answer.margin = _ENDORSED_MARGIN
    elif opinion.relevant_ids and not opinion.gap and not needs_phrase:
        source = finding.passage_ids[0] if finding.settled else opinion.relevant_ids[0]
    else:
        if opinion.gap and not sure:
            finding.confidence = _shifted(finding.confidence, _REJECTED)
            finding.gaps[:] = [opinion.gap]
            # Part of an account is still worth giving. A doubtful fact is not.
            finding.settled &= bool(opinion.relevant_ids) or not needs_phrase
        return False
    finding.passage_ids[:] = dict.fromkeys([source, *opinion.relevant_ids, *finding.passage_ids])
    finding.confidence, finding.settled = _vouched_for(finding.confidence), True
    del finding.gaps[:]
    return True


def _agree(one: str, other: str) -> bool:
    """The reader's words stand if the model's hold them, since the reader's are the tighter."""
    return bool(terms(one)) and set(terms(one)) <= set(terms(other))


def _describe(
    ranked: Ranked, proved: Finding | None, endorsement: Opinion | None, threshold: float
) -> None:
    ranked.importance = IMPORTANCE_MEDIUM if ranked.score >= threshold else IMPORTANCE_LOW
    if proved:
        ranked.importance = IMPORTANCE_HIGH
    if endorsement and endorsement.reasoning:
        ranked.reason = endorsement.reasoning


def _vouched_for(chance: float) -> float:
    """The local models read only English well, so their doubt does not count against it."""
    return _shifted(max(chance, 0.5), _ENDORSED)


def _shifted(chance: float, log_odds: float) -> float:
    bounded = min(max(chance, 1e-6), 1 - 1e-6)
    return sigmoid(math.log(bounded / (1 - bounded)) + log_odds)
