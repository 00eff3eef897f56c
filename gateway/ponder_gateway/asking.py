"""Searching and asking, for every protocol that the gateway speaks."""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from contextlib import AbstractContextManager, aclosing, suppress
from dataclasses import replace
from typing import Self

from ponder.calls import acting_as, current_call, within
from ponder.conventions.questions import ALL_COLLECTIONS
from ponder.conventions.runs import UNFINISHED, raise_if_failed
from ponder.conventions.steps import numbered
from ponder.errors import FailedPrecondition, PonderError, Unavailable
from ponder.runtime import Runtime
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import (
    AskRequest,
    CancelRunRequest,
    GetRunRequest,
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


async def search(runtime: Runtime, question: Question, key: str = "") -> SearchResult:
    request = SearchRequest(question=question, idempotency_key=_or_new(key))
    with _time_for_a_run(runtime):
        return (await runtime.peers.orchestration.Search(request)).result


async def ask(runtime: Runtime, question: Question, key: str) -> Run:
    request = AskRequest(question=question, idempotency_key=_or_new(key))
    with _time_for_a_run(runtime):
        return (await runtime.peers.orchestration.Ask(request)).run


async def start(
    runtime: Runtime, question: Question, key: str, *, anywhere_by_default: bool = False
) -> Run:
    request = StartRunRequest(
        question=question, idempotency_key=_or_new(key), anywhere_by_default=anywhere_by_default
    )
    with within(WAITING_SECONDS):
        return (await runtime.peers.orchestration.StartRun(request)).run


def look_anywhere_by_default(question: Question) -> None:
    if not question.filter.HasField("collections"):
        question.filter.collections.values.append(ALL_COLLECTIONS)


class AttendedRun:
    """A run that stops when its asker leaves, unless they have a key to come back for it with.

    It looks in every collection, unless it names some or follows a turn.
    """

    def __init__(self, runtime: Runtime, question: Question, key: str) -> None:
        self._runtime = runtime
        self._starting = asyncio.create_task(
            start(runtime, question, key, anywhere_by_default=True)
        )
        self._stops_on_leaving = not key

    @classmethod
    async def begin(cls, runtime: Runtime, question: Question, key: str = "") -> Self:
        attended = cls(runtime, question, key)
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
            async for followed in events:
                if thought := _thought_in(followed.event):
                    yield thought

    async def answered(self) -> Run:
        """The run with its verified answer, once the thoughts are over."""
        with within(CALL_SECONDS):
            request = GetRunRequest(run_id=self.id)
            run = (await self._runtime.peers.orchestration.GetRun(request)).run
        if run.status in UNFINISHED:
            raise Unavailable("The run went out of reach before it ended. Ask again.")
        self._stops_on_leaving = False
        raise_if_failed(run)
        if not run.HasField("answer"):
            raise FailedPrecondition("The run was cancelled before it had an answer. Ask again.")
        return run

    def leave(self) -> None:
        """It does not wait, so a task that is being cancelled can call it."""
        if self._stops_on_leaving:
            self._stops_on_leaving = False
            cancelling = asyncio.create_task(self._cancel())
            _cancellations.add(cancelling)
            cancelling.add_done_callback(_cancellations.discard)

    async def _cancel(self) -> None:
        with suppress(PonderError):  # Then it never began, or it ends by itself.
            await self._starting
            with acting_as(replace(current_call(), deadline=None)), within(CALL_SECONDS):
                await self._runtime.peers.orchestration.CancelRun(CancelRunRequest(run_id=self.id))


def _or_new(key: str) -> str:
    """With a key, a call whose replica dies is made again on another."""
    return key or uuid.uuid4().hex


def _thought_in(event: Event) -> str:
    match event.WhichOneof("kind"):
        case "thinking":
            return event.thinking.text
        case "plan" if len(event.plan.sub_queries) > 1:
            return f"Plan: {numbered(event.plan)}"
        case "reset":
            return event.reset.reason
    return ""


def _time_for_a_run(runtime: Runtime) -> AbstractContextManager[None]:
    settings = runtime.settings
    return within(
        WAITING_SECONDS + (settings.agentic_timeout_ms + settings.answer_timeout_ms) / 1000
    )
