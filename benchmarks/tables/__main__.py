"""Fits the ranker of table queries, and scores it on tables that each fit leaves out.

    python -m benchmarks.tables WIKITABLES SET [SET ...] [--save]

WIKITABLES has `questions.jsonl` and `docs/`. Each SET is an everyday set of tables.

It calls the query code directly, in five folds, and counts only a result that is the whole answer.
The shipped ranker is fitted on 2,799 questions about 300 tables of WikiTableQuestions, the 28
fitted everyday sets and Northwind's, without follow-ups. The features were designed by reading
misses on all of those. A refit takes four minutes, and moves a figure by about a point.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.everyday.sets import EverydaySet
from benchmarks.tables import training, wikitables
from benchmarks.tables.examples import Example, of_everyday, of_wikitables
from benchmarks.tables.wikitables import FOLDS
from ponder.settings import load_settings
from ponder_retrieval.querying.ranker import SHIPPED, Ranker
from ponder_retrieval.querying.readings import chance_by
from ponder_retrieval.querying.tabulating import GIVEN, SURE

THRESHOLDS = sorted({0.4, 0.5, 0.6, 0.7, GIVEN, SURE})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikitables", type=Path, metavar="WIKITABLES")
    parser.add_argument("sets", nargs="+", type=EverydaySet.named, metavar="SET")
    parser.add_argument("--save", action="store_true", help="replace the shipped ranker")
    options = parser.parse_args()

    examples = examples_of(options.wikitables, options.sets)
    lessons = training.Lessons(examples)
    *by_fold, whole = map(lessons.network_without, [*range(FOLDS), None])
    judged = [lessons.judged(each, by_fold[each.fold]) for each in examples]
    for name, is_everyday in (("wikitables", False), ("everyday, no follow-ups", True)):
        print(
            f"\n{name}\n| From a chance of | Right of answerable | Right of given |\n|---|---|---|"
        )
        print(*rows_of(judged, is_everyday), sep="\n")
    if options.save:
        embedder = load_settings().ponder_embedder.removeprefix("local:")
        trust = training.trust_in(judged)
        Ranker(embedder, lessons.places, whole.weights, whole.output, trust).save(SHIPPED)


def examples_of(folder: Path, sets: Sequence[EverydaySet]) -> list[Example]:
    cases = wikitables.read_cases(folder)
    with ProcessPoolExecutor(2) as pool:
        jobs = [
            pool.submit(of_wikitables, folder, [case for case in cases if case.fold == fold])
            for fold in range(FOLDS)
        ]
        jobs += [pool.submit(of_everyday, each, at % FOLDS) for at, each in enumerate(sets)]
        return [example for job in jobs for example in job.result()]


def rows_of(judged: Sequence[training.Judged], is_everyday: bool) -> list[str]:
    """The trust is fitted without each fold too."""
    outcomes = []
    for fold in range(FOLDS):
        trust = training.trust_in([each for each in judged if each.example.fold != fold])
        own = (j for j in judged if (j.example.fold, j.example.is_everyday) == (fold, is_everyday))
        outcomes += [(chance_by(trust, each.signs), each) for each in own if each.signs]
    asked = sum(j.example.is_answerable for j in judged if j.example.is_everyday == is_everyday)
    rows = []
    for least in THRESHOLDS:
        given = [each.is_right for chance, each in outcomes if chance >= least]
        rows.append(
            f"| {least} | {sum(given) / asked:.1%} of {asked} | {sum(given) / len(given):.1%} |"
        )
    return rows


if __name__ == "__main__":
    main()
