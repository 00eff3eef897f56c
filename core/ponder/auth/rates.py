"""How often each organisation may call this process."""

import math
import time
from collections.abc import Callable

from ponder.errors import Overloaded


class RateLimit:
    """A bucket of `burst` requests for each organisation, which refills at `per_minute`."""

    def __init__(
        self, per_minute: int, burst: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_minute = per_minute
        self._interval = 60 / per_minute
        self._allowance = (burst - 1) * self._interval
        self._clock = clock
        self._full_at: dict[str, float] = {}

    def spend(self, organisation: str) -> None:
        """Count a request, or refuse it. A refused one costs nothing."""
        now = self._clock()
        owed = max(0.0, self._full_at.get(organisation, now) - now)
        if (wait := round(owed - self._allowance, 6)) > 0:
            raise Overloaded(
                f"This organisation is over its limit of {self._per_minute} requests a minute. "
                f"Try again in {math.ceil(wait)} s.",
                retry_after=wait,
            )
        self._full_at[organisation] = now + owed + self._interval
