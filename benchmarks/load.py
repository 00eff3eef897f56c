"""Loads a real `ponder serve` with many watchers, too many questions, and many runs.

    python -m benchmarks.load [watchers] [overload] [memory] [--watchers 10000] [--runs 2000]

It uses the embedded stores, or PONDER_NATS_URL and PONDER_DATABASE_URL if they are set. The
library is tiny, so that the models do little and the cost of serving shows. It reads /proc, so it
needs Linux.
"""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit

from ponder_cli.hosting.serving import allow_many_connections
from tests.support.films import DOCUMENTS, QUESTION
from tests.support.processes import Server, cpu_seconds, memory_bytes
from tests.support.providers import Provider, Says

ASKED = {"query": QUESTION}
OVERLOAD = 5
TURNS = 4
LEAST_THROUGHPUT = 0.8
MOST_GROWTH = 1.1
WATCHED_RUNS = 10
ARRIVING_AT_ONCE = 500
ASKERS = 8

_EVENT = re.compile(rb"id: (\d+)\r\nevent: (\w+)\r\ndata: (.*)\r\n\r\n")

Log = list[tuple[bytes, bytes, bytes]]


@contextmanager
def serving(**settings: object) -> Iterator[Server]:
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


async def watch(url: str, run_id: str) -> asyncio.Task[Log]:
    """Returns once its stream has begun. It is on a bare socket too."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    head = f"Host: {address.netloc}\r\nConnection: close"
    writer.write(f"GET /api/runs/{run_id}/events HTTP/1.1\r\n{head}\r\n\r\n".encode())
    assert b" 200 " in (status := await reader.readline()), status

    async def read() -> Log:
        with closing(writer):
            return _EVENT.findall(await reader.read())

    return asyncio.create_task(read())


@contextmanager
def serving_with_a_gate() -> Iterator[tuple[Server, threading.Event]]:
    """It does one run at a time, and none ends while the gate is shut. That is a language model
    which waits for the gate and then fails, so that the usual path answers."""
    (gate := threading.Event()).set()
    with Provider() as provider:
        provider.script = lambda _: gate.wait() and Says(error="model")
        model = {name.upper(): value for name, value in provider.settings().items()}
        with serving(
            PONDER_MAX_CONCURRENT_RUNS=1,
            PONDER_LLM="openai:gate",
            PONDER_LLM_JOBS="write",
            ANSWER_TIMEOUT_MS=3_600_000,
            **model,
        ) as server:
            yield server, gate


async def watchers(options: argparse.Namespace) -> bool:
    """The watched runs wait behind another, so that every watcher is there before they begin."""
    allow_many_connections()
    with serving_with_a_gate() as (server, gate), server.http() as http:
        gate.clear()
        replies = [http.post("/api/runs", json=ASKED) for _ in range(1 + WATCHED_RUNS)]
        runs = [reply.raise_for_status().json()["runId"] for reply in replies[1:]]
        watched = [runs[number % len(runs)] for number in range(options.watchers)]
        url, process = server.url, server.process
        unwatched, spent, watching = memory_bytes(process), cpu_seconds(process.pid), []
        for first in range(0, len(watched), ARRIVING_AT_ONCE):
            arriving = watched[first : first + ARRIVING_AT_ONCE]
            watching += await asyncio.gather(*(watch(url, run_id) for run_id in arriving))
        early = http.get(f"/api/runs/{runs[0]}").json()["status"] == "queued"
        gate.set()
        most = memory_bytes(process)
        ending = asyncio.gather(*watching)
        while not (await asyncio.wait([ending], timeout=0.5))[0]:
            most = max(most, memory_bytes(process))
        logs, spent = ending.result(), cpu_seconds(process.pid) - spent
        stored = {run_id: await (await watch(url, run_id)) for run_id in runs}
    wrong = sum(log != stored[run_id] for log, run_id in zip(logs, watched, strict=True))
    ended = all(log[-1][:2] == (b"%d" % len(log), b"done") for log in stored.values())
    print(
        f"watchers: {len(logs)} on {len(runs)} runs, {'all' if early else 'NOT all'} connected "
        f"before the first began; {sum(map(len, logs))} events; {wrong} streams differ from the log"
    )
    taken = (most - unwatched) / 2**20
    print(
        f"  they took {taken:.0f} MiB at most, or {1024 * taken / len(logs):.0f} KiB each, and "
        f"with their runs {spent:.0f} CPU-seconds"
    )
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
    parser.add_argument("--watchers", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=100, help="of overload")
    parser.add_argument("--runs", type=int, default=2000)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    missed = [name for name in options.parts or parts if not asyncio.run(parts[name](options))]
    sys.exit(f"Missed its target: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
