"""What callers do with runs, whichever replica has them. It acts for `current_call()`."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from opentelemetry.trace import get_current_span

from ponder.bus import Bus, debug_topic, events_topic
from ponder.calls import acting_as, current_call
from ponder.conventions.runs import UNFINISHED, raise_if_failed
from ponder.errors import NotFound, Unavailable
from ponder.telemetry import current_trace_id, trace_headers
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import Question, SearchResult
from ponder_orchestration.runs.erasure import PURGED, erase
from ponder_orchestration.runs.live import Work
from ponder_orchestration.runs.ownership import visible_run
from ponder_orchestration.runs.provenance import Key, key_of
from ponder_orchestration.runs.purge import Purge
from ponder_orchestration.runs.reader import RunReader
from ponder_orchestration.runs.store import Lease, RunStore
from ponder_orchestration.runs.worker import Worker

UNRECORDED = "The run store could not record how this run ended. Check it, and ask again."
# How often the store is read for a run that another replica has.
POLL_SECONDS = 0.1
_PAGE = 100


class RunManager:
    def __init__(self, store: RunStore, reader: RunReader, bus: Bus, worker: Worker) -> None:
        self._store = store
        self._reader = reader
        self._bus = bus
        self._worker = worker

    async def start(
        self,
        question: Question,
        work: Work,
        conversation_id: str | None,
        *,
        in_background: bool,
        run_id: str | None = None,
    ) -> Run:
        """Returns once the run is stored. From then on, only `cancel` stops it."""
        call, run_id = current_call(), run_id or uuid.uuid4().hex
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
        lease = Lease(
            call.organisation, run, question, traceparent, role=call.role, groups=call.groups
        )
        await self._worker.admit(lease, work, in_background=in_background)
        return run

    async def result(self, run_id: str) -> Run:
        """Wait for a run that the caller has just started to end. If it failed, raise its error."""
        run = await self._after_ending(run_id)
        raise_if_failed(run)
        await self._reader.show([run])
        return run

    async def watch(self, run_id: str, after: int) -> AsyncGenerator[Event, None]:
        organisation = current_call().organisation
        while True:
            # Taken before the read, so that a save between the two is not slept through.
            live = self._worker.find(organisation, run_id)
            saved = live.journal.next_save() if live else None
            log = await self._reader.events(run_id, after)
            for event in log.events:
                yield event
                after = event.sequence
            if log.ended:
                return
            await (saved.wait() if saved else asyncio.sleep(POLL_SECONDS))
            if live and live.journal.gave_up:
                raise Unavailable(UNRECORDED)

    async def cancel(self, run_id: str) -> Run:
        run = await self._stop(run_id)
        await self._reader.show([run])
        return run

    async def delete(self, *run_ids: str) -> None:
        call = current_call()
        for run_id in run_ids:
            await self._stop(run_id)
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

    async def purge(self, purge: Purge) -> None:
        """Erase deleted documents' words. A run under way may still take them from an old one."""
        organisation = current_call().organisation
        while True:
            for run_id in await self._store.leases.unfinished(organisation):
                with suppress(NotFound):
                    await self._until_erasable(run_id)
            if not (concerned := await self._concerned_by(purge)):
                break
            for run_id, documents in concerned.items():
                with suppress(NotFound):
                    await self._until_erasable(run_id)
                    # First, so that if the bus is down, trying again finds this run again.
                    await self._erase_from_bus(run_id)
                    await self._store.erase_words(organisation, run_id, partial(_purged, documents))
        await self._store.scrub()

    async def _until_erasable(self, run_id: str) -> None:
        """A run that is left for the next server takes no words meanwhile, and starts afresh."""
        key, worker = (current_call().organisation, run_id), self._worker
        is_left = not (worker.lasts or self._store.shared or worker.find(*key))
        if not is_left or await self._store.leases.has_history(*key):
            await self._after_ending(run_id)

    async def _concerned_by(self, purge: Purge) -> dict[str, set[Key]]:
        """By run, its documents that are named and are gone, not just hidden from the caller."""
        request, found = ListRunsRequest(limit=_PAGE), {}
        while True:
            page = await self._store.history(current_call().organisation, request)
            named = [(run, keys) for run in page.runs if (keys := purge.named_in(run))]
            with acting_as(replace(current_call(), role="admin")):
                held = await self._reader.readable(key for run, _ in named for key in run.consulted)
            for run, keys in named:
                if gone := keys & held.lost_by(run):
                    found[run.search.run_id] = gone
            if not page.next_cursor:
                return found
            request.cursor = page.next_cursor

    async def _stop(self, run_id: str) -> Run:
        await visible_run(self._store, run_id)
        await self._request_cancel(run_id)
        return await self._after_ending(run_id, cancelling=True)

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
            # If it has no worker, a cancel need not wait for one, and a command would in vain.
            if not live and (cancelling or not self._worker.lasts):
                live = await self._worker.claim(organisation, run_id)
            if live:
                await live.ended()
            run = await self._store.get(organisation, run_id)
            if run.status not in UNFINISHED:
                return run
            if live and live.journal.gave_up:
                raise Unavailable(UNRECORDED)
            await asyncio.sleep(POLL_SECONDS)


def _purged(documents: set[Key], run: Run, events: Sequence[Event]) -> None:
    if erase(run, events, documents & set(map(key_of, run.consulted)), PURGED):
        run.purged = True
