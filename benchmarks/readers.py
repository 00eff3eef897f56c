"""Measures what filtering by `readers` adds to a search, as ratios in one run.

    python -m benchmarks.readers FOLDER... [--size 100000] [--data FOLDER]

The library is made as in `benchmarks.scale`, so all but 2,000 of its vectors are blends. Every
document is restricted to one of 20 groups. An admin's search has no filter. It is compared, on one
real `ponder serve` and query by query, with those of users in all 20 groups, in 10, and in one. The
first of them finds just what the admin does, so all that differs is the filter. Nobody asks a query
twice. It uses the embedded stores, or the empty PONDER_DATABASE_URL and PONDER_WEAVIATE_URL if set.
"""

import argparse
import asyncio
import itertools
import os
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import httpx2

from benchmarks.scale import fill, invented, texts_in
from tests.support.processes import Server

_GROUPS = [f"team{number}" for number in range(20)]
_USERS = {"admin": ("admin", 0), "all": ("read", 20), "half": ("read", 10), "one": ("read", 1)}
_MODES = ("standard", "keyword", "hybrid")
_QUERIES, _WARM_UP = 200, 10
_EMBEDDED = 2000
_STORES = ("PONDER_DATABASE_URL", "PONDER_WEAVIATE_")


def keys() -> str:
    entries = (
        f"{user}:default:{user}:{role}:{'+'.join(_GROUPS[:groups])}".rstrip(":")
        for user, (role, groups) in _USERS.items()
    )
    return ",".join(entries)


def compare(http: httpx2.Client, mode: str, queries: list[str]) -> None:
    seconds, chance, alike = defaultdict(list), random.Random(0), 0
    for query in queries:
        found = {}
        for user in chance.sample(list(_USERS), len(_USERS)):
            asked, key = {"query": query, "mode": mode}, {"Authorization": f"Bearer {user}"}
            started = time.perf_counter()
            reply = http.post("/api/search", json=asked, headers=key).raise_for_status()
            seconds[user].append(time.perf_counter() - started)
            found[user] = [int(each["documentId"]) for each in reply.json()["results"]]
        for user in ("half", "one"):
            assert all(number % len(_GROUPS) < _USERS[user][1] for number in found[user])
        alike += found["all"] == found["admin"]
    unfiltered, *filtered = (seconds[user][_WARM_UP:] for user in _USERS)
    cells = [
        f"{median(own) / median(unfiltered):.2f} ({mean(own) / mean(unfiltered):.2f})"
        for own in filtered
    ]
    same = f"{alike} of {len(queries)}"
    print(f"| {mode} | {1000 * median(unfiltered):.1f} ms | {' | '.join(cells)} | {same} |")


def measure(folders: list[Path], size: int, data: Path) -> None:
    if not (data / "library").exists() and not (data / "runs.sqlite").exists():
        documents = [
            {**document, "readers": [f"group:{_GROUPS[number % len(_GROUPS)]}"]}
            for number, document in enumerate(itertools.islice(invented(folders), size))
        ]
        asyncio.run(fill(data, documents, [], _EMBEDDED))
    asked = random.Random(0).sample(texts_in(folders, "queries.jsonl"), len(_MODES) * _QUERIES)
    stores = {name: value for name, value in os.environ.items() if name.startswith(_STORES)}
    with Server(data, PONDER_API_KEYS=keys(), **stores) as server, server.ready().http() as http:
        print("Median time as a ratio to the admin's, and in brackets the mean.\n")
        print("| Mode | Admin | Reads all | Reads half | Reads 5% | Same results |")
        print("| --- | --- | --- | --- | --- | --- |")
        for at, mode in enumerate(_MODES):
            compare(http, mode, asked[at :: len(_MODES)])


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
