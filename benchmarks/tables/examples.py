"""Lists every reading of each question, and runs it to see whether it is right."""

import asyncio
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.everyday.sets import EverydaySet
from benchmarks.memo import remember_model_outputs
from benchmarks.tables import wikitables
from ponder.models import Models
from ponder.settings import load_settings
from ponder.v1.documents_pb2 import Document
from ponder.v1.search_pb2 import Usage
from ponder_cli.commands.evaluation.everyday import Case
from ponder_retrieval.querying.clauses import Features
from ponder_retrieval.querying.descriptions import descriptions_in
from ponder_retrieval.querying.engine import Result, result_of
from ponder_retrieval.querying.fields import Source
from ponder_retrieval.querying.links import Links, Meanings, texts_of_question, texts_of_view
from ponder_retrieval.querying.question import question_of
from ponder_retrieval.querying.readings import Outline, answer_of, described, outline_of
from ponder_retrieval.querying.sources import source_of
from ponder_retrieval.querying.views import View, is_dictionary
from ponder_retrieval.querying.wording import operation_of
from ponder_retrieval.reading import read_file
from ponder_retrieval.tables.building import tables_of
from ponder_retrieval.tables.sheet import Sheet


class Outcome(NamedTuple):
    said: str
    answer: Hashable = None  # None where it gives nothing.
    is_right: bool = False
    outline: Outline | None = None


class Described:
    """The features of a question's readings, a row for each. As dicts they would take gigabytes."""

    def __init__(self, readings: Sequence[Features]) -> None:
        places: dict[str, int] = {}
        columns = [places.setdefault(name, len(places)) for each in readings for name in each]
        values = np.array([value for each in readings for value in each.values()], np.float32)
        ends = np.cumsum([0, *map(len, readings)])
        self.matrix = sparse.csr_matrix((values, columns, ends), (len(readings), len(places)))
        self.names = list(places)

    def of(self, at: int) -> Features:
        row = self.matrix[at]
        return {self.names[n]: float(v) for n, v in zip(row.indices, row.data, strict=True)}


@dataclass
class Example:
    origin: str  # A table of wikitables, or an everyday set.
    fold: int
    question: str
    is_everyday: bool
    is_answerable: bool
    features: Described
    outcomes: list[Outcome]


def of_wikitables(folder: Path, cases: Sequence[wikitables.Case]) -> list[Example]:
    found = []
    for file, own in groupby(sorted(cases, key=lambda case: case.file), lambda case: case.file):
        views = _views_of([folder / "docs" / file])
        for case in own:
            listed = _listed(case.question, views, lambda r, c=case: c.is_answered_by(r.answers))
            found.append(Example(file, case.fold, case.question, False, True, *listed))
    return found


def of_everyday(each: EverydaySet, fold: int) -> list[Example]:
    """A follow-up is left out: it is ranked only once it has been made to stand alone."""
    views = _views_of(sorted(path for path in (each.folder / "docs").rglob("*") if path.is_file()))
    found = []
    for case in (case for case in each.cases() if not case.follows):
        listed = _listed(case.question, views, lambda result, c=case: _meets(c, result))
        found.append(Example(str(each), fold, case.question, True, bool(case.must), *listed))
    return found


def _meets(case: Case, result: Result) -> bool:
    if case.short and len(result.answers) == 1:
        if result.number is not None and {f"{result.number:.{n}f}" for n in (2, 3)} & {*case.short}:
            return True
        return Case(question="", must=[case.short]).is_answered_by(result.answers[0]) or (
            not case.must[1:] and case.is_answered_by(result.answers[0])
        )
    groups = [f"{group.name} {group.value:.2f}" for group in result.groups[:10]]
    told = groups if case.kind == "compare" or len(groups) == len(result.answers) else []
    few = len(result.answers) <= len(case.must) or (len(result.answers) == 1 and told)
    return bool(few) and case.is_answered_by(" | ".join([*result.answers, *told]))


def _listed(
    typed: str, views: Sequence[View], is_right: Callable[[Result], bool]
) -> tuple[Described, list[Outcome]]:
    question = question_of(typed, date.today())
    texts = [*texts_of_question(question), *(t for view in views for t in texts_of_view(view))]
    meanings = _meanings().of(texts)
    candidates, features = described([Links(question, view, meanings) for view in views])
    outcomes = []
    for candidate in candidates:
        said, result = operation_of(candidate.query), result_of(candidate.query)
        given = (
            (answer_of(result), is_right(result), outline_of(candidate, result)) if result else ()
        )
        outcomes.append(Outcome(said, *given))
    return Described(features), outcomes


def _views_of(paths: Iterable[Path]) -> list[View]:
    read = (each for path in paths for each in read_file(path.name, path.read_bytes()))
    documents = [each for each in read if isinstance(each, Document)]
    sources: list[Source] = []
    for document in documents:
        for table, image in tables_of(document):
            source = source_of(document, Sheet(table, image))
            others = (
                other.text
                for other in documents
                if other is not document and len(other.text) < 50_000
            )
            source.descriptions = descriptions_in(others, [c.name for c in table.columns])
            sources += [source] * table.is_sheet
    return [View(source, sources) for source in sources if not is_dictionary(source, sources)]


class _Meanings(dict):
    def __init__(self) -> None:
        remember_model_outputs()
        self._loop = asyncio.new_event_loop()
        self._embedder = self._loop.run_until_complete(Models(load_settings()).embedder())

    def of(self, texts: Iterable[str]) -> Meanings:
        if new := [text for text in dict.fromkeys(texts) if text and text not in self]:
            vectors = self._loop.run_until_complete(self._embedder.embed(new, Usage()))
            self.update(zip(new, vectors, strict=True))
        return self


_meanings = cache(_Meanings)
