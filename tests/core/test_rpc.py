"""What crosses a call between real gRPC servers, whose handlers each test writes for itself."""

import asyncio
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from ponder import errors
from ponder.auth.callers import Callers
from ponder.bus import debug_topic
from ponder.bus.memory import MemoryBus
from ponder.calls import Call, acting_as, current_call, time_left, within
from ponder.rpc import Peers, RpcServer, wire
from ponder.rpc.access import Access
from ponder.settings import Settings
from ponder.v1 import gathering_pb2
from ponder.v1 import orchestration_pb2 as orchestration
from ponder.v1 import retrieval_pb2 as retrieval
from ponder.v1.documents_pb2 import Document
from ponder.v1.events_pb2 import DebugEvent
from ponder.v1.plan_pb2 import Thinking
from ponder.v1.retrieval_pb2_grpc import RetrievalServiceStub
from ponder_cli.hosting.plan import ANY_PORT
from tests.support.rpc import TOKEN
from tests.support.waiting import until

GROUPS = ("Dział prawny", *(f"{number:036}" for number in range(500)))
CALL = Call("acme", user="Małgorzata", role="admin", run_id="run1", groups=GROUPS)
CHECK = gathering_pb2.CheckFilterRequest()
CHECKED = gathering_pb2.CheckFilterResponse()


@pytest.fixture(autouse=True)
def _acting():
    with acting_as(CALL):
        yield


@asynccontextmanager
async def serving(service="retrieval", *, address=ANY_PORT, **handlers):
    settings, bus = Settings(ponder_api_keys="w:acme:ada,r:acme:bo:read"), MemoryBus()
    server = RpcServer(
        service, address, settings, callers=Callers(settings), service_token=TOKEN, bus=bus
    )
    await server.start()
    if handlers:
        await server.offer(SimpleNamespace(**handlers))
    peers = Peers({service: server.address}, TOKEN, settings)
    try:
        async with asyncio.timeout(60), grpc.aio.insecure_channel(str(server.address)) as channel:
            yield SimpleNamespace(
                server=server, peers=peers, stub=getattr(peers, service), channel=channel, bus=bus
            )
    finally:
        await peers.close()
        await server.stop(0)


async def accept(*_):
    return CHECKED


class Stall:
    """A handler that waits until it is released or cancelled."""

    def __init__(self):
        self.entered, self.released, self.cancelled = (asyncio.Event() for _ in range(3))

    async def __call__(self, *_):
        self.entered.set()
        try:
            await self.released.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise
        return CHECKED


def relay_to(downstream):
    async def handler(*_):
        return await downstream.stub.CheckFilter(CHECK)

    return handler


async def test_identity_and_deadline_travel_two_hops():
    seen = []

    async def record(*_):
        seen.append((replace(current_call(), deadline=None), time_left()))
        return CHECKED

    async with serving(CheckFilter=record) as far, serving(CheckFilter=relay_to(far)) as near:
        await near.stub.CheckFilter(CHECK)
        with within(500):
            await near.stub.CheckFilter(CHECK)
    assert seen == [(CALL, None), (CALL, pytest.approx(500, abs=60))]


async def test_an_expired_deadline_stops_the_work_downstream():
    stall = Stall()
    async with serving(CheckFilter=stall) as far, serving(CheckFilter=relay_to(far)) as near:
        with within(1), pytest.raises(errors.DeadlineExceeded, match="retrieval"):
            await near.stub.CheckFilter(CHECK)
        if stall.entered.is_set():
            await stall.cancelled.wait()


async def test_cancelling_a_caller_stops_the_work_downstream():
    stall = Stall()
    async with serving(CheckFilter=stall) as far, serving(CheckFilter=relay_to(far)) as near:
        calling = asyncio.create_task(near.stub.CheckFilter(CHECK))
        await stall.entered.wait()
        calling.cancel()
        assert await stall.cancelled.wait()


