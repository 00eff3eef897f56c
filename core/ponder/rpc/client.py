"""Calling the other services."""

import asyncio
import logging
import re
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import grpc
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.trace import SpanKind

from ponder.addresses import Address
from ponder.calls import current_call, time_left
from ponder.errors import DeadlineExceeded, InvalidInput, PonderError, Unavailable, error_with_code
from ponder.rpc import tls, wire
from ponder.rpc.channels import Channels
from ponder.settings import Settings, address_variable
from ponder.telemetry import mark_failed, trace_headers, tracer
from ponder.v1.decomposition_pb2_grpc import DecompositionServiceStub
from ponder.v1.evaluation_pb2_grpc import EvaluationServiceStub
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder.v1.retrieval_pb2_grpc import RetrievalServiceStub

HEALTH_TIMEOUT_SECONDS = 2
ATTEMPTS = 3
# Calls that do no more for being made twice. So does any call that has an `idempotency_key`.
_REPEATABLE = re.compile(
    "(Decomposition|Evaluation)Service/|RetrievalService/(Search|Recognise|Tabulate|Gather|Ingest)"
    "|/(Get|List|Check|View|Read|Watch|Group|Put|Update|Sync|Rate|Cancel|Delete)"
)
# These take turns apart from the light calls between them, or one replica could get most of them.
_HEAVY = re.compile("/(Search|Ask|Gather|Ingest|Judge)$")

logger = logging.getLogger(__name__)


class Peers:
    """Stubs whose calls are made for `current_call()`, and raise PonderErrors.

    A call takes only its request. Await it, or iterate over it if the reply is a stream.
    Cancelling the task that does so cancels the call. One whose replica dies is made again on
    another, where that is safe: for an upload, only if its parts can be iterated over again.
    """

    def __init__(
        self, addresses: Mapping[str, Address], service_token: str, settings: Settings
    ) -> None:
        """`addresses` are of the services hosted here. The others are where the settings say."""
        self._peers = {}
        for name in wire.SERVICES:
            known = [addresses[name]] if name in addresses else settings.replicas_of(name)
            replicas = [address.from_this_machine() for address in known]
            self._peers[name] = _Peer(name, replicas, service_token, settings)
        channels = cast(Mapping[str, grpc.aio.Channel], self._peers)
        self.orchestration = OrchestrationServiceStub(channels["orchestration"])
        self.decomposition = DecompositionServiceStub(channels["decomposition"])
        self.retrieval = RetrievalServiceStub(channels["retrieval"])
        self.evaluation = EvaluationServiceStub(channels["evaluation"])

    async def is_serving(self, service: str) -> bool:
        """Whether it can be reached, has loaded its models and stores, and is not draining."""
        return await self._peers[service].is_serving()

    async def close(self) -> None:
        for peer in self._peers.values():
            await peer.close()


