"""One request as a handler sees it, read into protos, and the replies that it can give."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import unquote

from google.protobuf.message import Message
from sse_starlette import EventSourceResponse, JSONServerSentEvent, ServerSentEvent
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from ponder.codec import Json, from_json, parse_json, to_json
from ponder.codec.layout import INTEGER_BITS, is_list, members
from ponder.errors import InvalidInput
from ponder.runtime import Runtime
from ponder_gateway.access import Access
from ponder_gateway.problems import TooLarge

M = TypeVar("M", bound=Message)
T = TypeVar("T")

MIB = 2**20
MAX_BODY_BYTES = 4 * MIB
"""The body of any HTTP request but an upload."""
HEARTBEAT_SECONDS = 15
# The header of the routes that start a run, with its description.
IDEMPOTENCY_KEY = {
    "Idempotency-Key": "Makes the request safe to send again, to any gateway. The same user, key "
    "and question get the run that they started the first time, as it is now, for as long as it is "
    "kept. Use a new UUID for each question, and to ask again after a run has failed."
}


@dataclass(frozen=True)
class Exchange:
    request: Request
    runtime: Runtime
    access: Access

    @property
    def id(self) -> str:
        """The `{id}` of the route."""
        return unquote(self.request.path_params["id"])

    @property
    def name(self) -> str:
        """The `{name}` of the route."""
        return unquote(self.request.path_params["name"])

    @property
    def idempotency_key(self) -> str:
        return self.request.headers.get("idempotency-key", "")

    def query(self, kind: type[M]) -> M:
        fields = members(kind.DESCRIPTOR)
        given: Json = dict(self.request.query_params)
        for name, text in given.items():
            field = fields[name].field if name in fields else None
            if field and field.type in INTEGER_BITS and re.fullmatch("-?[0-9]{1,30}", text):
                given[name] = int(text)
            elif field and field.type == field.TYPE_BOOL and text in ("true", "false"):
                given[name] = text == "true"
            elif field and field.message_type and is_list(field.message_type):
                given[name] = list(filter(None, self.request.query_params.getlist(name)))
        return from_json(given, kind)

    async def body(self, kind: type[M], *, limit: int = MAX_BODY_BYTES, fix: str = "") -> M:
        return await self.decoded(lambda value: from_json(value, kind), limit=limit, fix=fix)

    async def decoded(
        self, decode: Callable[[Any], M], *, limit: int = MAX_BODY_BYTES, fix: str = ""
    ) -> M:
        data = await self.content(limit, fix)
        if not data.strip():
            raise InvalidInput("The body is empty. Send a JSON object; /openapi.json describes it.")
        if len(data) < MIB // 16:
            return decode(parse_json(data))
        return await asyncio.to_thread(lambda: decode(parse_json(data)))

    async def content(self, limit: int = MAX_BODY_BYTES, fix: str = "") -> bytes:
        return b"".join([chunk async for chunk in self.chunks(limit, fix)])

    async def chunks(self, limit: int, fix: str) -> AsyncGenerator[bytes, None]:
        """The body, refused as soon as it is known to be over the limit."""
        refusal = TooLarge(f"The request is over {limit // MIB} MiB. {fix or 'Send less.'}")
        if int(self.request.headers.get("content-length", 0)) > limit:
            raise refusal
        received = 0
        async for chunk in self.request.stream():
            received += len(chunk)
            if received > limit:
                raise refusal
            yield chunk

    def header_lists(self, header: str, wanted: str) -> bool:
        """Whether a header such as Accept or Prefer has this among its values."""
        values = ",".join(self.request.headers.getlist(header)).split(",")
        return wanted in (value.partition(";")[0].strip().lower() for value in values)

    async def while_connected(self, work: Coroutine[Any, Any, T]) -> T:
        """Cancel the work, and so the calls under it, if the caller leaves. Read the body first."""
        working = asyncio.create_task(work)
        leaving = asyncio.ensure_future(self.request.receive())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise ClientDisconnect
            return working.result()
        finally:
            working.cancel()
            leaving.cancel()


def reply(
    message: Message, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return JSONResponse(to_json(message), status, headers)


def sse_event(kind: str, data: Json, sequence: int | None = None) -> ServerSentEvent:
    return JSONServerSentEvent(data, event=kind, id=None if sequence is None else str(sequence))


def stream(events: AsyncIterator[ServerSentEvent | bytes]) -> Response:
    return EventSourceResponse(events, ping=HEARTBEAT_SECONDS)
