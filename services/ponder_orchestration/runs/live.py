"""One run, from its acceptance to its ending, in a task that outlives the request."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from opentelemetry.trace import Span

from ponder.bus import Bus, debug_topic
from ponder.errors import PonderError, Unavailable
from ponder.telemetry import captures_content, mark_failed, traced
from ponder.v1.events_pb2 import DebugEvent, Event, RunStarted
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder_orchestration.runs.journal import Journal

# Fills in the run and emits its events. It wraps up early once the asyncio.Event is set.
Work = Callable[[Run, Callable[[Event], None], asyncio.Event], Coroutine[Any, Any, None]]

INTERRUPTED = "The server stopped before this run finished. Ask again."
SERVICE = "orchestration"

logger = logging.getLogger(__name__)


class LiveRun:
    def __init__(self, journal: Journal, work: Work, slots: asyncio.Semaphore, bus: Bus) -> None:
        self.journal = journal
        self.run = journal.run
        self._bus = bus
        self._began = time.monotonic()
        self._cancelled = asyncio.Event()
        self._abandoned = asyncio.Event()
        self._acceptance = asyncio.create_task(self._accept())
        self.task = asyncio.create_task(self._conduct(work, slots))

    async def accepted(self) -> None:
        """Wait until the run's row has committed."""
        await asyncio.shield(self._acceptance)

    async def ended(self) -> None:
        await asyncio.wait([self.task])

    def cancel(self) -> None:
        """Let the work answer from what it has. Work that has not begun is dropped."""
        self._cancelled.set()
        if self.run.status == RunStatus.RUN_STATUS_QUEUED:
            self.abandon()

    def abandon(self) -> None:
        self._abandoned.set()

    async def _accept(self) -> None:
        search = self.run.search
        started = RunStarted(
            query=search.query,
            mode=search.mode,
            conversation_id=self.run.conversation_id or None,
            trace_id=search.trace_id,
        )
        self.journal.add(Event(run=started))
        await self.journal.save()

    async def _conduct(self, work: Work, slots: asyncio.Semaphore) -> None:
        # A failing store is reported to those who wait for this run, when they find no ending.
        with suppress(Unavailable):
            await self._acceptance
            attributes = {
                "gen_ai.operation.name": "invoke_agent",
                "gen_ai.agent.name": "ponder",
                "ponder.run.id": self.run.search.run_id,
            }
            with traced("invoke_agent ponder", attributes) as span:
                saving = asyncio.create_task(self.journal.keep_saving())
                await self._work_to_an_ending(work, slots, span)
                _describe(self.run, span)
                await saving

    async def _work_to_an_ending(self, work: Work, slots: asyncio.Semaphore, span: Span) -> None:
        working = asyncio.create_task(self._work_in_turn(work, slots))
        abandoned = asyncio.create_task(self._abandoned.wait())
        await asyncio.wait([working, abandoned], return_when=asyncio.FIRST_COMPLETED)
        working.cancel()
        abandoned.cancel()
        await asyncio.wait([working])

        if error := self._failure_of(working):
            mark_failed(span, error)
            self.journal.fail(error)
        elif self._cancelled.is_set():
            self.journal.finish(RunStatus.RUN_STATUS_CANCELLED)
        else:
            self.journal.finish(RunStatus.RUN_STATUS_COMPLETED)

    async def _work_in_turn(self, work: Work, slots: asyncio.Semaphore) -> None:
        async with slots:
            self.journal.start()
            await work(self.run, self._emit, self._cancelled)

    def _failure_of(self, working: asyncio.Task[None]) -> PonderError | None:
        if working.cancelled():
            return None if self._cancelled.is_set() else Unavailable(INTERRUPTED)
        error = working.exception()
        if error is None or isinstance(error, PonderError):
            return error
        logger.error("Run %s failed", self.run.search.run_id, exc_info=error)
        return PonderError("The orchestration service failed. Its log says why.")

    def _emit(self, event: Event) -> None:
        self.journal.add(event)
        # The other services publish their own thinking as they reply.
        if event.thinking.service == SERVICE:
            run_id = self.run.search.run_id
            own = DebugEvent(
                run_id=run_id,
                service=SERVICE,
                operation="Run",
                text=event.thinking.text,
                elapsed_ms=round((time.monotonic() - self._began) * 1000),
            )
            self._bus.publish(debug_topic(self.journal.organisation, run_id), SERVICE, own)


def _describe(run: Run, span: Span) -> None:
    status = RunStatus.Name(run.status).removeprefix("RUN_STATUS_").lower()
    logger.info("Run %s %s in %d ms", run.search.run_id, status, run.search.timings.total_ms)
    span.set_attributes(
        {
            "ponder.run.status": status,
            "ponder.run.rounds": run.search.agentic.iterations,
            "ponder.run.passages": run.search.count,
            "ponder.run.degraded": list(run.search.degraded),
        }
    )
    if captures_content():
        span.set_attributes({"ponder.question": run.search.query, "ponder.answer": run.answer.text})
