"""This process's share of the runs: those that it admits, and those that it finds in the store."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any

from ponder.bus import Bus
from ponder.errors import Overloaded, PonderError, Unavailable
from ponder.settings import Settings
from ponder.v1.events_pb2 import Event, RunStarted
from ponder_orchestration.runs.journal import Journal, beat_seconds, publish
from ponder_orchestration.runs.live import LiveRun, Work
from ponder_orchestration.runs.store import Lease, RunStore

MAX_TAKEOVERS = 3
# Free runs to try at a time, since other workers are after the same ones.
_CANDIDATES = 16

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, store: RunStore, bus: Bus, settings: Settings, work: Work) -> None:
        """`work` is for a run that comes from the store."""
        self._store = store
        self._bus = bus
        self._settings = settings
        self._work = work
        self._slots = asyncio.Semaphore(settings.ponder_max_concurrent_runs)
        self._live: dict[tuple[str, str], LiveRun] = {}
        self._arriving: set[asyncio.Task[Any]] = set()
        self._arrived = 0
        self._draining = False

    async def start(self) -> None:
        if not self._store.shared:  # Its last owner is gone, whatever the leases say.
            await self._store.leases.expire_all()
            for key in await self._store.leases.free():
                if live := await self.claim(*key):
                    await live.ended()
        self._seeking = asyncio.create_task(self._seek_work())

    async def drain(self, grace_seconds: float) -> None:
        """Take no more, and give the runs this long. The rest go to other workers, or else fail."""
        self._draining = True
        self._seeking.cancel()
        await asyncio.wait([self._seeking, *self._arriving])
        if not (runs := list(self._live.values())):
            return
        for live in runs:
            if self._store.shared and not live.begun:
                live.abandon(hand_back=True)
        await asyncio.wait([live.task for live in runs], timeout=grace_seconds)
        for live in runs:
            live.abandon(hand_back=self._store.shared)
        await asyncio.wait([live.task for live in runs])

    def find(self, organisation: str, run_id: str) -> LiveRun | None:
        return self._live.get((organisation, run_id))

    async def check_room(self, *, in_background: bool) -> None:
        """Raises if a run would be refused just now."""
        most = self._settings.ponder_max_queued_runs
        if self._queues(in_background):
            arrived = self._arrived  # One that commits during the read may not be in it.
            ahead = len(await self._store.leases.free(most)) + self._arrived - arrived
        else:
            ahead, most = len(self._live), most + self._settings.ponder_max_concurrent_runs
        if self._draining:
            raise Unavailable("The server is shutting down. Ask again shortly.")
        if ahead + len(self._arriving) >= most:
            raise Overloaded(
                f"{most} questions are already running or waiting. "
                "Ask again shortly, or raise PONDER_MAX_QUEUED_RUNS."
            )

    async def admit(self, lease: Lease, work: Work, *, in_background: bool) -> None:
        """Returns once the run is stored. A caller that waits for it has it done here."""
        await self.check_room(in_background=in_background)
        queued = self._queues(in_background)
        await self._arrive(self._accept(replace(lease, attempt=0 if queued else 1), work))

    async def claim(self, organisation: str, run_id: str) -> LiveRun | None:
        """Take the run on, if it is free. One of its own is not, even if its lease has expired."""
        if self._draining or self.find(organisation, run_id):
            return None
        return await self._arrive(self._claim(organisation, run_id))

    def _queues(self, in_background: bool) -> bool:
        return in_background and self._store.shared and self._settings.ponder_max_queued_runs > 0

    async def _arrive(self, arrival: Coroutine[Any, Any, LiveRun | None]) -> LiveRun | None:
        """In a task of its own, so that a caller who leaves strands no lease."""
        task = asyncio.create_task(arrival)
        self._arriving.add(task)
        task.add_done_callback(self._note_arrival)
        return await asyncio.shield(task)

    def _note_arrival(self, task: asyncio.Task[Any]) -> None:
        self._arriving.discard(task)
        self._arrived += 1

    async def _accept(self, lease: Lease, work: Work) -> LiveRun | None:
        search = lease.run.search
        started = RunStarted(
            query=search.query,
            mode=search.mode,
            conversation_id=lease.run.conversation_id or None,
            trace_id=search.trace_id,
        )
        first = Event(run_id=search.run_id, sequence=1, run=started)
        await self._store.leases.accept(lease, first)
        publish(self._bus, lease.organisation, first)
        if lease.attempt:
            return self._conduct(lease, work)
        self._bus.enqueue(*lease.key)
        return None

    async def _claim(self, organisation: str, run_id: str) -> LiveRun | None:
        if (lease := await self._store.leases.claim(organisation, run_id)) is None:
            return None
        live = self._conduct(lease, self._work)
        if lease.cancel_requested:
            live.cancel()
        # An embedded store's next owner may be a command, which has other work to do.
        elif lease.lapses > (MAX_TAKEOVERS if self._store.shared else 0):
            live.abandon()
        return live

    def _conduct(self, lease: Lease, work: Work) -> LiveRun:
        journal = Journal(lease, self._store.leases, self._bus, self._settings)
        live = self._live[lease.key] = LiveRun(journal, work, self._slots, self._bus)
        live.task.add_done_callback(lambda _: self._live.pop(lease.key, None))
        return live

    async def _seek_work(self) -> None:
        """The queue only says when to look, so a run is found even if its message is lost."""
        while not self._draining:
            try:
                if live := await self._claim_oldest():
                    await live.dequeued.wait()
                    continue
            except PonderError as error:
                logger.debug("Cannot look for runs: %s", error)
            except Exception:
                logger.exception("Looking for runs failed")
            await self._bus.wait_for_work(beat_seconds(self._settings))

    async def _claim_oldest(self) -> LiveRun | None:
        if self._slots.locked():  # It may have been woken in an idle worker's place.
            for key in await self._store.leases.free(1):
                self._bus.enqueue(*key)
        async with self._slots:
            pass  # It takes its turn among the runs that wait here.
        for key in await self._store.leases.free(_CANDIDATES + len(self._live)):
            if live := await self.claim(*key):
                return live
        return None
