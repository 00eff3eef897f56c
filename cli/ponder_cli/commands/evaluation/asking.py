"""Asking a set's questions."""

from collections.abc import Sequence

from ponder.client import Client
from ponder.codec import Json, from_json
from ponder.conventions.runs import as_failure
from ponder.errors import FailedPrecondition, NotFound, PonderError, Unavailable
from ponder.text import with_heading
from ponder.v1.answer_pb2 import VERDICT_ANSWERED
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID, Filter, Question
from ponder_cli.commands.evaluation import beir, everyday
from ponder_cli.commands.evaluation.scoring import Trial
from ponder_cli.terminal import progress_bar

FIRST_PASSAGE = "first passage"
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


async def converse_all(
    client: Client,
    conversations: Sequence[Sequence[everyday.Case]],
    modes: Sequence[str],
    *,
    forget: bool = False,
) -> dict[str, list[everyday.Trial]]:
    """`forget` deletes each conversation's runs once it is over."""
    trials: dict[str, list[everyday.Trial]] = {mode: [] for mode in modes}
    with progress_bar() as bar:
        task = bar.add_task("Asking", total=len(conversations), detail="")
        for cases in conversations:
            for mode, tried in trials.items():
                tried += (new := await converse(client, cases, mode))
                for trial in new:
                    if forget and trial.run.conversation_id:
                        await client.delete_run(trial.run.search.run_id)
            bar.advance(task)
    return trials


async def converse(
    client: Client, cases: Sequence[everyday.Case], mode: str
) -> list[everyday.Trial]:
    """With the defaults that a user would have."""
    trials: list[everyday.Trial] = []
    for case in cases:
        if mode == FIRST_PASSAGE:
            run = await _first_passage(client, case)
        else:
            earlier = trials[-1].run.conversation_id if trials else None
            options = {"conversationId": earlier or None, **case.filter}
            run = await _run(client, case.question, mode, options)
        trials.append(everyday.Trial(case, run))
    return trials


async def ask(client: Client, text: str, mode: str) -> Run:
    return await _run(client, text, mode, _EVERY_REQUEST)


async def _first_passage(client: Client, case: everyday.Case) -> Run:
    """What answering has to beat: one reranked search, and its best passage as the answer."""
    question = Question(query=case.question, mode=SEARCH_MODE_HYBRID, rerank=True, limit=1)
    question.filter.CopyFrom(from_json(case.filter, Filter))
    try:
        run = Run(search=await client.search(question))
    except NotFound as error:  # Its collection has gone.
        return Run(error=as_failure(error))
    for passage in run.search.results:
        run.answer.verdict, run.answer.text = VERDICT_ANSWERED, with_heading(passage)
        run.answer.citations.add(quote=passage.text)
    return run


async def _run(client: Client, text: str, mode: str, options: Json) -> Run:
    search_mode, _, rerank = mode.partition("+")
    body = {"query": text, "mode": search_mode, "rerank": bool(rerank) or None, **options}
    try:
        return await client.ask(from_json(body, Question))
    except (Unavailable, FailedPrecondition):
        raise  # every other question would fail too
    except PonderError as error:
        return Run(error=as_failure(error))
