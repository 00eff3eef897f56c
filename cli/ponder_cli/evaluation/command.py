"""The command itself: index the corpus, ask each question in each mode, and report."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ponder.client import Client
from ponder.codec import Json, from_json
from ponder.errors import FailedPrecondition, InvalidInput, PonderError, Unavailable
from ponder.settings import Settings, load_settings
from ponder.v1.runs_pb2 import Failure, Run
from ponder.v1.search_pb2 import Question
from ponder_cli.connection import open_client
from ponder_cli.evaluation import beir, scoring
from ponder_cli.evaluation.corpus import Corpus
from ponder_cli.evaluation.scoring import Trial
from ponder_cli.evaluation.tables import print_report
from ponder_cli.terminal import counted, print_json, print_warning, progress_bar

# With no floor, one run gives both a ranking and an answer.
_EVERY_REQUEST = {"threshold": 0, "limit": 20}
_CALIBRATED_MODES = ("hybrid+rerank", "agentic")


@dataclass(frozen=True)
class Options:
    folder: Path
    modes: Sequence[str]
    split: str | None
    sample: int | None
    blank_titles: bool
    data: Path | None
    misses: Path | None
    as_json: bool


async def evaluate(options: Options) -> int:
    settings, folder = load_settings(), options.folder
    split = beir.choose_split(folder, options.split)
    cases = beir.read_cases(folder, split)
    if options.sample and options.sample < len(cases):
        cases = random.Random(0).sample(cases, options.sample)
    corpus = Corpus.read(folder, settings.ponder_embedder, blank_titles=options.blank_titles)
    if options.misses:
        _write_misses(options.misses, {})  # a path that will not do should cost no wait

    data = (options.data or settings.ponder_model_cache / "eval" / corpus.fingerprint).absolute()
    async with open_client(_apart(settings, data)) as client:
        await corpus.index(client, data)
        trials = await _ask_all(client, cases, options.modes)

    report: Json = {
        "set": folder.resolve().name,
        "split": split,
        "blankTitles": options.blank_titles,
        "documents": corpus.size,
        "modes": {
            mode: scoring.score(tried, calibrated=mode in _CALIBRATED_MODES)
            for mode, tried in trials.items()
        },
    }
    (print_json if options.as_json else print_report)(report)
    if options.misses:
        _write_misses(options.misses, trials)
    _warn_of_trouble(report)
    return 1 if any(scores["overall"]["failed"] for scores in report["modes"].values()) else 0


def _apart(settings: Settings, data: Path) -> Settings:
    """The user's models and thresholds, but not their library, history, server or keys."""
    left_out = (
        "ponder_url",
        "ponder_api_key",
        "ponder_api_keys",
        "ponder_api_keys_file",
        "nats_url",
    )
    return settings.model_copy(update={"ponder_data": data, **dict.fromkeys(left_out)})


async def _ask_all(
    client: Client, cases: Sequence[beir.Case], modes: Sequence[str]
) -> dict[str, list[Trial]]:
    """One at a time, and the modes in turn, so that a busy spell slows them all alike."""
    trials: dict[str, list[Trial]] = {mode: [] for mode in modes}
    with progress_bar() as bar:
        task = bar.add_task("Asking", total=len(cases), detail="")
        for number, case in enumerate(cases, 1):
            bar.update(task, detail=f"question {number:,} of {len(cases):,}")
            for mode, tried in trials.items():
                tried.append(Trial(case, await _ask(client, case.text, mode)))
            bar.advance(task)
    return trials


async def _ask(client: Client, text: str, mode: str) -> Run:
    search_mode, _, rerank = mode.partition("+")
    body = {"query": text, "mode": search_mode, "rerank": bool(rerank) or None, **_EVERY_REQUEST}
    try:
        return await client.ask(from_json(body, Question))
    except (Unavailable, FailedPrecondition):
        raise  # every other question would fail too
    except PonderError as error:
        return Run(error=Failure(code=error.code, message=str(error)))


def _write_misses(path: Path, trials: Mapping[str, Sequence[Trial]]) -> None:
    lines = [
        json.dumps({"mode": mode, **miss}, ensure_ascii=False) + "\n"
        for mode, tried in trials.items()
        for miss in filter(None, map(scoring.miss, tried))
    ]
    try:
        path.write_text("".join(lines), encoding="utf-8", errors="replace")
    except OSError as error:
        raise InvalidInput(f"Cannot write --misses {path}: {error.strerror}.") from None


def _warn_of_trouble(report: Json) -> None:
    for mode, scores in report["modes"].items():
        if failed := scores["overall"]["failed"]:
            print_warning(
                f"{mode}: {counted(failed, 'run')} failed and scored 0. --misses says why."
            )
        if impaired := scores["overall"]["impaired"]:
            print_warning(
                f"{mode}: {counted(impaired, 'run')} lost a service or ran out of time. "
                "On a busy machine, raise AGENTIC_TIMEOUT_MS."
            )
