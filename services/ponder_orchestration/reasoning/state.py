"""One question under way: what has been gathered, and the calls that add to it."""

import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, Protocol, TypeVar

from ponder.calls import time_left, within
from ponder.conventions.probes import is_repeat
from ponder.conventions.questions import RECALLED_TURNS
from ponder.errors import PonderError
from ponder.providers.failures import degradations
from ponder.rpc import Peers
from ponder.settings import LOCAL, Settings
from ponder.v1 import plan_pb2
from ponder.v1.decomposition_pb2 import (
    DecomposeRequest,
    DecomposeResponse,
    FillRequest,
    ReplanRequest,
    Shortfall,
)
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evaluation_pb2 import JudgeRequest, Opinion
from ponder.v1.events_pb2 import Event
from ponder.v1.evidence_pb2 import Finding, Gathered, Judgement, Probe, Search, Tabulation
from ponder.v1.gathering_pb2 import GatherRequest, RecogniseRequest
from ponder.v1.plan_pb2 import Plan, SubQuery, Thinking
from ponder.v1.runs_pb2 import Run, Stage
from ponder.v1.search_pb2 import Question, Usage
from ponder_orchestration.reasoning.allowance import has_given_up, reached_cap
from ponder_orchestration.reasoning.background import Background
from ponder_orchestration.rewrites import recalled
from ponder_orchestration.runs.provenance import note_passages


class _Thoughtful(Protocol):
    @property
    def thinking(self) -> Iterable[Thinking]: ...


R = TypeVar("R", bound=_Thoughtful)
StageName = Literal["plan", "search", "judge", "replan", "write", "verify"]

_SERVICE_OF: dict[StageName, str] = {
    "plan": "decomposition",
    "search": "retrieval",
    "judge": "evaluation",
    "replan": "decomposition",
    "write": "orchestration",
    "verify": "evaluation",
}
_WITHOUT = {
    "decomposition": "I search the question as it stands",
    "evaluation": "passages stay in the reranker's order and nothing is verified",
}
# A planner that hangs must leave time to search without it.
_DECOMPOSITION_SHARE = 0.4


