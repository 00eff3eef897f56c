"""Live events. The bus is best effort: a run's event log is the record."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from google.protobuf.message import Message

from ponder.bus.envelope import M
from ponder.bus.memory import MemoryBus
from ponder.questions import checked_name
from ponder.settings import Settings


class Bus(Protocol):
    def publish(self, topic: str, kind: str, message: Message) -> None:
        """Send on the subject `TOPIC.KIND`, in order. It never waits and never raises."""

    def follow(self, topic: str, message_type: type[M]) -> AsyncGenerator[M, None]:
        """The topic's recent messages from its first, then new ones, until the reader closes it.

        Messages may be missing. Raises Unavailable if the bus is down, or when it goes down.
        """

    async def erase(self, topic: str) -> None:
        """Destroy the messages that it keeps of a topic. Raises Unavailable if the bus is down."""


def events_topic(organisation: str, run_id: str) -> str:
    """Carries `Event`s, whose kind is their type."""
    return f"{_run_prefix(organisation, run_id)}.events"


def debug_topic(organisation: str, run_id: str) -> str:
    """Carries `DebugEvent`s, whose kind is the service that sent them."""
    return f"{_run_prefix(organisation, run_id)}.debug"


def _run_prefix(organisation: str, run_id: str) -> str:
    # A dot or a wildcard in either would reach other runs' subjects.
    return f"ponder.{checked_name(organisation, 'organisation')}.{checked_name(run_id, 'runId')}"


@asynccontextmanager
async def open_bus(settings: Settings) -> AsyncIterator[Bus]:
    if settings.nats_url is None:
        yield MemoryBus()
        return
    from ponder.bus.jetstream import JetStreamBus

    async with JetStreamBus(settings.nats_url.get_secret_value()) as bus:
        yield bus
