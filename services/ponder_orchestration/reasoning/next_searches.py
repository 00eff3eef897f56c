"""What to search next: sub-queries that are ready, names worth following, and refinements."""

from ponder.conventions.probes import CANDIDATE_FLOOR, is_repeat, relaxed
from ponder.conventions.questions import ALL_COLLECTIONS, MAX_ITERATIONS
from ponder.conventions.scores import promise_of
from ponder.conventions.steps import (
    ACCOUNTS,
    ends_of,
    has_clues,
    is_digest,
    is_scoped,
    is_waiting,
    needs_of,
)
from ponder.v1 import plan_pb2 as pb
from ponder.v1.decomposition_pb2 import Shortfall
from ponder.v1.evidence_pb2 import Probe
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID
from ponder_orchestration.reasoning.state import RunState

_REFINEMENT_ROUNDS = 3
_QUESTION_POOL = 10
_STEP_POOL = 5
_WHOLE_POOL = 12
_WIDEST_POOL = 24
# Candidates to score from each anchor, the best anchor first.
_SIMPLE_HOP_POOLS = (5,)
_FIRST_HOP_POOLS = (6, 3, 3)
_LATER_HOP_POOLS = (6, 3)
_ANCHOR_PLACES = 4
_ANCHOR_REACH = 5.0
_LEAST_ANCHOR_SCORE = 0.25
# What a probe takes from its step.
_SHARED = ("document_ids", "after", "before", "speakers", "whole")


