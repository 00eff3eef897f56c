"""A call whose replica dies is made again on another, wherever that cannot do anything twice."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

import pytest
from google.protobuf.message_factory import GetMessageClass

from ponder.calls import Call, acting_as
from ponder.errors import Unavailable
from ponder.rpc import SERVICES, Peers
from ponder.settings import Settings
from ponder.v1 import orchestration_pb2 as orchestration
from ponder.v1 import retrieval_pb2 as retrieval
from ponder.v1.search_pb2 import Question
from ponder_gateway import asking
from tests.support.relay import Relay
from tests.support.rpc import TOKEN, serving


@pytest.fixture(autouse=True)
def _acting():
    with acting_as(Call("acme")):
        yield


@asynccontextmanager
async def replicas(service, method, handler):
    """Of two, behind relays. The first to await `die()` loses its connections for good."""
    relays, dead = [], []

    def servicer(number):
        async def die():
            if not dead:
                dead.append(number)
                relays[number].__exit__()
                await asyncio.Future()

        def handle(request, _):
            return handler(request, die)

        return SimpleNamespace(**{method: handle})

    async with asyncio.timeout(60), AsyncExitStack() as exits:
        for number in range(2):
            address = await exits.enter_async_context(serving(service, servicer(number)))
            relays.append(exits.enter_context(Relay(f"//{address}")))
        listed = ",".join(relay.url.removeprefix("http://") for relay in relays)
        peers = Peers({}, TOKEN, Settings(**{f"ponder_{service}_addr": listed}))
        exits.push_async_callback(peers.close)
        yield peers


@pytest.mark.parametrize(
    ("service", "method"),
    [
        ("orchestration", "GetRun"),
        ("orchestration", "RateRun"),
        ("retrieval", "Tabulate"),
        ("retrieval", "DeleteDocument"),
        ("evaluation", "Judge"),
    ],
)
async def test_a_call_that_may_be_made_twice_goes_to_another(service, method):
    described = SERVICES[service].methods_by_name[method]
    request, reply = (GetMessageClass(k)() for k in (described.input_type, described.output_type))

    async def handler(_, die):
        await die()
        return reply

    async with replicas(service, method, handler) as peers:
        assert await getattr(getattr(peers, service), method)(request) == reply


@pytest.mark.parametrize(
    ("method", "send"), [("Search", asking.search), ("Ask", asking.ask), ("StartRun", asking.start)]
)
async def test_a_gateways_question_goes_to_another_under_one_key(method, send):
    keys = []

    async def handler(request, die):
        keys.append(request.idempotency_key)
        await die()
        return getattr(orchestration, f"{method}Response")()

    async with replicas("orchestration", method, handler) as peers:
        await send(SimpleNamespace(peers=peers, settings=Settings()), Question(query="Why?"), "")
    assert keys[0] and keys == [keys[0]] * 2


async def test_a_question_without_a_key_is_not_sent_twice():
    async def handler(_, die):
        await die()
        return orchestration.StartRunResponse()

    async with replicas("orchestration", "StartRun", handler) as peers:
        with pytest.raises(Unavailable):
            await peers.orchestration.StartRun(orchestration.StartRunRequest())


@pytest.mark.parametrize("size", [1, 2**20])
async def test_an_upload_is_sent_again_whole_or_not_at_all(size):
    parts, received = [retrieval.IngestRequest(file_content=bytes(size))] * 5, []

    async def handler(stream, die):
        first = await anext(stream)
        await die()
        received.append([first, *[part async for part in stream]])
        return retrieval.IngestResponse()

    async with replicas("retrieval", "Ingest", handler) as peers:
        await peers.retrieval.Ingest(parts)
    async with replicas("retrieval", "Ingest", handler) as peers:
        with pytest.raises(Unavailable):
            await peers.retrieval.Ingest(iter(parts))
    assert received == [parts]


async def test_a_download_goes_to_another_only_before_its_first_part():
    taken, part = asyncio.Event(), retrieval.GetOriginalResponse()

    async def dies_at_once(_, die):
        await die()
        yield part

    async def dies_midway(_, die):
        yield part
        await taken.wait()
        await die()

    request = retrieval.GetOriginalRequest()
    async with replicas("retrieval", "GetOriginal", dies_at_once) as peers:
        assert [each async for each in peers.retrieval.GetOriginal(request)] == [part]
    async with replicas("retrieval", "GetOriginal", dies_midway) as peers:
        await anext(download := peers.retrieval.GetOriginal(request))
        taken.set()
        with pytest.raises(Unavailable):
            await anext(download)
