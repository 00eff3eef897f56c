"""Polling for what another thread, task or process will bring about."""

import asyncio
import inspect
import time
from contextlib import suppress

from ponder.errors import Unavailable

# Only a hang should reach these. A process's first start may have to download the models.
PATIENCE_SECONDS = 600
IN_PROCESS_PATIENCE_SECONDS = 60

_ANYTHING_TRUE = object()


def wait_until(condition, what):
    """Poll until `condition()` is true, and return its value."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < give_up, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return value


async def until(ask, expected=_ANYTHING_TRUE):
    """Ask until that is the answer, through any outage. `ask` may be async."""
    async with asyncio.timeout(IN_PROCESS_PATIENCE_SECONDS):
        while True:
            with suppress(Unavailable):
                if inspect.isawaitable(answer := ask()):
                    answer = await answer
                if answer if expected is _ANYTHING_TRUE else answer == expected:
                    return
            await asyncio.sleep(0.01)
