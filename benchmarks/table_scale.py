"""Measures how the time and memory to ingest and total a CSV grow with its rows.

    python -m benchmarks.table_scale [--rows 50000 500000] [--columns 8 | 14]

Each size is sent to a real `ponder serve` of its own. Memory is the peak, less what the server
held before. Processor time is given too, as other work on the machine disturbs it less than the
clock. It reads /proc, so it needs Linux.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.timing import Work
from tests.support.processes import Server, memory_bytes

NAME = "orders.csv"
COLUMNS = [
    *("Order", "Date", "Region", "Customer", "Product", "Units", "Amount", "Status"),
    *("Unit price", "Discount", "Channel", "Shipped", "Postcode", "Salesperson"),
]
_REGIONS = ["North", "South", "East", "West", "Central"]
_PRODUCTS = [
    f"{a} {b}" for a in ("Steel", "Brass", "Nylon") for b in ("anchor", "cleat", "shackle")
]
_FIRMS = ["Harbour Supplies", "Marine Services", "Boat Yards", "Chandlers"]
_PEOPLE = ["Ada King", "Bo Ek", "Cy Muñoz", "Ilse Varga", "Tom Hale"]
_NOTES = Path(__file__).parents[1] / "examples" / "notes"
_ORDINARY = [
    "Who designed the Larkspur Bridge?",
    "When did the Larkspur Bridge open?",
    "Where was Ilse Varga born?",
    "Where was the designer of the Larkspur Bridge born?",
    "What is the retry policy?",
]
_PATIENCE_SECONDS = 1800


def orders(count: int) -> Iterator[list[str]]:
    chance = random.Random(0)
    for number in range(count):
        day = date(2021, 1, 1) + timedelta(chance.randrange(1460))
        units, price = chance.randint(1, 200), chance.randrange(100, 50_000) / 100
        yield [
            *(f"SO-{number:07}", str(day), chance.choice(_REGIONS)),
            *(f"{chance.choice(_FIRMS)} {chance.randrange(5000)}", chance.choice(_PRODUCTS)),
            *(str(units), f"{units * price:.2f}", chance.choice(["Paid", "Invoiced", "Overdue"])),
            *(f"${price:.2f}", chance.choice(["", "5%", "10%"]), chance.choice(["Web", "Phone"])),
            f"{day + timedelta(chance.randrange(9)):%d/%m/%Y}",
            *(f"HU{chance.randrange(99)} {chance.randrange(9)}AB", chance.choice(_PEOPLE)),
        ]


def csv_of(rows: int, columns: int) -> bytes:
    lines = (",".join(row[:columns]) for row in orders(rows))
    return "\n".join([",".join(COLUMNS[:columns]), *lines]).encode()


def measured(rows: int, columns: int) -> dict[str, float]:
    content = csv_of(rows, columns)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data") as server,
        server.ready().http() as http,
    ):
        http.timeout = httpx2.Timeout(_PATIENCE_SECONDS)
        before, ingesting = memory_bytes(server.process), Work(server.process.pid)
        with ingesting.timed():
            reply = http.post("/api/documents", files={"files": (NAME, content)})
        [outcome] = reply.raise_for_status().json()["documents"]
        assert outcome["status"] == "added", outcome
        return {
            "File, MB": len(content) / 1e6,
            "Passages": outcome["passages"],
            "Ingestion, s": ingesting.seconds[0],
            "Ingestion, CPU-s": ingesting.processor[0],
            "Peak memory added, MB": (memory_bytes(server.process, "VmHWM") - before) / 1e6,
            **questions(http, server),
        }


def questions(http: httpx2.Client, server: Server) -> dict[str, float]:
    """What it takes to ask about the table, once it is in."""
    opening = Work(server.process.pid)
    with opening.timed():
        http.post("/api/tables/rows", json={"documentId": NAME}).raise_for_status()
    notes = [("files", (path.name, path.read_bytes())) for path in _NOTES.iterdir()]
    http.post("/api/documents?collection=notes", files=notes).raise_for_status()
    first = seconds_for(http, "total amount")
    totals = median(seconds_for(http, f"total amount in the {each}") for each in _REGIONS)
    answers = median(seconds_for(http, each, collections=["notes"]) for each in _ORDINARY)
    return {
        "First opening, s": opening.seconds[0],
        "First total, s": first,
        "A total, s": totals,
        "An ordinary answer, s": answers,
        "A total, in ordinary answers": totals / answers,
    }


def seconds_for(http: httpx2.Client, query: str, **options: object) -> float:
    started = time.perf_counter()
    run = http.post("/api/chat", json={"query": query, **options}).raise_for_status().json()
    assert run["answer"]["verdict"] == "answered", run["answer"]
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", nargs=2, type=int, default=[50_000, 500_000])
    parser.add_argument("--columns", type=int, choices=(8, 14), default=8)
    arguments = parser.parse_args()
    small, large = (measured(rows, arguments.columns) for rows in arguments.rows)
    sizes = " | ".join(f"{rows:,} rows" for rows in arguments.rows)
    print(f"| {arguments.columns} columns | {sizes} | Ratio |")
    print("| --- " * 4 + "|")
    for name, figure in small.items():
        print(f"| {name} | {figure:,.2f} | {large[name]:,.2f} | {large[name] / figure:.1f} |")


if __name__ == "__main__":
    main()
