"""One attempt at a run, in a task that outlives the request."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from typing import Any

from opentelemetry.trace import Span

from ponder.bus import Bus, debug_topic
from ponder.calls import acting_as
from ponder.codec import word_for
from ponder.errors import PonderError, Unavailable
from ponder.telemetry import captures_content, mark_failed, parent_from, traced
from ponder.v1.events_pb2 import DebugEvent, Event
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import Question
from ponder_orchestration.metrics import count_ending
from ponder_orchestration.runs.journal import Journal
from ponder_orchestration.runs.slots import Ticket

# Fills in the run and emits its events. It wraps up early once the asyncio.Event is set.
Work = Callable[[Question, Run, Callable[[Event], None], asyncio.Event], Coroutine[Any, Any, None]]

INTERRUPTED = "The server stopped before this run finished. Ask again."
SERVICE = "orchestration"

logger = logging.getLogger(__name__)


class LiveRun:
    def __init__(self, journal: Journal, work: Work, ticket: Ticket, bus: Bus) -> None:
        self.journal = journal
        self.run = journal.run
        self.begun = False
        self._bus = bus
        self._began = time.monotonic()
        self._cancelled = asyncio.Event()
        self._abandoned = asyncio.Event()
        self._handing_back = False
        with acting_as(journal.lease.call):
            self.task = asyncio.create_task(self._conduct(work, ticket))

    async def ended(self) -> None:
        """Wait until this worker is done with it. Another may have it by then."""
        await asyncio.wait([self.task])

    def cancel(self) -> None:
        """Let the work answer from what it has. Work that has not begun is dropped."""
        self._cancelled.set()
        if not self.begun:
            self.abandon()

    def abandon(self, *, hand_back: bool = False) -> None:
        """Stop the work. Unless it was cancelled or is handed back, the run fails."""
        if not self._abandoned.is_set():
            self._handing_back = hand_back
            self._abandoned.set()

    async def _conduct(self, work: Work, ticket: Ticket) -> None:
        lease = self.journal.lease
        attributes: dict[str, str | int] = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": "ponder",
            "ponder.run.id": self.run.search.run_id,
            "ponder.run.attempt": lease.attempt,
        }
        parent = parent_from({"traceparent": lease.traceparent})
        with traced("invoke_agent ponder", attributes, parent=parent) as span:
            saving = asyncio.create_task(self.journal.keep_saving(self.cancel))
            working = asyncio.create_task(self._work_in_turn(work, ticket))
            abandoned = asyncio.create_task(self._abandoned.wait())
            await asyncio.wait([saving, working, abandoned], return_when=asyncio.FIRST_COMPLETED)
            working.cancel()
            abandoned.cancel()
            await asyncio.wait([working])

            if working.cancelled() and self._handing_back and not self._cancelled.is_set():
                saving.cancel()
                await asyncio.wait([saving])
                await self.journal.hand_back()
                return
            self._end(working, span)
            if await saving:
                count_ending(self.run)
                _describe(self.run, span)

    async def _work_in_turn(self, work: Work, ticket: Ticket) -> None:
        if self._abandoned.is_set():
            raise asyncio.CancelledError
        await ticket.granted.wait()
        self.begun = True
        self.journal.start()
        lease = self.journal.lease
        logger.info("Run %s began, in attempt %d", self.run.search.run_id, lease.attempt)
        await work(lease.question, self.run, self._emit, self._cancelled)

    def _end(self, working: asyncio.Task[None], span: Span) -> None:
        if error := self._failure_of(working):
            mark_failed(span, error)
            self.journal.fail(error)
        elif self._cancelled.is_set():
            self.journal.finish(RunStatus.RUN_STATUS_CANCELLED)
        else:
            self.journal.finish(RunStatus.RUN_STATUS_COMPLETED)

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
            self._bus.publish(debug_topic(self.journal.lease.organisation, run_id), SERVICE, own)


def _describe(run: Run, span: Span) -> None:
    status = word_for(RunStatus, run.status)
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
