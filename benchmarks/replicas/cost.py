"""How evenly work spreads over three replicas of each part, and what they cost against one.

The two deployments take turns at the same questions, since a machine's speed drifts. Half of the
callers wait, and half go through the work queue. All that a process spends during its turn is
counted, its idle polling included. Both have three NATS nodes.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import cycle

from benchmarks.replicas.deployment import PARTS, Deployment, deployed
from benchmarks.replicas.ways import waiting_chat, watched_run
from benchmarks.replicas.workload import Firm, next_firms
from tests.support.processes import cpu_seconds, memory_bytes

MOST_GROWTH = 1.2
MOST_SHARE = 1.25  # of the mean, for the busiest replica
QUESTIONS_A_TURN = 12
CALLERS = 4
IDLE_SECONDS = 10
# By part, the metric that counts its work.
_WORK = dict.fromkeys(PARTS, "ponder_grpc_calls_total") | {
    "gateway": "ponder_http_requests_total",
    "orchestration": "ponder_runs_total",
}

# CPU-seconds, by a part or a store and the number of its process.
Spent = Counter[tuple[str, int]]


async def measure(three: Deployment, turns: int, weaviate: int | None) -> bool:
    async with deployed(replicas=1) as one:
        await warm_up(one)
        before = await _work_done(three)
        spent = {one: Spent(), three: Spent()}
        for turn in range(turns):
            firms = next_firms(QUESTIONS_A_TURN)
            for each in (one, three) if turn % 2 else (three, one):
                began = _spent_so_far(each, weaviate)
                await _ask(each, firms)
                spent[each] += _spent_so_far(each, weaviate) - began
        work = await _work_done(three) - before
        cheap = _report_cost(spent[one], spent[three], turns * QUESTIONS_A_TURN)
        await _report_idling(three)
    return _report_spread(work, spent[three]) and cheap


async def warm_up(deployment: Deployment) -> None:
    """A replica's first questions make its connections, and load what is left to load."""
    await _ask(deployment, next_firms(2 * len(deployment.replicas["gateway"])))


async def _ask(deployment: Deployment, firms: Sequence[Firm]) -> None:
    waiting = zip(firms, cycle((waiting_chat, watched_run)))

    async def caller() -> None:
        for firm, way in waiting:
            answer = await way(deployment.url, firm.question)
            assert firm.founder in answer, answer

    await asyncio.gather(*(caller() for _ in range(CALLERS)))


def _spent_so_far(deployment: Deployment, weaviate: int | None) -> Spent:
    servers = {part: [each.server for each in deployment.replicas[part]] for part in PARTS}
    servers |= {"NATS": deployment.nats.nodes.values(), "PostgreSQL": [deployment.postgres]}
    pids = {name: [server.process.pid for server in several] for name, several in servers.items()}
    pids["Weaviate"] = [weaviate] if weaviate else []
    return Spent({(name, n): cpu_seconds(p) for name in pids for n, p in enumerate(pids[name])})


async def _work_done(deployment: Deployment) -> Counter[tuple[str, int]]:
    return Counter(
        {
            (part, number): await replica.counted(_WORK[part])
            for part in PARTS
            for number, replica in enumerate(deployment.replicas[part])
        }
    )


def _total(spent: Spent, *names: str) -> float:
    return sum(seconds for (name, _), seconds in spent.items() if name in names)


def _report_cost(one: Spent, three: Spent, answers: int) -> bool:
    print(f"cost: CPU-seconds for an answer, over {answers}, with one replica of each and three")
    stores = sorted({name for name, _ in one} - set(PARTS))
    for label, names in ({part: [part] for part in PARTS} | {"Ponder": PARTS}).items():
        print(_row(label, one, three, names, answers))
    for store in stores:
        print(_row(store, one, three, [store], answers))
    return _total(three, *PARTS) < MOST_GROWTH * _total(one, *PARTS)


def _row(label: str, one: Spent, three: Spent, names: Sequence[str], answers: int) -> str:
    few, many = (_total(spent, *names) / answers for spent in (one, three))
    return f"  {label:<14}{few:7.3f}{many:7.3f}{many / few - 1:+7.0%}"


async def _report_idling(deployment: Deployment) -> None:
    began = _spent_so_far(deployment, None)
    await asyncio.sleep(IDLE_SECONDS)
    spent = _spent_so_far(deployment, None) - began
    print("idle: one replica's share of a core, and its resident memory")
    for part, replicas in deployment.replicas.items():
        share = _total(spent, part) / IDLE_SECONDS / len(replicas)
        memory = max(memory_bytes(each.server.process) for each in replicas) / 2**20
        print(f"  {part:<14}{share:7.1%}{memory:7.0f} MiB")


def _report_spread(work: Counter[tuple[str, int]], spent: Spent) -> bool:
    print("spread: each replica's requests, runs or calls, and the busiest over the mean")
    busiest = []
    for part in PARTS:
        done, seconds = ([each[part, number] for number in range(3)] for each in (work, spent))
        by_work, by_cpu = (len(shares) * max(shares) / sum(shares) for shares in (done, seconds))
        counts = "".join(f"{count:5.0f}" for count in done)
        print(f"  {part:<14}{counts}   {by_work:.2f} by count, {by_cpu:.2f} by CPU time")
        busiest += [by_work, by_cpu]
    return max(busiest) <= MOST_SHARE
