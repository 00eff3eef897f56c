"""Times an agentic search and a whole answer against hybrid search with rerank, in one run.

    python -m benchmarks.latency SET...

Each question is asked once in each way, one at a time, and nothing is kept between requests.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable
from typing import NamedTuple, TypeVar

from benchmarks.sets import EvalSet
from ponder.v1.search_pb2 import SEARCH_MODE_AGENTIC, SEARCH_MODE_HYBRID, Question
from ponder_cli.commands.evaluation.measures import percentile

T = TypeVar("T")


class Seconds(NamedTuple):
    single_pass: float
    search: float
    answer: float


async def timed(request: Awaitable[T]) -> tuple[float, T]:
    started = time.perf_counter()
    reply = await request
    return time.perf_counter() - started, reply


async def measure(sets: list[EvalSet]) -> dict[str, list[Seconds]]:
    groups: dict[str, list[Seconds]] = defaultdict(list)
    for eval_set in sets:
        async with eval_set.served() as client:
            await client.ask(Question(query="Who is there?", mode=SEARCH_MODE_AGENTIC))
            for case in filter(lambda case: case.gold, eval_set.cases()):
                once = Question(query=case.text, mode=SEARCH_MODE_HYBRID, rerank=True)
                in_rounds = Question(query=case.text, mode=SEARCH_MODE_AGENTIC)
                single_pass, _ = await timed(client.search(once))
                search, found = await timed(client.search(in_rounds))
                answer, _ = await timed(client.ask(in_rounds))
                steps = max(len(found.agentic.sub_queries), len(case.gold))
                kinds = ["simple"] if len(case.gold) == 1 else ["multi-hop"]
                for group in [str(eval_set), *kinds, *["three steps or more"] * (steps >= 3)]:
                    groups[group].append(Seconds(single_pass, search, answer))
    return groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", type=EvalSet.named, metavar="SET")
    groups = asyncio.run(measure(parser.parse_args().sets))
    print("| questions | count |", *(f"{way}, p50 / p95 |" for way in Seconds._fields))
    for group, times in groups.items():
        ways = zip(*times, strict=True)
        cells = (f"{percentile(way, 0.5):.2f} / {percentile(way, 0.95):.2f} s |" for way in ways)
        print(f"| {group} | {len(times)} |", *cells)


if __name__ == "__main__":
    main()
