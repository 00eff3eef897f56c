"""Loads a real `ponder serve` with many watchers, too many questions, and many runs.

    python -m benchmarks.load [watchers] [overload] [memory] [--watchers 1000] [--runs 2000]

It uses the embedded stores, or PONDER_NATS_URL and PONDER_DATABASE_URL if they are set. The
library is tiny, so that the models do little and the cost of serving shows. It reads /proc, so it
needs Linux.
"""

import argparse
import asyncio
import json
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit

import httpx2

from tests.support.films import DOCUMENTS, QUESTION
from tests.support.http import LOOPBACK
from tests.support.processes import Server, memory_bytes

ASKED = {"query": QUESTION}
OVERLOAD = 5
TURNS = 4
LEAST_THROUGHPUT = 0.8
MOST_GROWTH = 1.1
WATCHED_RUNS = 10
ASKERS = 8

Log = list[tuple[str, str, str]]


@contextmanager
def serving(**settings: int) -> Iterator[Server]:
    stores = {
        name: os.environ[name]
        for name in ("PONDER_NATS_URL", "PONDER_DATABASE_URL")
        if name in os.environ
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data", **stores, **settings) as server,
    ):
        with server.http() as http:
            http.post("/api/documents", json={"documents": DOCUMENTS}).raise_for_status()
            http.post("/api/chat", json=ASKED).raise_for_status()
        yield server
        server.stop()


def client(url: str) -> httpx2.AsyncClient:
    """One for each caller, since a large pool is slow."""
    return httpx2.AsyncClient(base_url=url, **LOOPBACK)


async def ask(url: str) -> int:
    """On a bare socket, since the callers share the server's cores and should cost them little."""
    address, body = urlsplit(url), json.dumps(ASKED)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    head = f"Host: {address.netloc}\r\nContent-Length: {len(body)}\r\nConnection: close"
    writer.write(f"POST /api/chat HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
    reply = await reader.read()
    writer.close()
    return int(reply.split(maxsplit=2)[1])


async def ask_many(url: str, count: int) -> None:
    turns = iter(range(count))

    async def asker() -> None:
        for _ in turns:
            assert await ask(url) == 200

    await asyncio.gather(*(asker() for _ in range(ASKERS)))


async def watch(url: str, run_id: str, connected: asyncio.Semaphore | None = None) -> Log:
    async with client(url) as http, http.sse(f"/api/runs/{run_id}/events") as source:
        if connected:
            connected.release()
        if not source.response.is_success:
            return [("", "refused", (await source.response.aread()).decode())]
        return [(sent.id, sent.event, sent.data) async for sent in source]


async def watchers(options: argparse.Namespace) -> bool:
    """The watched runs wait behind others, so that every watcher is there before they begin."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    ahead = options.watchers // 5
    with serving(PONDER_MAX_CONCURRENT_RUNS=1, PONDER_MAX_QUEUED_RUNS=2 * ahead + 64) as server:
        url, connected = server.url, asyncio.Semaphore(0)
        async with client(url) as http:
            replies = [
                await http.post("/api/runs", json=ASKED) for _ in range(ahead + WATCHED_RUNS)
            ]
            runs = [reply.raise_for_status().json()["runId"] for reply in replies[ahead:]]
            watched = [runs[number % len(runs)] for number in range(options.watchers)]
            watching = asyncio.gather(*(watch(url, run_id, connected) for run_id in watched))
            for _ in watched:
                await connected.acquire()
            early = (await http.get(f"/api/runs/{runs[0]}")).json()["status"] == "queued"
        logs = await watching
        stored = {run_id: await watch(url, run_id) for run_id in runs}
    wrong = sum(log != stored[run_id] for log, run_id in zip(logs, watched, strict=True))
    ended = all(log[-1][:2] == (str(len(log)), "done") for log in stored.values())
    print(
        f"watchers: {len(logs)} on {len(runs)} runs, {'all' if early else 'NOT all'} connected "
        f"before the first began; {sum(map(len, logs))} events; {wrong} streams differ from the log"
    )
    for refusal, count in Counter(log[0][2] for log in logs if log[0][1] == "refused").items():
        print(f"  {count} were refused: {refusal}")
    return early and ended and not wrong


async def overload(options: argparse.Namespace) -> bool:
    """Peak and overload take turns, since the machine's own speed drifts."""
    peaks, held, statuses = [], [], Counter[int]()
    with serving() as server:
        url = server.url
        for _ in range(TURNS):
            began, count = time.monotonic(), 10 * ASKERS
            await ask_many(url, count)
            peaks.append(count / (time.monotonic() - began))

            began, rate, asking = time.monotonic(), OVERLOAD * max(peaks), []
            for number in range(round(rate * options.seconds / TURNS)):
                await asyncio.sleep(began + number / rate - time.monotonic())
                asking.append(asyncio.create_task(ask(url)))
            answered = sum(task.done() and task.result() == 200 for task in asking)
            held.append(answered / (time.monotonic() - began))
            statuses.update(await asyncio.gather(*asking))
    share = mean(held) / mean(peaks)
    by_turn = ", ".join(f"{one / peak:.0%}" for one, peak in zip(held, peaks, strict=True))
    print(
        f"overload: peak {mean(peaks):.1f} answers/s; at {OVERLOAD} times that it held {share:.0%} "
        f"({by_turn}); replies by status: {dict(sorted(statuses.items()))}"
    )
    return share >= LEAST_THROUGHPUT and set(statuses) <= {200, 429, 503}


async def memory(options: argparse.Namespace) -> bool:
    """The first quarter fills the caches, and the in-process bus's recent topics."""
    sizes = []
    with serving() as server:
        for _ in range(4):
            await ask_many(server.url, options.runs // 4)
            sizes.append(memory_bytes(server.process) / 2**20)
    print(
        f"memory: {', '.join(f'{size:.0f}' for size in sizes)} MiB after each quarter of "
        f"{options.runs} runs; the last is {sizes[-1] / sizes[0]:.2f} times the first"
    )
    return sizes[-1] <= MOST_GROWTH * sizes[0]


def main() -> None:
    parts = {part.__name__: part for part in (watchers, overload, memory)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--watchers", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=100, help="of overload")
    parser.add_argument("--runs", type=int, default=2000)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    missed = [name for name in options.parts or parts if not asyncio.run(parts[name](options))]
    sys.exit(f"Missed its target: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
