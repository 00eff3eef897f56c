"""Measures ingestion, search, memory and start-up at two sizes of library, as ratios in one run.

    python -m benchmarks.scale FOLDER... [--sizes 10000 100000] [--embedded 2000]

Passages are made of sentences drawn from the sets' documents, and the queries are the sets' own.
The libraries are filled through the API, but to save time only the first `--embedded` passages go
through the model, and each later one gets a random blend of three of their vectors. Everything is
then measured on a real `ponder serve` for each size, taking turns, with nothing left out. Ratios
are given by the clock and in processor time, which other work on the machine disturbs less. It
reads /proc, so it needs Linux.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import httpx2
import numpy as np

from ponder.models import Models
from ponder.models.embedder import Embedder, LocalEmbedder
from ponder.models.encoder import Floats
from ponder.models.queue import Priority
from ponder.settings import Settings
from ponder.text import names, sentences
from ponder.v1.search_pb2 import Usage
from ponder_retrieval.index import Scope
from ponder_retrieval.index.vectors import Vectors
from tests.support.hosted import hosted
from tests.support.http import LOOPBACK
from tests.support.processes import Server, memory_bytes

Documents = list[dict[str, str]]

_PASSAGE_WORDS = 70
_UPLOAD = 2000
_TURNS = 2
_PER_TURN = 2000
_QUERIES = 200
_QUESTIONS = 5


@dataclass
class Work:
    """The times that one process took over one kind of task."""

    pid: int
    seconds: list[float] = field(default_factory=list)
    processor: float = 0.0

    @contextmanager
    def timed(self) -> Iterator[None]:
        used, started = self._used(), time.perf_counter()
        yield
        self.seconds.append(time.perf_counter() - started)
        self.processor += self._used() - used

    def _used(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@dataclass
class Served:
    size: int
    server: Server
    http: httpx2.AsyncClient
    start_seconds: float
    files_rewritten: int

    def __post_init__(self) -> None:
        pid = self.server.process.pid
        self.searching, self.ingesting = Work(pid), Work(pid)
        self.embedding = Work(os.getpid())

    @property
    def peak_gigabytes(self) -> float:
        return memory_bytes(self.server.process, "VmHWM") / 1e9


def texts_in(folders: Sequence[Path], file_name: str) -> list[str]:
    lines = (line for at in folders for line in (at / file_name).read_bytes().splitlines())
    return [json.loads(line)["text"] for line in lines]


def invented(folders: Sequence[Path]) -> Iterator[dict[str, str]]:
    """Documents of one passage each, which costs more for each passage than long ones do."""
    texts, chance = texts_in(folders, "corpus.jsonl"), random.Random(0)
    said = [text[start:end] for text in texts for start, end in sentences(text)]
    said = [sentence for sentence in said if 40 < len(sentence) < 250]
    for number in itertools.count():
        text = chance.choice(said)
        title = next((text[start:end] for start, end in names(text)), "Notes")
        while text.count(" ") < _PASSAGE_WORDS:
            text += f" {chance.choice(said)}"
        yield {"id": str(number), "title": title, "text": text}


async def post(http: httpx2.AsyncClient, path: str, **body: object) -> None:
    (await http.post(path, json=body)).raise_for_status()


async def fill(data: Path, documents: Documents, vectors: list[Floats], embedded: int) -> None:
    """Adds what it indexes to `vectors`, of which the first `embedded` are the model's own."""
    embed, chance = LocalEmbedder.embed, np.random.default_rng(len(vectors))
    in_turn = asyncio.Lock()

    def blend() -> Floats:
        total = np.sum([vectors[at] for at in chance.integers(embedded, size=3)], axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)

    async def embed_or_blend(
        embedder: LocalEmbedder, texts: Sequence[str], usage: Usage, priority: Priority
    ) -> Floats:
        async with in_turn:
            first = len(vectors)
            real = texts[: max(0, embedded - first)]
            vectors.extend(await embed(embedder, real, usage, priority))
            vectors.extend([blend() for _ in texts[len(real) :]])
            return np.array(vectors[first:])

    with patch.object(LocalEmbedder, "embed", embed_or_blend):
        async with hosted(data) as ponder:
            for at in range(0, len(documents), _UPLOAD):
                await ponder.ingest(documents[at : at + _UPLOAD])
                print(f"\r{len(vectors):,} passages", end="", file=sys.stderr)
    print(file=sys.stderr)


def index_files(data: Path) -> set[tuple[Path, int]]:
    files = [*data.rglob("keywords/*/*.*"), *data.rglob("vectors.db")]
    return {(path, path.stat().st_mtime_ns) for path in files if not path.name.startswith(".")}