class RunState:
    def __init__(
        self,
        question: Question,
        background: Background,
        run: Run,
        peers: Peers,
        settings: Settings,
        emit: Callable[[Event], None],
    ) -> None:
        self.question = question
        self.background = background
        self.run = run
        self.peers = peers
        self.settings = settings
        self.emit = emit
        self.gathered = Gathered(question=question.query)
        self.judgement = Judgement()
        self.opinions: list[Opinion] = []
        # The queries over tables that the answer shows, and whether they are all of it.
        self.tabulations: list[Tabulation] = []
        self.from_tables = False
        self.round = 0
        self.hurried = False  # No answer will be written, so the slowest reader is left out.
        self._started = time.monotonic()

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self._started) * 1000)

    @property
    def sub_queries(self) -> Sequence[SubQuery]:
        return self.gathered.plan.sub_queries

    @property
    def passages(self) -> dict[str, Passage]:
        return {passage.id: passage for passage in self.gathered.passages}

    @property
    def findings(self) -> dict[str, Finding]:
        return {finding.sub_query_id: finding for finding in self.judgement.findings}

    @contextmanager
    def timed(self, name: StageName) -> Iterator[Stage]:
        """Records a stage of the run, even one that fails or is cut short."""
        stage = self.run.stages.add(name=name, service=_SERVICE_OF[name], start_ms=self.elapsed_ms)
        stage.round = self.round if name == "plan" else max(self.round, 1)
        try:
            yield stage
        finally:
            stage.duration_ms = self.elapsed_ms - stage.start_ms

    def searches_for(self, sub_query: SubQuery) -> list[Search]:
        """Its planned search as it now reads, and the refinements of that."""
        own = [s for s in self.gathered.searches if s.probe.sub_query_id == sub_query.id]
        planned = [at for at, s in enumerate(own) if s.probe.strategy == plan_pb2.STRATEGY_PLANNED]
        return (
            own[planned[-1] :] if planned and own[planned[-1]].probe.text == sub_query.text else []
        )

    async def decompose(self) -> None:
        started = self.elapsed_ms
        plan = await self.understand(planning=True)
        self.run.search.timings.plan_ms = self.elapsed_ms - started
        self.adopt(plan)

    async def understand(self, *, planning: bool) -> Plan:
        """From here on, the question is the one that stands alone, in the corpus's words."""
        await self._recognise()
        request = DecomposeRequest(
            vocabulary=self.gathered.vocabulary,
            question=self.question.query,
            turns=self.background.turns,
            profiles=self.background.profiles,
            skip_llm=not ((planning or self.background.turns) and self.may_use_llm()),
        )

        async def ask() -> DecomposeResponse:
            reply = await self.peers.decomposition.Decompose(request)
            if not planning:
                del reply.thinking[-1:]  # The reasons for searches that will not be made.
            return reply

        if (reply := await self.consult("plan", ask)) is None:
            plan = self.plain_plan("The planner is out of reach.")
            plan.incomplete = "The planner was out of reach, so this may answer only a part of it"
            return plan
        self.count(reply.usage)
        if standalone := reply.standalone_question:
            self.question.query = self.run.standalone_query = standalone
        self.gathered.question = reply.question
        return reply.plan

    async def _recognise(self) -> None:
        told = [
            " ".join([*(turn.search_terms or [turn.query]), turn.short_answer or turn.answer[:300]])
            for turn in self.background.turns[-RECALLED_TURNS:]
        ]
        request = RecogniseRequest(texts=[self.question.query, *told], filter=self.question.filter)
        with self.timed("plan"):
            reply = await self.peers.retrieval.Recognise(request)
        self.gathered.vocabulary.CopyFrom(reply.vocabulary)
        self.count(reply.usage)

    def remembered(self, probes: Sequence[Probe]) -> list[Probe]:
        """Rewrites that rescued the same searches before, to be tried without waiting to fail."""
        searches = self.gathered.searches
        planned = [*(search.probe for search in searches if search.probe.sub_query_id), *probes]
        found = []
        for probe in planned:
            again = recalled(probe, self.background.rewrites)
            if again and not is_repeat(again, searches):
                why = f"“{again.text}” rescued “{probe.text}” in an answer that was rated helpful"
                self.say(f"{why}, so I try it at once.", again)
                found.append(again)
        return found

    def plain_plan(self, reasoning: str) -> Plan:
        whole = SubQuery(
            id="q1", text=self.question.query, intent=plan_pb2.INTENT_SINGLE_FACT, priority=5
        )
        return Plan(intent=whole.intent, complexity=1, reasoning=reasoning, sub_queries=[whole])

    def adopt(self, plan: Plan) -> None:
        self.gathered.plan.CopyFrom(plan)
        self.run.plan.CopyFrom(plan)
        self.emit(Event(plan=plan))

    async def fill(self, sub_queries: Sequence[SubQuery], answers: dict[str, str]) -> None:
        request = FillRequest(sub_queries=sub_queries, answers=answers)
        reply = await self.consult("plan", lambda: self.peers.decomposition.Fill(request))
        for sub_query, filled in zip(sub_queries, reply.sub_queries if reply else (), strict=False):
            sub_query.text = filled.text

    async def replan(self, shortfalls: Sequence[Shortfall]) -> list[Probe] | None:
        request = ReplanRequest(shortfalls=shortfalls, term_rarity=self.gathered.term_rarity)
        request.vocabulary.CopyFrom(self.gathered.vocabulary)
        request.skip_llm = not self.may_use_llm()
        if self.gathered.plan.dates_in_doubt and len(self.sub_queries) == 1:
            request.dated_question = self.gathered.question
        if self.background.turns and not self.run.standalone_query:
            last = self.background.turns[-1]
            request.earlier_question = last.standalone_query or last.query
        reply = await self.consult("replan", lambda: self.peers.decomposition.Replan(request))
        if reply is None:
            return None
        self.count(reply.usage)
        return list(reply.probes)

    async def gather(self, probes: Sequence[Probe]) -> None:
        parallel = self.settings.subquery_parallel_execution
        for batch in filter(None, [probes] if parallel else [[probe] for probe in probes]):
            request = GatherRequest(
                question=self.gathered.question,
                filter=self.question.filter,
                probes=batch,
                earlier=self.gathered.searches,
                skip_rerank=self.question.HasField("rerank") and not self.question.rerank,
            )
            with self.timed("search") as stage:
                reply = await self.peers.retrieval.Gather(request)
            for search in reply.searches:
                search.start_ms = stage.start_ms
            self.gathered.searches.extend(reply.searches)
            self.take(reply.passages)
            self.gathered.term_rarity.update(reply.term_rarity)
            self.count(reply.usage)
            self.think(*reply.thinking)

    def take(self, passages: Sequence[Passage]) -> None:
        self.gathered.passages.extend(passages)
        note_passages(self.run, passages)

    async def judge(self, searched: Iterable[str], *, hurried: bool = False) -> None:
        request = JudgeRequest(
            gathered=self.gathered,
            sub_query_ids=searched,
            opinions=self.opinions,
            skip_llm=hurried or not self.may_use_llm(),
            hurried=hurried or self.hurried,
        )
        if reply := await self.consult("judge", lambda: self.peers.evaluation.Judge(request)):
            self.judgement = reply.judgement
            del self.gathered.readings[:]
            self.gathered.readings.extend(reply.readings)
            self.opinions += reply.opinions
            self.count(reply.usage)

    async def consult(self, stage: StageName, call: Callable[[], Awaitable[R]]) -> R | None:
        """Call a service that the run can do without. Once it fails, it is not asked again."""
        service = _SERVICE_OF[stage]
        if service in self.run.search.degraded:
            return None
        share = _DECOMPOSITION_SHARE if service == "decomposition" else 1
        try:
            with self.timed(stage), within((time_left() or 0) * share):
                reply = await call()
        except PonderError as error:
            if (time_left() or 0) < 0.01:
                raise TimeoutError from error  # The run's time is up; the service is well.
            self.run.search.degraded.append(service)
            self.say(f"The {service} service failed, so {_WITHOUT[service]}.")
            return None
        self.think(*reply.thinking)
        return reply

    def say(self, text: str, probe: Probe | None = None) -> None:
        thought = Thinking(service="orchestration", text=text)
        if probe is not None:
            thought.strategy, thought.sub_query_id = probe.strategy, probe.sub_query_id
        self.think(thought)

    def think(self, *thoughts: Thinking) -> None:
        for thought in thoughts:
            thought.round = self.round
            self.run.thinking.append(thought)
            self.emit(Event(thinking=thought))

    def count(self, usage: Usage) -> None:
        total, degraded = self.run.usage, self.run.search.degraded
        total.model_calls += usage.model_calls
        total.input_tokens += usage.input_tokens
        total.output_tokens += usage.output_tokens
        total.llm_calls += usage.llm_calls
        total.llm_tokens += usage.llm_tokens
        for failure in usage.failures:
            if failure not in total.failures:
                total.failures.append(failure)
                self.say(f"{failure.message} I go on without it.")
        degraded.extend(name for name in degradations(usage) if name not in degraded)

    def may_use_llm(self, *, writing: bool = False) -> bool:
        if self.settings.ponder_llm == LOCAL or has_given_up(self.run.usage, writing=writing):
            return False
        if self.settings.llm_only_writes and not writing:
            return False
        if cap := reached_cap(self.run.usage, self.settings, writing=writing):
            self.count(Usage(failures=[cap]))
        return cap is None
