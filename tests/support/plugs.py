"""The official clients of the other protocols that the gateway speaks."""

from contextlib import asynccontextmanager

import httpx2
import openai
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.http import LOOPBACK
from tests.support.processes import PONDER, environment


def openai_client(url, key="unused"):
    http = httpx2.AsyncClient(**LOOPBACK)
    return openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=key, http_client=http, max_retries=0)


def messages(*texts):
    """The user's and the assistant's, in turn."""
    return [{"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(texts)]


@asynccontextmanager
async def mcp_over_http(url, key=None, mode="auto", **headers):
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx2.AsyncClient(headers=headers, **LOOPBACK) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def mcp_over_stdio(data, mode="legacy", **settings):
    program, *arguments = PONDER
    command = StdioServerParameters(
        command=program, args=[*arguments, "mcp"], env=environment(data, **settings)
    )
    return Client(command, mode=mode)


async def use(client, tool, progress_callback=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=progress_callback)
    assert not result.is_error, result.content
    return result.structured_content


async def complaint(client, tool, **arguments):
    """What a model would read of a call that fails."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


async def mcp_refusal(url, key=None, **headers):
    """The error of a call that is turned away before any tool sees it."""
    async with mcp_over_http(url, key, "2026-07-28", **headers) as client:
        try:
            await client.call_tool("list_collections")
        except MCPError as error:
            return error
    raise AssertionError("It was let in.")
