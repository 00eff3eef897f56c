"""What the chart counts on in a process: balancing over a name's addresses, and honest probes."""

import asyncio
import resource
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx2
import pytest

from ponder.addresses import Address
from ponder.calls import Call, acting_as
from ponder.errors import Unavailable
from ponder.rpc import Peers, channels, server
from ponder.settings import MONITORING, Settings
from ponder.v1.gathering_pb2 import (
    CheckFilterRequest,
    CheckFilterResponse,
    GatherRequest,
    GatherResponse,
)
from ponder_cli.hosting.host import Host
from ponder_cli.hosting.plan import ANY_PORT
from ponder_cli.hosting.serving import allow_many_connections
from tests.support.dns import dns_server
from tests.support.http import LOOPBACK
from tests.support.processes import free_port
from tests.support.rpc import TOKEN, serving


def replica(address):
    async def say_where(*_):
        return CheckFilterResponse(collections=[address.host])

    async def gather(*_):
        return GatherResponse(thinking=[{"text": address.host}])

    return serving("retrieval", SimpleNamespace(CheckFilter=say_where, Gather=gather), address)


async def test_calls_take_turns_over_the_addresses_of_one_name():
    port, reached = free_port(), []
    peers = Peers({"retrieval": Address("localhost", port)}, TOKEN, Settings())
    async with replica(Address("127.0.0.1", port)), replica(Address("::1", port)):
        with acting_as(Call("acme")):
            async with asyncio.timeout(30):
                while reached[-6:] != ["127.0.0.1", "::1"] * 3:
                    reached += (await peers.retrieval.CheckFilter(CheckFilterRequest())).collections
        await peers.close()


async def test_heavy_calls_take_turns_whatever_comes_between_them():
    port, reached = free_port(), []
    peers = Peers({"retrieval": Address("localhost", port)}, TOKEN, Settings())
    async with replica(Address("127.0.0.1", port)), replica(Address("::1", port)):
        with acting_as(Call("acme")):
            async with asyncio.timeout(30):
                while reached[-6:] != ["127.0.0.1", "::1"] * 3:
                    await peers.retrieval.CheckFilter(CheckFilterRequest())
                    reached += [(await peers.retrieval.Gather(GatherRequest())).thinking[0].text]
        await peers.close()


async def test_a_name_that_did_not_resolve_is_looked_up_again_by_the_next_call(monkeypatch):
    """Left to itself, gRPC waits a second after the first failure, and in the end two minutes."""
    monkeypatch.setattr(channels, "LOOK_UP_SECONDS", 0)
    async with dns_server() as dns, replica(ANY_PORT) as address:
        monkeypatch.setattr(channels, "RESOLVER", f"dns://{dns.address}")
        peers = Peers({"retrieval": address._replace(host="pods.test.")}, TOKEN, Settings())
        with acting_as(Call("acme")):
            with pytest.raises(Unavailable, match=r"pods\.test"):
                await peers.retrieval.CheckFilter(CheckFilterRequest())
            assert not await peers.is_serving("retrieval")
            dns.addresses = [address.host]
            assert await peers.is_serving("retrieval")
        await peers.close()


async def test_an_idle_connection_outlasts_a_proxys_minute(tmp_path, monkeypatch):
    address, loop = Address("127.0.0.1", free_port()), asyncio.get_running_loop()
    async with Host.open(Settings(ponder_data=tmp_path), {MONITORING: address}):
        reader, writer = await asyncio.open_connection(*address)
        for _ in range(2):
            writer.write(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
            monkeypatch.setattr(loop, "time", lambda earlier=loop.time: earlier() + 65)
            await asyncio.sleep(0.01)
        writer.close()


def test_a_server_may_have_as_many_connections_as_the_system_allows():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 1024), most))
    allow_many_connections()
    assert resource.getrlimit(resource.RLIMIT_NOFILE) == (most, most)


async def test_a_process_is_alive_throughout_and_ready_only_with_its_stores(tmp_path, monkeypatch):
    away = False

    async def check_stores():
        if away:
            raise Unavailable("The store is away.")

    @asynccontextmanager
    async def open_service(_):
        yield SimpleNamespace(check_stores=check_stores)

    monkeypatch.setattr("ponder_decomposition.service.open_service", open_service)
    monkeypatch.setattr(server, "STORE_CHECK_SECONDS", 0.01)
    plan = {"decomposition": ANY_PORT, MONITORING: Address("127.0.0.1", free_port())}
    async with (
        asyncio.timeout(60),
        Host.open(Settings(ponder_data=tmp_path), plan) as host,
        httpx2.AsyncClient(base_url=f"http://{plan[MONITORING]}", **LOOPBACK) as http,
    ):

        async def readiness_becomes(status):
            while (await http.get("/readyz")).status_code != status:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            assert (await http.get("/healthz")).status_code == 200
            assert await host.runtime.peers.is_serving("decomposition") == (status == 200)

        assert "waiting for decomposition" in (await http.get("/readyz")).text
        await host.load("decomposition")
        await readiness_becomes(200)
        away = True
        await readiness_becomes(503)
        away = False
        await readiness_becomes(200)
        assert "process_resident_memory_bytes" in (await http.get("/metrics")).text
