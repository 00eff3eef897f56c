"""This process's share of the runs: those that it admits, and those that it finds in the store."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ponder.bus import Bus
from ponder.errors import Overloaded, PonderError, Unavailable
from ponder.settings import Settings
from ponder.shares import Asker, is_within_share
from ponder.v1.events_pb2 import Event, RunStarted
from ponder_orchestration.runs.journal import Journal, beat_seconds, publish
from ponder_orchestration.runs.live import LiveRun, Work
from ponder_orchestration.runs.slots import Slots, Ticket
from ponder_orchestration.runs.store import FreeRun, Lease, RunStore

MAX_TAKEOVERS = 3
# Free runs to try at a time, since other workers are after the same ones.
_CANDIDATES = 16

logger = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, store: RunStore, bus: Bus, settings: Settings, work: Work, *, lasts: bool = True
    ) -> None:
        """`work` is for a run that comes from the store.

        One that does not last is a command's. It looks for no runs, and its own end with it.
        """
        self.lasts = lasts
        self._store = store
        self._bus = bus
        self._settings = settings
        self._work = work
        self._slots = Slots(settings.ponder_max_concurrent_runs)
        self._live: dict[tuple[str, str], LiveRun] = {}
        self._arriving: dict[asyncio.Task[Any], Asker | None] = {}  # None for one that is claimed
        self._arrived: Counter[Asker] = Counter()
        self._draining = False

    async def start(self, warm_up: Callable[[], Awaitable[None]]) -> None:
        """A run is taken from the store only once `warm_up` has loaded what it needs."""
        if not self._store.shared:  # Its last owner is gone, whatever the leases say.
            await self._store.leases.expire_all()
            for key in await self._store.leases.hopeless(MAX_TAKEOVERS):
                if live := await self.claim(*key):
                    await live.ended()
        self._seeking = asyncio.create_task(self._seek_work(warm_up))

    async def drain(self, grace_seconds: float) -> None:
        """Take no more, and give the runs this long. The rest are left to the next worker."""
        self._draining = True
        self._seeking.cancel()
        await asyncio.wait([self._seeking, *self._arriving])
        if not (runs := list(self._live.values())):
            return
        for live in runs:
            if self._store.shared and not live.begun and _may_go_on(live.journal.lease):
                live.abandon(hand_back=True)
        await asyncio.wait([live.task for live in runs], timeout=grace_seconds)
        for live in runs:
            live.abandon(hand_back=_may_go_on(live.journal.lease))
        await asyncio.wait([live.task for live in runs])

    def find(self, organisation: str, run_id: str) -> LiveRun | None:
        return self._live.get((organisation, run_id))

    async def check_room(self, asker: Asker, *, in_background: bool) -> None:
        """Raises if their run would be refused just now: for a full queue, but only if they have
        their share of it, so that no one is turned away for what another has sent."""
        room = most = self._settings.ponder_max_queued_runs
        if self._queues(in_background):
            arrived = self._arrived.copy()  # One that commits during the read may not be in it.
            waiting = Counter(run.asker for run in await self._store.leases.free())
            waiting += self._arrived - arrived
            ahead = waiting.total()
        else:
            waiting = self._slots.waiting()
            ahead, most = len(self._live), room + self._settings.ponder_max_concurrent_runs
        if self._draining:
            raise Unavailable("The server is shutting down. Ask again shortly.")
        arriving = Counter(filter(None, self._arriving.values()))
        full = ahead + arriving.total() >= most
        if full and not is_within_share(asker, waiting + arriving, room):
            raise Overloaded(
                f"{most} questions are already running or waiting, and you have your share of "
                "them. Ask again shortly, or raise PONDER_MAX_QUEUED_RUNS."
            )

    async def admit(self, lease: Lease, work: Work, *, in_background: bool) -> None:
        """Returns once the run is stored. A caller that waits for it has it done here."""
        await self.check_room(lease.asker, in_background=in_background)
        lease = replace(lease, attempt=0 if self._queues(in_background) else 1)
        if not self.lasts:  # However the command ends, nobody will take its run over.
            lease = replace(lease, lapses=MAX_TAKEOVERS + 1)
        await self._arrive(self._accept(lease, work), lease.asker)

    async def claim(
        self, organisation: str, run_id: str, slot: Ticket | None = None
    ) -> LiveRun | None:
        """Take the run on, if it is free. One of its own is not, even if its lease has expired."""
        if self._draining or self.find(organisation, run_id):
            return None
        return await self._arrive(self._claim(organisation, run_id, slot))

    def _queues(self, in_background: bool) -> bool:
        has_queue = self._store.shared and self._settings.ponder_max_queued_runs > 0
        return in_background and has_queue and self.lasts

    async def _arrive(
        self, arrival: Coroutine[Any, Any, LiveRun | None], asker: Asker | None = None
    ) -> LiveRun | None:
        """In a task of its own, so that a caller who leaves strands no lease."""
        task = asyncio.create_task(arrival)
        self._arriving[task] = asker
        task.add_done_callback(self._note_arrival)
        return await asyncio.shield(task)

    def _note_arrival(self, task: asyncio.Task[Any]) -> None:
        if asker := self._arriving.pop(task):
            self._arrived[asker] += 1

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

    async def _claim(self, organisation: str, run_id: str, slot: Ticket | None) -> LiveRun | None:
        if (lease := await self._store.leases.claim(organisation, run_id)) is None:
            return None
        live = self._conduct(lease, self._work, slot)
        if lease.cancel_requested:
            live.cancel()
        elif not _may_go_on(lease):
            live.abandon()
        return live

    def _conduct(self, lease: Lease, work: Work, slot: Ticket | None = None) -> LiveRun:
        journal = Journal(lease, self._store.leases, self._bus, self._settings)
        ticket = self._slots.pass_on(slot, lease.asker) if slot else self._slots.join(lease.asker)
        live = self._live[lease.key] = LiveRun(journal, work, ticket, self._bus)
        live.task.add_done_callback(lambda _: self._live.pop(lease.key, None))
        live.task.add_done_callback(lambda _: self._slots.leave(ticket))
        return live

    async def _seek_work(self, warm_up: Callable[[], Awaitable[None]]) -> None:
        """The queue only says when to look, so a run is found even if its message is lost."""
        while self.lasts and not self._draining:
            try:
                if await self._claim_in_turn(warm_up):
                    continue
            except PonderError as error:
                logger.debug("Cannot look for runs: %s", error)
            except Exception:
                logger.exception("Looking for runs failed")
            await self._bus.wait_for_work(beat_seconds(self._settings))

    async def _claim_in_turn(self, warm_up: Callable[[], Awaitable[None]]) -> LiveRun | None:
        """It stands in line for the store's next run, which another replica may take meanwhile."""
        if not (free := await self._claimable()):
            return None
        await warm_up()
        if self._slots.all_taken:  # It may have been woken in an idle worker's place.
            self._bus.enqueue(*free[0].key)
        ticket = self._slots.join(free[0].asker)
        try:
            while free and not ticket.granted.is_set():
                ticket.asker = free[0].asker
                with suppress(TimeoutError):
                    async with asyncio.timeout(beat_seconds(self._settings)):
                        await ticket.granted.wait()
                free = await self._claimable()
            for run in free[:_CANDIDATES]:
                if live := await self.claim(*run.key, ticket):
                    return live
            return None
        finally:
            self._slots.leave(ticket)

    async def _claimable(self) -> list[FreeRun]:
        return [run for run in await self._store.leases.free() if run.key not in self._live]


def _may_go_on(lease: Lease) -> bool:
    """Not for ever, since it may be the run that brings its workers down."""
    return lease.lapses <= MAX_TAKEOVERS
