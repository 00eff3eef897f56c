"""The ways in. Each asks one question, on a connection of its own, and gives the answer's text.

The plain ones never try again, so any fault that reaches them shows.
"""

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable

import httpx2

from benchmarks.replicas.deployment import KEY, http
from ponder import AsyncPonder
from tests.support.plugs import mcp_over_http, messages, openai_client, use

Way = Callable[[str, str], Awaitable[str]]


async def waiting_chat(url: str, query: str) -> str:
    async with http(url) as client:
        return _whole(await client.post("/api/chat", json={"query": query}))["answer"]["text"]


async def streamed_chat(url: str, query: str) -> str:
    async with (
        http(url) as client,
        client.sse("/api/chat", method="POST", json={"query": query}) as source,
    ):
        return await _answer_in(aiter(source))


async def watched_run(url: str, query: str) -> str:
    async with http(url) as client:
        accepted = _whole(await client.post("/api/runs", json={"query": query}))
        async with client.sse(accepted["eventsUrl"]) as source:
            return await _answer_in(aiter(source))


async def agentic_search(url: str, query: str) -> str:
    async with http(url) as client:
        found = _whole(await client.post("/api/search", json={"query": query, "mode": "agentic"}))
    return found["results"][0]["text"]


async def openai_stream(url: str, query: str) -> str:
    async with openai_client(url, KEY) as client:
        chunks = await client.chat.completions.create(
            model="ponder", messages=messages(query), stream=True
        )
        return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])


async def mcp_tool(url: str, query: str) -> str:
    async with mcp_over_http(url, KEY) as client:
        return (await use(client, "ask", query=query))["answer"]


PLAIN = (waiting_chat, streamed_chat, watched_run, agentic_search, openai_stream, mcp_tool)


async def python_ask(url: str, query: str) -> str:
    async with AsyncPonder(url, KEY) as ponder:
        return (await ponder.ask(query)).answer.text


async def python_stream(url: str, query: str) -> str:
    async with AsyncPonder(url, KEY) as ponder:
        events = [event async for event in ponder.stream(query)]
    assert [event.sequence for event in events] == list(range(1, len(events) + 1)), "a gap"
    return "".join(event.answer.text for event in events)


async def openai_with_a_key(url: str, query: str) -> str:
    """Two retries are the SDK's default."""
    async with openai_client(url, KEY) as client:
        completion = await client.with_options(max_retries=2).chat.completions.create(
            model="ponder",
            messages=messages(query),
            extra_headers={"Idempotency-Key": uuid.uuid4().hex},
        )
    return completion.choices[0].message.content


RETRYING = (python_ask, python_stream, openai_with_a_key)


def _whole(reply: httpx2.Response) -> dict:
    assert reply.is_success, reply.text
    return reply.json()


async def _answer_in(stream: AsyncIterator[httpx2.ServerSentEvent]) -> str:
    events = [sent async for sent in stream]
    assert [int(sent.id) for sent in events] == list(range(1, len(events) + 1)), "a gap"
    assert events[-1].event == "done", events[-1].data
    return [sent.json()["text"] for sent in events if sent.event == "answer"][-1]
