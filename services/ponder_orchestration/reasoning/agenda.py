"""What to search next: sub-queries that are ready, names worth following, and refinements."""

import re

from ponder.probes import CANDIDATE_FLOOR, is_repeat, relaxed
from ponder.questions import ALL_COLLECTIONS, MAX_ITERATIONS
from ponder.v1 import plan_pb2 as pb
from ponder.v1.decomposition_pb2 import Shortfall
from ponder.v1.evidence_pb2 import Probe
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID
from ponder_orchestration.reasoning.inquiry import Inquiry

_REFINEMENT_ROUNDS = 3
_QUESTION_POOL = 10
_STEP_POOL = 5
_ACCOUNT_POOL = 14
_HOP_POOL = 6
_WIDEST_POOL = 24
_FIRST_ANCHORS = 3
_LATER_ANCHORS = 1
_LEAST_ANCHOR_SCORE = 0.15


class Agenda:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._filled_with: dict[str, dict[str, str]] = {}

    @property
    def max_rounds(self) -> int:
        depth: dict[str, int] = {}
        for sub_query in self._inquiry.sub_queries:
            depth[sub_query.id] = 1 + depth.get(sub_query.dependency, 0)
        natural = min(MAX_ITERATIONS, max(depth.values(), default=1) + _REFINEMENT_ROUNDS)
        chosen = self._inquiry.settings.agentic_max_iterations
        return self._inquiry.question.max_iterations or chosen or natural

    def as_typed(self) -> Probe:
        return _planned("", self._inquiry.question.query, _QUESTION_POOL)

    def claim_head_start(self) -> None:
        """A sub-query that is the question itself has been searched already."""
        probe = self._inquiry.dossier.searches[0].probe
        for sub_query in self._inquiry.sub_queries:
            if sub_query.text == probe.text and sub_query.intent == pb.INTENT_SINGLE_FACT:
                probe.sub_query_id = sub_query.id

    async def ready(self) -> list[Probe]:
        """Every sub-query that can be searched and has not been, as it now reads."""
        inquiry = self._inquiry
        if fillings := self._new_fillings():
            self._filled_with |= fillings
            answers = {key: text for found in fillings.values() for key, text in found.items()}
            await inquiry.fill([sub for sub in inquiry.sub_queries if sub.id in fillings], answers)
        return [
            self._probe_for(sub_query)
            for sub_query in inquiry.sub_queries
            if not _is_waiting(sub_query) and not inquiry.searches_for(sub_query)
        ]

    def hops(self) -> list[Probe]:
        """Follow the names in the best passages, while the question may need more."""
        inquiry, plan = self._inquiry, self._inquiry.dossier.plan
        factual = any(sub.intent == pb.INTENT_SINGLE_FACT for sub in plan.sub_queries)
        followed = {s.probe.anchor_id for s in inquiry.dossier.searches} - {""}
        unplanned_hop = plan.complexity > len(plan.sub_queries) and not followed
        if not (inquiry.settings.enable_link_hops and factual):
            return []
        if self.is_sufficient() and not unplanned_hop:
            return []
        best = inquiry.judgement.ranking[: _FIRST_ANCHORS + bool(followed)]
        anchors = [
            ranked.passage_id
            for place, ranked in enumerate(best)
            if ranked.passage_id not in followed
            and (ranked.score >= _LEAST_ANCHOR_SCORE or (place == 0 and plan.complexity > 1))
        ]
        return [
            Probe(strategy=pb.STRATEGY_HOP, anchor_id=key, pool=_HOP_POOL, mode=SEARCH_MODE_HYBRID)
            for key in anchors[: _LATER_ANCHORS if followed else _FIRST_ANCHORS]
        ]

    async def refinements(self) -> list[Probe]:
        inquiry, question = self._inquiry, self._inquiry.question
        reflects = inquiry.settings.enable_self_reflection
        if question.HasField("enable_self_reflection"):
            reflects = question.enable_self_reflection
        shortfalls = [
            Shortfall(sub_query=sub_query, finding=inquiry.findings[sub_query.id], tried=tried)
            for sub_query in inquiry.sub_queries
            if (tried := inquiry.searches_for(sub_query))
            and sub_query.id in inquiry.findings
            and self._falls_short(sub_query)
        ]
        if not (reflects and shortfalls):
            return []
        replanned = await inquiry.replan(shortfalls) if inquiry.settings.enable_replanning else None
        if replanned is not None:
            return replanned
        return [probe for shortfall in shortfalls if (probe := self._widened(shortfall))]

    def is_sufficient(self) -> bool:
        unsettled = any(map(self._falls_short, self._inquiry.sub_queries))
        return not unsettled and not self._new_fillings()

    def _falls_short(self, sub_query: pb.SubQuery) -> bool:
        finding = self._inquiry.findings.get(sub_query.id)
        threshold = self._inquiry.settings.agentic_confidence_threshold
        return finding is None or finding.confidence < threshold or bool(finding.gaps)

    def _widened(self, shortfall: Shortfall) -> Probe | None:
        """With no planner to ask why, relax; after that, try the widest search there is."""
        wider = relaxed(shortfall.tried[0].probe)
        widest = relaxed(wider)
        widest.pool = _WIDEST_POOL
        widest.collections.values[:] = [ALL_COLLECTIONS]
        state = f"“{wider.text}” stands at confidence {shortfall.finding.confidence:.2f}"
        for probe, how in ((wider, "relax the floor"), (widest, "try the widest search")):
            if not is_repeat(probe, shortfall.tried):
                self._inquiry.say(f"{state}, so I {how} and read {probe.pool} more.", probe)
                return probe
        return None

    def _new_fillings(self) -> dict[str, dict[str, str]]:
        """By sub-query, the answers that it needs, where they are all in and have changed."""
        findings, fillings = self._inquiry.findings, {}
        for sub_query in self._inquiry.sub_queries:
            if sub_query.HasField("dependency"):
                needs = {sub_query.dependency, *re.findall(r"\{(q\d+)\}", sub_query.template)}
                answers = {key: findings[key].answer.text for key in needs if key in findings}
                complete = len(answers) == len(needs) and all(answers.values())
                if complete and self._filled_with.get(sub_query.id) != answers:
                    fillings[sub_query.id] = answers
        return fillings

    def _probe_for(self, sub_query: pb.SubQuery) -> Probe:
        pool = _ACCOUNT_POOL if len(self._inquiry.sub_queries) == 1 else _QUESTION_POOL
        if sub_query.intent == pb.INTENT_SINGLE_FACT or sub_query.clue:
            pool = _STEP_POOL
        probe = _planned(sub_query.id, sub_query.text, pool)
        probe.whole_section = sub_query.intent == pb.INTENT_HOW_TO
        if self._inquiry.dossier.plan.listing:
            probe.one_per_document, probe.pool = True, _WIDEST_POOL
        return probe


def _is_waiting(sub_query: pb.SubQuery) -> bool:
    """A dependent sub-query still reads as it was planned until it is filled in."""
    return sub_query.HasField("dependency") and sub_query.text == re.sub(
        r"\{q(\d+)\}", r"#\1", sub_query.template
    )


def _planned(sub_query_id: str, text: str, pool: int) -> Probe:
    return Probe(
        sub_query_id=sub_query_id,
        text=text,
        mode=SEARCH_MODE_HYBRID,
        strategy=pb.STRATEGY_PLANNED,
        pool=pool,
        floor=CANDIDATE_FLOOR,
    )
