"""The Model Context Protocol, over Streamable HTTP."""

import asyncio
from importlib import import_module

from starlette.responses import Response

from ponder_gateway.exchange import Exchange
from ponder_gateway.operations import Operations
from ponder_gateway.problems import MCP_PATH

operations = Operations()


@operations.add(
    "POST",
    MCP_PATH,
    takes_json_rpc=True,
    replies={200: ("application/json", "text/event-stream"), 202: None},
    seconds=None,
)
async def call_mcp(exchange: Exchange) -> Response:
    """Send one message of the Model Context Protocol.

    The tools are `search`, `ask`, `read_document` and `list_collections`; `tools/list` describes
    them. Any replica can take any message.

    Cancelling `ask` cancels its run. Before protocol 2026-07-28 that takes a second request, which
    must reach the same replica. A refused key or rate is a JSON-RPC error, and every message counts
    towards the rate.
    """
    body = await exchange.content()
    # The SDK is slow to import, so it waits for its first caller, and holds up no other.
    await asyncio.to_thread(import_module, "ponder_gateway.mcp.http")
    from ponder_gateway.mcp.http import McpResponse

    return McpResponse(exchange, body)
