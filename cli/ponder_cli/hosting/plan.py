"""Which services a process may host, and where each listens."""

from ponder.addresses import LOOPBACK, Address
from ponder.errors import InvalidInput
from ponder.settings import GATEWAY, MONITORING, Settings, address_variable

EVERYTHING = (GATEWAY, "orchestration", "retrieval", "decomposition", "evaluation")
WITH_STORES = ("orchestration", "retrieval")
# The setting without which a service keeps something in PONDER_DATA.
SHARED_BY = {"orchestration": "PONDER_DATABASE_URL", "retrieval": "PONDER_WEAVIATE_URL"}
NEEDS = {GATEWAY: ("orchestration", "retrieval"), "orchestration": ("retrieval",)}
DEFAULT_ADDRESS = Address(LOOPBACK, 8080)
ANY_PORT = Address(LOOPBACK, 0)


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
    if service in SHARED_BY and not is_shared(settings, service):
        raise InvalidInput(
            f"{listing}, and each would have a store of its own. Set {SHARED_BY[service]}."
        )
    if not told_which:
        raise InvalidInput(
            f"{listing}. Say which this is, with `ponder serve {service} --host H --port P`."
        )


def is_shared(settings: Settings, service: str) -> bool:
    return getattr(settings, SHARED_BY[service].lower()) is not None


def written(service: str, address: Address) -> str:
    return f"http://{address.from_this_machine()}" if service == GATEWAY else str(address)
