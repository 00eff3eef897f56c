"""The bus of a single process."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from google.protobuf.message import Message

from ponder.bus.doorbell import Doorbell
from ponder.bus.envelope import Envelope, M
from ponder.bus.subjects import organisation_prefix

TOPICS_KEPT = 256


@dataclass
class _Topic:
    messages: list[Envelope] = field(default_factory=list)
    grew: asyncio.Event = field(default_factory=asyncio.Event)


class MemoryBus:
    rates = None

    def __init__(self) -> None:
        # A topic lives for as long as it is among the newest, or someone follows it.
        self._topics: WeakValueDictionary[str, _Topic] = WeakValueDictionary()
        self._newest: deque[_Topic] = deque(maxlen=TOPICS_KEPT)
        self._doorbell = Doorbell()

    def publish(self, topic: str, kind: str, message: Message) -> None:
        log = self._topics.setdefault(topic, _Topic())
        if not log.messages:
            self._newest.append(log)
        log.messages.append(Envelope.seal("in_process", f"{topic}.{kind}", message))
        log.grew.set()
        log.grew.clear()

    async def follow(self, topic: str, message_type: type[M]) -> AsyncGenerator[M, None]:
        log = self._topics.setdefault(topic, _Topic())
        seen = 0
        while True:
            while seen >= len(log.messages):
                await log.grew.wait()
            yield log.messages[seen].open(message_type)
            seen += 1

    async def erase(self, topic: str) -> None:
        if log := self._topics.get(topic):
            log.messages.clear()

    async def erase_organisation(self, organisation: str) -> None:
        prefix = organisation_prefix(organisation)
        for topic in [topic for topic in self._topics if topic.startswith(prefix)]:
            await self.erase(topic)

    def enqueue(self, organisation: str, run_id: str) -> None:
        self._doorbell.ring()

    async def wait_for_work(self, seconds: float) -> None:
        await self._doorbell.wait(seconds)
