"""`ponder mcp` with no server to lean on."""

from contextlib import AsyncExitStack

import pytest

from ponder.errors import PonderError
from ponder.settings import Settings
from ponder_cli.hosting.ownership import Ownership, this_process
from ponder_cli.hosting.plan import WITH_STORES
from ponder_cli.hosting.standby import Standby
from tests.support.http import client
from tests.support.plugs import mcp_over_stdio, use
from tests.support.town import DOCUMENTS
from tests.support.waiting import until


def holder_of(data):
    ownership = Ownership(data, WITH_STORES)
    holder = ownership.claim(this_process("a test", temporary=True))
    ownership.release()
    return holder


async def test_hosts_and_commands_share_the_data_and_outlive_each_other(tmp_path, monkeypatch):
    monkeypatch.setenv("PONDER_DATA", str(tmp_path))
    another = Standby(Settings(), idle_seconds=0)
    async with AsyncExitStack() as visit:
        async with mcp_over_stdio(tmp_path) as host:
            await host.list_tools()
            assert holder_of(tmp_path) is None  # Nothing was loaded to say that.
            assert await use(host, "list_collections") == {"collections": []}
            url = await visit.enter_async_context(another.reach_gateway())
        with client(url) as http:
            http.post("/api/documents", json={"documents": DOCUMENTS}).raise_for_status()
    await until(lambda: holder_of(tmp_path) is None)

    async with another.reach_gateway() as url:
        with client(url) as http:
            assert http.get("/api/documents/varga").json()["title"] == "Ilse Varga"
    await until(lambda: holder_of(tmp_path) is None)  # for idleness alone


async def test_a_host_that_cannot_start_says_why(tmp_path, monkeypatch):
    standby = Standby(Settings(ponder_data=tmp_path))
    monkeypatch.setenv("MAX_SUBQUERIES", "many")
    with pytest.raises(PonderError, match="MAX_SUBQUERIES"):
        async with standby.reach_gateway():
            pass
