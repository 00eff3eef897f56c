"""What every bus offers, and the opening of the one that the settings choose."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from google.protobuf.message import Message

from ponder.auth.rates import SharedRates
from ponder.bus.envelope import M
from ponder.bus.memory import MemoryBus
from ponder.settings import Settings


class Bus(Protocol):
    @property
    def rates(self) -> SharedRates | None:
        """None where there is no other process to share them with."""

    def publish(self, topic: str, kind: str, message: Message) -> None:
        """Send on the subject `TOPIC.KIND`, in order. It never waits and never raises."""

    def follow(self, topic: str, message_type: type[M]) -> AsyncGenerator[M, None]:
        """The topic's recent messages from its first, then new ones, until the reader closes it.

        Messages may be missing. Raises Unavailable if the bus is down, or when it goes down.
        """

    async def erase(self, topic: str) -> None:
        """Destroy the messages that it keeps of a topic. Raises Unavailable if the bus is down."""

    async def erase_organisation(self, organisation: str) -> None:
        """The same, for all of an organisation's topics."""

    def enqueue(self, organisation: str, run_id: str) -> None:
        """Wake one worker, because this run is in the store. It never waits and never raises."""

    async def wait_for_work(self, seconds: float) -> None:
        """Return when this worker is woken, or after this long. It never raises."""


@asynccontextmanager
async def open_bus(settings: Settings) -> AsyncIterator[Bus]:
    if settings.ponder_nats_url is None:
        yield MemoryBus()
        return
    from ponder.bus.jetstream import JetStreamBus

    async with JetStreamBus(settings) as bus:
        yield bus