@pytest.mark.parametrize(
    "kind",
    [
        errors.InvalidInput,
        errors.NotFound,
        errors.PermissionDenied,
        errors.FailedPrecondition,
        errors.Overloaded,
        errors.Unavailable,
        errors.DeadlineExceeded,
    ],
)
async def test_an_error_keeps_its_kind_message_and_field(kind):
    async def fail(*_):
        raise kind("Żuławski is 100% missing.\nTry again.", field="größe")

    async with serving(CheckFilter=fail) as service:
        with pytest.raises(kind) as raised:
            await service.stub.CheckFilter(CHECK)
    assert str(raised.value) == "Żuławski is 100% missing.\nTry again."
    assert raised.value.field == "größe"
    assert raised.value.__cause__.code().name == kind.code.upper()


async def test_a_very_long_error_is_cut_and_still_arrives():
    async def fail(*_):
        raise errors.NotFound("अ" * 50_000)

    async with serving(CheckFilter=fail) as service:
        with pytest.raises(errors.NotFound, match="अअअ"):
            await service.stub.CheckFilter(CHECK)


async def test_a_bug_is_logged_and_its_message_withheld(caplog):
    async def fail(*_):
        raise KeyError("private words")

    async with serving(CheckFilter=fail) as service:
        with pytest.raises(errors.PonderError) as raised:
            await service.stub.CheckFilter(CHECK)
    assert raised.value.code == "internal"
    assert "private words" not in str(raised.value)
    assert "private words" in caplog.text


async def test_a_lost_peer_is_named_and_found_again():
    async with serving(CheckFilter=accept) as first:
        await first.server.stop(0)
        with pytest.raises(errors.Unavailable, match="PONDER_RETRIEVAL_ADDR"):
            await first.stub.CheckFilter(CHECK)
        assert not await first.peers.is_serving("retrieval")
        async with serving(address=first.server.address, CheckFilter=accept):
            await until(lambda: first.peers.is_serving("retrieval"))
            assert await first.stub.CheckFilter(CHECK) == CHECKED


async def test_a_peer_without_an_address_names_its_setting():
    with pytest.raises(errors.Unavailable, match="Set PONDER_RETRIEVAL_ADDR"):
        await Peers({}, TOKEN, Settings()).retrieval.CheckFilter(CHECK)


async def test_a_port_cannot_be_shared():
    async with serving() as first:
        with pytest.raises(errors.FailedPrecondition, match=r"in use.*PONDER_RETRIEVAL_ADDR"):
            async with serving(address=first.server.address):
                pass


async def test_health_follows_loading_and_draining_while_calls_finish():
    stall = Stall()
    async with serving() as service:
        health = HealthStub(service.channel).Watch(HealthCheckRequest())
        assert (await health.read()).status == HealthCheckResponse.NOT_SERVING
        early = asyncio.create_task(service.stub.CheckFilter(CHECK))
        await service.server.offer(SimpleNamespace(CheckFilter=stall))
        assert (await health.read()).status == HealthCheckResponse.SERVING

        await stall.entered.wait()
        stopping = asyncio.create_task(service.server.stop(60))
        assert (await health.read()).status == HealthCheckResponse.NOT_SERVING
        health.cancel()
        stall.released.set()
        assert await early == CHECKED
        await stopping


async def test_keys_decide_who_calls_and_only_the_token_names_an_organisation():
    async def whoami(*_):
        call = current_call()
        return retrieval.GetDocumentResponse(document=Document(id=call.organisation + call.user))

    async with serving(GetDocument=whoami) as service:
        stub, request = RetrievalServiceStub(service.channel), retrieval.GetDocumentRequest()
        key = ("authorization", "Bearer w")
        reply = await stub.GetDocument(request, metadata=[key, (wire.USER, b"bo")])
        assert reply.document.id == "acmeada"
        for metadata in ([], [("authorization", "Bearer x")], [key, (wire.ORGANISATION, "other")]):
            refused = stub.GetDocument(request, metadata=metadata)
            assert await refused.code() == grpc.StatusCode.UNAUTHENTICATED
        deleting = stub.DeleteDocument(
            retrieval.DeleteDocumentRequest(), metadata=[("authorization", "Bearer r")]
        )
        assert await deleting.code() == grpc.StatusCode.PERMISSION_DENIED


async def test_without_keys_only_a_loopback_server_admits_strangers():
    callers = Callers(Settings())
    assert (
        await Access(callers, TOKEN, on_loopback=True).admit("Search", {})
    ).organisation == "default"
    with pytest.raises(errors.Unauthenticated):
        await Access(callers, TOKEN, on_loopback=False).admit("Search", {})


