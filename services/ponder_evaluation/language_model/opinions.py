"""Weighs a language model's opinions into the local judge's findings and scores.

The local judgement is the floor. An opinion moves the odds, and it cannot overturn what the local
judge is sure of or invent an answer, so a weak model does little harm.
"""

from collections.abc import Sequence

from ponder.conventions.scores import sigmoid
from ponder.text import terms
from ponder.v1.evaluation_pb2 import Opinion
from ponder.v1.evidence_pb2 import Finding
from ponder_evaluation.calibration.model import log_odds
from ponder_evaluation.evidence import Evidence

# Shifts of log-odds. They are chosen, not fitted: each model would need a fit of its own.
_ENDORSED = 2.0
_REJECTED = -1.0
# The local judge is not overruled where it is this sure.
_SURE = 0.8


def weigh_in(
    evidence: Evidence,
    findings: Sequence[Finding],
    scores: dict[str, float],
    opinions: Sequence[Opinion],
) -> None:
    """Changes the findings and the passages' scores. `opinions` are the oldest first."""
    opinions = [o for o in opinions if scores.keys() >= {*o.shown_ids, *o.relevant_ids}]
    latest = {opinion.sub_query_id: opinion for opinion in opinions}
    for finding in findings:
        if opinion := latest.get(finding.sub_query_id):
            _revise(evidence, finding, opinion)
    endorsed = {key for opinion in opinions for key in opinion.relevant_ids}
    for key in {key for opinion in opinions for key in opinion.shown_ids} | endorsed:
        if key in endorsed or scores[key] < _SURE:
            scores[key] = _shifted(scores[key], _ENDORSED if key in endorsed else _REJECTED)


def _revise(evidence: Evidence, finding: Finding, opinion: Opinion) -> None:
    sure = finding.settled and finding.confidence >= _SURE
    step = evidence.sub_queries[finding.sub_query_id]
    if opinion.answer:
        source = opinion.relevant_ids[0]
        # The reader's words stand if the model's hold them, since the reader's are the tighter.
        if terms(finding.phrase) and set(terms(finding.phrase)) <= set(terms(opinion.answer)):
            source = finding.passage_ids[0]
        elif sure and source != finding.passage_ids[0]:
            return
        else:
            finding.phrase, finding.phrase_confidence = opinion.answer, 0
        finding.phrase_confidence = _vouched_for(finding.phrase_confidence)
    elif opinion.relevant_ids and not opinion.gap and not evidence.needs_phrase(step):
        source = finding.passage_ids[0] if finding.settled else opinion.relevant_ids[0]
    else:
        if opinion.gap and not sure:
            finding.confidence = _shifted(finding.confidence, _REJECTED)
            finding.phrase_confidence = _shifted(finding.phrase_confidence, _REJECTED)
            finding.gaps[:] = [opinion.gap]
            # Part of an account is still worth giving. A doubtful fact is not.
            finding.settled &= bool(opinion.relevant_ids) and not evidence.needs_phrase(step)
        return
    if source != finding.passage_ids[0] or not finding.settled:
        unit = evidence.closest_unit(source, opinion.answer or step.text)
        del finding.proofs[:]
        finding.proofs.extend(unit.proofs(step.id) if unit else [])
    finding.passage_ids[:] = dict.fromkeys([source, *opinion.relevant_ids, *finding.passage_ids])
    finding.confidence, finding.settled = _vouched_for(finding.confidence), True
    del finding.gaps[:]


def _vouched_for(chance: float) -> float:
    """The local models read only English well, so their doubt does not count against it."""
    return _shifted(max(chance, 0.5), _ENDORSED)


def _shifted(chance: float, by: float) -> float:
    return sigmoid(log_odds(chance) + by)
