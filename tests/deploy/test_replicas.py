"""What the chart counts on in a process: balancing over a name's addresses, and honest probes."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx2

from ponder.addresses import Address
from ponder.calls import Call, acting_as
from ponder.errors import Unavailable
from ponder.rpc import Peers, server
from ponder.settings import MONITORING, Settings
from ponder.v1.gathering_pb2 import CheckFilterRequest, CheckFilterResponse
from ponder_cli.hosting import ANY_PORT
from ponder_cli.hosting.host import Host
from tests.support.http import LOOPBACK
from tests.support.processes import free_port
from tests.support.rpc import TOKEN, serving


def replica(address):
    async def say_where(*_):
        return CheckFilterResponse(collections=[address.host])

    return serving("retrieval", SimpleNamespace(CheckFilter=say_where), address)


async def test_calls_take_turns_over_the_addresses_of_one_name():
    port, reached = free_port(), []
    peers = Peers({"retrieval": Address("localhost", port)}, TOKEN, Settings())
    async with replica(Address("127.0.0.1", port)), replica(Address("::1", port)):
        with acting_as(Call("acme")):
            async with asyncio.timeout(30):
                while reached[-6:] != ["127.0.0.1", "::1"] * 3:
                    reached += (await peers.retrieval.CheckFilter(CheckFilterRequest())).collections
        await peers.close()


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
