"""Reading a set in BEIR layout: corpus.jsonl, queries.jsonl and qrels/SPLIT.tsv."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ponder.errors import InvalidInput

UNANSWERABLE = "unanswerable"
UNTYPED = "untyped"


@dataclass(frozen=True)
class Case:
    """A question and its labels. Only `text` may reach the product."""

    id: str
    text: str
    type: str
    answers: tuple[str, ...]
    gold: Mapping[str, float]  # grades by document; empty if it cannot be answered


def choose_split(folder: Path, wanted: str | None) -> str:
    present = sorted(path.stem for path in folder.glob("qrels/*.tsv"))
    for split in [wanted] if wanted else ["dev", "test"]:
        if split in present:
            return split
    fix = f"Choose --split {' or '.join(present)}." if present else "Is it a set in BEIR layout?"
    raise InvalidInput(f"{folder} has no qrels/{wanted or 'dev'}.tsv. {fix}")


def read_cases(folder: Path, split: str) -> list[Case]:
    """The questions that the split judges, and those that are marked as unanswerable."""
    qrels, path = _read_qrels(folder / "qrels" / f"{split}.tsv"), folder / "queries.jsonl"
    cases = []
    for query in _records(path):
        labels = query["metadata"] if isinstance(query.get("metadata"), dict) else {}
        answers = labels.get("answers") or []
        case = Case(
            id=query["_id"],
            text=query["text"],
            type=str(labels.get("type") or UNTYPED),
            answers=tuple(map(str, answers if isinstance(answers, list) else [answers])),
            gold=qrels.get(query["_id"], {}),
        )
        if case.gold or case.type == UNANSWERABLE:
            cases.append(case)
    if not any(case.gold for case in cases):
        raise InvalidInput(f"No question of {path} has a relevant document in qrels/{split}.tsv.")
    return cases


def read_corpus(folder: Path, *, blank_titles: bool) -> Iterator[dict[str, Any]]:
    for document in _records(folder / "corpus.jsonl"):
        yield document | {"title": ""} if blank_titles else document


def _read_qrels(path: Path) -> dict[str, dict[str, float]]:
    qrels: dict[str, dict[str, float]] = defaultdict(dict)
    for number, line in numbered_lines(path):
        try:
            query, document, grade = line.split("\t")
            if float(grade) > 0:
                qrels[query][document] = float(grade)
        except ValueError:
            if number > 1:  # the first may be a header
                raise InvalidInput(
                    f"{path}, line {number}, should be query-id, corpus-id and score, with tabs."
                ) from None
    return qrels


def _records(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in numbered_lines(path):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        match record:
            case {"_id": str() | int() as key, "text": str()}:
                yield {**record, "_id": str(key)}
            case _:
                raise InvalidInput(f"{path}, line {number}, should be JSON with `_id` and `text`.")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            yield from ((n, line.strip()) for n, line in enumerate(lines, 1) if line.strip())
    except OSError as error:
        raise InvalidInput(
            f"Cannot read {path}: {error.strerror}. A set has corpus.jsonl, queries.jsonl and "
            "qrels/, or else docs/ and questions.jsonl."
        ) from None
