"""`ponder mcp`. It describes the tools itself, and sends each call to a gateway's /mcp."""

from dataclasses import dataclass

from mcp import Client, MCPError, stdio_server, types
from mcp.client.streamable_http import streamable_http_client

from ponder.client.transport import http_client
from ponder.codec import Json
from ponder.errors import PonderError, Unavailable
from ponder.settings import Settings, load_settings
from ponder_cli.hosting.standby import Standby
from ponder_gateway.mcp.server import create_server
from ponder_gateway.mcp.tools import Report
from ponder_gateway.problems import MCP_PATH

# It has no handshake, so a call is one request, and closing that cancels it.
_PROTOCOL = "2026-07-28"


async def serve_stdio() -> int:
    settings = load_settings()
    server = create_server(_Relay(settings, Standby(settings)).call)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
    return 0


@dataclass(frozen=True)
class _Relay:
    settings: Settings
    standby: Standby

    async def call(self, name: str, arguments: Json, report: Report) -> types.CallToolResult:
        try:
            return await self._send(name, arguments, report)
        except Unavailable:  # Whoever held PONDER_DATA may have gone. No tool changes anything.
            return await self._send(name, arguments, report)

    async def _send(self, name: str, arguments: Json, report: Report) -> types.CallToolResult:
        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            await report(message or "")

        key = self.settings.ponder_api_key
        async with (
            self.standby.reach_gateway() as url,
            http_client(url, key.get_secret_value() if key else None) as http,
        ):
            transport = streamable_http_client(
                f"{url.rstrip('/')}{MCP_PATH}", http_client=http, keep_open_on_network_error=True
            )
            async with Client(transport, mode=_PROTOCOL, validate_tool_results=False) as client:
                try:
                    result = await client.call_tool(name, arguments, progress_callback=on_progress)
                except MCPError as error:
                    failure = error  # Raised in here, it would come out in a group.
                else:
                    return result.model_copy(update={"meta": None})
        if failure.data:  # The gateway's own refusal.
            raise PonderError(failure.message)
        where = "PONDER_URL" if self.settings.ponder_url else url
        raise Unavailable(
            f"Cannot reach Ponder at {where} ({failure.message}). "
            "Check that `ponder serve` runs there."
        )
