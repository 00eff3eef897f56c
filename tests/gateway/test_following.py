"""A watcher gets each event once and in order, whatever the bus does. The log here is scripted."""

import asyncio
from types import SimpleNamespace

import pytest

from ponder.bus import events_topic
from ponder.bus.memory import MemoryBus
from ponder.calls import Call, acting_as
from ponder.errors import DeadlineExceeded, NotFound, Unavailable
from ponder.v1.events_pb2 import Done, Event
from ponder.v1.orchestration_pb2 import ListRunEventsResponse
from ponder.v1.plan_pb2 import Thinking
from ponder_gateway import exchange, following

EVENTS = [Event(sequence=n, thinking=Thinking()) for n in (1, 2, 3, 4)]
EVENTS.append(Event(sequence=5, done=Done()))


class Log:
    def __init__(self, *failures):
        self.failures = list(failures)
        self.readings = 0

    async def ListRunEvents(self, request):
        self.readings += 1
        if self.failures:
            raise self.failures.pop(0)
        return ListRunEventsResponse(events=EVENTS[request.after :], ended=True)


class DownBus:
    async def follow(self, *_):
        raise Unavailable("down")
        yield


def bus_with(*sequences):
    bus = MemoryBus()
    for sequence in sequences:
        bus.publish(events_topic("acme", "run"), "any", EVENTS[sequence - 1])
    return bus


async def watch(bus, log):
    """The sequence numbers seen by a watcher who arrives when only the first event is stored."""
    runtime = SimpleNamespace(bus=bus, peers=SimpleNamespace(orchestration=log))
    with acting_as(Call("acme")):
        first = ListRunEventsResponse(events=EVENTS[:1])
        followed = following.follow_events(runtime, "run", 0, first)
        return [each.event.sequence async for each in followed]


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(following, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(following, "POLL_SECONDS", 0.01)


async def test_the_bus_says_when_to_read_the_log(monkeypatch):
    monkeypatch.setattr(following, "QUIET_SECONDS", 10**6)
    watching = asyncio.create_task(watch(bus := bus_with(1), log := Log()))
    assert not (await asyncio.wait([watching], timeout=0.1))[0]
    bus.publish(events_topic("acme", "run"), "any", EVENTS[1])
    assert (await asyncio.wait_for(watching, 60), log.readings) == ([1, 2, 3, 4, 5], 1)


@pytest.mark.parametrize("published", [(1, 2, 4, 5), (1, 3, 2, 4, 5), (1, 2, 3), ()])
async def test_the_log_makes_up_for_what_the_bus_lost(published):
    assert await watch(bus_with(*published), Log()) == [1, 2, 3, 4, 5]


async def test_a_watcher_rides_out_the_loss_of_both_bus_and_orchestration():
    assert await watch(DownBus(), Log(Unavailable(""), Unavailable(""))) == [1, 2, 3, 4, 5]


async def test_watchers_share_one_reading_of_the_log():
    bus, log = DownBus(), Log()
    assert await asyncio.gather(*(watch(bus, log) for _ in range(50))) == [[1, 2, 3, 4, 5]] * 50
    assert log.readings == 1


async def test_those_who_arrive_together_share_a_call_only_if_they_are_the_same_caller():
    runtime = SimpleNamespace(bus=MemoryBus(), peers=SimpleNamespace(orchestration=(log := Log())))

    async def arrive(call):
        with acting_as(call):
            return await following.read_log(runtime, "run", 0)

    calls = [Call("acme"), Call("other"), Call("acme", "bo"), Call("acme", groups=("legal",))]
    await asyncio.gather(*map(arrive, calls * 20))
    assert log.readings == 4
    await arrive(calls[0])
    assert log.readings == 5


async def test_an_arrival_is_not_turned_away_for_one_slow_reading():
    log = Log(DeadlineExceeded(""))
    runtime = SimpleNamespace(bus=MemoryBus(), peers=SimpleNamespace(orchestration=log))
    with acting_as(Call("acme")):
        assert (await following.read_log(runtime, "run", 0)).ended


async def test_a_watcher_outlasts_the_one_who_came_first():
    bus, log = bus_with(1), Log(*[Unavailable("")] * 3)
    first, second = (asyncio.create_task(watch(bus, log)) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    assert await second == [1, 2, 3, 4, 5]


async def test_the_stream_of_a_deleted_run_ends():
    assert await watch(bus_with(1, 2), Log(NotFound(""))) == [1]


async def test_an_idle_stream_sends_comments(monkeypatch):
    monkeypatch.setattr(exchange, "HEARTBEAT_SECONDS", 0.01)
    sent = asyncio.Queue()

    async def silence():
        yield await asyncio.Future()

    scope = {"type": "http", "method": "GET"}
    streaming = asyncio.create_task(exchange.stream(silence())(scope, asyncio.Future, sent.put))
    assert (await sent.get())["status"] == 200
    assert (await sent.get())["body"].startswith(b":")
    streaming.cancel()