class NextSearches:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._threshold = state.settings.agentic_confidence_threshold
        self._filled_with: dict[str, dict[str, str]] = {}
        self._doubted = False

    @property
    def max_rounds(self) -> int:
        depth: dict[str, int] = {}
        for sub_query in self._state.sub_queries:
            depth[sub_query.id] = 1 + depth.get(sub_query.dependency, 0)
        natural = min(MAX_ITERATIONS, max(depth.values(), default=1) + _REFINEMENT_ROUNDS)
        chosen = self._state.settings.agentic_max_iterations
        return self._state.question.max_iterations or chosen or natural

    def whole(self) -> Probe:
        """The first search. A step that is the whole question needs no other."""
        steps = self._state.sub_queries
        if len(steps) == 1:
            return self._probe_for(steps[0])
        probe = _planned("", self._state.gathered.question, _QUESTION_POOL)
        probe.MergeFrom(Probe(after=steps[0].after or None, before=steps[0].before or None))
        return probe

    async def for_steps(self) -> list[Probe]:
        """Every sub-query that can be searched and has not been, as it now reads."""
        state = self._state
        if fillings := self._new_fillings():
            self._filled_with |= fillings
            answers = {key: text for found in fillings.values() for key, text in found.items()}
            await state.fill([sub for sub in state.sub_queries if sub.id in fillings], answers)
        return [
            self._probe_for(sub_query)
            for sub_query in state.sub_queries
            if not is_waiting(sub_query) and not state.searches_for(sub_query)
        ]

    async def opening(self) -> list[Probe]:
        """The rest of the first round, once the whole question has been searched."""
        state, probes = self._state, await self.for_steps()
        if has_clues(state.gathered.plan):
            # Which documents meet all of the clues counts too.
            probes.append(_planned("", state.gathered.question, _QUESTION_POOL))
            probes[-1].one_per_document = True
        return probes + self._first_hops()

    def hops(self) -> list[Probe]:
        """Follow the names in the best passages, while the question may need more."""
        followed = {search.probe.anchor_id for search in self._state.gathered.searches}
        likely = [
            ranked.passage_id
            for ranked in self._state.judgement.ranking[:_ANCHOR_PLACES]
            if ranked.score >= _LEAST_ANCHOR_SCORE and ranked.passage_id not in followed
        ]
        simple = self._state.gathered.plan.complexity == 1
        return [] if simple or self.is_sufficient() else self._hops_from(likely, _LATER_HOP_POOLS)

    def _first_hops(self) -> list[Probe]:
        """A plan sees only the hops that grammar shows, so one without any still takes a look."""
        plan = self._state.gathered.plan
        planned = any(sub_query.HasField("dependency") for sub_query in plan.sub_queries)
        # In talk, what shares a name is the rest of what that person says.
        is_idle = self._state.gathered.vocabulary.of_meetings and plan.complexity == 1
        if planned or is_idle or plan.intent == pb.INTENT_COMPARISON or len(plan.sub_queries) > 2:
            return []
        found = (hit for hit in self._state.gathered.searches[0].hits if not hit.continues)
        hits = sorted(found, key=promise_of, reverse=True)
        close = [hit for hit in hits if promise_of(hit) > promise_of(hits[0]) - _ANCHOR_REACH]
        pools = _FIRST_HOP_POOLS if plan.complexity > len(plan.sub_queries) else _SIMPLE_HOP_POOLS
        return self._hops_from([hit.passage_id for hit in close], pools)

    def _hops_from(self, anchors: list[str], pools: tuple[int, ...]) -> list[Probe]:
        sub_queries = self._state.sub_queries
        factual = any(sub.intent == pb.INTENT_SINGLE_FACT or sub.clue for sub in sub_queries)
        confined = any(map(is_scoped, sub_queries))
        if confined or not (self._state.settings.enable_link_hops and factual):
            return []
        return [
            Probe(strategy=pb.STRATEGY_HOP, anchor_id=key, pool=pool, mode=SEARCH_MODE_HYBRID)
            for key, pool in zip(anchors, pools, strict=False)
        ]

    def doubts_chain(self) -> bool:
        """True once at most: when the plan is one chain, and not even its first link holds."""
        state = self._state
        is_chain = len(state.sub_queries) > 1 and len(ends_of(state.gathered.plan)) == 1
        allowed = self._reflects and state.settings.enable_replanning and not state.hurried
        first = state.findings.get(state.sub_queries[0].id)
        if self._doubted or not (is_chain and allowed and first) or first.settled:
            return False
        self._doubted = True
        return True

    @property
    def _reflects(self) -> bool:
        question, default = self._state.question, self._state.settings.enable_self_reflection
        chosen = question.HasField("enable_self_reflection")
        return question.enable_self_reflection if chosen else default

    async def refinements(self) -> list[Probe]:
        state = self._state
        shortfalls = [
            Shortfall(sub_query=sub_query, finding=state.findings[sub_query.id], tried=tried)
            for sub_query in state.sub_queries
            if (tried := state.searches_for(sub_query))
            and sub_query.id in state.findings
            and self._falls_short(sub_query)
        ]
        if not (self._reflects and shortfalls):
            return []
        replanned = await state.replan(shortfalls) if state.settings.enable_replanning else None
        if replanned is not None:
            return replanned
        return [probe for shortfall in shortfalls if (probe := self._widened(shortfall))]

    def is_sufficient(self) -> bool:
        unsettled = any(map(self._falls_short, self._state.sub_queries))
        pieced = self._state.judgement.conclusion
        if pieced.short_answer and pieced.confidence >= self._threshold:
            unsettled = False
        return not unsettled and not self._new_fillings()

    def _falls_short(self, sub_query: pb.SubQuery) -> bool:
        finding = self._state.findings.get(sub_query.id)
        if finding and finding.settled and sub_query not in ends_of(self._state.gathered.plan):
            return False  # The step after it will show whether it was right.
        return finding is None or finding.confidence < self._threshold or bool(finding.gaps)

    def _widened(self, shortfall: Shortfall) -> Probe | None:
        """With no planner to ask why, relax; after that, try the widest search there is."""
        wider = relaxed(shortfall.tried[0].probe)
        widest = relaxed(wider)
        widest.pool = _WIDEST_POOL
        widest.collections.values[:] = [ALL_COLLECTIONS]
        state = f"“{wider.text}” stands at confidence {shortfall.finding.confidence:.2f}"
        for probe, how in ((wider, "relax the floor"), (widest, "try the widest search")):
            if not is_repeat(probe, shortfall.tried):
                self._state.say(f"{state}, so I {how} and read {probe.pool} more.", probe)
                return probe
        return None

    def _new_fillings(self) -> dict[str, dict[str, str]]:
        """By sub-query, the answers that it needs, where they are all in and have changed."""
        findings, fillings = self._state.findings, {}
        for sub_query in self._state.sub_queries:
            if sub_query.HasField("dependency"):
                needs = needs_of(sub_query)
                answers = {key: findings[key].phrase for key in needs if key in findings}
                complete = len(answers) == len(needs) and all(answers.values())
                if complete and self._filled_with.get(sub_query.id) != answers:
                    fillings[sub_query.id] = answers
        return fillings

    def _probe_for(self, sub_query: pb.SubQuery) -> Probe:
        state = self._state
        pool = _WHOLE_POOL if len(state.sub_queries) == 1 else _QUESTION_POOL
        if (
            sub_query.dependency
            or (state.sub_queries[1:] and sub_query.wants == pb.ANSWER_TYPE_NAME)
            or state.gathered.plan.criterion
        ):
            pool = _STEP_POOL
        listing = state.gathered.plan.listing
        probe = _planned(sub_query.id, sub_query.text, _WIDEST_POOL if listing else pool)
        probe.MergeFrom(
            Probe(**{f.name: value for f, value in sub_query.ListFields() if f.name in _SHARED})
        )
        if sub_query.wants == pb.ANSWER_TYPE_ACTIONS:
            probe.ClearField("speakers")  # Others give them their tasks.
        vocabulary = state.gathered.vocabulary
        probe.misheard.update(vocabulary.misheard)
        probe.by_date = vocabulary.of_dated and (vocabulary.of_meetings or _spans_dates(sub_query))
        probe.whole_discussion = is_digest(sub_query)
        if probe.whole_discussion or (vocabulary.of_meetings and pool > _STEP_POOL):
            probe.pool = _WIDEST_POOL  # Talk has few of a question's words, and many like them.
        probe.whole_section = sub_query.wants in ACCOUNTS
        probe.one_per_document = listing or has_clues(state.gathered.plan)
        return probe


def _spans_dates(step: pb.SubQuery) -> bool:
    return step.latest or step.wants == pb.ANSWER_TYPE_TIMELINE


def _planned(sub_query_id: str, text: str, pool: int) -> Probe:
    return Probe(
        sub_query_id=sub_query_id,
        text=text,
        mode=SEARCH_MODE_HYBRID,
        strategy=pb.STRATEGY_PLANNED,
        pool=pool,
        floor=CANDIDATE_FLOOR,
    )
