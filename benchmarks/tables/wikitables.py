"""Questions on single tables, with every answer that each needs."""

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ponder.text import letters

FOLDS = 5
_FIGURE = re.compile(r"[-+−]?[$£€]?(\d[\d,]*(?:\.\d+)?|\.\d+)(?:\s?[a-z%]+\.?)?")
_REMARK = re.compile(r"\s*[(\[].*?[)\]]\s*$")


@dataclass(frozen=True)
class Case:
    file: str
    question: str
    answers: Sequence[str]

    @property
    def fold(self) -> int:
        """All the questions on one table are in one."""
        return zlib.crc32(self.file.encode()) % FOLDS

    def is_answered_by(self, given: Sequence[str]) -> bool:
        """All of them and no other, but for case, marks, units and a remark in brackets."""
        return set(map(_plain, given)) == set(map(_plain, self.answers))


def read_cases(folder: Path) -> list[Case]:
    lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    return [Case(**json.loads(line)) for line in lines]


def _plain(answer: str) -> str | float:
    bare = _REMARK.sub("", answer).strip().lower() or answer
    figure = _FIGURE.fullmatch(bare)
    return round(float(figure[1].replace(",", "")), 2) if figure else letters(bare)
