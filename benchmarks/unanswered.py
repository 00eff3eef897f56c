"""How Unanswered and Analytics fare with a long history.

    python -m benchmarks.unanswered [--runs 100000]

It fills a run store with copies of one real run, whose questions are those of benchmarks/everyday
with a number added, over a year. A fifth are declined and one in twenty is rated. Each request is
timed in the processor time of a whole Ponder, beside that of Analytics by UTC days.
"""

import argparse
import asyncio
import json
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx2

from ponder.v1.answer_pb2 import VERDICT_ANSWERED, VERDICT_INSUFFICIENT
from ponder.v1.runs_pb2 import Run
from ponder_orchestration.runs.gist import question_key
from tests.support.hosted import hosted
from tests.support.http import LOOPBACK
from tests.support.town import DOCUMENTS, QUESTION

PATHS = ("analytics", "analytics?timeZone=Europe/Oslo", "unanswered", "rated-questions")
YEAR_US = 365 * 24 * 3600 * 10**6


def fill(path: Path, count: int) -> None:
    files = sorted(Path(__file__).parent.glob("everyday/fitted/policy-*/questions.jsonl"))
    asked = [json.loads(line)["question"] for f in files for line in f.read_text().splitlines()]
    chance = random.Random(0)
    with closing(sqlite3.connect(path)) as db, db:
        db.row_factory = sqlite3.Row
        row = dict(db.execute("SELECT * FROM agentic_search_logs").fetchone())
        run = Run.FromString(row["run"])
        for number in range(count):
            run.search.run_id = f"{chance.getrandbits(128):032x}"
            run.search.query = f"{chance.choice(asked)} {int(chance.paretovariate(0.2))}"
            run.answer.verdict = VERDICT_INSUFFICIENT if number % 5 == 0 else VERDICT_ANSWERED
            run.feedback.rating = chance.randint(1, 5) if chance.random() < 0.05 else 0
            own = {
                "id": run.search.run_id,
                "question_key": question_key(run),
                "succeeded": run.answer.verdict == VERDICT_ANSWERED,
                "rating": run.feedback.rating or None,
                "run": run.SerializeToString(),
                "user_id": f"user{chance.randrange(200)}",
                "created_us": row["created_us"] - YEAR_US + YEAR_US * number // count,
            }
            columns = row | own
            marks = ", ".join("?" * len(columns))
            db.execute(f"INSERT INTO agentic_search_logs VALUES ({marks})", [*columns.values()])


async def measure(data: Path, count: int) -> None:
    async with hosted(data) as ponder, httpx2.AsyncClient(**LOOPBACK) as http:
        await ponder.ingest(DOCUMENTS)
        await ponder.ask(QUESTION)
        await asyncio.to_thread(fill, data / "runs.sqlite", count)
        seconds = {}
        for path in PATHS:
            began = time.process_time()
            (await http.get(f"{ponder.url}/api/{path}")).raise_for_status()
            seconds[path] = time.process_time() - began
            print(f"{path:32} {seconds[path]:5.2f} s  x{seconds[path] / seconds[PATHS[0]]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), parser.parse_args().runs))
