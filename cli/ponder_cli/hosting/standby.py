"""Ponder in a process of its own, for a command that runs all day and may be killed at any time.

It leaves once its starter has no more use for it and no other command is using it. So a kill takes
nothing from them, and an idle starter holds neither memory nor PONDER_DATA.
"""

import asyncio
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from ponder.errors import PonderError
from ponder.settings import Settings, load_settings
from ponder_cli.hosting.ownership import POLL_SECONDS, Ownership, this_process
from ponder_cli.hosting.plan import WITH_STORES
from ponder_cli.hosting.reaching import hosting_for_a_command, reach_gateway
from ponder_cli.hosting.whereabouts import say_library

IDLE_SECONDS = 60


class Standby:
    def __init__(self, settings: Settings, idle_seconds: float = IDLE_SECONDS) -> None:
        self._settings = settings
        self._idle_seconds = idle_seconds
        self._process: subprocess.Popen[str] | None = None
        self._dismissal: asyncio.TimerHandle | None = None
        self._say_library = cache(say_library)  # once, and not for every call

    @asynccontextmanager
    async def reach_gateway(self) -> AsyncIterator[str]:
        """A base URL, as any command gets. It is for one call: the next may be sent elsewhere."""
        awaited: subprocess.Popen[str] | None = None

        def start_host() -> None:
            nonlocal awaited
            if awaited and awaited.poll():
                reason = awaited.stdout.read().strip() if awaited.stdout else ""
                raise PonderError(reason or "Ponder could not start. `ponder doctor` may say why.")
            if self._process is None or self._process.poll() is not None:
                self._process = _spawn()
            awaited = self._process

        if self._dismissal:
            self._dismissal.cancel()
        try:
            async with reach_gateway(self._settings, start_host, self._say_library) as url:
                yield url
        finally:
            if self._dismissal:
                self._dismissal.cancel()
            loop = asyncio.get_running_loop()
            self._dismissal = loop.call_later(self._idle_seconds, self._dismiss)

    def _dismiss(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()  # as this process's end would, however it came
        self._process = None


def _spawn() -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,  # out of reach of a signal to the starter's group
    )


async def _host_until_dismissed(settings: Settings) -> None:
    me = this_process("`ponder mcp`", temporary=True)
    ownership = Ownership(settings.ponder_data, WITH_STORES)
    while holder := ownership.claim(me):
        if holder.address:
            return
        await asyncio.sleep(POLL_SECONDS)
    async with hosting_for_a_command(settings, ownership, me):
        await asyncio.to_thread(sys.stdin.read)
        await ownership.guests_gone()


if __name__ == "__main__":
    try:
        asyncio.run(_host_until_dismissed(load_settings()))
    except PonderError as error:
        print(error)
        sys.exit(1)
