"""Sends a client's requests, outlasts a gateway that is lost, and raises the server's errors."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx2
from google.protobuf.message import Message

from ponder.codec import from_json
from ponder.errors import Overloaded, PonderError, Unavailable, error_with_code
from ponder.v1.http_pb2 import Problem

M = TypeVar("M", bound=Message)

_STREAM_TIMEOUT = httpx2.Timeout(60, connect=10)
_RECONNECT_DELAYS = (0.2, 1, *[2] * 15)  # Long enough for a server to restart.
_RETRIES_OF_A_REFUSAL = 3  # The address may just be wrong.
IDEMPOTENCY_KEY = "Idempotency-Key"


class Sender:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _delete(self, path: str, **query: str | bool) -> None:
        response = await self._send("DELETE", path, params=query)
        if response.status_code != 204:
            raise self._error_of(response)

    async def _call(self, kind: type[M], method: str, path: str, **request: Any) -> M:
        response = await self._send(method, path, **request)
        if not response.is_success or "json" not in response.headers.get("content-type", ""):
            raise self._error_of(response)
        return from_json(response.json(), kind, strict=False)

    async def _send(self, method: str, path: str, **request: Any) -> httpx2.Response:
        """Again if its gateway is lost, where that cannot do anything twice."""
        repeatable = method in ("GET", "PUT") or IDEMPOTENCY_KEY in request.get("headers", ())
        was_cut_off = False
        with self._reaching():
            for retries, delay in enumerate(_RECONNECT_DELAYS if repeatable else ()):
                if retries >= _RETRIES_OF_A_REFUSAL and not was_cut_off:
                    break
                try:
                    response = await self._http.request(method, path, **request)
                    if response.status_code not in (502, 503, 504) or _is_problem(response):
                        return response
                except httpx2.TransportError as error:
                    was_cut_off |= isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError)
                await asyncio.sleep(delay)
            return await self._http.request(method, path, **request)

    async def _follow(self, path: str) -> AsyncIterator[httpx2.ServerSentEvent]:
        """A stream up to its last event, taken up where it left off if the connection drops."""
        resume: dict[str, str] = {}
        delays = iter(_RECONNECT_DELAYS)
        while True:
            try:
                async for sent in self._stream(path, resume):
                    yield sent
                    if sent.event in ("done", "error"):
                        return
                    resume = {"Last-Event-ID": sent.id} if sent.id else {}
                    delays = iter(_RECONNECT_DELAYS)
                raise Unavailable(f"The server at {self._url} stopped before its work had ended.")
            except (Unavailable, Overloaded) as error:
                if (delay := next(delays, None)) is None:
                    raise
                await asyncio.sleep(max(delay, error.retry_after or 0))

    async def _stream(
        self, path: str, headers: dict[str, str]
    ) -> AsyncIterator[httpx2.ServerSentEvent]:
        with self._reaching():
            async with self._http.sse(
                path, headers=headers, timeout=_STREAM_TIMEOUT, max_event_size=None
            ) as source:
                if source.response.status_code != 200:
                    await source.response.aread()
                    raise self._error_of(source.response)
                async for sent in source:
                    yield sent

    @property
    def _url(self) -> str:
        return str(self._http.base_url.copy_with(username=None, password=None)).rstrip("/")

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx2.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise Unavailable(
                f"Cannot reach Ponder at {self._url} ({cause}). "
                "Check that `ponder serve` runs there, and PONDER_URL if it is set."
            ) from None

    def _error_of(self, response: httpx2.Response) -> PonderError:
        if not _is_problem(response):
            return Unavailable(
                f"{self._url} answered {response.status_code} {response.reason_phrase}, "
                "and not as Ponder does. Check PONDER_URL, and any proxy in between."
            )
        problem = from_json(response.json(), Problem, strict=False)
        error = error_with_code(problem.code, problem.detail, field=problem.field or None)
        if (seconds := response.headers.get("retry-after", "")).isdecimal():
            error.retry_after = int(seconds)
        return error


def _is_problem(response: httpx2.Response) -> bool:
    """Whether it is an error of Ponder's own, and not a proxy's."""
    return response.headers.get("content-type", "").startswith("application/problem+json")
