"""Measures what filtering by `readers` adds to a search, as ratios in one run.

    python -m benchmarks.readers FOLDER... [--size 100000] [--data FOLDER]

The library is made as in `benchmarks.scale`, so stand-ins take the place of its vectors. Four
documents in five are restricted, each to one of 20 groups. An admin's search has no filter. It is
compared, on one real `ponder serve` and query by query, with those of users in all 20 groups, in
10, and in one. The first finds just what the admin does, so all that differs is the filter. Nobody
asks a query twice. It uses the embedded stores, or PONDER_DATABASE_URL and PONDER_WEAVIATE_URL if
they are set, which must then be empty. Ratios are given in the server's processor time, which other
work on the machine disturbs less, and by the clock. It needs Linux.
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import httpx2

from benchmarks.scale.documents import Sources, number_of
from benchmarks.scale.filling import fill
from benchmarks.timing import processor_seconds
from ponder.settings import Settings
from tests.support.processes import Server

_GROUPS = [f"team{number}" for number in range(20)]
_READERS = [*([f"group:{group}"] for group in _GROUPS), *[None] * 5]
_USERS = {"admin": ("admin", 0), "all": ("read", 20), "half": ("read", 10), "one": ("read", 1)}
_MODES = ("standard", "keyword", "hybrid")
_QUERIES, _WARM_UP = 200, 10
_STORES = ("PONDER_DATABASE_URL", "PONDER_WEAVIATE_")


def keys() -> str:
    entries = (
        f"{user}:default:{user}:{role}:{'+'.join(_GROUPS[:groups])}".rstrip(":")
        for user, (role, groups) in _USERS.items()
    )
    return ",".join(entries)


class MostlyRestricted(Sources):
    def fields(self, number, *drawn):
        return {**super().fields(number, *drawn), "readers": _READERS[number % len(_READERS)]}


def compare(http: httpx2.Client, pid: int, mode: str, queries: list[str]) -> None:
    seconds, processor, chance, alike = defaultdict(list), defaultdict(list), random.Random(0), 0
    for query in queries:
        found = {}
        for user in chance.sample(list(_USERS), len(_USERS)):
            asked, key = {"query": query, "mode": mode}, {"Authorization": f"Bearer {user}"}
            used, started = processor_seconds(pid), time.perf_counter()
            reply = http.post("/api/search", json=asked, headers=key).raise_for_status()
            seconds[user].append(time.perf_counter() - started)
            processor[user].append(processor_seconds(pid) - used)
            found[user] = [number_of(each["documentId"]) for each in reply.json()["results"]]
        for user in ("half", "one"):
            closed = range(_USERS[user][1], len(_GROUPS))
            assert not any(number % len(_READERS) in closed for number in found[user])
        alike += found["all"] == found["admin"]
    cost = {user: mean(processor[user][_WARM_UP:]) for user in _USERS}
    wait = {user: median(seconds[user][_WARM_UP:]) for user in _USERS}
    cells = [f"{1000 * cost['admin']:.1f} ms ({1000 * wait['admin']:.1f} ms)"] + [
        f"{cost[user] / cost['admin']:.2f} ({wait[user] / wait['admin']:.2f})"
        for user in _USERS
        if user != "admin"
    ]
    print(f"| {mode} | {' | '.join(cells)} | {alike} of {len(queries)} |", flush=True)


def measure(folders: list[Path], size: int, data: Path) -> None:
    sources = asyncio.run(MostlyRestricted.read(folders))
    if not (data / "library").exists() and not (data / "runs.sqlite").exists():
        fill(Settings(ponder_data=data), sources, size)
    asked = sources.queries[: len(_MODES) * _QUERIES]
    stores = {name: value for name, value in os.environ.items() if name.startswith(_STORES)}
    with Server(data, PONDER_API_KEYS=keys(), **stores) as server, server.ready().http() as http:
        print("Mean processor time, and in brackets the median wait, as ratios to the admin's.\n")
        print("| Mode | Admin | In 20 groups | In 10 | In one | Same results |")
        print("| --- | --- | --- | --- | --- | --- |")
        for at, mode in enumerate(_MODES):
            compare(http, server.process.pid, mode, asked[at :: len(_MODES)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="in BEIR layout")
    parser.add_argument("--size", type=int, default=100_000, help="in passages")
    parser.add_argument("--data", type=Path, help="keep the library here, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.folders, options.size, options.data or Path(scratch, "data"))


if __name__ == "__main__":
    main()
