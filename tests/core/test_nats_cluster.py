"""Three NATS nodes, of which Ponder can do without any one."""

import asyncio
from contextlib import aclosing, suppress

from nats.js.api import RetentionPolicy
from nats.js.errors import APIError

from ponder.bus import events_topic, open_bus
from ponder.settings import Settings
from ponder.v1.events_pb2 import Event
from tests.support.nats import NatsCluster
from tests.support.waiting import until

TOPIC = events_topic("acme", "run1")


async def make_the_releases_streams(jetstream):
    """Each has one copy. Gives the node that holds the events."""
    await jetstream.add_stream(
        name="PONDER_WORK", subjects=["ponder.*.*.queued"], retention=RetentionPolicy.WORK_QUEUE
    )
    await jetstream.add_consumer("PONDER_WORK", durable_name="workers", ack_policy="explicit")
    events = await jetstream.add_stream(name="PONDER", subjects=["ponder.*.*.events.*"])
    await jetstream.publish(f"{TOPIC}.run", Event(sequence=1).SerializeToString())
    return events.cluster.leader


async def events_are_offline(jetstream):
    try:
        await jetstream.stream_info("PONDER")
    except APIError as error:
        return "offline" in error.description


async def everything_has_three_copies(jetstream):
    kept = [await jetstream.stream_info(f"PONDER{name}") for name in ("", "_WORK", "_RATES")]
    kept.append(await jetstream.consumer_info("PONDER_WORK", "workers"))
    return all(
        [peer.current for peer in each.cluster.replicas or ()] == [True] * 2 for each in kept
    )


async def test_the_releases_streams_are_copied_and_no_node_holds_up_a_start(nats_binary, tmp_path):
    with NatsCluster(nats_binary, tmp_path) as cluster:
        settings = Settings(ponder_nats_url=cluster.url, ponder_rate_limit=1)
        holder = await cluster.ask(make_the_releases_streams)
        cluster.nodes[holder].stop()
        await until(lambda: cluster.ask(events_are_offline))
        async with open_bus(settings):
            cluster.start(holder)
            await until(lambda: cluster.ask(everything_has_three_copies))

        cluster.nodes[holder].stop()
        async with open_bus(settings) as bus:

            async def first_event():
                async with aclosing(bus.follow(TOPIC, Event)) as events:
                    return (await anext(events)).sequence

            async def counts():
                return await bus.rates.write("acme", *await bus.rates.read("acme"))

            async def wakes_a_worker():
                bus.enqueue("acme", "run2")
                with suppress(TimeoutError):
                    return await asyncio.wait_for(bus.wait_for_work(600), 0.5) is None

            await until(first_event, 1)
            await until(counts)
            _, revision = await bus.rates.read("acme")
            racing = (bus.rates.write("acme", 1, revision) for _ in range(5))
            assert (await asyncio.gather(*racing)).count(None) == 4
            await until(wakes_a_worker)
