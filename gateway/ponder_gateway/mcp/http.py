"""Streamable HTTP. Each request has a server of its own, which acts for that request's caller."""

import asyncio
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import CallToolResult
from starlette.datastructures import MutableHeaders
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from ponder.calls import current_call
from ponder.codec import Json, from_json, parse_json, to_json
from ponder.errors import FailedPrecondition, InvalidInput, PonderError
from ponder_gateway.exchange import Exchange
from ponder_gateway.mcp.server import create_server, result_of
from ponder_gateway.mcp.tools import TOOLS, Report

# The gateway has checked the key or, without keys, the Host and the Origin.
_ALREADY_GUARDED = TransportSecuritySettings(enable_dns_rebinding_protection=False)
# Since protocol 2026-07-28, a client cancels a call by closing it. An older one sends its number,
# which other clients use too. So each is given a session id, which stands for nothing else.
_SESSION = "Mcp-Session-Id"

logger = logging.getLogger(__name__)

_under_way: dict[tuple[str, ...], asyncio.Future[Any]] = {}


class McpResponse(Response):
    """The SDK writes it, status and all."""

    def __init__(self, exchange: Exchange, body: bytes) -> None:
        super().__init__()
        self._runtime = exchange.runtime
        self._session = exchange.request.headers.get(_SESSION)
        self._unread = [body]
        self._message: Json = {}
        with suppress(InvalidInput):  # The SDK says what is wrong with it.
            self._message = parsed if isinstance(parsed := parse_json(body), dict) else {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def replay() -> Message:
            if self._unread:
                return {"type": "http.request", "body": self._unread.pop()}
            return await receive()

        async def send_with_session(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[_SESSION] = uuid.uuid4().hex
            await send(message)

        match self._message:
            case {"method": "notifications/cancelled", "params": {"requestId": number}}:
                if working := _under_way.get(self._key(number)):
                    working.cancel()
        manager = StreamableHTTPSessionManager(
            create_server(self._call), stateless=True, security_settings=_ALREADY_GUARDED
        )
        opening = self._message.get("method") == "initialize"
        async with manager.run():
            await manager.handle_request(scope, replay, send_with_session if opening else send)

    async def _call(self, name: str, arguments: Json, report: Report) -> CallToolResult:
        tool = TOOLS[name]
        given = from_json(arguments, tool.takes)
        working = asyncio.ensure_future(tool.run(self._runtime, given, report))
        with self._cancellable(working):
            await asyncio.wait([working])
        if working.cancelled():
            raise FailedPrecondition("The call was cancelled.")
        if (error := working.exception()) and not isinstance(error, PonderError):
            logger.error("%s failed", name, exc_info=error)
            raise PonderError("The gateway failed. Its log says why.")
        return result_of(to_json(working.result()))

    @contextmanager
    def _cancellable(self, working: asyncio.Future[Any]) -> Iterator[None]:
        key = self._key(self._message.get("id"))
        if self._session:
            _under_way[key] = working
        try:
            yield
        finally:
            _under_way.pop(key, None)
            working.cancel()

    def _key(self, number: object) -> tuple[str, ...]:
        call = current_call()
        return call.organisation, call.user, self._session or "", str(number)
