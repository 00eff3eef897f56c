"""/v1 and /mcp on a server with no keys, whose language model errs or hangs when it is told to."""

import asyncio
import threading
from contextlib import asynccontextmanager, suppress

import openai
import pytest
import pytest_asyncio

from ponder.errors import Unavailable
from ponder.v1.runs_pb2 import RUN_STATUS_CANCELLED
from ponder_gateway.completions import replies
from ponder_orchestration import work
from tests.support.disk import files_holding
from tests.support.hosted import hosted
from tests.support.plugs import (
    complaint,
    mcp_over_http,
    mcp_over_stdio,
    mcp_refusal,
    messages,
    openai_client,
    use,
)
from tests.support.providers import Provider, Says
from tests.support.scripted_model import DOCUMENTS, but, invents
from tests.support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.asyncio(loop_scope="module")

FOUNDER = "Who founded the Quince Bakery?"
ASKED = {"model": "ponder", "messages": messages(FOUNDER)}


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def ponder(provider, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    async with hosted(data, ponder_llm="openai:m", **provider.settings()) as ponder:
        await ponder.ingest(DOCUMENTS)
        yield ponder


@pytest_asyncio.fixture(loop_scope="module")
async def chat(ponder, provider):
    provider.script = but()
    async with openai_client(ponder.url) as client:
        yield client.chat.completions


async def streamed(chat):
    deltas = [chunk.choices[0].delta async for chunk in await chat.create(**ASKED, stream=True)]
    return "".join(delta.content or "" for delta in deltas)


async def test_words_that_are_written_again_are_never_sent(ponder, chat, provider, monkeypatch):
    monkeypatch.setattr(ponder.settings, "enable_answer_feedback", True)
    provider.script = but(write=invents)
    content = await streamed(chat)
    assert provider.tasks[-2:] == ["write", "write"]
    assert content.startswith("**Omar Reyes**") and "Ada Quill" not in content


async def test_unsupported_words_stay_marked(ponder, chat, provider):
    provider.script = but(write=invents)
    content = await streamed(chat)
    async with mcp_over_http(ponder.url) as client:
        result = await use(client, "ask", query=FOUNDER)
    assert content.startswith("**Omar Reyes**\n\n")
    for text in (content, result["answer"]):
        assert "in 1999 [1]. **(Not supported: " in text


@asynccontextmanager
async def asking(ponder, chat, way, data):
    """Yields a call that asks, on a connection that outlives it."""
    if way.startswith("openai"):
        yield streamed(chat) if way == "openai stream" else chat.create(**ASKED)
        return
    over_http = mcp_over_http(ponder.url, mode=way.split()[-1])
    async with mcp_over_stdio(data, PONDER_URL=ponder.url) if "stdio" in way else over_http as host:
        yield use(host, "ask", query=FOUNDER)


@pytest.mark.parametrize("way", ["openai", "openai stream", "mcp auto", "mcp legacy", "mcp stdio"])
async def test_giving_up_cancels_the_run(ponder, chat, provider, tmp_path, way):
    reached = threading.Event()
    provider.script = but(write=lambda call: reached.set() or Says("It was", then="stall"))
    async with asking(ponder, chat, way, tmp_path) as call:
        waiting = asyncio.create_task(call)
        assert await asyncio.to_thread(reached.wait, PATIENCE_SECONDS)
        waiting.cancel()
        with suppress(asyncio.CancelledError):
            await waiting
        latest = await ponder.client.latest_conversation()
        run_id = (await ponder.client.get_conversation(latest.id)).turns[-1].run_id
        events = [event async for event in ponder.client.watch_run(run_id)]
    assert events[-1].done.status == RUN_STATUS_CANCELLED


async def test_thinking_and_heartbeats_arrive_while_the_run_works(chat, provider, monkeypatch):
    monkeypatch.setattr(replies, "HEARTBEAT_SECONDS", 0.01)
    provider.script = but(write=Says("It was", then="stall"))
    awaited = {"reasoning_content", ": ping"}
    async with chat.with_streaming_response.create(**ASKED, stream=True) as response:
        async for line in response.iter_lines():
            assert "It was" not in line
            if not (awaited := {sign for sign in awaited if sign not in line}):
                break
    assert not awaited


async def test_a_failed_run_is_an_error_wherever_the_reply_has_got_to(ponder, chat, monkeypatch):
    async def fail(*_, **__):
        raise Unavailable("The index is out of reach.")

    monkeypatch.setattr(work, "run_loop", fail)
    with pytest.raises(openai.InternalServerError, match="out of reach") as whole:
        await chat.create(**ASKED)
    with pytest.raises(openai.APIError, match="out of reach") as midway:
        await streamed(chat)
    assert (whole.value.status_code, midway.value.code) == (503, "unavailable")
    async with mcp_over_http(ponder.url) as client:
        assert await complaint(client, "ask", query=FOUNDER) == "The index is out of reach."


@pytest.mark.parametrize("headers", [{"Host": "ponder.example"}, {"Origin": "http://a.example"}])
async def test_without_keys_only_this_machines_own_callers_are_served(ponder, chat, headers):
    with pytest.raises(openai.PermissionDeniedError) as refusal:
        await chat.create(**ASKED, extra_headers=headers)
    assert [refusal.value.param] == list(headers)
    assert (await mcp_refusal(ponder.url, **headers)).data["status"] == 403


async def test_a_purge_leaves_nothing_of_an_answer_that_was_sent_back(ponder, chat, provider):
    provider.script = lambda call: Says(error="model")  # so that the local path answers
    await ponder.ingest([{"id": "mill", "text": "The Tern Mill was built by Xantha Zorvik."}])
    asked = "Who built the Tern Mill?"
    first = (await chat.create(model="ponder", messages=messages(asked))).choices[0].message
    later = messages(asked, first.content, "Did she found the Quince Bakery?")
    await chat.create(model="ponder", messages=later, extra_body={"ponder": {"documentIds": []}})
    assert files_holding(ponder.settings.ponder_data, "Zorvik")
    await ponder.client.delete_document("mill", "default", purge=True)
    assert not files_holding(ponder.settings.ponder_data, "Zorvik")
