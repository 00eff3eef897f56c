"""The command itself: index the corpus, ask each question in each mode, and report."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ponder.codec import Json
from ponder.errors import InvalidInput
from ponder.settings import load_settings
from ponder_cli.commands.evaluation import beir, scoring
from ponder_cli.commands.evaluation.asking import ask_all
from ponder_cli.commands.evaluation.corpus import Corpus, open_indexed
from ponder_cli.commands.evaluation.scoring import Trial
from ponder_cli.commands.evaluation.tables import print_report
from ponder_cli.terminal import counted, print_json, print_warning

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

    async with open_indexed(corpus, settings, options.data) as client:
        trials = await ask_all(client, cases, options.modes)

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
