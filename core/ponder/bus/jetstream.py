"""The bus between processes, on NATS JetStream."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Self

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.errors import NotFoundError

from ponder.bus.connection import FAILURES, PATIENCE_SECONDS, Connection, heed_cancellation
from ponder.bus.doorbell import Doorbell
from ponder.bus.envelope import Envelope, M
from ponder.bus.rates import JetStreamRates
from ponder.bus.streams import EVENTS, RATES, WORK, WORKERS, jetstream_of, prepare_streams
from ponder.bus.subjects import organisation_prefix, queued_subject
from ponder.errors import Unavailable
from ponder.settings import Settings

OUTBOX_SIZE = 4096
# The server counts headers towards its limit, and closes a connection that passes it.
HEADER_ALLOWANCE = 2048

logger = logging.getLogger(__name__)


class JetStreamBus:
    def __init__(self, settings: Settings) -> None:
        self._connection = Connection(settings, partial(prepare_streams, settings), self._on_loss)
        self.rates = JetStreamRates(self._connection)
        self._outbox: asyncio.Queue[Envelope] = asyncio.Queue(OUTBOX_SIZE)
        self._inboxes: set[asyncio.Queue[Msg | None]] = set()
        self._work: JetStreamContext.PullSubscription | None = None
        self._doorbell = Doorbell()

    async def __aenter__(self) -> Self:
        await self._connection.open()
        self._sender = asyncio.create_task(self._send_forever())
        return self

    async def __aexit__(self, *_: object) -> None:
        with suppress(Unavailable, *FAILURES):
            await self._flushed()
        self._sender.cancel()
        await self._connection.close()

    def publish(self, topic: str, kind: str, message: Message) -> None:
        self._send(f"{topic}.{kind}", message)

    async def follow(self, topic: str, message_type: type[M]) -> AsyncGenerator[M, None]:
        down = Unavailable(f"{self._connection.name} is out of reach.")
        inbox: asyncio.Queue[Msg | None] = asyncio.Queue()
        try:
            subscription = await jetstream_of(self._connection.client).subscribe(
                f"{topic}.*", stream=EVENTS, cb=inbox.put, ordered_consumer=True
            )
        except FAILURES as error:
            raise down from error
        self._inboxes.add(inbox)
        try:
            while received := await inbox.get():
                headers = received.headers or {}
                yield Envelope("nats", received.subject, received.data, headers).open(message_type)
            raise down
        finally:
            self._inboxes.discard(inbox)
            with suppress(*FAILURES):
                await subscription.unsubscribe()

    def enqueue(self, organisation: str, run_id: str) -> None:
        self._send(queued_subject(organisation, run_id), Empty())
        if self._work is None:
            self._doorbell.ring()

    async def wait_for_work(self, seconds: float) -> None:
        try:
            client = self._connection.client
            self._work = self._work or await jetstream_of(client).pull_subscribe_bind(WORKERS, WORK)
            for message in await self._work.fetch(timeout=seconds):
                await message.ack()  # From here on, the run's lease guards it.
        except TimeoutError:
            pass
        except (Unavailable, *FAILURES):
            heed_cancellation()
            await self._doorbell.wait(seconds)

    async def erase(self, topic: str) -> None:
        async with self._erasing() as jetstream:
            await _overwrite(jetstream, f"{topic}.*")

    async def erase_organisation(self, organisation: str) -> None:
        everything = f"{organisation_prefix(organisation)}>"
        async with self._erasing() as jetstream:
            await _overwrite(jetstream, everything)
            await jetstream.purge_stream(WORK, subject=everything)
            with suppress(NotFoundError):  # It is made only where there is a limit.
                await jetstream.purge_stream(RATES, subject=everything)

    @asynccontextmanager
    async def _erasing(self) -> AsyncIterator[JetStreamContext]:
        try:
            yield jetstream_of(await self._flushed())
        except (Unavailable, *FAILURES) as error:
            raise Unavailable(
                f"{self._connection.name} could not erase the events that it keeps. Try again."
            ) from error

    async def _flushed(self) -> Client:
        client = self._connection.client
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self._outbox.join()
            await client.flush()
        return client

    def _send(self, subject: str, message: Message) -> None:
        with suppress(asyncio.QueueFull):
            self._outbox.put_nowait(Envelope.seal("nats", subject, message))

    async def _send_forever(self) -> None:
        # No acknowledgement is awaited: the store makes up for whatever is lost.
        while True:
            item = await self._outbox.get()
            try:
                client = self._connection.client
                if len(item.payload) + HEADER_ALLOWANCE <= client.max_payload:
                    async with asyncio.timeout(PATIENCE_SECONDS):
                        await client.publish(item.subject, item.payload, headers=item.headers)
            except (Unavailable, *FAILURES) as error:
                logger.debug("Dropped a message on %s: %s", item.subject, error)
            self._outbox.task_done()

    def _on_loss(self) -> None:
        self._work = None
        for inbox in self._inboxes:
            inbox.put_nowait(None)


async def _overwrite(jetstream: JetStreamContext, subjects: str) -> None:
    """Deleting a message overwrites it; purging a subject leaves its bytes on disk."""
    sequence = 1
    with suppress(NotFoundError):
        while True:
            kept = await jetstream.get_msg(EVENTS, sequence, subjects, next=True)
            sequence = kept.seq or sequence
            await jetstream.delete_msg(EVENTS, sequence)
