"""Times `POST /api/search` in agentic mode against hybrid search with rerank, in one run.

    python -m benchmarks.latency SET... [--sample 40]

Each question is asked once in each mode, one at a time, and nothing is kept between requests.
"""

import argparse
import asyncio
import random
import time
from collections import defaultdict

from benchmarks.sets import EvalSet
from ponder.client import Client
from ponder.v1.search_pb2 import SEARCH_MODE_AGENTIC, SEARCH_MODE_HYBRID, Question, SearchResult
from ponder_cli.commands.evaluation.measures import percentile

Times = list[tuple[float, float]]  # The loop's seconds, and the single pass's.


async def timed(client: Client, question: Question) -> tuple[float, SearchResult]:
    started = time.perf_counter()
    result = await client.search(question)
    return time.perf_counter() - started, result


async def measure(sets: list[EvalSet], sample: int) -> dict[str, Times]:
    groups: dict[str, Times] = defaultdict(list)
    for eval_set in sets:
        answerable = [case for case in eval_set.cases() if case.gold]
        async with eval_set.served() as client:
            await client.search(Question(query="Who is there?", mode=SEARCH_MODE_AGENTIC))
            for case in random.Random(0).sample(answerable, min(sample, len(answerable))):
                once = Question(query=case.text, mode=SEARCH_MODE_HYBRID, rerank=True)
                single, _ = await timed(client, once)
                loop, found = await timed(
                    client, Question(query=case.text, mode=SEARCH_MODE_AGENTIC)
                )
                steps = max(len(found.agentic.sub_queries), len(case.gold))
                kinds = ["simple"] if len(case.gold) == 1 else ["multi-hop"]
                for group in [str(eval_set), *kinds, *["three steps or more"] * (steps >= 3)]:
                    groups[group].append((loop, single))
    return groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", type=EvalSet.named, metavar="SET")
    parser.add_argument("--sample", type=int, default=40, help="questions from each set")
    options = parser.parse_args()
    print("| questions | count | hybrid+rerank p50 | agentic p50 | ratio | agentic p95 |")
    for group, times in asyncio.run(measure(options.sets, options.sample)).items():
        loops, singles = zip(*times, strict=True)
        single, loop = percentile(singles, 0.5), percentile(loops, 0.5)
        print(
            f"| {group} | {len(times)} | {single:.2f} s | {loop:.2f} s | {loop / single:.2f} "
            f"| {percentile(loops, 0.95):.2f} s |"
        )


if __name__ == "__main__":
    main()
