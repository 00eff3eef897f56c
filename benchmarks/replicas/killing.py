"""Kills replicas with SIGKILL under a wave of questions, sent by every way in.

No caller may see an error, every answer must be right and not degraded, and every question must
have one run. So that a kill cannot miss, its victim is frozen first, while calls pile up on it, and
evaluation is frozen so that every run is under way.
"""

import asyncio
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial

from benchmarks.replicas import rates
from benchmarks.replicas.deployment import Deployment, Replica, http
from benchmarks.replicas.ways import PLAIN, RETRYING, Way, waiting_chat
from benchmarks.replicas.workload import next_firms
from ponder.auth.rates import ALONE_SECONDS
from ponder.bus.streams import EVENTS, RATES, WORK
from ponder.rpc import SERVICES
from tests.support.waiting import PATIENCE_SECONDS, until

PILING_SECONDS = 3


class Wave:
    """Questions that are all asked at once."""

    def __init__(self, deployment: Deployment, ways: Sequence[Way]) -> None:
        self._deployment = deployment
        self._since = datetime.now(UTC).isoformat()
        self._ways = dict(zip(next_firms(len(ways)), ways, strict=True))
        self._callers = [
            asyncio.create_task(way(deployment.url, firm.question))
            for firm, way in self._ways.items()
        ]

    async def runs(self) -> list[dict]:
        async with http(self._deployment.url) as client:
            listed = await client.get("/api/runs", params={"since": self._since, "limit": 100})
        return listed.raise_for_status().json()["runs"]

    async def under_way(self) -> dict[str, Way]:
        """Waits until every run is, and gives the way in of each, by its id."""
        ways = {firm.question: way for firm, way in self._ways.items()}
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                running = [run for run in await self.runs() if run["status"] == "running"]
                if len(running) + sum(caller.done() for caller in self._callers) >= len(ways):
                    return {run["runId"]: ways[run["query"]] for run in running}
                await asyncio.sleep(1)

    async def ends_well(self, part: str, what_happened: str) -> bool:
        killed_at = time.monotonic()
        async with asyncio.timeout(PATIENCE_SECONDS):
            answers = await asyncio.gather(*self._callers, return_exceptions=True)
        seconds, runs = time.monotonic() - killed_at, await self.runs()
        faults = [
            f"{way.__name__} got {answer!r}"
            for (firm, way), answer in zip(self._ways.items(), answers, strict=True)
            if isinstance(answer, BaseException) or firm.founder not in answer
        ]
        faults += [f"a run went without {run['degraded']}" for run in runs if run["degraded"]]
        print(
            f"{part}: {what_happened}; {len(answers)} questions had {len(runs)} runs and "
            f"{len(faults)} faults, and the last was answered {seconds:.0f} s later",
            *faults,
            sep="\n  ",
        )
        return not faults and len(runs) == len(answers)


@asynccontextmanager
async def _runs_held(deployment: Deployment) -> AsyncIterator[None]:
    for each in deployment.alive("evaluation"):
        each.freeze()
    try:
        yield
    finally:
        for each in deployment.alive("evaluation"):
            each.thaw()


async def services(deployment: Deployment) -> bool:
    """One replica of each of the four, with callers that never try again."""
    first_called = [deployment.alive(part)[0] for part in ("retrieval", "decomposition")]
    repeated_before = _repeated_calls(deployment)
    async with _runs_held(deployment):
        for victim in first_called:
            victim.freeze()
        wave = Wave(deployment, PLAIN * 3)
        for victim in first_called:
            await asyncio.sleep(PILING_SECONDS)
            victim.server.kill()
        ways = await wave.under_way()
        await asyncio.sleep(PILING_SECONDS)

        def ways_on(worker: Replica) -> set[Way]:
            return {
                way for run_id, way in ways.items() if f"{run_id} began" in worker.server.output
            }

        workers = deployment.alive("orchestration")
        worker = max(workers, key=lambda each: (waiting_chat in ways_on(each), len(ways_on(each))))
        for victim in (worker, deployment.alive("evaluation")[0]):
            victim.server.kill()
    orphaned = ", ".join(sorted(way.__name__ for way in ways_on(worker)))
    well = await wave.ends_well("services", f"the dead worker had runs of {orphaned}")
    repeated = _repeated_calls(deployment) - repeated_before
    print(f"  calls that were cut off and made again: {dict(repeated)}")
    return well and set(repeated) == set(SERVICES)


def _repeated_calls(deployment: Deployment) -> Counter[str]:
    logs = "".join(each.server.output for part in deployment.replicas.values() for each in part)
    return Counter(map(str.lower, re.findall(r"(\w+)Service/\w+ was cut off", logs)))


async def nats_node(deployment: Deployment) -> bool:
    """The node that leads the events' stream. A new gateway must then start and, once the cluster
    has new leaders, the rate must be shared again."""
    events = await deployment.nats.ask(lambda streams: streams.stream_info(EVENTS))
    async with _runs_held(deployment):
        wave = Wave(deployment, PLAIN)
        await wave.under_way()
        deployment.nats.nodes[events.cluster.leader].kill()
    killed_at = time.monotonic()
    well = await wave.ends_well("nats", "the node that led the events was killed")
    await deployment.start(newcomer := Replica("gateway"))
    for name in (EVENTS, WORK, RATES):
        await until(partial(_has_a_leader, deployment, name))
    await until(lambda: all(map(_is_on_the_bus, [newcomer, *deployment.alive()])))
    seconds = time.monotonic() - killed_at
    newcomer.server.stop()
    print(f"  within {seconds:.0f} s every process was on the bus, a new gateway among them")
    await asyncio.sleep(ALONE_SECONDS)
    return well and await rates.measure(deployment)


async def _has_a_leader(deployment: Deployment, stream: str) -> bool:
    info = await deployment.nats.ask(lambda streams: streams.stream_info(stream))
    return bool(info.cluster.leader)


def _is_on_the_bus(replica: Replica) -> bool:
    changes = re.findall("Lost NATS|Going on without it|Connected to NATS", replica.server.output)
    return not changes or changes[-1] == "Connected to NATS"


async def gateway(deployment: Deployment) -> bool:
    """One that holds callers' connections, with the clients that try again by themselves."""
    async with _runs_held(deployment):
        wave = Wave(deployment, [way for way in RETRYING for _ in range(3)])
        await wave.under_way()
        victim = deployment.alive("gateway")[0]
        held = await victim.counted("ponder_http_open_requests")
        victim.server.kill()
    return await wave.ends_well("gateway", f"it held {held:.0f} callers") and held > 0
