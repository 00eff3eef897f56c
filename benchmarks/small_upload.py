"""Times a small upload during large ones, against the same upload alone, in one run.

    python -m benchmarks.small_upload [--documents 900] [--rows 100000]

A real `ponder serve` is sent a page of prose, again and again with other words, and each upload is
timed until it is searchable. The large uploads are the same user's, which is the hardest case.
Those of prose are cancelled after a few small ones. The table is followed to its end, since it is
read, typed and stored in long steps.
"""

import argparse
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.table_scale import csv_of
from tests.support.processes import Server

_MANUAL = Path(__file__).parents[1] / "docs"
_PARAGRAPH_WORDS = 70
_PAGE_PARAGRAPHS = 6
_REPEATS = 4
_JOBS = 4
_PAUSE_SECONDS = 0.3


def paragraphs() -> Iterator[str]:
    words = " ".join(page.read_text() for page in sorted(_MANUAL.glob("*.md"))).split()
    words, chance = list(filter(str.isalpha, words)), random.Random(0)
    while True:
        yield " ".join(chance.choices(words, k=_PARAGRAPH_WORDS)) + "."


class Uploads:
    def __init__(self, http: httpx2.Client) -> None:
        self._http = http
        self._paragraphs = paragraphs()

    def small(self) -> float:
        time.sleep(_PAUSE_SECONDS)
        page = "\n\n".join(itertools.islice(self._paragraphs, _PAGE_PARAGRAPHS))
        started = time.perf_counter()
        self._http.post("/api/documents", json={"documents": [{"text": page}]}).raise_for_status()
        return time.perf_counter() - started

    def alone(self) -> list[float]:
        return [self.small() for _ in range(_REPEATS)]

    def during_prose(self, jobs: int, documents: int) -> list[float]:
        texts = (itertools.islice(self._paragraphs, documents) for _ in range(jobs))
        started = [self._start(json={"documents": [{"text": t} for t in own]}) for own in texts]
        seconds: list[float] = []
        while len(seconds) < _REPEATS and all(map(self._is_running, started)):
            seconds.append(self.small())
        for job in started:
            self._http.post(f"{job}/cancel").raise_for_status()
        return seconds

    def during_a_table(self, rows: int) -> list[float]:
        job, seconds = self._start(files={"files": ("orders.csv", csv_of(rows, 8))}), []
        while self._is_running(job):
            seconds.append(self.small())
        return seconds

    def _start(self, **body: object) -> str:
        reply = self._http.post("/api/documents?background=true", **body)
        return reply.raise_for_status().headers["location"]

    def _is_running(self, job: str) -> bool:
        return bool(self._http.get(job).json()["status"] == "running")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--documents", type=int, default=900, help="in each upload of prose")
    parser.add_argument("--rows", type=int, default=100_000, help="of the table")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data") as server,
        server.ready().http() as http,
    ):
        uploads = Uploads(http)
        uploads.small()  # The first makes the index.
        large = {
            "one upload of prose": lambda: uploads.during_prose(1, options.documents),
            f"{_JOBS} uploads of prose": lambda: uploads.during_prose(_JOBS, options.documents),
            f"a table of {options.rows:,} rows": lambda: uploads.during_a_table(options.rows),
        }
        print("| During | Alone | Median | Slowest | Median / alone |")
        for name, measure in large.items():
            alone, seconds = median(uploads.alone()), measure()
            print(
                f"| {name} | {alone:.2f} s | {median(seconds):.2f} s | {max(seconds):.2f} s "
                f"| {median(seconds) / alone:.1f} |"
            )


if __name__ == "__main__":
    main()
