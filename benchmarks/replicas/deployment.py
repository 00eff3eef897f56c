"""Some replicas of each of the five parts, with stores of their own and a library."""

import asyncio
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.replicas.balancer import balancing
from benchmarks.replicas.workload import FIRMS
from ponder.addresses import LOOPBACK as HOST
from ponder.addresses import Address
from ponder.rpc import SERVICES
from ponder.settings import GATEWAY, address_variable
from tests.support.http import LOOPBACK
from tests.support.nats import NatsCluster, find_nats_server
from tests.support.postgres import PostgresServer
from tests.support.processes import UNHURRIED, Server, free_port
from tests.support.weaviate import scaled_stores

PARTS = (GATEWAY, *SERVICES)
KEY = "the-askers-key"
# Of organisations that have yet to spend any of their rate.
SPARE_KEYS = ["first-spare", "second-spare"]
RATE_LIMIT, RATE_BURST = 120, 100
_SETTINGS = {
    **UNHURRIED,
    "PONDER_STORE_TIMEOUT_MS": 30_000,
    "PONDER_API_KEYS": ",".join(f"{key}:{key}:ada" for key in (KEY, *SPARE_KEYS)),
    "PONDER_SERVICE_TOKEN": "the-services-token",
    "PONDER_RATE_LIMIT": RATE_LIMIT,
    "PONDER_RATE_BURST": RATE_BURST,
    "PONDER_MAX_CONCURRENT_RUNS": 12,
    "PONDER_LOG_LEVEL": "info",
}


def http(url: str, key: str = KEY) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(base_url=url, headers={"Authorization": f"Bearer {key}"}, **LOOPBACK)


def _free_address() -> Address:
    return Address(HOST, free_port())


@dataclass
class Replica:
    part: str
    address: Address = field(default_factory=_free_address)
    monitoring: Address = field(default_factory=_free_address)
    server: Server = field(init=False)

    @property
    def is_alive(self) -> bool:
        return self.server.process.poll() is None

    def freeze(self) -> None:
        self.server.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.server.process.send_signal(signal.SIGCONT)

    async def counted(self, metric: str) -> float:
        """Over all of its labels."""
        async with httpx2.AsyncClient(**LOOPBACK) as scraper:
            text = (await scraper.get(f"http://{self.monitoring}/metrics")).raise_for_status().text
        families = text_string_to_metric_families(text)
        return sum(s.value for family in families for s in family.samples if s.name == metric)


class Deployment:
    url: str  # of the balancer in front of its gateways

    def __init__(self, exits: AsyncExitStack, replicas: int) -> None:
        self.spare_keys = iter(SPARE_KEYS)
        self._exits = exits
        self._folder = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        self.nats = exits.enter_context(NatsCluster(find_nats_server(), self._folder))
        self.postgres = exits.enter_context(PostgresServer())
        stores = exits.enter_context(scaled_stores(self.postgres.new_database()))
        self.replicas = {part: [Replica(part) for _ in range(replicas)] for part in PARTS}
        self._settings = {
            **_SETTINGS,
            **{name.upper(): value for name, value in stores.items()},
            **{address_variable(part): self._listed(part) for part in SERVICES},
            "PONDER_NATS_URL": self.nats.url,
        }

    def alive(self, *parts: str) -> list[Replica]:
        return [each for part in parts or PARTS for each in self.replicas[part] if each.is_alive]

    async def start(self, *replicas: Replica) -> None:
        for each in replicas:
            own = {address_variable(each.part): each.address}
            own["PONDER_MONITORING_ADDR"] = each.monitoring
            data = self._folder / f"{each.part}-{each.address.port}"
            each.server = self._exits.enter_context(Server(data, each.part, **self._settings | own))
        for each in replicas:
            await asyncio.to_thread(each.server.ready)

    def _listed(self, part: str) -> str:
        return ",".join(str(each.address) for each in self.replicas[part])


@asynccontextmanager
async def deployed(replicas: int) -> AsyncIterator[Deployment]:
    async with AsyncExitStack() as exits:
        deployment = Deployment(exits, replicas)
        for part in reversed(PARTS):
            await deployment.start(*deployment.replicas[part])
        gateways = [each.address for each in deployment.replicas[GATEWAY]]
        deployment.url = await exits.enter_async_context(balancing(gateways))
        async with http(deployment.url) as client:
            documents = {"documents": [firm.document for firm in FIRMS]}
            (await client.post("/api/documents", json=documents)).raise_for_status()
        yield deployment
