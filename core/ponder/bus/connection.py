"""A connection to NATS that is made again whenever it is lost, and never tells its credentials."""

import asyncio
import base64
import logging
import random
import re
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import nkeys
from nats.aio.client import Client
from nats.errors import Error as NatsError
from nats.errors import SecureConnWantedError

from ponder.errors import FailedPrecondition, InvalidInput, PonderError, Unavailable
from ponder.settings import Settings

PATIENCE_SECONDS = 3
RETRY_SECONDS = 0.5
WATCH_SECONDS = 0.2
PING_SECONDS = 5
FAILURES = (NatsError, OSError)  # OSError includes a timeout

_CREDS = re.compile(rb"BEGIN NATS USER JWT-+\s+(\S+).*BEGIN USER NKEY SEED-+\s+(\S+)", re.DOTALL)

logger = logging.getLogger(__name__)


class Connection:
    """The client's own reconnection is off: it gives up for good after some errors, and sends
    late what was published during an outage, even of a run that has been erased since."""

    def __init__(
        self,
        settings: Settings,
        prepare: Callable[[Client], Awaitable[None]],
        on_loss: Callable[[], None],
    ) -> None:
        assert settings.ponder_nats_url is not None
        self._urls = [url.strip() for url in settings.ponder_nats_url.get_secret_value().split(",")]
        self.name = f"NATS at {', '.join(map(_host_of, self._urls))} (PONDER_NATS_URL)"
        self._creds = settings.ponder_nats_creds
        self._tls = _tls_context(settings)
        self._prepare, self._on_loss = prepare, on_loss
        self._client: Client | None = None

    @property
    def client(self) -> Client:
        if self._client is None or not self._client.is_connected:
            raise Unavailable(f"{self.name} is out of reach.")
        return self._client

    async def open(self) -> None:
        """A server that is away is waited for in the background. One that refuses is an error."""
        try:
            await self._connect()
        except Unavailable as error:
            logger.warning("%s Going on without it until it answers.", error)
        self._keeping = asyncio.create_task(self._keep())

    async def close(self) -> None:
        self._keeping.cancel()
        await asyncio.wait([self._keeping])
        if self._client:
            await _discard(self._client)

    async def _keep(self) -> None:
        refusal = ""
        while True:
            heed_cancellation()
            if self._client:
                # Asked, because the client's callback waits for a socket that may never drain.
                while self._client.is_connected:  # noqa: ASYNC110
                    await asyncio.sleep(WATCH_SECONDS)
                self._client = None
                logger.warning("Lost %s. Runs go on; watchers read the log.", self.name)
                self._on_loss()
            await asyncio.sleep(RETRY_SECONDS)
            try:
                await self._connect()
            except Unavailable:
                pass
            except PonderError as error:
                if refusal != (refusal := str(error)):
                    logger.warning("%s", refusal)
            except Exception as error:
                logger.warning("Connecting to %s failed: %s", self.name, type(error).__name__)
            else:
                refusal = ""
                logger.warning("Connected to %s.", self.name)

    async def _connect(self) -> None:
        for url in random.sample(self._urls, len(self._urls)):
            client = Client()
            errors: list[Exception] = []
            try:
                await self._dial(client, url, errors)
                await self._prepare(client)
            except BaseException as error:
                await _discard(client)
                if not isinstance(error, FAILURES):
                    raise
                # The reason for a failed handshake may come only as the socket closes.
                if advice := next(filter(None, map(_refusal, [error, *errors])), None):
                    raise FailedPrecondition(f"{self.name} {advice}") from None
            else:
                self._client = client
                return
        raise Unavailable(f"{self.name} is out of reach.")

    async def _dial(self, client: Client, url: str, errors: list[Exception]) -> None:
        async def on_error(error: Exception) -> None:
            logger.debug("%s: %s", self.name, type(error).__name__)
            if self._client is not client:
                errors.append(error)

        await client.connect(
            f"{urlsplit(url).scheme}://{_host_of(url)}",
            name="ponder",
            tls=self._tls,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            ping_interval=PING_SECONDS,
            error_cb=on_error,
            **(_signing(self._creds) if self._creds else _login(url)),
        )


def heed_cancellation() -> None:
    """The client swallows one that arrives just as its connection is made or lost."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


async def _discard(client: Client) -> None:
    with suppress(*FAILURES):
        async with asyncio.timeout(PATIENCE_SECONDS):
            await client.close()


def _refusal(error: Exception) -> str | None:
    """In words of our own, since a server's could repeat what it was sent."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"has a certificate that is not trusted: {error.verify_message}. Check PONDER_NATS_CA."
        )
    if isinstance(error, ssl.SSLError):
        return (
            f"refused the TLS handshake ({error.reason}). "
            "Check PONDER_NATS_CERT and PONDER_NATS_KEY."
        )
    if isinstance(error, SecureConnWantedError):
        return "does not offer TLS. Turn it on there, or use nats:// and unset PONDER_NATS_CA."
    if re.search("authorization|authentication", str(error), re.IGNORECASE):
        return "refused the credentials. Check those in PONDER_NATS_URL, or PONDER_NATS_CREDS."
    return None


def _host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _login(url: str) -> dict[str, Any]:
    parts = urlsplit(url)
    if parts.password is not None:
        return {"user": unquote(parts.username or ""), "password": unquote(parts.password)}
    return {"token": unquote(parts.username)} if parts.username else {}


def _signing(path: Path) -> dict[str, Any]:
    """Read for each connection, so that a renewed file needs no restart."""
    try:
        jwt, seed = _CREDS.findall(path.read_bytes())[0]
        key = nkeys.from_seed(bytearray(seed))
    except (OSError, IndexError, ValueError, nkeys.NkeysError):
        raise InvalidInput(
            f"PONDER_NATS_CREDS: {path} is not a readable file with a NATS user's JWT and seed."
        ) from None
    return {
        "user_jwt_cb": lambda: jwt,
        "signature_cb": lambda nonce: base64.b64encode(key.sign(nonce.encode())),
    }


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.ponder_nats_ca or settings.ponder_nats_cert or settings.ponder_nats_key):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ponder_nats_ca)
    except OSError:
        raise InvalidInput(
            f"PONDER_NATS_CA: {settings.ponder_nats_ca} is not a readable PEM file."
        ) from None
    if settings.ponder_nats_cert or settings.ponder_nats_key:
        try:
            # Without a password, OpenSSL would prompt for one if the key were encrypted.
            context.load_cert_chain(
                settings.ponder_nats_cert or "", settings.ponder_nats_key, password=""
            )
        except OSError:
            raise InvalidInput(
                "PONDER_NATS_CERT and PONDER_NATS_KEY should be PEM files of a certificate and "
                "its plain key."
            ) from None
    return context
