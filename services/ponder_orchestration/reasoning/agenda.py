"""What to search next: sub-queries that are ready, names worth following, and refinements."""

import re

from ponder.conventions.probes import CANDIDATE_FLOOR, is_repeat, relaxed
from ponder.conventions.questions import ALL_COLLECTIONS, MAX_ITERATIONS
from ponder.conventions.scores import promise_of
from ponder.v1 import plan_pb2 as pb
from ponder.v1.decomposition_pb2 import Shortfall
from ponder.v1.evidence_pb2 import Probe
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID
from ponder_orchestration.reasoning.inquiry import Inquiry

_REFINEMENT_ROUNDS = 3
_QUESTION_POOL = 10
_STEP_POOL = 5
_ACCOUNT_POOL = 14
_WIDEST_POOL = 24
# Candidates to score from each anchor, the best anchor first.
_SIMPLE_HOP_POOLS = (5,)
_FIRST_HOP_POOLS = (6, 3, 3)
_LATER_HOP_POOLS = (6, 3)
_ANCHOR_PLACES = 4
_ANCHOR_REACH = 5.0
_LEAST_ANCHOR_SCORE = 0.25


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
        probes = [
            self._probe_for(sub_query)
            for sub_query in inquiry.sub_queries
            if not _is_waiting(sub_query) and not inquiry.searches_for(sub_query)
        ]
        if inquiry.round > 1:
            return probes
        if inquiry.sub_queries[0].clue:  # Which documents meet all of the clues counts too.
            probes.append(_planned("", inquiry.question.query, _QUESTION_POOL))
            probes[-1].one_per_document = True
        return probes + self._first_hops()

    def hops(self) -> list[Probe]:
        """Follow the names in the best passages, while the question may need more."""
        followed = {search.probe.anchor_id for search in self._inquiry.dossier.searches}
        likely = [
            ranked.passage_id
            for ranked in self._inquiry.judgement.ranking[:_ANCHOR_PLACES]
            if ranked.score >= _LEAST_ANCHOR_SCORE and ranked.passage_id not in followed
        ]
        return [] if self.is_sufficient() else self._hops_from(likely, _LATER_HOP_POOLS)

    def _first_hops(self) -> list[Probe]:
        """A plan sees only the hops that grammar shows, so one without any still takes a look."""
        plan = self._inquiry.dossier.plan
        planned = any(sub_query.HasField("dependency") for sub_query in plan.sub_queries)
        if planned or plan.intent == pb.INTENT_COMPARISON or len(plan.sub_queries) > 2:
            return []
        hits = sorted(self._inquiry.dossier.searches[0].hits, key=promise_of, reverse=True)
        close = [hit for hit in hits if promise_of(hit) > promise_of(hits[0]) - _ANCHOR_REACH]
        pools = _FIRST_HOP_POOLS if plan.complexity > len(plan.sub_queries) else _SIMPLE_HOP_POOLS
        return self._hops_from([hit.passage_id for hit in close], pools)

    def _hops_from(self, anchors: list[str], pools: tuple[int, ...]) -> list[Probe]:
        sub_queries = self._inquiry.sub_queries
        factual = any(sub.intent == pb.INTENT_SINGLE_FACT or sub.clue for sub in sub_queries)
        if not (self._inquiry.settings.enable_link_hops and factual):
            return []
        return [
            Probe(strategy=pb.STRATEGY_HOP, anchor_id=key, pool=pool, mode=SEARCH_MODE_HYBRID)
            for key, pool in zip(anchors, pools, strict=False)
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
        if sub_query.intent == pb.INTENT_SINGLE_FACT:
            pool = _STEP_POOL
        listing = self._inquiry.dossier.plan.listing
        probe = _planned(sub_query.id, sub_query.text, _WIDEST_POOL if listing else pool)
        probe.whole_section = sub_query.intent == pb.INTENT_HOW_TO
        probe.one_per_document = listing or sub_query.clue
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
