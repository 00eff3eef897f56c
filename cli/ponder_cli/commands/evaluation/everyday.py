"""Everyday questions, each a line of JSON with what its answer needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from ponder.codec import Json, from_json
from ponder.errors import InvalidInput
from ponder.text import fold
from ponder.v1.answer_pb2 import VERDICT_ANSWERED, VERDICT_PARTIAL
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Filter
from ponder_cli.commands.evaluation.beir import numbered_lines

QUESTIONS, DOCUMENTS = "questions.jsonl", "docs"

_LONGEST, _LONGEST_ACCOUNT = 1200, 2500
_ACCOUNTS = ("summary", "list", "decision", "compare", "howto")
_IGNORED = re.compile(r"(?<!\\)\[\d+\]|[*_`\\]|(?<=\d),(?=\d{3})")


class Rejected(BaseModel, frozen=True):
    """A reply that was rated badly, which does not say what a right one would be."""

    declined: bool = False
    short: str = ""
    quotes: list[str] = []


class Case(BaseModel, frozen=True):
    """A question and its labels. Only `question` and `filter` may reach the product."""

    question: str
    filter: Json = {}
    must: list[list[str]] = []  # A right answer holds one of each list. Empty: only a decline is.
    must_cite: list[str] = Field(default=[], alias="mustCite")  # It quotes one, or a part of one.
    rejected: Rejected | None = None
    must_not: list[str] = Field(default=[], alias="mustNot")
    short: list[str] | None = None  # The short answers that are right, if they are labelled.
    kind: str = "untyped"
    follows: bool = False

    @field_validator("filter")
    @classmethod
    def _check_filter(cls, given: Json) -> Json:
        try:
            from_json(given, Filter)
        except InvalidInput as error:
            raise ValueError(str(error).rstrip(".")) from None
        return given

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if not (self.is_labelled or self.rejected):
            raise ValueError("It has none of `must`, `mustCite` and `rejected`")
        return self

    @property
    def is_answerable(self) -> bool:
        return bool(self.must or self.must_cite)

    @property
    def is_labelled(self) -> bool:
        """Whether a reply can be told to be right."""
        return self.is_answerable or "must" in self.model_fields_set

    def is_answered_by(self, text: str) -> bool:
        needed = all(_holds_any(text, wordings) for wordings in self.must)
        return self.is_answerable and needed and not _holds_any(text, self.must_not)

    def is_short_answer(self, phrase: str) -> bool:
        """It holds a label, or is part of one. With no labels, the needed words stand in."""
        labels = self.short or [wording for wordings in self.must for wording in wordings]
        if {_plain(phrase), *map(_plain, self.short or [])} & {"yes", "no"}:
            return self.short is None or _plain(phrase) in map(_plain, self.short)
        return _holds_any(phrase, labels) or any(_holds_any(label, [phrase]) for label in labels)


@dataclass(frozen=True)
class Trial:
    case: Case
    run: Run

    @property
    def given(self) -> bool:
        return self.run.answer.verdict in (VERDICT_ANSWERED, VERDICT_PARTIAL)

    @property
    def right(self) -> bool:
        text = self.run.answer.text
        if not self.case.is_answerable:
            return not self.given and not self.run.HasField("error")
        if self.case.must_cite:  # The answer that it comes from may have been long.
            return self.given and self._cites_what_it_must and self.case.is_answered_by(text)
        fits = len(text) <= (_LONGEST_ACCOUNT if self.case.kind in _ACCOUNTS else _LONGEST)
        return self.given and fits and self.case.is_answered_by(text)

    @property
    def _cites_what_it_must(self) -> bool:
        needed = list(map(_plain, self.case.must_cite))
        return any(one in quote or quote in one for quote in self._quotes for one in needed)

    @property
    def _quotes(self) -> set[str]:
        return {_plain(citation.quote) for citation in self.run.answer.citations} - {""}

    @property
    def repeats_rejected(self) -> bool:
        """A run that failed is no better."""
        rejected = self.case.rejected
        if not rejected or not self.given:
            return bool(rejected and (rejected.declined or self.run.HasField("error")))
        if rejected.short:
            return _plain(self.short_answer) == _plain(rejected.short)
        quotes = set(map(_plain, rejected.quotes)) - {""}
        return not (rejected.declined or self.short_answer) and self._quotes == quotes

    @property
    def short_answer(self) -> str:
        return self.run.answer.short_answer if self.given else ""

    @property
    def misleads(self) -> bool:
        short = self.short_answer
        if self.case.must_cite and not (self.case.must or self.case.short):
            return bool(short) and not self.right
        return bool(short) and not (self.right and self.case.is_short_answer(short))


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in numbered_lines(path):
        try:
            cases.append(Case.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ")
            raise InvalidInput(
                f"{path}, line {number}, should be JSON with `question` and `must`, a list of "
                f"lists of strings. {' '.join([*map(str, first['loc'][:1]), reason])}."
            ) from None
    if not cases:
        raise InvalidInput(f"{path} has no question.")
    return cases


def conversations(cases: Iterable[Case]) -> list[list[Case]]:
    found: list[list[Case]] = []
    for case in cases:
        if case.follows and found:
            found[-1].append(case)
        else:
            found.append([case])
    return found


def _holds_any(text: str, wordings: Iterable[str]) -> bool:
    """A number counts only whole: 25 is not in 250 or in 1.25."""
    plain = _plain(text)
    for wording in filter(None, map(_plain, wordings)):
        before = r"(?<!\d)(?<!\d\.)" if wording[0].isdigit() else ""
        zeros = "0*" if re.search(r"\.\d+$", wording) else ""
        after = rf"{zeros}(?!\d)(?!\.\d*[1-9])" if wording[-1].isdigit() else ""
        if re.search(before + re.escape(wording) + after, plain):
            return True
    return False


def _plain(text: str) -> str:
    return " ".join(fold(_IGNORED.sub("", text)).replace("’", "'").split())
