"""The contract that every bus keeps, and what JetStream does when its server misbehaves."""

import asyncio
from contextlib import aclosing

import nats
import pytest

from ponder.bus import debug_topic, events_topic, open_bus
from ponder.bus.memory import TOPICS_KEPT, MemoryBus
from ponder.errors import FailedPrecondition, InvalidInput, Unavailable
from ponder.settings import Settings
from ponder.telemetry import current_trace_id, start_tracing, traced
from ponder.v1.events_pb2 import AnswerDelta, Event
from tests.support.nats import NatsServer
from tests.support.processes import free_port

TOPIC = events_topic("acme", "run1")


@pytest.fixture
def nats_server(nats_binary, tmp_path):
    with NatsServer(nats_binary, tmp_path) as server:
        yield server


@pytest.fixture(params=["memory", "jetstream"])
def settings(request):
    if request.param == "memory":
        return Settings()
    return Settings(ponder_nats_url=request.getfixturevalue("nats_server").url)


@pytest.fixture
async def bus(settings):
    async with open_bus(settings) as bus:
        yield bus


def publish(bus, *sequences, topic=TOPIC):
    for sequence in sequences:
        bus.publish(topic, ("plan", "thinking")[sequence % 2], Event(sequence=sequence))


async def take(bus, count, topic=TOPIC):
    async with asyncio.timeout(60), aclosing(bus.follow(topic, Event)) as events:
        return [(await anext(events)).sequence for _ in range(count)]


async def carries_again(bus):
    async with asyncio.timeout(60):
        while True:
            publish(bus, 2)
            try:
                assert await asyncio.wait_for(take(bus, 1), 0.5) == [2]
                return
            except (Unavailable, TimeoutError):
                await asyncio.sleep(0.1)


async def test_a_late_follower_gets_the_past_and_then_the_present(bus):
    publish(bus, 1, 2)
    async with aclosing(bus.follow(TOPIC, Event)) as events:
        assert [(await anext(events)).sequence for _ in range(2)] == [1, 2]
        publish(bus, 3)
        assert (await anext(events)).sequence == 3


async def test_every_follower_gets_every_message_in_order(bus):
    followers = [asyncio.create_task(take(bus, 300)) for _ in range(3)]
    await asyncio.sleep(0)
    publish(bus, *range(300))
    assert await asyncio.gather(*followers) == [list(range(300))] * 3


async def test_topics_do_not_mix(bus):
    publish(bus, 1, topic=events_topic("other", "run1"))
    publish(bus, 2, topic=events_topic("acme", "run10"))
    publish(bus, 3, topic=debug_topic("acme", "run1"))
    publish(bus, 4)
    assert await take(bus, 1) == [4]


async def test_erasing_an_organisation_leaves_the_others(bus):
    erased, kept = (TOPIC, debug_topic("acme", "run2")), events_topic("acme2", "run1")
    for topic in (*erased, kept):
        publish(bus, 1, topic=topic)
    await bus.erase_organisation("acme")
    for topic in (*erased, kept):
        publish(bus, 2, topic=topic)
    assert [await take(bus, 1, topic) for topic in (*erased, kept)] == [[2], [2], [1]]


async def test_a_queued_run_wakes_a_worker_and_is_then_spent(bus):
    bus.enqueue("acme", "run1")
    async with asyncio.timeout(60):
        await bus.wait_for_work(600)
    waiting = asyncio.create_task(bus.wait_for_work(600))
    assert not (await asyncio.wait([waiting], timeout=0.1))[0]
    bus.enqueue("acme", "run2")
    await asyncio.wait_for(waiting, 60)


@pytest.mark.parametrize("run_id", ["*", ">", "a.b", "a b", ""])
def test_a_run_id_cannot_widen_a_topic(run_id):
    with pytest.raises(InvalidInput, match="runId"):
        events_topic("acme", run_id)


async def test_the_memory_bus_forgets_old_topics():
    bus = MemoryBus()
    publish(bus, 1)
    for number in range(TOPICS_KEPT):
        publish(bus, 1, topic=events_topic("acme", f"later{number}"))
    publish(bus, 2)
    assert await take(bus, 1) == [2]


async def test_any_nats_client_sees_protobuf_with_trace_context(nats_server):
    start_tracing("tests")
    async with open_bus(Settings(ponder_nats_url=nats_server.url)) as bus:
        with traced("question", {}):
            trace_id = current_trace_id()
            publish(bus, 1)
    async with await nats.connect(nats_server.url) as client:
        message = await (await client.jetstream().subscribe("ponder.acme.*.events.*")).next_msg(60)
    assert message.subject == "ponder.acme.run1.events.thinking"
    assert Event.FromString(message.data).sequence == 1
    assert trace_id in message.headers["traceparent"]


async def test_a_message_too_big_for_nats_costs_only_itself(nats_server):
    async with open_bus(Settings(ponder_nats_url=nats_server.url)) as bus:
        fits_without_headers = AnswerDelta(text="x" * (2**20 - 20))
        bus.publish(TOPIC, "answer_delta", Event(sequence=1, answer_delta=fits_without_headers))
        publish(bus, 2)
        assert await take(bus, 1) == [2]


async def test_an_outage_is_told_to_followers_and_passes(nats_server, nats_binary, tmp_path):
    async with open_bus(Settings(ponder_nats_url=nats_server.url)) as bus:
        publish(bus, 1)
        events = bus.follow(TOPIC, Event)
        await anext(events)
        nats_server.kill()
        with pytest.raises(Unavailable, match="PONDER_NATS_URL"):
            await anext(events)
        publish(bus, 1, topic=events_topic("acme", "during"))

        (empty := tmp_path / "empty").mkdir()
        with NatsServer(nats_binary, empty, port=nats_server.port):
            await carries_again(bus)


async def test_a_bus_opens_while_its_server_is_away(nats_binary, tmp_path, caplog):
    port = free_port()
    async with open_bus(Settings(ponder_nats_url=f"nats://ada:hunter2@127.0.0.1:{port}")) as bus:
        with pytest.raises(Unavailable, match="PONDER_NATS_URL") as raised:
            await bus.erase(TOPIC)
        with NatsServer(nats_binary, tmp_path, port=port):
            await carries_again(bus)
    assert f"127.0.0.1:{port}" in caplog.text
    assert "hunter2" not in caplog.text + str(raised.value)


async def test_any_of_several_servers_will_do(nats_server):
    urls = f"nats://127.0.0.1:{free_port()},{nats_server.url}"
    async with open_bus(Settings(ponder_nats_url=urls)) as bus:
        publish(bus, 1)
        assert await take(bus, 1) == [1]


async def test_the_streams_limits_follow_the_settings_that_are_given(nats_server):
    async def limits(**settings):
        async with (
            open_bus(Settings(ponder_nats_url=nats_server.url, **settings)),
            await nats.connect(nats_server.url) as client,
        ):
            config = (await client.jetstream().stream_info("PONDER")).config
            return config.max_age, config.max_bytes / 2**20

    assert await limits() == (3600, 256)
    assert await limits(ponder_events_max_age_ms=5000) == (5, 256)
    assert await limits(ponder_events_max_mb=8) == (5, 8)


async def test_a_server_without_jetstream_is_refused(nats_binary, tmp_path):
    with (
        NatsServer(nats_binary, tmp_path, jetstream=False) as server,
        pytest.raises(FailedPrecondition, match="JetStream"),
    ):
        async with open_bus(Settings(ponder_nats_url=server.url)):
            pass
