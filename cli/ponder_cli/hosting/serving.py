"""`ponder serve`: hosts everything or one service, until it is told to stop."""

import asyncio
import gc
import signal
import sys
from collections.abc import Mapping
from dataclasses import replace

from ponder.addresses import Address
from ponder.errors import FailedPrecondition
from ponder.settings import GATEWAY, Settings
from ponder.telemetry import start_logging, start_tracing
from ponder_cli.hosting.ownership import POLL_SECONDS, Holder, Ownership, this_process
from ponder_cli.hosting.plan import (
    EVERYTHING,
    SHARED_BY,
    WITH_STORES,
    is_shared,
    plan_addresses,
    written,
)
from ponder_cli.hosting.whereabouts import library_of, say_library, say_what_is_ignored

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


async def serve(
    settings: Settings, service: str | None, host: str | None, port: int | None
) -> None:
    """Serve until SIGTERM or SIGINT, then drain. A second signal ends the process at once.

    `host` and `port`, where given, override the address of `service`, or else of the gateway.
    """
    plan = plan_addresses(settings, service, host, port)
    start_logging(settings)
    start_tracing(f"ponder-{service}" if service else "ponder")
    say_what_is_ignored(settings)
    allow_many_connections()
    if "retrieval" in plan:
        say_library(library_of(settings))
    serving = asyncio.create_task(_serve(settings, service, plan))
    loop = asyncio.get_running_loop()

    def stop(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(serving.cancel)

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    await asyncio.wait([serving])
    if not serving.cancelled():
        serving.result()


def allow_many_connections() -> None:
    """Each takes a file, and a process usually starts with leave to open only 1,024."""
    if sys.platform == "linux":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


async def _serve(settings: Settings, service: str | None, plan: Mapping[str, Address]) -> None:
    from ponder_cli.hosting.host import Host

    me = this_process(f"`ponder serve {service}`" if service else "`ponder serve`")
    stateless = service in SHARED_BY and is_shared(settings, service)
    ownership = Ownership(settings.ponder_data, () if stateless else set(WITH_STORES) & set(plan))
    await _claim_for_serving(ownership, me, settings)
    try:
        async with Host.open(settings, plan) as host:
            addresses = {name: written(name, at) for name, at in host.addresses.items()}
            address = addresses[service or GATEWAY]
            ownership.announce(replace(me, address=address, library=library_of(settings)))
            try:
                if "orchestration" in plan:  # It is not ready until it can write.
                    await host.runtime.models.chat()
                await host.load(*EVERYTHING)
                gc.freeze()  # Or a run stalls while the collector walks all that was imported.
                _print_addresses(addresses, service)
                await asyncio.Event().wait()
            finally:
                ownership.announce(me)
    finally:
        ownership.release()


async def _claim_for_serving(ownership: Ownership, me: Holder, settings: Settings) -> None:
    told = False
    while holder := ownership.claim(me):
        if not holder.temporary:
            raise FailedPrecondition(
                f"{settings.ponder_data} is held by {holder}. "
                "Use that server, stop it, or set PONDER_DATA to another folder."
            )
        if not told:
            print(f"Waiting for {holder} to finish.", file=sys.stderr)
            told = True
        await asyncio.sleep(POLL_SECONDS)


def _print_addresses(addresses: Mapping[str, str], service: str | None) -> None:
    title = f"Ponder's {service} service" if service else "Ponder"
    print(f"{title} is ready at {addresses[service or GATEWAY]}")
    if not service:
        for name in EVERYTHING[1:]:
            print(f"  {name:<14} gRPC {addresses[name]}")
    sys.stdout.flush()
