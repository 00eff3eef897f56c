"""Finds the stretch of a passage to quote."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ponder.conventions.formats import format_of
from ponder.conventions.scores import coverage
from ponder.text import sentences, terms
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Passage

_CODE_BLOCK = re.compile(r"^ *(`{3,}|~{3,}) ?[\w+-]*(?: [^\n`]*)?\n.*?\n *\1 *$", re.M | re.S)
_BLOCK = re.compile(r"^.*\S.*(?:\n.*\S.*)*", re.M)
_ITEM = re.compile(r"(?:[-*+|]|\d{1,3}[.)])\s")
_TABLE_ROW = re.compile(r"^\|.*\|(?= *$)", re.M)
# Headings, tables' too, rules, directives, comments, link definitions, images and bare HTML.
_LAYOUT = re.compile(
    r"<!--(?s:.*?)-->|^ *(?:#{1,6} .*|(?:\|.*\n(?=\|[ :]*-))?[-=|:+* ]{3,}|\[[^\]]+\]: .*"
    r"|(?:```|~~~|:::|!!!|///|\.\. ).*|\(\S+\)=|\[?!\[.*|<.*>) *$",
    re.M,
)


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The whole sentences or rows that hold these words."""
    touched = [span for span in _statements(text) if span[0] < end and start < span[1]]
    return touched[0][0], touched[-1][1]


def best_sentence(text: str, asked: str, rarity: Mapping[str, float]) -> tuple[int, int]:
    """The first of those that hold most of what was asked."""
    wanted = terms(asked)
    return max(_statements(text), key=lambda s: coverage(wanted, terms(text[s[0] : s[1]]), rarity))


def block_around(text: str, start: int, end: int) -> tuple[int, int]:
    """In source code, the lines that hold these words, from one blank line to the next."""
    touched = [b for b in _BLOCK.finditer(text) if b.start() < end and start < b.end()]
    return touched[0].start(), touched[-1].end()


def _statements(text: str) -> list[tuple[int, int]]:
    """Its sentences, but a table's rows whole."""
    rows = [row.span() for row in _TABLE_ROW.finditer(text)]
    return sorted(rows + sentences(_TABLE_ROW.sub(lambda row: "\n" * len(row[0]), text)))


@dataclass(frozen=True)
class Unit:
    """A sentence, a table's row or a whole code block: the least that can be quoted."""

    passage: Passage
    start: int
    end: int
    is_code: bool = False

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def is_item(self) -> bool:
        return bool(_ITEM.match(self.text))

    def runs_into(self, following: "Unit") -> bool:
        """Whether the two stand together in one paragraph."""
        between = self.passage.text[self.end : following.start]
        adjacent = self.passage.id == following.passage.id and self.end <= following.start
        prose = not (self.is_code or following.is_code or following.is_item)
        wrapped = between.count("\n") <= (self.passage.source_type != SOURCE_TYPE_TRANSCRIPT)
        return adjacent and prose and wrapped and not between.strip()


def units_of(passage: Passage) -> list[Unit]:
    """In order, without the markup that only lays a page out."""
    text = passage.text
    if format_of(passage.source) == "code":
        return [Unit(passage, *block.span(), is_code=True) for block in _BLOCK.finditer(text)]
    found: list[Unit] = []

    def add_prose(start: int, end: int) -> None:
        blanked = _LAYOUT.sub(lambda line: "\n" * len(line[0]), text[start:end])
        found.extend(Unit(passage, start + at, start + to) for at, to in _statements(blanked))

    copied = 0
    for block in _CODE_BLOCK.finditer(text):
        add_prose(copied, block.start())
        found.append(Unit(passage, *block.span(), is_code=True))
        copied = block.end()
    add_prose(copied, len(text))
    return [unit for unit in found if unit.is_code or terms(unit.text)]
