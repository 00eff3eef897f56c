"""Reaching Weaviate, with Ponder's own deadlines and errors."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self
from urllib.parse import urlsplit

import httpx
import weaviate
from weaviate.classes.init import AdditionalConfig, Auth, GrpcConfig, Timeout
from weaviate.exceptions import WeaviateBaseError, WeaviateConnectionError

from ponder.errors import FailedPrecondition, PonderError, Unavailable
from ponder.rpc.wire import QUICK_RECONNECTION
from ponder.settings import Settings

_GRPC_PORT = 50051
_WRITE_SECONDS = 60
_AT_ONCE = 32
_REFUSED = re.compile(r"status code: 40[13]|unauthori[sz]ed|forbidden|anonymous access", re.I)
_NO_TENANT = re.compile(r"tenant not found", re.I)
_LONGEST_REASON = 300

# The client sets its own level, and would report every retry whatever PONDER_LOG_LEVEL is.
logging.getLogger("weaviate-client").setLevel(logging.NOTSET)


class NoTenant(Unavailable):
    """Nothing has been added for the organisation."""


class Weaviate:
    def __init__(self, settings: Settings) -> None:
        assert settings.ponder_weaviate_url is not None
        http = urlsplit(settings.ponder_weaviate_url)
        grpc = (
            urlsplit(settings.ponder_weaviate_grpc_url)
            if settings.ponder_weaviate_grpc_url
            else http
        )
        grpc_port = (
            _port(settings.ponder_weaviate_grpc_url)
            if settings.ponder_weaviate_grpc_url
            else _GRPC_PORT
        )
        key = settings.ponder_weaviate_api_key
        self._key = key.get_secret_value() if key else None
        self._seconds = settings.ponder_store_timeout_ms / 1000
        self._room = asyncio.Semaphore(_AT_ONCE)
        patience = max(_WRITE_SECONDS, self._seconds)
        try:
            self.client = weaviate.use_async_with_custom(
                http_host=_host(http.hostname),
                http_port=_port(settings.ponder_weaviate_url),
                http_secure=http.scheme == "https",
                grpc_host=_host(grpc.hostname),
                grpc_port=grpc_port,
                grpc_secure=grpc.scheme == "https",
                auth_credentials=Auth.api_key(self._key) if self._key else None,
                additional_config=AdditionalConfig(
                    timeout=Timeout(query=patience, insert=patience),
                    grpc_config=GrpcConfig(channel_options=QUICK_RECONNECTION),
                ),
                skip_init_checks=True,  # They ask the public package index for the latest client.
            )
        except ValueError:
            raise FailedPrecondition(
                "PONDER_WEAVIATE_URL and PONDER_WEAVIATE_GRPC_URL should name different ports."
            ) from None

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: Settings) -> AsyncIterator[Self]:
        server = cls(settings)
        try:
            async with server.asking():
                await server.client.connect()
            yield server
        finally:
            await server.client.close()

    @asynccontextmanager
    async def asking(self, *, slow: bool = False) -> AsyncIterator[None]:
        """Around one call. Left alone, the client would go on retrying for a minute."""
        seconds = max(_WRITE_SECONDS, self._seconds) if slow else self._seconds
        try:
            async with asyncio.timeout(seconds), self._room:
                yield
        except TimeoutError:
            raise Unavailable(
                "Weaviate did not answer in time. Check it, PONDER_WEAVIATE_URL and "
                "PONDER_WEAVIATE_GRPC_URL."
            ) from None
        except (WeaviateConnectionError, httpx.TransportError):
            raise Unavailable(
                "Weaviate cannot be reached. Check it, and PONDER_WEAVIATE_URL."
            ) from None
        except (WeaviateBaseError, httpx.HTTPError) as error:
            raise self.explained(str(error)) from None

    async def version(self) -> str:
        async with self.asking():
            return str((await self.client.get_meta())["version"])

    def explained(self, said: str) -> PonderError:
        if _NO_TENANT.search(said):
            return NoTenant("The organisation's index went away meanwhile. Try again.")
        if _REFUSED.search(said):
            return FailedPrecondition(
                "Weaviate refused the request. Check PONDER_WEAVIATE_API_KEY."
            )
        reason = " ".join((said.replace(self._key, "***") if self._key else said).split())
        return Unavailable(
            f"Weaviate failed: {reason[:_LONGEST_REASON].rstrip('.')}. "
            "Check it, and PONDER_WEAVIATE_URL."
        )


def _host(name: str | None) -> str:
    return f"[{name}]" if ":" in str(name) else str(name)


def _port(url: str) -> int:
    return urlsplit(url).port or (443 if url.startswith("https") else 80)
