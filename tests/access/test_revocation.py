"""Neither a stream nor a run's token outlasts the credential behind it. The run here never ends."""

import asyncio
import time
from types import SimpleNamespace

import grpc
import httpx2
import pytest

from ponder.auth import oidc
from ponder.auth.callers import Callers
from ponder.calls import Call
from ponder.errors import Unauthenticated
from ponder.settings import GATEWAY, Settings
from ponder.v1 import orchestration_pb2 as api
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder_cli.hosting.host import Host
from ponder_cli.hosting.plan import ANY_PORT
from ponder_gateway import following
from ponder_gateway.run_tokens import RunTokens
from tests.access.identity import Issuer
from tests.support.http import LOOPBACK

KEY, ENTRY = "Bearer hers", "hers:acme:ada:write:legal"


class EndlessRun:
    async def StartRun(self, *_):
        return api.StartRunResponse(run={"search": {"run_id": "run"}})

    async def ListRunEvents(self, request, _):
        return api.ListRunEventsResponse(events=[Event(sequence=request.after + 1, thinking={})])

    async def WatchRun(self, *_):
        while True:
            yield api.WatchRunResponse()
            await asyncio.sleep(0.01)


@pytest.fixture
async def ponder(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "QUIET_SECONDS", 0.01)
    (keys := tmp_path / "keys").write_text(ENTRY)
    settings = Settings(ponder_data=tmp_path, ponder_api_keys_file=keys)
    async with Host.open(settings, {GATEWAY: ANY_PORT, "orchestration": ANY_PORT}) as host:
        await host._servers["orchestration"].offer(EndlessRun())

        def change_to(entry):
            keys.write_text(entry)
            for _ in range(2):
                host.runtime.callers.keys.reload()

        async with asyncio.timeout(60):
            yield SimpleNamespace(addresses=host.addresses, change_to=change_to)


@pytest.mark.parametrize("by_token", [False, True])
@pytest.mark.parametrize("entry", ["new:acme:ada:write:legal", "hers:acme:ada:write"])
async def test_an_event_stream_ends_with_its_key_or_its_group(ponder, entry, by_token, caplog):
    url, headers = f"http://{ponder.addresses[GATEWAY]}", {"Authorization": KEY}
    async with httpx2.AsyncClient(base_url=url, **LOOPBACK) as http:
        path = (await http.post("/api/runs", json={}, headers=headers)).json()["eventsUrl"]
        async with http.stream("GET", path, headers={} if by_token else headers) as stream:
            async for line in stream.aiter_lines():
                if line == "id: 3":
                    ponder.change_to(entry)
        assert (await http.get(path)).status_code == 401
    assert "ERROR" not in caplog.text


async def test_a_grpc_stream_ends_with_its_key(ponder):
    async with grpc.aio.insecure_channel(str(ponder.addresses["orchestration"])) as channel:
        watch = OrchestrationServiceStub(channel).WatchRun
        stream = watch(api.WatchRunRequest(), metadata=[("authorization", KEY)])
        await stream.read()
        ponder.change_to("new:acme")
        with pytest.raises(grpc.aio.AioRpcError) as ended:
            while True:
                await stream.read()
    assert ended.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_run_token_expires_and_is_tied_to_the_service_token():
    callers = Callers(Settings(ponder_api_keys=ENTRY))
    tokens, call = RunTokens("secret", callers), Call("acme", "ada", groups=("legal",))
    assert tokens.verify(tokens.issue(call, KEY, "run"), "run") == call
    with pytest.raises(Unauthenticated, match="expired"):
        tokens.verify(tokens.issue(call, KEY, "run", seconds=-2), "run")
    with pytest.raises(Unauthenticated):
        RunTokens("another", callers).verify(tokens.issue(call, KEY, "run"), "run")


async def test_a_jwts_stream_and_run_token_lapse_with_it(monkeypatch):
    with Issuer() as issuer:
        callers = Callers(Settings(**issuer.settings()))
        header = f"Bearer {issuer.token(exp=time.time() - 100, groups=['legal'])}"
        monkeypatch.setattr(oidc, "CLOCK_SKEW_SECONDS", 3600)
        tokens, call = RunTokens("secret", callers), await callers.admit(header)
        await callers.confirm(header, call)
        assert tokens.verify(tokens.issue(call, header, "run"), "run") == call

        monkeypatch.setattr(oidc, "CLOCK_SKEW_SECONDS", 0)
        with pytest.raises(Unauthenticated, match="expired"):
            await callers.confirm(header, call)
        with pytest.raises(Unauthenticated, match="expired"):
            tokens.verify(tokens.issue(call, header, "run"), "run")
