"""Decides what this process hosts: everything, one service, or nothing if another already does."""

import asyncio
import gc
import signal
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace

from ponder.addresses import LOOPBACK, Address
from ponder.errors import FailedPrecondition, InvalidInput
from ponder.settings import GATEWAY, MONITORING, Settings, address_variable
from ponder.telemetry import start_logging, start_tracing
from ponder_cli.hosting.ownership import POLL_SECONDS, Holder, Ownership, this_process
from ponder_cli.hosting.whereabouts import library_of, place_of, say_library, say_what_is_ignored

EVERYTHING = (GATEWAY, "orchestration", "retrieval", "decomposition", "evaluation")
WITH_STORES = ("orchestration", "retrieval")
# The setting without which a service keeps something in PONDER_DATA.
SHARED_BY = {"orchestration": "PONDER_DATABASE_URL", "retrieval": "PONDER_WEAVIATE_URL"}
NEEDS = {GATEWAY: ("orchestration", "retrieval"), "orchestration": ("retrieval",)}
DEFAULT_ADDRESS = Address(LOOPBACK, 8080)
ANY_PORT = Address(LOOPBACK, 0)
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


def plan_addresses(
    settings: Settings, service: str | None, host: str | None, port: int | None
) -> dict[str, Address]:
    """Where each hosted service listens. Refuses a combination that cannot work."""
    main = service or GATEWAY
    plan = {} if service else {name: settings.address_of(name) or ANY_PORT for name in EVERYTHING}
    configured = settings.address_of(main) or DEFAULT_ADDRESS
    plan[main] = Address(host or configured.host, configured.port if port is None else port)
    if service:
        _check_can_run_alone(settings, service)
    for name in plan:
        _check_replicas(settings, name, told_which=name == service and bool(host or port))
    for name, address in plan.items():
        # A gRPC service may listen widely for its peers alone, who prove themselves by the token.
        guarded = settings.authenticates or (name != GATEWAY and settings.ponder_service_token)
        if not address.is_loopback and not guarded:
            needed = "PONDER_API_KEYS" + ("" if name == GATEWAY else " or PONDER_SERVICE_TOKEN")
            raise InvalidInput(
                f"On {address}, other machines could reach the {name} service, and no key guards "
                f"it. Set {needed}, or listen on {LOOPBACK}."
            )
    if monitoring := settings.address_of(MONITORING):
        plan[MONITORING] = monitoring
    return plan


def _check_can_run_alone(settings: Settings, service: str) -> None:
    missing = [address_variable(n) for n in NEEDS.get(service, ()) if not settings.address_of(n)]
    if settings.ponder_nats_url is None:
        missing.append("PONDER_NATS_URL")
    if missing:
        raise InvalidInput(
            f"Alone, the {service} service has no way to reach the others. "
            f"Set {' and '.join(missing)}, or run them all with `ponder serve`."
        )


def _check_replicas(settings: Settings, service: str, *, told_which: bool) -> None:
    if len(settings.replicas_of(service)) < 2:
        return
    listing = f"{address_variable(service)} lists several replicas"
    if service in SHARED_BY and not _is_shared(settings, service):
        raise InvalidInput(
            f"{listing}, and each would have a store of its own. Set {SHARED_BY[service]}."
        )
    if not told_which:
        raise InvalidInput(
            f"{listing}. Say which this is, with `ponder serve {service} --host H --port P`."
        )


def _is_shared(settings: Settings, service: str) -> bool:
    return getattr(settings, SHARED_BY[service].lower()) is not None


async def _serve(settings: Settings, service: str | None, plan: Mapping[str, Address]) -> None:
    from ponder_cli.hosting.host import Host

    me = this_process(f"`ponder serve {service}`" if service else "`ponder serve`")
    stateless = service in SHARED_BY and _is_shared(settings, service)
    ownership = Ownership(settings.ponder_data, () if stateless else set(WITH_STORES) & set(plan))
    await _claim_for_serving(ownership, me, settings)
    try:
        async with Host.open(settings, plan) as host:
            addresses = {name: _written(name, at) for name, at in host.addresses.items()}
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


def _written(service: str, address: Address) -> str:
    return f"http://{address.from_this_machine()}" if service == GATEWAY else str(address)


def _print_addresses(addresses: Mapping[str, str], service: str | None) -> None:
    title = f"Ponder's {service} service" if service else "Ponder"
    print(f"{title} is ready at {addresses[service or GATEWAY]}")
    if not service:
        for name in EVERYTHING[1:]:
            print(f"  {name:<14} gRPC {addresses[name]}")
    sys.stdout.flush()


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
        return _written(GATEWAY, address)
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
        url = _written(GATEWAY, host.addresses[GATEWAY])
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
