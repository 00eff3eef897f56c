"""The bus between processes: one NATS JetStream stream."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

from google.protobuf.message import Message
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.js.errors import NotFoundError

from ponder.bus.envelope import Envelope, M
from ponder.errors import Unavailable

STREAM = "PONDER"
KEPT_SECONDS = 3600
KEPT_BYTES = 256 * 2**20
OUTBOX_SIZE = 4096
# The server counts headers towards its limit, and closes a connection that passes it.
HEADER_ALLOWANCE = 2048
PATIENCE_SECONDS = 3

logger = logging.getLogger(__name__)


class JetStreamBus:
    def __init__(self, urls: str) -> None:
        self._urls = urls.split(",")
        self._where = ", ".join(urlsplit(url).netloc.rpartition("@")[2] for url in self._urls)
        self._client = Client()
        self._stream = self._client.jetstream(timeout=PATIENCE_SECONDS)
        self._outbox: asyncio.Queue[Envelope] = asyncio.Queue(OUTBOX_SIZE)
        self._inboxes: set[asyncio.Queue[Msg | None]] = set()
        self._last_error = "no reply"

    async def __aenter__(self) -> Self:
        try:
            await self._connect()
        except BaseException:
            await self._close()
            raise
        self._sender = asyncio.create_task(self._send_forever())
        return self

    async def __aexit__(self, *_: object) -> None:
        with suppress(NatsError, TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._outbox.join()
                if self._client.is_connected:
                    await self._client.flush()
        self._sender.cancel()
        await self._close()

    def publish(self, topic: str, kind: str, message: Message) -> None:
        with suppress(asyncio.QueueFull):
            self._outbox.put_nowait(Envelope.seal("nats", f"{topic}.{kind}", message))

    async def follow(self, topic: str, message_type: type[M]) -> AsyncGenerator[M, None]:
        down = Unavailable(f"NATS at {self._where} (NATS_URL) is out of reach.")
        if not self._client.is_connected:
            raise down
        inbox: asyncio.Queue[Msg | None] = asyncio.Queue()
        try:
            subscription = await self._stream.subscribe(
                f"{topic}.*", stream=STREAM, cb=inbox.put, ordered_consumer=True
            )
        except (NatsError, TimeoutError) as error:
            raise down from error
        self._inboxes.add(inbox)
        try:
            while received := await inbox.get():
                headers = received.headers or {}
                yield Envelope("nats", received.subject, received.data, headers).open(message_type)
            raise down
        finally:
            self._inboxes.discard(inbox)
            with suppress(NatsError, OSError):
                await subscription.unsubscribe()

    async def erase(self, topic: str) -> None:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._outbox.join()
                await self._client.flush()
            sequence = 1
            with suppress(NotFoundError):
                while True:
                    # Deleting a message overwrites it; purging a subject leaves its bytes on disk.
                    kept = await self._stream.get_msg(STREAM, sequence, f"{topic}.*", next=True)
                    sequence = kept.seq or sequence
                    await self._stream.delete_msg(STREAM, sequence)
        except (NatsError, TimeoutError) as error:
            raise Unavailable(
                f"NATS at {self._where} (NATS_URL) could not erase a run's events. Try again."
            ) from error

    async def _connect(self) -> None:
        try:
            # Endless reconnection also applies to the first attempt, so that one gets a timeout.
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._client.connect(
                    self._urls,
                    name="ponder",
                    max_reconnect_attempts=-1,
                    reconnect_time_wait=1,
                    ping_interval=10,
                    error_cb=self._on_error,
                    disconnected_cb=self._on_disconnected,
                    reconnected_cb=self._on_reconnected,
                )
        except (NatsError, OSError) as error:
            raise Unavailable(
                f"Cannot connect to NATS at {self._where}: {self._last_error}. "
                "Start `nats-server -js` there, or correct NATS_URL."
            ) from error
        try:
            await self._ensure_stream()
        except (NatsError, TimeoutError) as error:
            raise Unavailable(
                f"NATS at {self._where} (NATS_URL) cannot keep a stream ({error}). "
                "Start it with JetStream on: `nats-server -js`."
            ) from error

    async def _ensure_stream(self) -> None:
        try:
            await self._stream.stream_info(STREAM)  # An operator's own limits are left alone.
        except NotFoundError:
            await self._stream.add_stream(
                name=STREAM,
                subjects=["ponder.*.*.events.*", "ponder.*.*.debug.*"],
                max_age=KEPT_SECONDS,
                max_bytes=KEPT_BYTES,
            )

    async def _send_forever(self) -> None:
        # No acknowledgement is awaited: a reader who meets a gap reads the run's log instead.
        while True:
            item = await self._outbox.get()
            try:
                if len(item.payload) + HEADER_ALLOWANCE <= self._client.max_payload:
                    await self._client.publish(item.subject, item.payload, headers=item.headers)
            except (NatsError, OSError) as error:
                logger.debug("Dropped a message on %s: %s", item.subject, error)
            self._outbox.task_done()

    async def _close(self) -> None:
        with suppress(NatsError, OSError):
            await self._client.close()

    async def _on_error(self, error: Exception) -> None:
        self._last_error = str(error) or type(error).__name__
        logger.debug("NATS: %s", self._last_error)

    async def _on_disconnected(self) -> None:
        if not self._client.is_closed:
            logger.warning("Lost NATS at %s. Runs go on; watchers read the log.", self._where)
        for inbox in self._inboxes:
            inbox.put_nowait(None)

    async def _on_reconnected(self) -> None:
        try:
            await self._ensure_stream()  # The server may have come back without its files.
        except (NatsError, TimeoutError) as error:
            logger.warning("NATS at %s is back, but cannot keep a stream: %s", self._where, error)