class _Peer:
    """Takes a channel's place under a stub. gRPC's interceptors cannot change an error's type."""

    def __init__(
        self, service: str, replicas: Sequence[Address], token: str, settings: Settings
    ) -> None:
        self._service = service
        self._address = ", ".join(map(str, replicas))
        self._token = token
        self._open = partial(Channels, service, replicas, settings)
        self._channels = self._open() if replicas else None
        self._may_be_several = len(replicas) > 1 or any(not at.ip_version for at in replicas)
        self._heavy: dict[str, Channels] = {}
        self._uses_tls = tls.is_on(settings)

    def unary_unary(self, path: str, **codecs: Any) -> Callable[[Any], Any]:
        async def call(request: Any) -> Any:
            repeatable = bool(_REPEATABLE.search(path) or getattr(request, "idempotency_key", ""))
            with self._calling(path) as attempts:
                while True:
                    async with attempts.next(repeatable) as (channel, options):
                        return await channel.unary_unary(path, **codecs)(request, **options)

        return call

    def unary_stream(self, path: str, **codecs: Any) -> Callable[[Any], Any]:
        async def call(request: Any) -> AsyncIterator[Any]:
            with self._calling(path) as attempts:
                while True:
                    async with attempts.next(bool(_REPEATABLE.search(path))) as (channel, options):
                        replies: Any = channel.unary_stream(path, **codecs)(request, **options)
                        try:
                            async for reply in replies:
                                attempts.left = 0  # Another would give this reply again.
                                yield reply
                        finally:
                            replies.cancel()
                        return

        return call

    def stream_unary(self, path: str, **codecs: Any) -> Callable[[Any], Any]:
        async def call(requests: AsyncIterable[Any] | Iterable[Any]) -> Any:
            used_up = isinstance(requests, AsyncIterator | Iterator)
            repeatable = bool(_REPEATABLE.search(path)) and not used_up
            with self._calling(path) as attempts:
                while True:
                    async with attempts.next(repeatable) as (channel, options):
                        stream = channel.stream_unary(path, **codecs)(**options)
                        return await _upload(stream, requests)

        return call

    async def is_serving(self) -> bool:
        if self._channels is None:
            return False
        try:
            async with self._channels.current() as channel:
                reply = await health_pb2_grpc.HealthStub(channel).Check(
                    health_pb2.HealthCheckRequest(), timeout=HEALTH_TIMEOUT_SECONDS
                )
        except grpc.aio.AioRpcError:
            return False
        return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)

    async def close(self) -> None:
        for channels in filter(None, (self._channels, *self._heavy.values())):
            await channels.close()

    @contextmanager
    def _calling(self, path: str) -> Iterator["_Attempts"]:
        if self._channels is None:
            raise Unavailable(
                f"The {self._service} service has no address. "
                f"Set {address_variable(self._service)}."
            )
        if self._may_be_several and _HEAVY.search(path) and path not in self._heavy:
            self._heavy[path] = self._open()
        call, method = current_call(), path.removeprefix("/")
        # Never made current: a stream's consumer runs between its replies, in the same context.
        span = tracer.start_span(
            method, kind=SpanKind.CLIENT, attributes=wire.span_attributes(method)
        )
        metadata = (
            ("authorization", f"Bearer {self._token}"),
            (wire.ORGANISATION, call.organisation),
            (wire.USER, call.user.encode()),
            (wire.ROLE, call.role),
            (wire.GROUPS, "\n".join(call.groups).encode()),
            (wire.RUN_ID, call.run_id),
            *trace_headers(span).items(),
        )
        try:
            yield _Attempts(self._heavy.get(path, self._channels), method, metadata)
        except grpc.aio.AioRpcError as error:
            failure = self._explain(error)
            mark_failed(span, failure)
            raise failure from error
        finally:
            span.end()

    def _explain(self, error: grpc.aio.AioRpcError) -> PonderError:
        trailers: dict[str, Any] = dict(tuple(error.trailing_metadata() or ()))
        if code := trailers.get(wire.ERROR_CODE):
            if error.code() is not StatusCode.UNAUTHENTICATED:
                field = trailers.get(wire.ERROR_FIELD, b"").decode() or None
                failure = error_with_code(code, error.details() or "", field=field)
                failure.retry_after = int(trailers.get(wire.RETRY_AFTER, 0)) or None
                return failure
            # The caller's own key was fine, so this must not reach them as a 401.
            return Unavailable(
                f"The {self._service} service refused this process's service token. "
                "Give every service the same PONDER_SERVICE_TOKEN."
            )
        if error.code() is StatusCode.DEADLINE_EXCEEDED:
            return DeadlineExceeded(f"The {self._service} service did not reply in time.")
        if error.code() is StatusCode.RESOURCE_EXHAUSTED:
            return InvalidInput(
                f"A message for or from the {self._service} service is over "
                f"{wire.MAX_MESSAGE_BYTES >> 20} MiB. Split the document."
            )
        return Unavailable(
            f"The {self._service} service at {self._address} is out of reach "
            f"({error.code().name.lower()}). Start it, or correct "
            f"{address_variable(self._service)}{' or PONDER_GRPC_TLS_*' if self._uses_tls else ''}."
        )


@dataclass
class _Attempts:
    channels: Channels
    method: str
    metadata: tuple[tuple[str, Any], ...]
    left: int = ATTEMPTS

    @asynccontextmanager
    async def next(
        self, repeatable: bool
    ) -> AsyncIterator[tuple[grpc.aio.Channel, dict[str, Any]]]:
        """A channel and a call's options. It swallows a failure that another attempt may mend:
        the channel then passes over that replica, and fails at once if there is no other."""
        self.left -= 1
        try:
            async with self.channels.current() as channel:
                yield channel, {"metadata": self.metadata, "timeout": time_left()}
        except grpc.aio.AioRpcError as error:
            if not (repeatable and self.left and _was_cut_off(error)):
                raise
            logger.info("%s was cut off, and is made again.", self.method)


def _was_cut_off(error: grpc.aio.AioRpcError) -> bool:
    """Its replica died or stopped, and gave no answer of its own."""
    answered = wire.ERROR_CODE in dict(tuple(error.trailing_metadata() or ()))
    return not answered and error.code() in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED)


async def _upload(stream: Any, requests: AsyncIterable[Any] | Iterable[Any]) -> Any:
    # Written by us, since gRPC would swallow an error that `requests` raises.
    writing = asyncio.create_task(_write_all(stream, requests))
    # A write that fails after the server has answered would overwrite that answer.
    stream.add_done_callback(lambda _: writing.cancel())
    try:
        await asyncio.wait([writing])
        if not writing.cancelled():
            writing.result()
        return await stream
    finally:
        stream.cancel()
        writing.cancel()
        await asyncio.wait([writing])


async def _write_all(stream: Any, requests: AsyncIterable[Any] | Iterable[Any]) -> None:
    # A write fails once the server has answered, and that answer says why.
    with suppress(asyncio.InvalidStateError, grpc.aio.AioRpcError):
        async for request in _each(requests):
            await stream.write(request)
        await stream.done_writing()


async def _each(items: AsyncIterable[Any] | Iterable[Any]) -> AsyncIterator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item
