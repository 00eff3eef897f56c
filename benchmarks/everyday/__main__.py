"""Scores everyday questions over several sets, beside quoting the first passage.

python -m benchmarks.everyday FOLDER... [--variant NAME]... [--without DIR] [--misses FILE]
"""

import argparse
import asyncio
import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from benchmarks.everyday.sets import EverydaySet
from benchmarks.memo import remember_model_outputs
from ponder_cli.commands.evaluation import scoring
from ponder_cli.commands.evaluation.asking import FIRST_PASSAGE
from ponder_cli.commands.evaluation.everyday import Trial

VARIANTS: dict[str, tuple[str, dict[str, bool]]] = {
    "agentic": ("agentic", {}),
    "first-passage": (FIRST_PASSAGE, {}),
    "no-reflection": ("agentic", {"enable_self_reflection": False}),
}
_SHOWN = ("right", "givenWrong", "shortAnswerGiven", "shortAnswerWrong", "abstainsUnanswerable")
_BANDS = (0, 0.6, 0.75, 0.9, 1.01)


def print_row(name: str, variant: str, trials: Sequence[Trial]) -> None:
    figures = scoring.everyday_figures(trials)
    print(f"| {name} | {variant} |", *(f"{figures[key]} |" for key in _SHOWN), flush=True)


def print_calibration(trials: Sequence[Trial]) -> None:
    rated = [(t.run.answer.quality, t.right) for t in trials if t.run.answer.HasField("quality")]
    for low, high in pairwise(_BANDS):
        if inside := [right for quality, right in rated if low <= quality < high]:
            print(f"quality from {low}: {sum(inside) / len(inside):.0%} right, of {len(inside)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", type=EverydaySet.named, metavar="FOLDER")
    parser.add_argument("--variant", action="append", choices=VARIANTS)
    parser.add_argument("--without", type=Path, help="calibrations that benchmarks.fit left there")
    parser.add_argument("--misses", type=Path, help="a JSON line for each that went wrong")
    options = parser.parse_args()
    remember_model_outputs()
    misses = []
    print("| set | variant |", *(f"{name} |" for name in _SHOWN))
    for variant in options.variant or ["agentic"]:
        mode, switches = VARIANTS[variant]
        pooled: list[Trial] = []
        for each in options.sets:
            unseen = options.without and not each.is_held_out
            calibration = options.without / f"{each}.json" if unseen else None
            trials = asyncio.run(each.trials(mode, ponder_calibration=calibration, **switches))
            print_row(str(each), variant, trials)
            pooled += trials
            found = filter(None, map(scoring.everyday_miss, trials))
            misses += [{"set": str(each), "variant": variant, **miss} for miss in found]
        print_row("all", variant, pooled)
        print_calibration(pooled)
    if options.misses:
        options.misses.write_text("".join(f"{json.dumps(miss)}\n" for miss in misses))


if __name__ == "__main__":
    main()
