import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import grpc
import httpx2
import pytest

from ponder.auth.rates import RateLimit
from ponder.bus import open_bus
from ponder.errors import Overloaded
from ponder.settings import GATEWAY, Settings
from ponder_cli.hosting.host import Host
from ponder_cli.hosting.plan import ANY_PORT
from tests.support.http import LOOPBACK
from tests.support.nats import NatsServer


class Clock:
    now = 1.8e9 + 0.1

    def __call__(self):
        return self.now


@pytest.fixture
def nats(nats_binary, tmp_path):
    with NatsServer(nats_binary, tmp_path) as server:
        yield server


@asynccontextmanager
async def replicas(nats, count, *limits):
    async with AsyncExitStack() as exits:
        started = [RateLimit(*limits) for _ in range(count)]
        for limit in started:
            settings = Settings(ponder_nats_url=nats.url, ponder_rate_limit=1)
            limit.shared = (await exits.enter_async_context(open_bus(settings))).rates
        yield started


async def admitted(*limits, organisation="acme", each=50):
    """How many get in when all are asked at once, and how long the rest are told to wait."""
    asking = (limit.spend(organisation) for _ in range(each) for limit in limits)
    outcomes = await asyncio.gather(*asking, return_exceptions=True)
    refusals = [outcome for outcome in outcomes if outcome]
    assert all(isinstance(refusal, Overloaded) for refusal in refusals)
    return outcomes.count(None), max(refusal.retry_after for refusal in refusals)


async def refills_steadily(limits, clock):
    assert await admitted(*limits) == (3, 10)
    assert await admitted(*limits, organisation="beta") == (3, 10)
    clock.now += 4
    assert await admitted(*limits) == (0, pytest.approx(6))
    clock.now += 6
    assert await admitted(*limits) == (1, 10)
    clock.now += 86400
    assert await admitted(*limits) == (3, 10)
    clock.now -= 3600
    assert await admitted(*limits) == (0, 10)
    clock.now += 10
    assert await admitted(limits[0]) == (1, 10)


async def test_an_allowance_refills_steadily_and_no_further_than_the_burst():
    await refills_steadily([RateLimit(6, 3, clock := Clock())], clock)


async def test_replicas_have_one_allowance_between_them(nats):
    async with replicas(nats, 3, 6, 3, clock := Clock()) as limits:
        await refills_steadily(limits, clock)


async def test_a_high_limit_takes_a_round_trip_for_many_requests(nats):
    async with replicas(nats, 2, 60_000, 1000, Clock()) as (one, other):
        for _ in range(200):
            await one.spend("acme")
        assert (await one.shared.read("acme"))[1] == 2
        assert (await admitted(one, other, each=500))[0] == 800


async def test_without_nats_each_goes_on_from_what_it_knew(nats, caplog):
    async with replicas(nats, 2, 1, 5, Clock()) as (one, other):
        for limit in (one, one, other):
            await limit.spend("acme")
        nats.kill()
        assert [(await admitted(limit))[0] for limit in (one, other)] == [3, 2]
    assert "counts PONDER_RATE_LIMIT alone" in caplog.text


async def test_gateways_and_grpc_services_count_together_until_an_erasure(nats, tmp_path):
    settings = Settings(
        ponder_data=tmp_path, ponder_nats_url=nats.url, ponder_rate_limit=1, ponder_rate_burst=2
    )
    async with (
        Host.open(settings, {GATEWAY: ANY_PORT}) as one,
        Host.open(settings, {GATEWAY: ANY_PORT}) as other,
        Host.open(settings, {"retrieval": ANY_PORT}) as service,
        httpx2.AsyncClient(**LOOPBACK) as http,
        grpc.aio.insecure_channel(str(service.addresses["retrieval"])) as channel,
    ):
        urls = [f"http://{host.addresses[GATEWAY]}/api/me" for host in (one, other, one)]
        assert [(await http.get(url)).status_code for url in urls] == [200, 200, 429]
        refused = channel.unary_unary("/ponder.v1.RetrievalService/GetJob")(b"", timeout=60)
        assert await refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        await (bus := one.runtime.bus).erase_organisation("default")
        assert await bus.rates.read("default") == (0, 0)
