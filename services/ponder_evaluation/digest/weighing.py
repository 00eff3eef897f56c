"""Gives each sentence that was gathered for a step its chance of belonging in the answer.

Wording tells decisions poorly, so the generative reader also sees the likeliest sentences.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ponder.conventions.meetings import is_of_meeting
from ponder.text import terms
from ponder.v1 import plan_pb2 as pb
from ponder.v1.evidence_pb2 import Reading
from ponder_evaluation.calibration import remark_features as features
from ponder_evaluation.calibration.model import Calibration
from ponder_evaluation.calibration.topic_features import Bearing
from ponder_evaluation.cues import cues_over
from ponder_evaluation.digest.remarks import Remark, remarks_of
from ponder_evaluation.evidence import Evidence

# What a reader is asked of a sentence, by the regression that its wording has passed.
QUESTIONS = {
    "decision": "Does this say what was finally decided or agreed?",
    "action": "Does this say that someone will do a task after the meeting?",
}
LISTS = {pb.ANSWER_TYPE_DECISIONS: "decision", pb.ANSWER_TYPE_ACTIONS: "action"}
# The sentences that are read, for a whole meeting and for a topic. These bound the work.
READ_OF_WHOLE, _READ_OF_TOPIC = 28, 12
_SCORED = 64
_COLD = 0.1  # As a share of the most heat.


@dataclass
class Weighing:
    evidence: Evidence
    step: pb.SubQuery
    calibration: Calibration

    @cached_property
    def remarks(self) -> list[Remark]:
        evidence, step = self.evidence, self.step
        passages = [p for p in evidence.passages_for(step) if not p.reference_list]
        meetings = {evidence.document_of(p.id) for p in passages if is_of_meeting(p)}
        if meetings and step.whole and step.before:  # Other documents may share a meeting's date.
            passages = [p for p in passages if evidence.document_of(p.id) in meetings]
        if not step.whole:
            warm = {evidence.document_of(p.id) for p in passages if self.bearing.heat(p) >= _COLD}
            # Minutes list their decisions and tasks apart from the topics that led to them.
            lists = [p.id for p in passages if cues_over(p.section) and step.wants in LISTS]
            passages = [
                p
                for p in passages
                if self.bearing.heat(p) >= _COLD
                or (p.id in lists and evidence.document_of(p.id) in warm)
            ]
        return weighed(remarks_of(passages, evidence.misheard), self.calibration)

    @cached_property
    def bearing(self) -> Bearing:
        return Bearing(self.evidence, self.step)

    @cached_property
    def scorings(self) -> dict[Remark, Reading]:
        """For the cross-encoder to fill in: those nearest to talk of the topic."""
        if self.step.whole:
            return {}
        full = (remark for remark in self._eligible if remark.meant)
        nearest = sorted(full, key=lambda remark: -self.bearing.promise(remark))[:_SCORED]
        return {each: self.evidence.reading(self.step.text, each.in_place) for each in nearest}

    @cached_property
    def scored(self) -> dict[Remark, float]:
        return {
            r: each.relevance for r, each in self.scorings.items() if each.HasField("relevance")
        }

    @cached_property
    def readings(self) -> dict[Remark, Reading]:
        """For a reader to fill in: the likeliest, by their wording, to be what the step lists."""
        if (kind := LISTS.get(self.step.wants)) is None:
            return {}

        direct = set(self.remarks if self.step.whole else self.direct)

        def promise(remark: Remark) -> float:
            heat = 1 if self.step.whole else self.bearing.heat(remark.passage)
            return remark.states[kind] * (heat if remark in direct else 0.3 * heat**3)

        count = READ_OF_WHOLE if self.step.whole else _READ_OF_TOPIC
        likeliest = sorted(self._eligible, key=promise, reverse=True)[:count]
        return {each: self.evidence.reading(QUESTIONS[kind], each.told) for each in likeliest}

    @cached_property
    def ranked(self) -> list[Remark]:
        """Those that could be in the answer, the likeliest first, once any reading is done."""
        step, kind, chance = self.step, LISTS.get(self.step.wants, ""), self.calibration.chance
        for remark, reading in self.readings.items():
            if reading.HasField("vouched"):
                row = features.read_features(remark, kind, reading.vouched)
                remark.states[kind] = chance(f"{kind}_read", row)
        for remark in self.remarks:
            if step.whole:
                remark.chance = remark.states.get(kind, remark.key)
            else:
                remark.chance = chance("telling", self.bearing.features(remark, self.scored))
        return sorted(self._eligible, key=lambda remark: -remark.chance)

    @cached_property
    def direct(self) -> list[Remark]:
        """Those that plainly speak of the topic."""
        return self.bearing.on_topic(self.remarks, plainly=True)

    @cached_property
    def _eligible(self) -> list[Remark]:
        step = self.step
        near = self.remarks if step.whole else self.bearing.on_topic(self.remarks)
        own = [remark for remark in near if _concerns(remark, step)]
        own = own or [remark for remark in self.remarks if _concerns(remark, step)]
        dated = [remark for remark in own if remark.passage.date]
        return (dated or own) if step.wants == pb.ANSWER_TYPE_TIMELINE else own


def weighed(remarks: Sequence[Remark], calibration: Calibration) -> list[Remark]:
    """With the chances that their wording gives, whatever the question."""
    for remark in remarks:
        row = features.wording_features(remark)
        remark.states = {kind: calibration.chance(kind, row) for kind in QUESTIONS}
    for _, group in groupby(remarks, lambda remark: remark.occasion):
        own = list(group)
        for remark, row in zip(own, features.key_features(own), strict=True):
            remark.key = calibration.chance("key", row)
    return list(remarks)


def _concerns(remark: Remark, step: pb.SubQuery) -> bool:
    """What someone said is only their own words. Their tasks are also those that name them."""
    if not (step.speakers.values or step.attributed_to) or remark.is_by(step):
        return True
    names = step.speakers.values or [step.attributed_to]
    named = not remark.terms.isdisjoint(term for name in names for term in terms(name)[:1])
    return named and (step.wants == pb.ANSWER_TYPE_ACTIONS or not step.speakers.values)
