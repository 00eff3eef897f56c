"""The figures of `ponder eval` for several sets at once, with parts of the loop turned off.

python -m benchmarks.quality SET... [--variant NAME]... [--json FILE]

The time limit is lifted, so that the figures do not depend on the machine. F1 counts every short
answer, in bold or not, and quotes with none score 0.
"""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks.memo import UNHURRIED, remember_model_outputs
from benchmarks.sets import EvalSet
from ponder.codec import Json
from ponder_cli.commands.evaluation import scoring
from ponder_cli.commands.evaluation.asking import ask
from ponder_cli.commands.evaluation.beir import Case

VARIANTS: dict[str, tuple[str, dict[str, bool]]] = {
    "agentic": ("agentic", {}),
    "hybrid+rerank": ("hybrid+rerank", {}),
    "no-reflection": ("agentic", {"enable_self_reflection": False}),
    "no-replanning": ("agentic", {"enable_replanning": False}),
    "no-hops": ("agentic", {"enable_link_hops": False}),
}
_SHOWN = (
    "recall@2",
    "recall@5",
    "complete@5",
    "ndcg@10",
    "answerF1",
    "shortAnswerGiven",
    "abstainsAnswerable",
    "abstainsUnanswerable",
)
AT_ONCE = 3


async def trials_of(eval_set: EvalSet, variant: str) -> list[scoring.Trial]:
    mode, switches = VARIANTS[variant]
    room = asyncio.Semaphore(AT_ONCE)
    async with eval_set.served(**UNHURRIED, **switches) as client:

        async def trial(case: Case) -> scoring.Trial:
            async with room:
                return scoring.Trial(case, await ask(client, case.text, mode))

        return await asyncio.gather(*map(trial, eval_set.cases()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", type=EvalSet.named, metavar="SET")
    parser.add_argument("--variant", action="append", choices=VARIANTS)
    parser.add_argument("--json", type=Path, help="every figure, by type and score, and the misses")
    options = parser.parse_args()
    remember_model_outputs()
    reports: list[Json] = []
    print("| set | variant |", *(f"{name} |" for name in _SHOWN))
    for variant in options.variant or ["agentic"]:
        for eval_set in options.sets:
            trials = asyncio.run(trials_of(eval_set, variant))
            scores = scoring.score(trials, calibrated=True)
            shown = (f"{scores['overall'][name]} |" for name in _SHOWN)
            print(f"| {eval_set} | {variant} |", *shown, flush=True)
            misses = list(filter(None, map(scoring.miss, trials)))
            reports.append({"set": str(eval_set), "variant": variant, **scores, "misses": misses})
            if options.json:
                options.json.write_text(json.dumps(reports, indent=1))


if __name__ == "__main__":
    main()
