"""Asks the same multi-hop questions with and without a language model.

    python -m benchmarks.language_model FOLDER RESULTS.jsonl [--count 20] [--report]

FOLDER is a set in BEIR layout, whose corpus is already in PONDER_DATA's default collection. Run it
once with PONDER_LLM set and once without. Each result is appended as it comes, and a question that
has one is skipped, so a slow run can be stopped and taken up again.

The figures in the manual are from llama.cpp, serving SmolLM2-1.7B-Instruct at Q8_0 with a context
of 8,192. Both timeouts were lifted, and the PONDER_LLM_ settings were TEMPERATURE=0, PASSAGES=2,
MAX_CALLS=5 and MAX_OUTPUT_TOKENS=200.
"""

import argparse
import asyncio
import json
import random
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

from ponder.codec import to_json
from ponder.settings import load_settings
from ponder.v1.search_pb2 import Question
from ponder_cli.commands.evaluation import measures
from ponder_cli.commands.evaluation.beir import Case, choose_split, read_cases
from ponder_cli.connection import open_client


def sample(folder: Path, count: int) -> list[Case]:
    cases = read_cases(folder, choose_split(folder, None))
    multi_hop = [case for case in cases if len(case.gold) > 1]
    random.Random(0).shuffle(multi_hop)
    return multi_hop[:count]


def read_runs(results: Path) -> dict[str, dict[str, Any]]:
    """By model, then by question."""
    runs: dict[str, dict[str, Any]] = {}
    for line in results.read_text().splitlines() if results.exists() else []:
        result = json.loads(line)
        runs.setdefault(result["llm"], {})[result["id"]] = result["run"]
    return runs


async def ask_all(cases: list[Case], results: Path) -> None:
    settings = load_settings()
    done = read_runs(results).get(settings.ponder_llm, {})
    async with open_client(settings) as client:
        for case in (case for case in cases if case.id not in done):
            run = await client.ask(Question(query=case.text, threshold=0))
            result = {"llm": settings.ponder_llm, "id": case.id, "run": to_json(run)}
            with results.open("a") as lines:
                print(json.dumps(result), file=lines)


def measured(case: Case, run: dict[str, Any]) -> dict[str, float]:
    ranking = measures.distinct(passage["documentId"] for passage in run["results"])
    answer = run["answer"]
    return {
        "recall@2": measures.recall(ranking, case.gold, 2),
        "recall@5": measures.recall(ranking, case.gold, 5),
        "all evidence in 5": measures.complete(ranking, case.gold, 5),
        "exact match": measures.exact_match(answer["shortAnswer"], case.answers),
        "F1": measures.answer_f1(answer["shortAnswer"], case.answers),
        "answered": answer["verdict"] == "answered",
        "fully supported": all(section["supported"] for section in answer["sections"]),
        "calls": run["usage"]["llmCalls"],
        "tokens": int(run["usage"]["llmTokens"]),
        "seconds": run["timings"]["totalMs"] / 1000,
    }


def report(cases: list[Case], results: Path) -> None:
    """Means, over the questions that every model has finished."""
    runs = read_runs(results)
    finished = [case for case in cases if all(case.id in own for own in runs.values())]
    for llm, own in runs.items() if finished else ():
        rows = [measured(case, own[case.id]) for case in finished]
        print(f"{llm}, {len(finished)} questions")
        for name in rows[0]:
            print(f"  {name:<18} {statistics.mean(row[name] for row in rows):.2f}")
        losses = Counter(name for case in finished for name in own[case.id]["degraded"])
        print(f"  {'degraded':<18} {dict(losses)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--report", action="store_true", help="ask nothing new")
    options = parser.parse_args()
    cases = sample(options.folder, options.count)
    if not options.report:
        asyncio.run(ask_all(cases, options.results))
    report(cases, options.results)


if __name__ == "__main__":
    main()
