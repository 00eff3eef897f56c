"""A set of everyday questions: docs/, and questions.jsonl with the words that an answer needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ponder.errors import InvalidInput
from ponder.text import fold
from ponder.v1.answer_pb2 import VERDICT_ANSWERED, VERDICT_PARTIAL
from ponder.v1.runs_pb2 import Run
from ponder_cli.commands.evaluation.beir import numbered_lines

QUESTIONS, DOCUMENTS = "questions.jsonl", "docs"

_LONGEST, _LONGEST_ACCOUNT = 1200, 2500
_ACCOUNTS = ("summary", "list", "decision", "compare", "howto")
_IGNORED = re.compile(r"(?<!\\)\[\d+\]|[*_`\\]|(?<=\d),(?=\d{3})")


class Case(BaseModel, frozen=True):
    """A question and its labels. Only `question` may reach the product."""

    question: str
    must: list[list[str]]  # A right answer holds a string of each list. Empty: only a decline is.
    must_not: list[str] = Field(default=[], alias="mustNot")
    short: list[str] | None = None  # The short answers that are right, if they are labelled.
    kind: str = "untyped"
    follows: bool = False

    def is_answered_by(self, text: str) -> bool:
        needed = all(_holds_any(text, wordings) for wordings in self.must)
        return bool(self.must) and needed and not _holds_any(text, self.must_not)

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
        if not self.case.must:
            return not self.given and not self.run.HasField("error")
        fits = len(text) <= (_LONGEST_ACCOUNT if self.case.kind in _ACCOUNTS else _LONGEST)
        return self.given and fits and self.case.is_answered_by(text)

    @property
    def short_answer(self) -> str:
        return self.run.answer.short_answer if self.given else ""

    @property
    def misleads(self) -> bool:
        short = self.short_answer
        return bool(short) and not (self.right and self.case.is_short_answer(short))


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in numbered_lines(path):
        try:
            cases.append(Case.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            raise InvalidInput(
                f"{path}, line {number}, should be JSON with `question` and `must`, a list of "
                f"lists of strings. {' '.join(map(str, first['loc'][:1]))} {first['msg']}."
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
