"""What callers do with runs, whichever replica has them. It acts for `current_call()`."""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from contextlib import suppress

from opentelemetry.trace import get_current_span

from ponder.bus import Bus, debug_topic, events_topic
from ponder.calls import current_call
from ponder.conventions.runs import UNFINISHED, raise_if_failed
from ponder.errors import NotFound, PermissionDenied, Unavailable
from ponder.telemetry import current_trace_id, trace_headers
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import Question, SearchResult
from ponder_orchestration.runs.erasure import Erasure
from ponder_orchestration.runs.live import Work
from ponder_orchestration.runs.store import Lease, RunStore
from ponder_orchestration.runs.worker import Worker

UNRECORDED = "The run store could not record how this run ended. Check it, and ask again."
# How often the store is read for a run that another replica has.
POLL_SECONDS = 0.1
_PAGE = 100


class RunManager:
    def __init__(self, store: RunStore, bus: Bus, worker: Worker) -> None:
        self._store = store
        self._bus = bus
        self._worker = worker

    async def start(
        self, question: Question, work: Work, conversation_id: str | None, *, in_background: bool
    ) -> Run:
        """Returns once the run is stored. From then on, only `cancel` stops it."""
        call, run_id = current_call(), uuid.uuid4().hex
        run = Run(
            search=SearchResult(
                query=question.query, mode=question.mode, run_id=run_id, trace_id=current_trace_id()
            ),
            status=RunStatus.RUN_STATUS_QUEUED,
            conversation_id=conversation_id,
            user=call.user,
            filter=question.filter,
        )
        run.created_at.GetCurrentTime()
        traceparent = trace_headers(get_current_span()).get("traceparent", "")
        lease = Lease(call.organisation, run, question, traceparent)
        await self._worker.admit(lease, work, in_background=in_background)
        return run

    async def result(self, run_id: str) -> Run:
        """Wait for the run to end. If it failed, raise its error."""
        run = await self._after_ending(run_id)
        raise_if_failed(run)
        return run

    async def watch(self, run_id: str, after: int) -> AsyncGenerator[Event, None]:
        organisation = current_call().organisation
        while True:
            # Taken before the read, so that a save between the two is not slept through.
            live = self._worker.find(organisation, run_id)
            saved = live.journal.next_save() if live else None
            log = await self._store.events(organisation, run_id, after)
            for event in log.events:
                yield event
                after = event.sequence
            if log.ended:
                return
            await (saved.wait() if saved else asyncio.sleep(POLL_SECONDS))
            if live and live.journal.gave_up:
                raise Unavailable(UNRECORDED)

    async def cancel(self, run_id: str) -> Run:
        await self._request_cancel(run_id)
        return await self._after_ending(run_id, cancelling=True)

    async def delete(self, *run_ids: str) -> None:
        """If the caller may not delete one of them, none is deleted."""
        call = current_call()
        users = {(await self._store.get(call.organisation, run_id)).user for run_id in run_ids}
        if users != {call.user} and call.role != "admin":
            raise PermissionDenied("Only a key with the admin role may delete another user's run.")
        for run_id in run_ids:
            await self.cancel(run_id)
            # No later purge could find them. If the bus is down, they last until they expire.
            with suppress(Unavailable):
                await self._erase_from_bus(run_id)
            await self._store.delete(call.organisation, run_id)

    async def delete_organisation(self) -> int:
        """Returns how many runs it had."""
        organisation = current_call().organisation
        under_way = await self._store.leases.unfinished(organisation)
        for run_id in under_way:
            await self._request_cancel(run_id)
        for run_id in under_way:  # or they would go on publishing
            with suppress(NotFound):
                await self._after_ending(run_id, cancelling=True)
        deleted = await self._store.delete_organisation(organisation)
        await self._store.scrub()
        await self._bus.erase_organisation(organisation)
        return deleted

    async def purge(self, erasure: Erasure) -> None:
        """Erase a deleted document's words. A run under way may still take them from an old one."""
        organisation = current_call().organisation
        while True:
            for run_id in await self._store.leases.unfinished(organisation):
                with suppress(NotFound):
                    await self._after_ending(run_id)
            if not (run_ids := await self._concerned_by(erasure)):
                break
            for run_id in run_ids:
                with suppress(NotFound):
                    run = await self._after_ending(run_id)
                    log = await self._store.events(organisation, run_id, after=0)
                    # First, so that if the bus is down, trying again finds this run again.
                    await self._erase_from_bus(run_id)
                    erasure.apply(run, log.events)
                    await self._store.replace(organisation, run, log.events)
        await self._store.scrub()

    async def _concerned_by(self, erasure: Erasure) -> list[str]:
        request, found = ListRunsRequest(limit=_PAGE), []
        while True:
            page = await self._store.history(current_call().organisation, request)
            found += [run.search.run_id for run in page.runs if erasure.concerns(run)]
            if not page.next_cursor:
                return found
            request.cursor = page.next_cursor

    async def _erase_from_bus(self, run_id: str) -> None:
        for topic in (events_topic, debug_topic):
            await self._bus.erase(topic(current_call().organisation, run_id))

    async def _request_cancel(self, run_id: str) -> None:
        organisation = current_call().organisation
        if live := self._worker.find(organisation, run_id):
            live.cancel()
        await self._store.leases.request_cancel(organisation, run_id)

    async def _after_ending(self, run_id: str, *, cancelling: bool = False) -> Run:
        organisation = current_call().organisation
        while True:
            live = self._worker.find(organisation, run_id)
            if cancelling and not live:  # If it has no worker, it need not wait for one.
                live = await self._worker.claim(organisation, run_id)
            if live:
                await live.ended()
            run = await self._store.get(organisation, run_id)
            if run.status not in UNFINISHED:
                return run
            if live and live.journal.gave_up:
                raise Unavailable(UNRECORDED)
            await asyncio.sleep(POLL_SECONDS)
