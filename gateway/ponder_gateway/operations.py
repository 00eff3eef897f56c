"""A route is declared once, beside its handler. The router and the OpenAPI page both read it."""

import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from google.protobuf.message import Message
from opentelemetry.trace import SpanKind, get_current_span
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message as AsgiMessage
from starlette.types import Receive, Scope, Send

from ponder.calls import Call, acting_as
from ponder.errors import PonderError
from ponder.runtime import Runtime
from ponder.telemetry import mark_failed, parent_from, traced
from ponder.telemetry.metrics import HTTP_OPEN, HTTP_REQUESTS, HTTP_SECONDS
from ponder_gateway.access import Access, Credential
from ponder_gateway.exchange import Exchange
from ponder_gateway.problems import Dialect, dialect_of, problem_response
from ponder_gateway.revocation import until_revoked

Handler = Callable[[Exchange], Awaitable[Response]]

# How long a service may take over a call that only reads or writes a store.
CALL_SECONDS = 60
# A purge rewrites whole stores.
PURGE_SECONDS = 3600

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Operation:
    """The handler's name is the operation's id, and its docstring the description."""

    method: str
    path: str
    handler: Handler
    # By status: a message as JSON, one media type or several, or None for no content.
    replies: Mapping[int, type[Message] | str | tuple[str, ...] | None] = field(
        default_factory=dict
    )
    streams: Literal["run", "debug", "job", "completion"] | None = None
    query: type[Message] | None = None
    body: type[Message] | None = None
    takes_files: bool = False
    takes_yaml: bool = False
    takes_json_rpc: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)  # their descriptions
    credential: Credential = "key"
    seconds: float | None = CALL_SECONDS  # None where the handler sets its own deadline

    @property
    def route(self) -> str:
        """What spans and metrics name. The path and the query hold file names and tokens."""
        return self.path.replace(":path", "")

    @property
    def dialect(self) -> Dialect:
        return dialect_of(self.path)


class Operations(list[Operation]):
    def add(self, method: str, path: str, **details: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Operation(method, path, handler, **details))
            return handler

        return register


class Endpoint:
    """Serves one path's operations: in a span, as their caller, with every error a problem."""

    def __init__(self, operations: Sequence[Operation], runtime: Runtime, access: Access) -> None:
        self._by_method = {operation.method: operation for operation in operations}
        self._runtime = runtime
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        operation = self._by_method["GET" if request.method == "HEAD" else request.method]
        exchange = Exchange(request, self._runtime, self._access)
        if operation.credential == "none":  # such as probes, which would drown traces and metrics
            await (await _attempt(operation, exchange))(scope, receive, send)
            return

        method, route, began = request.method, operation.route, time.monotonic()
        attributes = {"http.request.method": method, "http.route": route}
        parent = parent_from(request.headers)
        with (
            HTTP_OPEN.track_inprogress(),
            traced(f"{method} {route}", attributes, kind=SpanKind.SERVER, parent=parent) as span,
        ):

            async def send_and_count(message: AsgiMessage) -> None:
                if message["type"] == "http.response.start":
                    span.set_attribute("http.response.status_code", message["status"])
                    HTTP_REQUESTS.labels(method, route, int(message["status"])).inc()
                    HTTP_SECONDS.labels(method, route).observe(time.monotonic() - began)
                await send(message)

            call, response = await self._respond(operation, exchange)
            confirm = partial(self._access.confirm, request, operation.credential, call)
            # A stream goes on calling services after its handler has returned.
            with acting_as(call):
                await response(scope, receive, until_revoked(send_and_count, confirm))

    async def _respond(self, operation: Operation, exchange: Exchange) -> tuple[Call, Response]:
        try:
            call = await self._access.admit(exchange.request, operation.credential)
        except PonderError as refusal:
            return Call(organisation=""), problem_response(refusal, operation.dialect)
        get_current_span().set_attribute("ponder.organisation", call.organisation)
        deadline = operation.seconds and time.monotonic() + operation.seconds
        with acting_as(replace(call, deadline=deadline)):
            return call, await _attempt(operation, exchange)


async def _attempt(operation: Operation, exchange: Exchange) -> Response:
    try:
        return await operation.handler(exchange)
    except ClientDisconnect:
        return Response(status_code=499)  # nobody reads it, but the span shows it
    except PonderError as error:
        failure = error
    except Exception:
        logger.exception("%s failed", operation.handler.__name__)
        failure = PonderError("The gateway failed. Its log says why.")
    response = problem_response(failure, operation.dialect)
    if response.status_code >= 500:
        mark_failed(get_current_span(), failure)
    return response
