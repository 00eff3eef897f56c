"""Admits runs, and answers for them while they live. It acts for `current_call()`."""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace

from ponder.bus import Bus, debug_topic, events_topic
from ponder.calls import acting_as, current_call
from ponder.errors import NotFound, Overloaded, PermissionDenied, Unavailable, error_with_code
from ponder.settings import Settings
from ponder.telemetry import current_trace_id
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import Question, SearchResult
from ponder_orchestration.runs.erasure import Erasure
from ponder_orchestration.runs.journal import Journal
from ponder_orchestration.runs.live import INTERRUPTED, LiveRun, Work
from ponder_orchestration.runs.store import UNFINISHED, RunStore

UNRECORDED = "The run store could not record how this run ended. Check the disk, and ask again."
_PAGE = 100


class RunManager:
    def __init__(self, store: RunStore, bus: Bus, settings: Settings) -> None:
        self._store = store
        self._bus = bus
        self._capacity = settings.ponder_max_concurrent_runs + settings.ponder_max_queued_runs
        self._slots = asyncio.Semaphore(settings.ponder_max_concurrent_runs)
        self._live: dict[tuple[str, str], LiveRun] = {}
        self._draining = False

    async def recover(self) -> None:
        """End the runs that the store's last owner left unfinished."""
        for left in await self._store.unfinished():
            journal = Journal(
                left.organisation, left.run, self._store, self._bus, left.last_sequence
            )
            if left.cancel_requested:
                journal.finish(RunStatus.RUN_STATUS_CANCELLED)
            else:
                journal.fail(Unavailable(INTERRUPTED))
            await journal.save()

    async def start(self, question: Question, work: Work, conversation_id: str | None) -> Run:
        """Returns once the run is stored. From then on, only `cancel` stops it."""
        if self._draining:
            raise Unavailable("The server is shutting down. Ask again shortly.")
        if len(self._live) >= self._capacity:
            raise Overloaded(
                f"{len(self._live)} questions are already running or waiting. "
                "Ask again shortly, or raise PONDER_MAX_QUEUED_RUNS."
            )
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
        journal = Journal(call.organisation, run, self._store, self._bus)
        with acting_as(replace(call, run_id=run_id, deadline=None)):
            live = LiveRun(journal, work, self._slots, self._bus)
        self._live[call.organisation, run_id] = live
        live.task.add_done_callback(lambda _: self._live.pop((call.organisation, run_id)))
        await live.accepted()
        return run

    async def result(self, run_id: str) -> Run:
        """Wait for the run to end. If it failed, raise its error."""
        run = await self._after_ending(run_id)
        if run.status in UNFINISHED:
            raise Unavailable(UNRECORDED)
        if run.HasField("error"):
            raise error_with_code(run.error.code, run.error.message)
        return run

    async def watch(self, run_id: str, after: int) -> AsyncGenerator[Event, None]:
        organisation = current_call().organisation
        while True:
            # Taken before the read, so that a save between the two is not slept through.
            live = self._find(run_id)
            saved = live.journal.next_save() if live else None
            log = await self._store.events(organisation, run_id, after)
            for event in log.events:
                yield event
                after = event.sequence
            if log.ended:
                return
            if saved is None:
                raise Unavailable(UNRECORDED)
            await saved.wait()

    async def cancel(self, run_id: str) -> Run:
        if live := self._find(run_id):
            live.cancel()
            await self._store.request_cancel(current_call().organisation, run_id)
        return await self._after_ending(run_id)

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

    async def purge(self, erasure: Erasure) -> None:
        """Erase a deleted document's words. A run under way may still take them from an old one."""
        organisation = current_call().organisation
        while True:
            for live in [run for key, run in self._live.items() if key[0] == organisation]:
                await live.ended()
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

    async def drain(self, grace_seconds: float) -> None:
        """Refuse new runs, give the others this long, and then fail what is left, visibly."""
        self._draining = True
        runs = list(self._live.values())
        if not runs:
            return
        await asyncio.wait([live.task for live in runs], timeout=grace_seconds)
        for live in runs:
            live.abandon()
        await asyncio.wait([live.task for live in runs])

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

    def _find(self, run_id: str) -> LiveRun | None:
        return self._live.get((current_call().organisation, run_id))

    async def _after_ending(self, run_id: str) -> Run:
        if live := self._find(run_id):
            await live.ended()
        return await self._store.get(current_call().organisation, run_id)
