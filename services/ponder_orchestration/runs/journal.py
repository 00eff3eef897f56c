"""Numbers one run's events, stores them in batches, and then publishes them."""

import asyncio
import logging

from ponder.bus import Bus, events_topic
from ponder.errors import PonderError, Unavailable
from ponder.v1.events_pb2 import Done, Event
from ponder.v1.runs_pb2 import Failure, Run, RunStatus
from ponder_orchestration.runs.store import UNFINISHED, RunStore

ATTEMPTS_TO_END = 3
RETRY_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Journal:
    """No one sees an event before it is stored, so its number means the same after a crash."""

    def __init__(
        self, organisation: str, run: Run, store: RunStore, bus: Bus, last_sequence: int = 0
    ) -> None:
        self.organisation = organisation
        self.run = run
        self._store = store
        self._bus = bus
        self._sequence = last_sequence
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
        self.run.status = RunStatus.RUN_STATUS_RUNNING
        self._changed.set()

    def finish(self, status: RunStatus.ValueType) -> None:
        self.run.status = status
        search = self.run.search
        done = Done(
            status=status,
            stop_reason=search.agentic.stop_reason or None,
            degraded=search.degraded,
            timings=search.timings,
        )
        self.add(Event(done=done))

    def fail(self, error: PonderError) -> None:
        self.run.status = RunStatus.RUN_STATUS_FAILED
        failure = Failure(code=error.code, message=str(error), retryable=error.retryable)
        self.run.error.CopyFrom(failure)
        self.add(Event(error=failure))

    def next_save(self) -> asyncio.Event:
        """Is set when more of the log has been stored, or when no more will be."""
        return self._next_save

    async def save(self) -> None:
        batch = list(self._unsaved)
        await self._store.save(self.organisation, self.run, batch)
        del self._unsaved[: len(batch)]
        topic = events_topic(self.organisation, self.run.search.run_id)
        for event in batch:
            self._bus.publish(topic, str(event.WhichOneof("kind")), event)
        self._next_save.set()
        self._next_save = asyncio.Event()

    async def keep_saving(self) -> None:
        """Save until the run's ending is stored. What arrives during a write is the next batch."""
        attempts_left = ATTEMPTS_TO_END
        try:
            while True:
                await self._changed.wait()
                self._changed.clear()
                ending = self.run.status not in UNFINISHED
                try:
                    await self.save()
                except Unavailable as error:
                    logger.warning("Run %s: %s", self.run.search.run_id, error)
                    attempts_left -= ending
                    if not attempts_left:
                        raise
                    await asyncio.sleep(RETRY_SECONDS)
                    self._changed.set()
                else:
                    if ending:
                        return
        finally:
            self._next_save.set()
