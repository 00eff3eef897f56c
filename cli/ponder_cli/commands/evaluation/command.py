"""The command itself: index the corpus, ask each question in each mode, and report."""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ponder.codec import Json
from ponder.errors import InvalidInput
from ponder.settings import load_settings
from ponder_cli.commands.evaluation import beir, everyday, scoring
from ponder_cli.commands.evaluation.asking import FIRST_PASSAGE, ask_all, converse_all
from ponder_cli.commands.evaluation.corpus import Corpus, open_indexed
from ponder_cli.commands.evaluation.tables import print_report
from ponder_cli.connection import open_client
from ponder_cli.terminal import counted, print_json, print_warning

T = TypeVar("T")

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
    if options.misses:
        _write_misses(options.misses, [])  # a path that will not do should cost no wait
    is_everyday = options.folder.is_file() or (options.folder / everyday.QUESTIONS).exists()
    scores, misses = await (_score_everyday if is_everyday else _score_beir)(options)
    report = {"set": options.folder.resolve().name, "blankTitles": options.blank_titles, **scores}
    (print_json if options.as_json else print_report)(report)
    if options.misses:
        _write_misses(options.misses, misses)
    _warn_of_trouble(report)
    return 1 if any(mode["overall"]["failed"] for mode in scores["modes"].values()) else 0


async def _score_beir(options: Options) -> tuple[Json, list[Json]]:
    settings, folder = load_settings(), options.folder
    split = beir.choose_split(folder, options.split)
    cases = _sampled(beir.read_cases(folder, split), options.sample)
    corpus = Corpus.read(folder, settings.ponder_embedder, blank_titles=options.blank_titles)
    async with open_indexed(corpus, settings, options.data) as client:
        trials = await ask_all(client, cases, options.modes)
    modes = {
        mode: scoring.score(tried, calibrated=mode in _CALIBRATED_MODES)
        for mode, tried in trials.items()
    }
    return {"split": split, "documents": corpus.size, "modes": modes}, _misses(trials, scoring.miss)


async def _score_everyday(options: Options) -> tuple[Json, list[Json]]:
    settings, folder = load_settings(), options.folder
    if options.split or options.blank_titles:
        raise InvalidInput("--split and --blank-titles are for a set in BEIR layout.")
    if (of_the_library := folder.is_file()) and options.data:
        raise InvalidInput("--data is for a set with documents. A file is asked of your library.")
    cases = everyday.read_cases(folder if of_the_library else folder / everyday.QUESTIONS)
    conversations = _sampled(everyday.conversations(cases), options.sample)
    if of_the_library:
        opening = open_client(settings)
    else:
        corpus = Corpus.of_files(folder / everyday.DOCUMENTS, settings.ponder_embedder)
        opening = open_indexed(corpus, settings, options.data)
    async with opening as client:
        asked_in = [FIRST_PASSAGE, *options.modes]
        # Left in a library, its runs would count as people's questions.
        trials = await converse_all(client, conversations, asked_in, forget=of_the_library)
        documents = sum(each.document_count for each in await client.list_collections())
    modes = {mode: scoring.everyday_score(tried) for mode, tried in trials.items()}
    misses = _misses(trials, scoring.everyday_miss)
    return {"split": None, "documents": documents, "modes": modes}, misses


def _sampled(items: list[T], count: int | None) -> list[T]:
    return random.Random(0).sample(items, count) if count and count < len(items) else items


def _misses(trials: Mapping[str, Sequence[T]], miss: Callable[[T], Json | None]) -> list[Json]:
    return [
        {"mode": mode, **found}
        for mode, tried in trials.items()
        for found in filter(None, map(miss, tried))
    ]


def _write_misses(path: Path, misses: Sequence[Json]) -> None:
    lines = [json.dumps(miss, ensure_ascii=False) + "\n" for miss in misses]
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