async def test_a_wrong_service_token_is_the_operators_problem():
    async with serving(CheckFilter=accept) as service:
        peers = Peers({"retrieval": service.server.address}, "another-token", Settings())
        with pytest.raises(errors.Unavailable, match="PONDER_SERVICE_TOKEN"):
            await peers.retrieval.CheckFilter(CHECK)
        await peers.close()


async def test_bytes_that_are_no_request_are_bad_input():
    async with serving(CheckFilter=accept) as service:
        call = service.channel.unary_unary("/ponder.v1.RetrievalService/CheckFilter")
        refused = call(b"\xff\xff\xff", metadata=[("authorization", "Bearer w")])
        assert await refused.code() == grpc.StatusCode.INVALID_ARGUMENT


async def test_a_large_document_fits_both_ways():
    async def echo(request, _):
        return retrieval.GetDocumentResponse(document=Document(text=request.id))

    async with serving(GetDocument=echo) as service:
        reply = await service.stub.GetDocument(retrieval.GetDocumentRequest(id="x" * 20_000_000))
    assert len(reply.document.text) == 20_000_000


async def test_thinking_in_a_reply_reaches_the_debug_stream():
    async def gather(*_):
        return gathering_pb2.GatherResponse(thinking=[Thinking(text="Followed a name")])

    async with serving(Gather=gather) as service:
        await service.stub.Gather(gathering_pb2.GatherRequest())
        async with aclosing(service.bus.follow(debug_topic("acme", "run1"), DebugEvent)) as events:
            event = await anext(events)
    assert (event.service, event.operation, event.text) == (
        "retrieval",
        "Gather",
        "Followed a name",
    )


async def test_leaving_a_stream_closes_its_handler(caplog):
    closed = asyncio.Event()

    async def endless(*_):
        try:
            while True:
                yield orchestration.WatchRunResponse()
        finally:
            closed.set()

    async with serving("orchestration", WatchRun=endless) as service:
        async with aclosing(service.stub.WatchRun(orchestration.WatchRunRequest())) as replies:
            await anext(replies)
        await closed.wait()
    assert not caplog.text


@pytest.mark.parametrize("attempt", range(10))  # The cancellation races with the stream's end.
async def test_an_abandoned_upload_never_looks_complete(attempt):
    began, ended, complete = asyncio.Event(), asyncio.Event(), []

    async def ingest(parts, _):
        try:
            async for _ in parts:
                began.set()
            complete.append(True)
            return retrieval.IngestResponse()
        finally:
            ended.set()

    async def upload():
        yield retrieval.IngestRequest(file_content=b"the first half")
        await began.wait()
        raise errors.InvalidInput("The upload was cut short.")

    async with serving(Ingest=ingest) as service:
        with pytest.raises(errors.InvalidInput, match="cut short"):
            await service.stub.Ingest(upload())
        await ended.wait()
        assert not complete
        await service.stub.Ingest([retrieval.IngestRequest(file_content=b"all of it")])
        assert complete


async def test_an_upload_that_is_refused_midway_says_why():
    async def ingest(parts, _):
        await anext(parts)
        raise errors.InvalidInput("Too big.")

    async with serving(Ingest=ingest) as service:
        parts = [retrieval.IngestRequest(file_content=bytes(2**20))] * 200
        for _ in range(20):  # The refusal races with a write.
            with pytest.raises(errors.InvalidInput, match="Too big"):
                await service.stub.Ingest(parts)


async def test_calls_are_spread_over_the_replicas_that_are_ready():
    heard = set()

    def replica(name):
        async def handler(*_):
            heard.add(name)
            return CHECKED

        return {"CheckFilter": handler}

    async with serving(**replica("one")) as one, serving() as loading:
        listed = Settings(ponder_retrieval_addr=f"{one.server.address},{loading.server.address}")
        peers = Peers({}, TOKEN, listed)
        for _ in range(6):
            await peers.retrieval.CheckFilter(CHECK)
        await loading.server.offer(SimpleNamespace(**replica("other")))
        while heard != {"one", "other"}:
            await peers.retrieval.CheckFilter(CHECK)
        await peers.close()
