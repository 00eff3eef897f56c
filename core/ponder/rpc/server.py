"""Serving one service, with health checks and reflection."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from opentelemetry.trace import SpanKind

from ponder.addresses import Address
from ponder.auth.callers import Callers
from ponder.bus import Bus, debug_topic
from ponder.calls import acting_as, current_call
from ponder.errors import InvalidInput, Overloaded, PonderError
from ponder.rpc import tls, wire
from ponder.rpc.access import Access
from ponder.settings import Settings, address_variable
from ponder.telemetry import mark_failed, parent_from, traced
from ponder.telemetry.metrics import DROPPED_READERS, GRPC_CALLS, GRPC_SECONDS
from ponder.v1.events_pb2 import DebugEvent

# An error's message travels percent-encoded in a trailer, and gRPC refuses trailers over 8 KiB.
MAX_ERROR_BYTES = 2000
MAX_RETRY_AFTER_SECONDS = 3600  # A provider's may be anything.
STORE_CHECK_SECONDS = 1
_OPTIONS = [
    *wire.MESSAGE_LIMITS,
    ("grpc.max_metadata_size", wire.MAX_METADATA_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.http2.min_ping_interval_without_data_ms", wire.KEEPALIVE_MS // 2),
    # Clients look for new replicas only when a connection closes. Calls under way are not cut off.
    ("grpc.max_connection_age_ms", 60_000),
]
_Status = health_pb2.HealthCheckResponse
_Context = grpc.aio.ServicerContext[Any, Any]

logger = logging.getLogger(__name__)


class RpcServer:
    """Listens first and is given its servicer later, so that a taken port is known at once.

    Until then it reports NOT_SERVING, and calls wait. It also reports that while the servicer's
    `check_stores`, if it has one, raises.
    """

    def __init__(
        self,
        service: str,
        address: Address,
        settings: Settings,
        *,
        callers: Callers,
        service_token: str,
        bus: Bus,
    ) -> None:
        self.is_serving = False
        self._service = service
        self._descriptor = wire.SERVICES[service]
        self._access = Access(callers, service_token, on_loopback=address.is_loopback)
        self._bus = bus
        self._send_seconds = settings.ponder_send_timeout_ms / 1000
        self._checking: asyncio.Task[None] | None = None
        self._servicer: object = None
        self._offered = asyncio.Event()
        self._health = health.aio.HealthServicer()

        # gRPC does not say why it cannot bind, so try with a plain socket first.
        address.listen(chosen_by=address_variable(service)).close()
        self._server = grpc.aio.server(options=_OPTIONS)
        if tls.is_on(settings):
            port = self._server.add_secure_port(str(address), tls.server_credentials(settings))
        else:
            port = self._server.add_insecure_port(str(address))
        self.address = address._replace(port=port)

    async def start(self) -> None:
        name = self._descriptor.full_name
        handlers = {method.name: self._handler(method) for method in self._descriptor.methods}
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(name, handlers)]
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [name, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        await self._report(_Status.NOT_SERVING)
        await self._server.start()

    async def offer(self, servicer: object) -> None:
        self._servicer = servicer
        self._offered.set()
        await self._report(_Status.SERVING)
        if check := getattr(servicer, "check_stores", None):
            self._checking = asyncio.create_task(self._keep_checking(check))

    async def stop(self, grace_seconds: float) -> None:
        """Refuse new calls, and give those in flight this long to finish."""
        self.is_serving = False
        if self._checking:
            self._checking.cancel()
        await self._health.enter_graceful_shutdown()
        await self._server.stop(grace_seconds if self._offered.is_set() else 0)

    async def _keep_checking(self, check_stores: Callable[[], Awaitable[None]]) -> None:
        while True:
            await asyncio.sleep(STORE_CHECK_SECONDS)
            try:
                await check_stores()
            except Exception as error:
                if self.is_serving:
                    logger.warning("The %s service is not ready: %s", self._service, error)
                    await self._report(_Status.NOT_SERVING)
            else:
                if not self.is_serving:
                    await self._report(_Status.SERVING)

    async def _report(self, status: int) -> None:
        self.is_serving = status == _Status.SERVING
        for name in ("", self._descriptor.full_name):
            await self._health.set(name, status)

    def _handler(self, method: MethodDescriptor) -> "grpc.RpcMethodHandler[Any, Any]":
        handler = {
            (False, False): grpc.unary_unary_rpc_method_handler,
            (False, True): grpc.unary_stream_rpc_method_handler,
            (True, False): grpc.stream_unary_rpc_method_handler,
        }[method.client_streaming, method.server_streaming]
        # Requests arrive as bytes, so that a malformed one is refused like any other bad input.
        return handler(
            partial(self._handle, method),
            response_serializer=GetMessageClass(method.output_type).SerializeToString,
        )

    async def _handle(self, method: MethodDescriptor, request: Any, context: _Context) -> Any:
        metadata: dict[str, Any] = dict(tuple(context.invocation_metadata() or ()))
        name = f"{self._descriptor.full_name}/{method.name}"
        attributes = wire.span_attributes(name)
        began, code = time.monotonic(), "cancelled"
        with traced(name, attributes, kind=SpanKind.SERVER, parent=parent_from(metadata)) as span:
            try:
                call = await self._access.admit(method.name, metadata)
                span.set_attribute("ponder.organisation", call.organisation)
                left: float | None = context.time_remaining()
                deadline = None if left is None else time.monotonic() + left
                await self._offered.wait()
                with acting_as(replace(call, deadline=deadline)):
                    # The gateway bounds its own readers, who may take a download slowly.
                    patience = None if wire.ORGANISATION in metadata else self._send_seconds
                    confirm = partial(self._access.confirm, metadata, call)
                    reply = await self._invoke(method, request, context, patience, confirm)
                code = "ok"
                return reply
            except PonderError as error:
                failure, code = error, error.code
            except grpc.aio.BaseError:
                raise asyncio.CancelledError from None  # The caller left while we were writing.
            except Exception:
                logger.exception("%s failed", name)
                failure = PonderError(f"The {self._service} service failed. Its log says why.")
                code = failure.code
            finally:
                GRPC_CALLS.labels(name, code).inc()
                GRPC_SECONDS.labels(name).observe(time.monotonic() - began)
            mark_failed(span, failure)
        return await _abort(context, failure)

    async def _invoke(
        self,
        method: MethodDescriptor,
        request: Any,
        context: _Context,
        patience: float | None,
        confirm: Callable[[], Awaitable[None]],
    ) -> Any:
        handler = getattr(self._servicer, method.name)
        if method.client_streaming:
            request = _parse_stream(method, request, context)
        else:
            request = _parse(method, request)
        if method.server_streaming:
            # Written from here, so that the handler is closed in this task if the caller leaves.
            async with aclosing(handler(request, context)) as replies:
                async for reply in replies:
                    await confirm()
                    await _write(context, reply, patience)
            return None
        started = time.monotonic()
        reply = await handler(request, context)
        self._publish_thinking(method, reply, elapsed=time.monotonic() - started)
        return reply

    def _publish_thinking(self, method: MethodDescriptor, reply: Message, elapsed: float) -> None:
        call = current_call()
        if not call.run_id:
            return
        for thinking in getattr(reply, "thinking", ()):
            event = DebugEvent(
                run_id=call.run_id,
                service=self._service,
                operation=method.name,
                text=thinking.text,
                elapsed_ms=round(elapsed * 1000),
            )
            self._bus.publish(debug_topic(call.organisation, call.run_id), self._service, event)


async def _write(context: _Context, reply: Message, patience: float | None) -> None:
    try:
        async with asyncio.timeout(patience):
            await context.write(reply)
    except TimeoutError:
        DROPPED_READERS.labels("grpc").inc()
        raise Overloaded("This stream was read too slowly. Ask again for the rest.") from None


def _parse(method: MethodDescriptor, data: bytes) -> Message:
    try:
        return GetMessageClass(method.input_type).FromString(data)
    except DecodeError:
        raise InvalidInput(f"The request is not a valid {method.input_type.full_name}.") from None


async def _parse_stream(
    method: MethodDescriptor, parts: AsyncIterator[bytes], context: _Context
) -> AsyncIterator[Message]:
    async for part in parts:
        yield _parse(method, part)
    # A stream that its caller abandoned ends like a whole one, and half a file would pass for
    # all of it. Sending anything tells them apart: it fails on a call that was cancelled.
    try:
        await context.send_initial_metadata(())
    except grpc.aio.BaseError:
        raise asyncio.CancelledError from None


async def _abort(context: _Context, error: PonderError) -> NoReturn:
    message = str(error).encode(errors="replace")[:MAX_ERROR_BYTES].decode(errors="ignore")
    field = (error.field or "")[:200].encode(errors="replace")
    trailers: list[tuple[str, Any]] = [(wire.ERROR_CODE, error.code), (wire.ERROR_FIELD, field)]
    if error.retry_after:
        seconds = math.ceil(min(error.retry_after, MAX_RETRY_AFTER_SECONDS))
        trailers.append((wire.RETRY_AFTER, str(seconds)))
    await context.abort(grpc.StatusCode[error.code.upper()], message, tuple(trailers))
