"""A run whose log is far larger than a socket holds, and watchers who do or do not keep up."""

import asyncio
from types import SimpleNamespace

import grpc
import pytest
from prometheus_client import REGISTRY

from ponder.client import connect
from ponder.settings import GATEWAY, Settings
from ponder.v1 import orchestration_pb2 as api
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder_cli.hosting.host import Host
from ponder_cli.hosting.plan import ANY_PORT
from tests.support.rpc import TOKEN, serving
from tests.support.waiting import until

EVENTS, EVENT_BYTES = 100, 200_000


def event(sequence):
    kind = {"done": {}} if sequence == EVENTS else {"answer_delta": {"text": "x" * EVENT_BYTES}}
    return Event(run_id="run", sequence=sequence, **kind)


class LongRun:
    def __init__(self):
        self.let_go = asyncio.Event()

    async def ListRunEvents(self, request, _):
        events = map(event, range(request.after + 1, EVENTS + 1))
        return api.ListRunEventsResponse(events=events, ended=True)

    async def WatchRun(self, *_):
        try:
            while True:
                yield api.WatchRunResponse(event=event(1))
        finally:
            self.let_go.set()


@pytest.fixture
async def ponder(tmp_path):
    chosen = {"ponder_data": tmp_path, "ponder_service_token": TOKEN, "ponder_send_timeout_ms": 300}
    async with serving("orchestration", run := LongRun(), **chosen) as orchestration:
        settings = Settings(**chosen, ponder_orchestration_addr=str(orchestration))
        async with Host.open(settings, {GATEWAY: ANY_PORT}) as host:
            yield SimpleNamespace(http=host.addresses[GATEWAY], grpc=orchestration, run=run)


def dropped(protocol):
    return REGISTRY.get_sample_value("ponder_dropped_readers_total", {"protocol": protocol}) or 0


async def test_a_stalled_sse_watcher_is_cut_off_and_another_gets_everything(ponder, caplog):
    before = dropped("http")
    reader, writer = await asyncio.open_connection(*ponder.http)
    writer.write(b"GET /api/runs/run/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
    await until(lambda: dropped("http") > before)
    await until(lambda: REGISTRY.get_sample_value("ponder_http_open_requests"), 0)
    received = await asyncio.wait_for(reader.read(), 60)  # to the end of the connection
    writer.close()
    assert received.startswith(b"HTTP/1.1 200") and len(received) < EVENTS * EVENT_BYTES / 2

    async with connect(f"http://{ponder.http}") as client:
        sequences = [sent.sequence async for sent in client.watch_run("run")]
    assert sequences == list(range(1, EVENTS + 1))
    assert not caplog.text


async def test_a_stalled_grpc_watcher_is_let_go(ponder, caplog):
    before = dropped("grpc")
    async with asyncio.timeout(60), grpc.aio.insecure_channel(str(ponder.grpc)) as channel:
        stream = OrchestrationServiceStub(channel).WatchRun(api.WatchRunRequest(run_id="run"))
        await ponder.run.let_go.wait()
        with pytest.raises(grpc.aio.AioRpcError) as ended:
            async for _ in stream:
                pass
    assert ended.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert dropped("grpc") == before + 1
    assert not caplog.text
