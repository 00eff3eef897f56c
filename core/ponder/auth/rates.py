"""How often each organisation may call, over all the replicas.

An organisation's bucket is one number: the time at which it will be full again. A request puts that
off. Replicas keep it in a shared place, and change it only if no other has meanwhile.
"""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ponder.errors import Overloaded, Unavailable

# A process draws this much of the refill at once, so that a high limit takes few round trips.
HANDFUL_SECONDS = 0.1
# How long it counts alone after the shared place has failed, so that few callers wait for that.
ALONE_SECONDS = 5

logger = logging.getLogger(__name__)


class SharedRates(Protocol):
    """Both raise Unavailable, and soon, if it is out of reach."""

    async def read(self, organisation: str) -> tuple[float, int]:
        """The time that was last written and its revision, or zeros."""

    async def write(self, organisation: str, full_at: float, revision: int) -> int | None:
        """The new revision, or None if `revision` is no longer the last."""


@dataclass
class _Bucket:
    full_at: float = 0  # The shared time is no earlier, so a refusal needs no round trip.
    revision: int = 0
    in_hand: int = 0  # requests that have been drawn and not yet made
    waiting: int = 0
    drawing: asyncio.Task[None] | None = None


class RateLimit:
    """A bucket of `burst` requests for each organisation, which refills at `per_minute`."""

    def __init__(self, per_minute: int, burst: int, clock: Callable[[], float] = time.time) -> None:
        self.shared: SharedRates | None = None
        self._per_minute = per_minute
        self._interval = 60 / per_minute
        self._burst = burst
        self._handful = min(int(HANDFUL_SECONDS / self._interval), burst // 10)
        self._clock = clock
        self._buckets: defaultdict[str, _Bucket] = defaultdict(_Bucket)
        self._alone_until = 0.0

    async def spend(self, organisation: str) -> None:
        """Count a request, or refuse it. A refused one costs nothing."""
        bucket = self._buckets[organisation]
        while not bucket.in_hand:
            if (room := self._room_in(bucket)) < 1:
                wait = (1 - room) * self._interval
                raise Overloaded(
                    f"This organisation is over its limit of {self._per_minute} requests a minute. "
                    f"Try again in {math.ceil(wait)} s.",
                    retry_after=wait,
                )
            if self.shared is None or time.monotonic() < self._alone_until:
                bucket.full_at += self._interval
                return
            if bucket.drawing is None or bucket.drawing.done():
                bucket.drawing = asyncio.create_task(self._draw(self.shared, organisation, bucket))
            bucket.waiting += 1
            try:
                await asyncio.shield(bucket.drawing)
            finally:
                bucket.waiting -= 1
        bucket.in_hand -= 1

    def _room_in(self, bucket: _Bucket) -> float:
        """It is never more than empty, whatever a clock that was wrong has written."""
        now = self._clock()
        bucket.full_at = min(max(bucket.full_at, now), now + self._burst * self._interval)
        return round(self._burst - (bucket.full_at - now) / self._interval, 3)

    async def _draw(self, shared: SharedRates, organisation: str, bucket: _Bucket) -> None:
        """For all who are waiting. If another replica has drawn first, it only learns of that."""
        count = min(int(self._room_in(bucket)), max(bucket.waiting, self._handful))
        later = bucket.full_at + count * self._interval
        try:
            if revision := await shared.write(organisation, later, bucket.revision):
                bucket.revision = revision
                bucket.in_hand += count
            else:
                later, bucket.revision = await shared.read(organisation)
            bucket.full_at = max(bucket.full_at, later)
        except Unavailable as error:
            logger.warning("%s Meanwhile this process counts PONDER_RATE_LIMIT alone.", error)
            self._alone_until = time.monotonic() + ALONE_SECONDS
