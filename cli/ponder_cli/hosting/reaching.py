"""Finds the gateway for a command, or hosts one for as long as the command takes."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from ponder.errors import FailedPrecondition
from ponder.settings import GATEWAY, Settings
from ponder.telemetry import start_logging, start_tracing
from ponder_cli.hosting.ownership import POLL_SECONDS, Holder, Ownership, this_process
from ponder_cli.hosting.plan import (
    ANY_PORT,
    EVERYTHING,
    WITH_STORES,
    written,
)
from ponder_cli.hosting.whereabouts import library_of, place_of, say_library


@asynccontextmanager
async def reach_gateway(
    settings: Settings,
    start_host: Callable[[], None] | None = None,
    tell: Callable[[str], None] = say_library,
) -> AsyncIterator[str]:
    """A base URL: PONDER_URL, the process that holds PONDER_DATA, or else this one.

    With `start_host`, never this one: it is called for as long as no process holds the data.
    """
    if settings.ponder_url:
        tell(f"the server at {place_of(settings.ponder_url)}")
        yield settings.ponder_url
        return
    me = this_process("another ponder command", temporary=True)
    ownership = Ownership(settings.ponder_data, WITH_STORES)
    while True:
        with ownership.visiting():
            holder = ownership.claim(me)
            if holder is None:
                if start_host is None:
                    break
                ownership.release()
                start_host()
            elif holder.address:
                tell(holder.library or str(settings.ponder_data))
                yield _gateway_of(holder, settings)
                return
        await asyncio.sleep(POLL_SECONDS)  # The holder is starting or stopping.
    tell(library_of(settings))
    try:
        async with hosting_for_a_command(settings, ownership, me) as url:
            yield url
    finally:
        ownership.release()


def _gateway_of(holder: Holder, settings: Settings) -> str:
    if holder.address and holder.address.startswith("http://"):
        return holder.address
    if address := settings.address_of(GATEWAY):
        return written(GATEWAY, address)
    raise FailedPrecondition(
        f"{settings.ponder_data} is held by {holder}, which is not a gateway. "
        "Set PONDER_URL to the address of yours."
    )


@asynccontextmanager
async def hosting_for_a_command(
    settings: Settings, ownership: Ownership, me: Holder
) -> AsyncIterator[str]:
    from ponder_cli.hosting.host import Host

    start_logging(settings)
    start_tracing("ponder")
    async with Host.open(settings, dict.fromkeys(EVERYTHING, ANY_PORT), lasts=False) as host:
        await host.load(*WITH_STORES)
        url = written(GATEWAY, host.addresses[GATEWAY])
        ownership.announce(replace(me, address=url, library=library_of(settings)))
        try:
            yield url
        finally:
            ownership.announce(me)
            await _outstay_guests(ownership)


async def _outstay_guests(ownership: Ownership) -> None:
    try:
        await asyncio.wait_for(ownership.guests_gone(), timeout=1)
    except TimeoutError:
        print("Done. Waiting for another ponder command that is using this one.", file=sys.stderr)
        await ownership.guests_gone()