@asynccontextmanager
async def serving(data: Path, size: int) -> AsyncIterator[Served]:
    """Start-up lasts until a first search has been answered, so nothing can be put off."""
    before, started = index_files(data), time.perf_counter()
    with Server(data, PONDER_EMBEDDER=Settings().ponder_embedder) as server:
        async with httpx2.AsyncClient(base_url=server.url, **LOOPBACK) as http:
            await post(http, "/api/search", query="a first search", mode="hybrid")
            seconds = time.perf_counter() - started
            yield Served(size, server, http, seconds, len(before ^ index_files(data)))


async def take_turns(
    servers: list[Served], embedder: Embedder, queries: list[str], more: Iterator[dict[str, str]]
) -> None:
    for query, served in itertools.product(queries, servers):
        with served.searching.timed():
            await post(served.http, "/api/search", query=query, mode="hybrid")
    for served in servers * _TURNS:
        documents = list(itertools.islice(more, _PER_TURN))
        with served.embedding.timed():
            await embedder.embed([f"{d['title']}: {d['text']}" for d in documents], Usage())
        with served.ingesting.timed():
            await post(served.http, "/api/documents", documents=documents)
    for query, served in itertools.product(queries[:_QUESTIONS], servers):
        await post(served.http, "/api/chat", query=query)  # For the memory that it takes.


def recall(indexed: list[Floats], queries: Floats) -> float:
    """The share of the ten truly nearest vectors that a search returns."""
    matrix, vectors = np.array(indexed), Vectors(len(indexed[0]))
    for row, vector in enumerate(matrix):
        vectors.add(str(row), [], vector)
    tenth = np.partition(queries @ matrix.T, -10)[:, -10]
    found = [vectors.nearest(Scope("", []), query, 10) for query in queries]
    return mean(
        float(cosine >= least - 1e-5)
        for hits, least in zip(found, tenth, strict=True)
        for _, cosine in hits
    )


def report(small: Served, large: Served, found: float) -> None:
    print("| passages | ingested/s | embedded/s | hybrid p50 | p95 | peak memory | start-up |")
    count = _TURNS * _PER_TURN
    for each in (small, large):
        print(
            f"| {each.size:,} | {count / sum(each.ingesting.seconds):.0f} "
            f"| {count / sum(each.embedding.seconds):.0f} "
            f"| {median(each.searching.seconds) * 1000:.1f} ms "
            f"| {np.percentile(each.searching.seconds, 95) * 1000:.1f} ms "
            f"| {each.peak_gigabytes:.2f} GB | {each.start_seconds:.1f} s |"
        )
    rate = min(sum(each.embedding.seconds) / sum(each.ingesting.seconds) for each in (small, large))
    thrift = min(each.embedding.processor / each.ingesting.processor for each in (small, large))
    slowdown = median(large.searching.seconds) / median(small.searching.seconds)
    effort = large.searching.processor / small.searching.processor
    rewritten = small.files_rewritten + large.files_rewritten
    for name, figure, met in (
        ("Ingestion / bare embedder, at least 0.8", rate, rate >= 0.8),
        ("  in processor time", thrift, thrift >= 0.8),
        ("Hybrid search, large / small, at most 3", slowdown, slowdown <= 3),
        ("  in processor time", effort, effort <= 3),
        ("Peak memory / 1.5 GB, under 1", large.peak_gigabytes / 1.5, large.peak_gigabytes < 1.5),
        ("Index files that start-up wrote, none", rewritten, not rewritten),
    ):
        print(f"{name}: {figure:.3g} ({'met' if met else 'MISSED'})")
    print(f"Recall of the ten nearest vectors in the large library: {found:.3f}")


async def measure(folders: list[Path], sizes: list[int], embedded: int, scratch: Path) -> None:
    documents = invented(folders)
    queries = random.Random(0).sample(texts_in(folders, "queries.jsonl"), _QUERIES)
    libraries = [scratch / "small", scratch / "large"]
    vectors: list[Floats] = []
    await fill(libraries[0], list(itertools.islice(documents, sizes[0])), vectors, embedded)
    shutil.copytree(libraries[0], libraries[1])
    rest = list(itertools.islice(documents, sizes[1] - sizes[0]))
    await fill(libraries[1], rest, vectors, embedded)
    async with AsyncExitStack() as stack:
        embedder = await (await stack.enter_async_context(aclosing(Models(Settings())))).embedder()
        small, large = [
            await stack.enter_async_context(serving(data, size))
            for data, size in zip(libraries, sizes, strict=True)
        ]
        await take_turns([small, large], embedder, queries, documents)
        report(small, large, recall(vectors, await embedder.embed(queries, Usage())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="in BEIR layout")
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 100_000])
    parser.add_argument("--embedded", type=int, default=2000, help="passages that the model embeds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(options.folders, options.sizes, options.embedded, Path(scratch)))


if __name__ == "__main__":
    main()
