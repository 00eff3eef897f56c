"""Numbers one run's events, stores them in batches under its lease, and then publishes them."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress

from ponder.bus import Bus, events_topic
from ponder.conventions.runs import UNFINISHED, as_failure
from ponder.errors import PonderError
from ponder.settings import Settings
from ponder.v1.events_pb2 import Done, Event, Reset
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import SearchResult
from ponder_orchestration.runs.store import Lease, LeaseLost, Leases

TAKEN_OVER = "The server stopped while it was working on this, so it starts again."
BEATS_IN_A_LEASE = 15
RETRY_SECONDS = 0.2

logger = logging.getLogger(__name__)


def beat_seconds(settings: Settings) -> float:
    """How often a worker looks at the store unprompted."""
    return settings.ponder_run_lease_ms / 1000 / BEATS_IN_A_LEASE


def publish(bus: Bus, organisation: str, event: Event) -> None:
    bus.publish(events_topic(organisation, event.run_id), str(event.WhichOneof("kind")), event)


class Journal:
    """No one sees an event before it is stored, so its number means the same after a crash."""

    def __init__(self, lease: Lease, leases: Leases, bus: Bus, settings: Settings) -> None:
        self.lease = lease
        self.run = lease.run
        self.gave_up = False
        self._leases = leases
        self._bus = bus
        self._beat = beat_seconds(settings)
        self._sequence = lease.last_sequence
        self._unsaved: list[Event] = []
        self._changed = asyncio.Event()
        self._next_save = asyncio.Event()

    def add(self, event: Event) -> None:
        self._sequence += 1
        numbered = Event()
        numbered.CopyFrom(event)
        numbered.run_id, numbered.sequence = self.run.search.run_id, self._sequence
        self._unsaved.append(numbered)
        self._changed.set()

    def start(self) -> None:
        if self.run.status == RunStatus.RUN_STATUS_RUNNING:
            self.run.CopyFrom(_as_accepted(self.run))
            self.add(Event(reset=Reset(everything=True, reason=TAKEN_OVER)))
        self.run.status = RunStatus.RUN_STATUS_RUNNING
        self._changed.set()

    def finish(self, status: RunStatus.ValueType) -> None:
        self._end(status)
        search = self.run.search
        done = Done(
            status=status,
            stop_reason=search.agentic.stop_reason or None,
            degraded=search.degraded,
            timings=search.timings,
        )
        self.add(Event(done=done))

    def fail(self, error: PonderError) -> None:
        self._end(RunStatus.RUN_STATUS_FAILED)
        self.run.error.CopyFrom(as_failure(error))
        self.add(Event(error=self.run.error))

    def next_save(self) -> asyncio.Event:
        """Is set when more of the log has been stored, or when no more will be from here."""
        return self._next_save

    async def keep_saving(self, on_cancel: Callable[[], None]) -> bool:
        """Keep the lease, and save until the run's ending is stored. Returns whether it was.

        What arrives during a write is the next batch. The work goes on while the store is away.
        """
        give_up, failing = math.inf, False
        try:
            while not self.gave_up:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._beat):
                        await self._changed.wait()
                ending = self.run.status not in UNFINISHED
                try:
                    if await self._save():
                        on_cancel()
                except PonderError as error:
                    if not failing:
                        logger.warning("Run %s: %s", self.run.search.run_id, error)
                    if ending:  # Once the lease has expired, the run will be claimed anew.
                        give_up = min(give_up, time.monotonic() + self._beat * BEATS_IN_A_LEASE)
                    failing, self.gave_up = True, time.monotonic() > give_up
                    await asyncio.sleep(RETRY_SECONDS)
                    self._changed.set()
                else:
                    if ending:
                        return True
        except LeaseLost:
            logger.warning("Run %s is no longer this worker's.", self.run.search.run_id)
        finally:
            self._next_save.set()
        return False

    async def hand_back(self) -> None:
        with suppress(PonderError):  # Then the lease expires instead.
            await self._leases.hand_back(self.lease)
            self._bus.enqueue(*self.lease.key)

    def _end(self, status: RunStatus.ValueType) -> None:
        self.run.status = status
        self.run.provenance.ended_at.GetCurrentTime()

    async def _save(self) -> bool:
        if not self._changed.is_set():
            return await self._leases.renew(self.lease)
        self._changed.clear()
        batch = list(self._unsaved)
        cancel_requested = await self._leases.save(self.lease, batch)
        del self._unsaved[: len(batch)]
        for event in batch:
            publish(self._bus, self.lease.organisation, event)
        self._next_save.set()
        self._next_save = asyncio.Event()
        return cancel_requested


def _as_accepted(run: Run) -> Run:
    """It keeps `consulted`, since the earlier attempt's events hold those documents' words."""
    search = run.search
    return Run(
        search=SearchResult(
            query=search.query, mode=search.mode, run_id=search.run_id, trace_id=search.trace_id
        ),
        conversation_id=run.conversation_id or None,
        user=run.user,
        filter=run.filter,
        created_at=run.created_at,
        consulted=run.consulted,
    )
