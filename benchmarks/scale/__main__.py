"""Measures a real `ponder serve` on two sizes of library, which take turns at every task.

    python -m benchmarks.scale FOLDER... [--sizes 10000 1000000] [--data FOLDER] [--searches 100]

The libraries are made of the sets' sentences (see `documents`), with stand-ins for their vectors,
and are written straight into the stores (see `filling`). The queries are the sets' own. They, and
the documents that are sent while it measures, go through the real models. Times are given by the
clock, and in the server's processor time, which other work on the machine disturbs less. Memory
is resident memory at its peak, once every model has been used; the system's cache of the stores'
files is not in it. Recall is the share of exact search's top ten that a `standard` search returns.
It needs Linux.
"""

import argparse
import asyncio
import itertools
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import httpx2
import numpy as np

from benchmarks.scale.documents import Sources
from benchmarks.scale.filling import fill
from benchmarks.scale.recall import ExactSearch, compare_with_real
from benchmarks.scale.tasks import KEYS, LIMITS, Limit, Request, search, tasks
from benchmarks.timing import Work, processor_seconds
from ponder.settings import Settings
from tests.support.processes import Server, memory_bytes

_RECALLED = 40
_INGESTED = 100  # Documents.
_STORES = {
    "catalogue": "catalogue.db",
    "vectors": "index/vectors.db",
    "quantised": "index/quantised/*/*",
    "keywords": "index/keywords/*/*",
}


@dataclass
class Served:
    size: int
    server: Server
    http: httpx2.Client

    def send(self, request: Request) -> httpx2.Response:
        key = {"Authorization": f"Bearer {request.key}"}
        reply = self.http.request(request.method, request.path, json=request.body, headers=key)
        return reply.raise_for_status()

    def work(self) -> Work:
        return Work(self.server.process.pid)


def library_of(size: int, sources: Sources, folder: Path) -> Path:
    data, unfinished = folder / str(size), folder / "unfinished"
    if not data.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        fill(Settings(ponder_data=unfinished), sources, size)
        unfinished.rename(data)
    return data


@contextmanager
def serving(data: Path, size: int) -> Iterator[Served]:
    started, settings = time.perf_counter(), {"PONDER_EMBEDDER": Settings().ponder_embedder}
    with Server(data, PONDER_API_KEYS=KEYS, **settings) as server, server.ready().http() as http:

        def so_far() -> str:
            used = processor_seconds(server.process.pid)
            return f"{time.perf_counter() - started:.1f} s ({used:.1f})"

        served, ready = Served(size, server, http), so_far()
        served.send(search("a first search", "hybrid", Limit({})))
        print(f"{size:,} passages: ready in {ready}, first result in {so_far()}", flush=True)
        yield served


def take_turns(name: str, requests: list[Request], servers: list[Served]) -> None:
    works = [served.work() for served in servers]
    for request, (served, work) in itertools.product(requests, zip(servers, works, strict=True)):
        with work.timed():
            served.send(request)
    # By server, then by the clock or the processor, then the median or the 95th percentile.
    times = 1000 * np.percentile([[w.seconds, w.processor] for w in works], [50, 95], axis=2)
    (small, large), ratio = times.transpose(1, 0, 2), times[1, 1] / times[1, 0]
    cells = [f"{clock:.0f} ({processor:.0f})" for clock, processor in (*small, *large)]
    cells += [f"{ratio[0]:.2f} ({ratio[1]:.2f})", str(len(requests))]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def report_recall(served: Served, sources: Sources) -> None:
    exact = ExactSearch(served.server.data, sources.query_vectors[:_RECALLED])
    print(f"\n| Filter | Recall at {served.size:,} |")
    for name, limit_of in LIMITS.items():
        shares = []
        for turn, query in enumerate(sources.queries[:_RECALLED]):
            results = served.send(search(query, "standard", limit_of(turn))).json()["results"]
            best = exact.best(turn, limit_of(turn))
            shares += [passage_id in {each["id"] for each in results} for passage_id in best]
        print(f"| {name} | {mean(shares):.3f} |", flush=True)


def report_ingestion(served: Served, sources: Sources) -> None:
    documents = [sources.fields(number, *sources.drawn(number)) for number in range(_INGESTED)]
    body, work = {"collection": "more", "documents": documents}, served.work()
    with work.timed():
        outcomes = served.send(Request("POST", "/api/documents", body)).json()["documents"]
    served.send(Request("DELETE", "/api/collections/more"))
    count = sum(each["passages"] for each in outcomes)
    rates = f"{count / work.seconds[0]:.0f} ({count / work.processor[0]:.0f})"
    print(f"{served.size:,} passages: {rates} more are ingested a second", flush=True)


def report_bytes(small: Served, large: Served) -> None:
    peaks = [memory_bytes(each.server.process, "VmHWM") for each in (small, large)]
    print(f"Peak memory: {peaks[0] / 1e9:.2f} and {peaks[1] / 1e9:.2f} GB")
    print(f"Bytes for each passage: memory {(peaks[1] - peaks[0]) // (large.size - small.size)}")
    for name, pattern in _STORES.items():
        files = (large.server.data / "library").glob(pattern)
        print(f"  {name} on disk {sum(file.stat().st_size for file in files) // large.size}")


def measure(sources: Sources, sizes: list[int], folder: Path, searches: int) -> None:
    libraries = [(library_of(size, sources, folder), size) for size in sizes]
    print("In brackets is the server's processor time.\n")
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(*library)) for library in libraries]
        print("\n| Milliseconds | Small, p50 | p95 | Large, p50 | p95 | Ratio of p95 | Turns |")
        for name, requests in tasks(sources, searches).items():
            take_turns(name, requests, servers)
        report_recall(servers[1], sources)
        print()
        for served in servers:
            report_ingestion(served, sources)
        report_bytes(*servers)
    asyncio.run(compare_with_real(sources, sources.query_vectors[:200]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="in BEIR layout")
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 1_000_000])
    parser.add_argument("--data", type=Path, help="keep the libraries here, and use them again")
    parser.add_argument("--searches", type=int, default=100, help="of each mode, on each library")
    options = parser.parse_args()
    sources = asyncio.run(Sources.read(options.folders))
    with tempfile.TemporaryDirectory() as scratch:
        measure(sources, options.sizes, options.data or Path(scratch), options.searches)


if __name__ == "__main__":
    main()
