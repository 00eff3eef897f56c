"""Following a run. The bus says when there is more, and the run's log says what.

The bus may lose events, and carries them whole. Orchestration reads the log for one caller, without
the words that they may not see.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, TypeVar

from google.protobuf.message import Message

from ponder.bus import Bus, debug_topic, events_topic
from ponder.calls import Call, current_call, within
from ponder.codec import event_to_json
from ponder.errors import DeadlineExceeded, PonderError, Unavailable
from ponder.runtime import Runtime
from ponder.v1.events_pb2 import DebugEvent, Event
from ponder.v1.orchestration_pb2 import ListRunEventsRequest, ListRunEventsResponse
from ponder_gateway.exchange import sse_event

M = TypeVar("M", bound=Message)

# How long the bus may be silent before the log is read, in case the last events were lost.
QUIET_SECONDS = 1.0
# How often the log is read while the bus is down.
POLL_SECONDS = 0.2
# How long a watcher is kept waiting for an orchestration service that is restarting.
OUTAGE_SECONDS = 30
READ_SECONDS = 10
LAST_SEQUENCE = 2**31 - 1

_readings: dict[tuple[Bus, Call, str, int], asyncio.Task[ListRunEventsResponse]] = {}


@dataclass
class Followed:
    event: Event

    @cached_property
    def sse(self) -> bytes:
        """Written out once, however many watch."""
        return sse_event(*event_to_json(self.event), self.event.sequence).encode()


async def read_log(runtime: Runtime, run_id: str, after: int) -> ListRunEventsResponse:
    """One caller's watchers that arrive together share a call, so they cannot swamp the store."""
    key = (runtime.bus, _watcher(), run_id, after)

    async def attempt() -> ListRunEventsResponse:
        with within(READ_SECONDS):
            request = ListRunEventsRequest(run_id=run_id, after=after)
            return await runtime.peers.orchestration.ListRunEvents(request)

    async def read() -> ListRunEventsResponse:
        try:
            # A replica may hang, and a crowd of arrivals may hold up this process itself.
            for _ in range(OUTAGE_SECONDS // READ_SECONDS - 1):
                with suppress(DeadlineExceeded):
                    return await attempt()
            return await attempt()
        finally:
            del _readings[key]

    if key not in _readings:
        _readings[key] = asyncio.create_task(read())
        # Its error is no news if all of them have left.
        _readings[key].add_done_callback(lambda task: task.cancelled() or task.exception())
    return await asyncio.shield(_readings[key])


def _watcher() -> Call:
    return replace(current_call(), deadline=None)


async def follow_events(
    runtime: Runtime, run_id: str, after: int, log: ListRunEventsResponse
) -> AsyncGenerator[Followed, None]:
    """Each event past `after` once and in order, starting with a reading of the log from there.

    It stops short of the run's last event if the run is deleted, or stays out of reach.
    """
    for event in log.events:
        after = event.sequence
        yield Followed(event)
    if log.ended:
        return
    with _Feed.of(runtime, run_id, log) as feed:
        while True:
            while after < len(feed.events):
                yield feed.events[after]
                after += 1
            if feed.filling.done():
                feed.filling.result()
                return
            await feed.changed.wait()


class _Feed:
    """A run's events from its first. One caller's watchers share it, so many cost the bus and
    the log no more than one does, and a slow one holds only its place."""

    _open: ClassVar[dict[tuple[Bus, Call, str], "_Feed"]] = {}

    def __init__(self, runtime: Runtime, run_id: str, topic: str, known: Sequence[Event]) -> None:
        self.events = list(map(Followed, known))
        self.changed = asyncio.Event()
        self._watchers = 0
        self.filling = asyncio.create_task(self._fill(runtime, run_id, topic))
        self.filling.add_done_callback(lambda _: self.changed.set())

    @classmethod
    @contextmanager
    def of(cls, runtime: Runtime, run_id: str, log: ListRunEventsResponse) -> Iterator["_Feed"]:
        """`log` is the watcher's own reading, which has shown that it may see the run."""
        topic = events_topic(current_call().organisation, run_id)
        key = (runtime.bus, _watcher(), topic)
        feed = cls._open.get(key)
        if feed is None or feed.filling.done():
            whole = log.events and log.events[0].sequence == 1
            feed = cls._open[key] = cls(runtime, run_id, topic, log.events if whole else ())
        feed._watchers += 1
        try:
            yield feed
        finally:
            feed._watchers -= 1
            if not feed._watchers:
                feed.filling.cancel()
                if cls._open.get(key) is feed:
                    del cls._open[key]

    async def _fill(self, runtime: Runtime, run_id: str, topic: str) -> None:
        async with _listening(runtime.bus, topic, Event) as live:
            while True:
                while (heard := await live.next()) and heard.sequence <= len(self.events):
                    pass
                if (log := await _read_log_patiently(runtime, run_id, len(self.events))) is None:
                    return
                self._add(log.events)
                if log.ended:
                    return

    def _add(self, events: Sequence[Event]) -> None:
        if events:
            self.events += map(Followed, events)
            self.changed.set()
            self.changed.clear()


async def follow_debug(runtime: Runtime, run_id: str) -> AsyncGenerator[DebugEvent, None]:
    """What the services publish of their own work, until the run has ended and they are quiet.

    Each is a thought that the log gets too, and is held back until the caller has it from there.
    """
    topic, after = debug_topic(current_call().organisation, run_id), 0
    readable: set[str] = set()
    held: list[DebugEvent] = []
    async with _listening(runtime.bus, topic, DebugEvent) as live:
        while True:
            heard = await live.next()
            held += [heard, *live.drained()] if heard else []
            if (log := await _read_log_patiently(runtime, run_id, after)) is None:
                return
            after += len(log.events)
            readable.update(event.thinking.text for event in log.events)
            for event in held:
                if event.text in readable:
                    yield event
            held = [event for event in held if event.text not in readable]
            if log.ended and not heard:
                return


async def _read_log_patiently(
    runtime: Runtime, run_id: str, after: int
) -> ListRunEventsResponse | None:
    give_up = time.monotonic() + OUTAGE_SECONDS
    while time.monotonic() < give_up:
        try:
            return await read_log(runtime, run_id, after)
        except PonderError as error:
            if not error.retryable:
                break
        await asyncio.sleep(POLL_SECONDS)
    return None


class _Live(asyncio.Queue[M]):
    bus_is_down = False

    async def next(self) -> M | None:
        """None when it is time to look at the log."""
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS if self.bus_is_down else QUIET_SECONDS):
                return await self.get()
        return None

    def drained(self) -> list[M]:
        return [self.get_nowait() for _ in range(self.qsize())]


@asynccontextmanager
async def _listening(bus: Bus, topic: str, kind: type[M]) -> AsyncIterator[_Live[M]]:
    """A task reads the bus, since a timeout on the generator itself would close it."""
    live: _Live[M] = _Live(maxsize=256)

    async def listen() -> None:
        try:
            async with aclosing(bus.follow(topic, kind)) as messages:
                async for message in messages:
                    await live.put(message)
        except Unavailable:
            live.bus_is_down = True

    listening = asyncio.create_task(listen())
    try:
        yield live
    finally:
        listening.cancel()
