"""What says whether a sentence belongs in a topic's digest, and whether that answers."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ponder.conventions.scores import coverage
from ponder.text import terms
from ponder.v1 import plan_pb2 as pb
from ponder.v1.documents_pb2 import Passage
from ponder_evaluation.calibration.model import Features, log_odds
from ponder_evaluation.cues import cues_in
from ponder_evaluation.digest.remarks import Remark
from ponder_evaluation.evidence import Evidence

# In characters: how far talk of a topic reaches after a passage that names it, and before it.
_AHEAD, _BACK = 2200, 1100
_AGENDA = 1500  # A meeting opens by naming topics that it has not come to.
_UNDER_ANOTHER_HEADING = 0.2
_LOOKING_BACK, _NAMES_IT = 12, 0.3  # In sentences, and as a share of the topic's words.
_JUST_AFTER, _STILL_ON_IT = 2, 20  # In sentences, since the topic was named.
_UNSCORED = -11.0  # About the least that the cross-encoder gives.


class Bearing:
    """How what was gathered bears on a step's topic."""

    def __init__(self, evidence: Evidence, step: pb.SubQuery) -> None:
        self._evidence, self._step = evidence, step
        self._wanted = frozenset(terms(step.text))
        self._naming: dict[Remark, float] = {}
        self._matches = {match.passage_id: match for match in evidence.matches.get(step.id, [])}
        self._best = max((match.relevance for match in self._matches.values()), default=0)
        self._pulls: dict[tuple[str, str], list[tuple[Passage, float]]] = defaultdict(list)
        # Where each date counts, the one that has the question's very words must not outshine them.
        softness = 6 if step.wants in (pb.ANSWER_TYPE_TIMELINE, pb.ANSWER_TYPE_DECISIONS) else 3
        for key, match in self._matches.items():
            pull = math.exp((match.relevance - self._best) / softness) + 0.25 * match.keyword**3
            self._pulls[evidence.document_of(key)].append((evidence.passages[key], pull))
        self._heat = {p.id: self._heat_at(p) for p in evidence.passages_for(step)}
        self._peak = evidence.passages.get(max(self._heat, key=self._heat.__getitem__, default=""))
        self._hottest = max(self._heat.values(), default=0) or 1
        warm = (p for p in evidence.passages_for(step) if self.heat(p) > 0.4)
        self._newest = max((passage.date for passage in warm), default="")

    def heat(self, passage: Passage) -> float:
        """How near it is to talk of the topic, from 0 to 1."""
        return self._heat[passage.id] / self._hottest

    def on_topic(self, remarks: Sequence[Remark], *, plainly: bool = False) -> list[Remark]:
        """Those that name it, follow one that does, or stand under its heading.

        All of them, where it is discussed in other words.
        """
        if (most := max(map(self._named, remarks), default=0)) < _NAMES_IT:
            return list(remarks)
        least = _NAMES_IT * most

        def keeps_to_it(remark: Remark) -> bool:
            reach = _JUST_AFTER * remark.block.is_speech if plainly else _STILL_ON_IT
            ago, moved_on = self._last_named(remark, reach, least)
            return not moved_on and (ago is not None or self._covered_above(remark) >= least)

        return list(filter(keeps_to_it, remarks))

    def promise(self, remark: Remark) -> float:
        return self.heat(remark.passage) + self._covered([remark, *remark.around(1, 0)])

    def features(self, remark: Remark, scored: Mapping[Remark, float]) -> Features:
        """`scored` has the cross-encoder's logits, for those that it has seen."""
        own, before = (
            max((scored.get(each, _UNSCORED) for each in some), default=_UNSCORED)
            for some in ([remark], remark.around(2, 0))
        )
        step, passage, match = self._step, remark.passage, self._matches.get(remark.passage.id)
        decisions = step.wants == pb.ANSWER_TYPE_DECISIONS
        cues, heat = cues_in(remark.text), self.heat(passage)
        earlier = passage.date < self._newest
        ago, moved_on = self._last_named(remark, _LOOKING_BACK, _NAMES_IT)
        return {
            "heat": heat,
            "log_heat": math.log(heat + 0.02) / 2,
            "at_peak": self._reach(self._peak, passage) if self._peak else 0,
            "opening": float(passage.start < _AGENDA and remark.block.is_speech),
            "found": float(match is not None),
            "relevance_lead": math.exp((match.relevance - self._best) / 3) if match else 0,
            "scored": float(remark in scored),
            "relevance": (own - self._best) / 10,
            "own_lead": math.exp(min(0, own - self._best) / 4),
            "lead_before": math.exp(min(0, before - self._best) / 4),
            **({"unnamed": 1.0} if ago is None else {"named_lately": 1 / (1 + ago / 4)}),
            "moved_on": float(moved_on),
            "covered": self._named(remark),
            "covered_before": self._covered([remark, *remark.around(3, 0)]),
            "covered_around": self._covered([remark, *remark.around(10, 4)]),
            "covered_above": self._covered_above(remark),
            "key": log_odds(remark.key) / 4,
            "meant": math.log1p(len(remark.meant)) - 2,
            "long": math.log1p(len(remark.text) / 100),
            "slight": float(len(remark.meant) < 4),
            "asks": float(remark.block.asks),
            "opines": float("opines" in cues),
            "by_another": float(bool(step.speakers.values) and not remark.is_by(step)),
            "decisions": float(decisions),
            "decides": (log_odds(remark.states["decision"]) / 4 + 1) * decisions,
            "assigns": (log_odds(remark.states["action"]) / 4 + 1)
            * (step.wants == pb.ANSWER_TYPE_ACTIONS),
            "earlier": float(earlier),
            "overtaken": float(earlier and (decisions or step.latest)),
        }

    def step_features(self, chosen: Sequence[Remark]) -> Features:
        """For whether the chosen ones answer it."""
        evidence, step = self._evidence, self._step
        named, matches = terms(evidence.names_in(step.text)), self._matches.values()
        near = [other for remark in chosen for other in (remark, *remark.around(4, 1))]
        held = self._held(near, " ".join(f"{r.passage.section} {r.lead}" for r in chosen))
        decisions = step.wants == pb.ANSWER_TYPE_DECISIONS
        return {
            "relevance": self._best / 10,
            "similarity": max(match.similarity for match in matches),
            "covered": coverage(self._wanted, held, evidence.rarity),
            "covered_at_once": max(match.covered for match in matches),
            "held": math.log1p(len(held & self._wanted)),
            "names_lacking": 1 - coverage(named, held, evidence.rarity) if named else 0,
            "decisions": float(decisions),
            "decides": max(remark.states["decision"] for remark in chosen) * decisions,
        }

    def _last_named(self, remark: Remark, reach: int, least: float) -> tuple[int | None, bool]:
        """How many sentences ago the topic was named, and whether the talk has moved on since."""
        moved_on = False
        for ago, other in enumerate([remark, *remark.around(reach, 0)]):
            if self._named(other) >= least:
                return ago, moved_on
            moved_on |= "moves_on" in cues_in(other.text)
        return None, moved_on

    def _heat_at(self, passage: Passage) -> float:
        pulls = self._pulls[passage.collection, passage.document_id]
        return sum(pull * self._reach(source, passage) for source, pull in pulls)

    def _reach(self, source: Passage, passage: Passage) -> float:
        """Talk goes on about a topic without naming it, as far as the next heading."""
        if self._evidence.document_of(source.id) != self._evidence.document_of(passage.id):
            return 0
        ahead = passage.start - source.start
        share = 1 if passage.section.startswith(source.section) else _UNDER_ANOTHER_HEADING
        return share * math.exp(-ahead / _AHEAD if ahead > 0 else ahead / _BACK)

    def _named(self, remark: Remark) -> float:
        """How much of the topic it has by itself. Each of the next twenty sentences asks again."""
        if remark not in self._naming:
            self._naming[remark] = self._covered([remark])
        return self._naming[remark]

    def _covered_above(self, remark: Remark) -> float:
        return self._covered([], f"{remark.passage.section} {remark.lead}")

    def _covered(self, remarks: Sequence[Remark], more: str = "") -> float:
        return coverage(sorted(self._wanted), self._held(remarks, more), self._evidence.rarity)

    def _held(self, remarks: Sequence[Remark], more: str) -> set[str]:
        return {*terms(more)}.union(*(remark.terms & self._wanted for remark in remarks))
