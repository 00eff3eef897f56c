"""Asking a set's questions."""

from collections.abc import Sequence

from ponder.client import Client
from ponder.codec import from_json
from ponder.conventions.runs import as_failure
from ponder.errors import FailedPrecondition, PonderError, Unavailable
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Question
from ponder_cli.commands.evaluation import beir
from ponder_cli.commands.evaluation.scoring import Trial
from ponder_cli.terminal import progress_bar

# With no floor, one run gives both a ranking and an answer.
_EVERY_REQUEST = {"threshold": 0, "limit": 20}


async def ask_all(
    client: Client, cases: Sequence[beir.Case], modes: Sequence[str]
) -> dict[str, list[Trial]]:
    """One at a time, and the modes in turn, so that a busy spell slows them all alike."""
    trials: dict[str, list[Trial]] = {mode: [] for mode in modes}
    with progress_bar() as bar:
        task = bar.add_task("Asking", total=len(cases), detail="")
        for number, case in enumerate(cases, 1):
            bar.update(task, detail=f"question {number:,} of {len(cases):,}")
            for mode, tried in trials.items():
                tried.append(Trial(case, await ask(client, case.text, mode)))
            bar.advance(task)
    return trials


async def ask(client: Client, text: str, mode: str) -> Run:
    search_mode, _, rerank = mode.partition("+")
    body = {"query": text, "mode": search_mode, "rerank": bool(rerank) or None, **_EVERY_REQUEST}
    try:
        return await client.ask(from_json(body, Question))
    except (Unavailable, FailedPrecondition):
        raise  # every other question would fail too
    except PonderError as error:
        return Run(error=as_failure(error))
