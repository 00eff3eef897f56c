"""Searching and asking, for every protocol that the gateway speaks."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AbstractContextManager, aclosing, suppress
from dataclasses import replace
from typing import Self

from ponder.calls import acting_as, current_call, within
from ponder.conventions.questions import ALL_COLLECTIONS
from ponder.conventions.runs import UNFINISHED, raise_if_failed
from ponder.errors import FailedPrecondition, PonderError, Unavailable
from ponder.runtime import Runtime
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import (
    AskRequest,
    CancelRunRequest,
    GetRunRequest,
    ListRunsRequest,
    SearchRequest,
    StartRunRequest,
)
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Question, SearchResult
from ponder_gateway.following import follow_events, read_log
from ponder_gateway.operations import CALL_SECONDS

# Beyond a run's own time limits: for its turn in the queue, and for models that are loading.
WAITING_SECONDS = 600

_cancellations: set[asyncio.Task[None]] = set()  # The loop holds tasks only weakly.


async def search(runtime: Runtime, question: Question) -> SearchResult:
    with _time_for_a_run(runtime):
        return (await runtime.peers.orchestration.Search(SearchRequest(question=question))).result


async def ask(runtime: Runtime, question: Question) -> Run:
    with _time_for_a_run(runtime):
        return (await runtime.peers.orchestration.Ask(AskRequest(question=question))).run


async def start(runtime: Runtime, question: Question) -> Run:
    with within(WAITING_SECONDS):
        return (await runtime.peers.orchestration.StartRun(StartRunRequest(question=question))).run


async def look_anywhere_by_default(runtime: Runtime, question: Question) -> None:
    """Unless it names collections, or follows a turn, whose collections it then keeps to."""
    if question.filter.HasField("collections"):
        return
    if question.conversation_id:
        request = ListRunsRequest(
            user=current_call().user, conversation_id=question.conversation_id, limit=1
        )
        with within(CALL_SECONDS):
            if (await runtime.peers.orchestration.ListRuns(request)).runs:
                return
    question.filter.collections.values.append(ALL_COLLECTIONS)


class AttendedRun:
    """A run whose asker has no way to come back for it, so it stops when they `leave`."""

    def __init__(self, runtime: Runtime, question: Question) -> None:
        self._runtime = runtime
        self._starting = asyncio.create_task(start(runtime, question))
        self._ended = False

    @classmethod
    async def begin(cls, runtime: Runtime, question: Question) -> Self:
        attended = cls(runtime, question)
        try:
            # Cut short, the call might store a run whose id nobody learns.
            await asyncio.shield(attended._starting)
        except asyncio.CancelledError:
            attended.leave()
            raise
        return attended

    @property
    def id(self) -> str:
        return self._starting.result().search.run_id

    async def thoughts(self) -> AsyncGenerator[str, None]:
        """Its thinking as it happens, in plain text, until it ends."""
        log = await read_log(self._runtime, self.id, 0)
        async with aclosing(follow_events(self._runtime, self.id, 0, log)) as events:
            async for event in events:
                if thought := _thought_in(event):
                    yield thought

    async def answered(self) -> Run:
        """The run with its verified answer, once the thoughts are over."""
        with within(CALL_SECONDS):
            request = GetRunRequest(run_id=self.id)
            run = (await self._runtime.peers.orchestration.GetRun(request)).run
        if run.status in UNFINISHED:
            raise Unavailable("The run went out of reach before it ended. Ask again.")
        self._ended = True
        raise_if_failed(run)
        if not run.HasField("answer"):
            raise FailedPrecondition("The run was cancelled before it had an answer. Ask again.")
        return run

    def leave(self) -> None:
        """It does not wait, so a task that is being cancelled can call it."""
        if not self._ended:
            self._ended = True
            cancelling = asyncio.create_task(self._cancel())
            _cancellations.add(cancelling)
            cancelling.add_done_callback(_cancellations.discard)

    async def _cancel(self) -> None:
        with suppress(PonderError):  # Then it never began, or it ends by itself.
            await self._starting
            with acting_as(replace(current_call(), deadline=None)), within(CALL_SECONDS):
                await self._runtime.peers.orchestration.CancelRun(CancelRunRequest(run_id=self.id))


def _thought_in(event: Event) -> str:
    match event.WhichOneof("kind"):
        case "thinking":
            return event.thinking.text
        case "plan" if len(steps := event.plan.sub_queries) > 1:
            return "Plan: " + " ".join(f"({step.id}) {step.text}" for step in steps)
        case "reset":
            return event.reset.reason
    return ""


def _time_for_a_run(runtime: Runtime) -> AbstractContextManager[None]:
    settings = runtime.settings
    return within(
        WAITING_SECONDS + (settings.agentic_timeout_ms + settings.answer_timeout_ms) / 1000
    )
