"""Cuts a passage into the stretches that can be quoted."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ponder.conventions.formats import format_of
from ponder.conventions.scores import coverage
from ponder.text import sentences, terms
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Passage
from ponder.v1.evaluation_pb2 import Proof

_FENCE = re.compile(r"^ *(`{3,}|~{3,})( ?[\w+{-][^\n`]*)? *$", re.M)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---$", re.M | re.S)
_TAB = re.compile(r'=== "(.+)"')
# Such as "(Default 100)" after a full stop, which says nothing without the sentence before it.
_ASIDE = re.compile(r" +\([^()]*\)")
_BLOCK = re.compile(r"^.*\S.*(?:\n.*\S.*)*", re.M)
_ITEM = re.compile(r"(?:[-*+|]|\d{1,3}[.)])\s")
_TABLE_ROW = re.compile(r"^\|.*\|(?= *$)", re.M)
_TABLE_HEAD = re.compile(r"^(\|.*)\n\|[ :]*-", re.M)
# Headings, tables' too, rules, directives, comments, link definitions, images and bare HTML.
_LAYOUT = re.compile(
    r"<!--(?s:.*?)-->|^ *(?:#{1,6} .*|(?:\|.*\n(?=\|[ :]*-))?[-=|:+* ]{3,}|\[[^\]]+\]: .*"
    r"|(?:```|~~~|:::|!!!|///|\.\. ).*|\(\S+\)=|\[?!\[.*|<.*>) *$",
    re.M,
)
_CODE_OR_BOLD_MARK = re.compile(r"`|\*\*")


def plain(text: str) -> str:
    """As a short answer is shown: on one line, without the marks of code and bold type."""
    return " ".join(_CODE_OR_BOLD_MARK.sub("", text).split())


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The whole sentences or rows that hold these words."""
    spans = _statements(text)
    touched = [at for at, span in enumerate(spans) if span[0] < end and start < span[1]]
    first, last = touched[0], touched[-1]
    if first and (aside := _ASIDE.match(text, spans[first - 1][1])) and end <= aside.end():
        first -= 1
    return spans[first][0], spans[last][1]


def best_sentence(passage: Passage, asked: str, rarity: Mapping[str, float]) -> tuple[int, int]:
    """The first of those that hold most of what was asked, in prose if there is any."""
    text, wanted = passage.text, terms(asked)
    prose = [(unit.start, unit.end) for unit in units_of(passage) if not unit.is_code]
    spans = prose or _statements(text)
    return max(spans, key=lambda span: coverage(wanted, terms(text[span[0] : span[1]]), rarity))


def code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """A long block is cut between passages, so it may lack either of its fences."""
    opening: re.Match[str] | None = None
    for number, fence in enumerate(_FENCE.finditer(text)):
        if opening is None and number == 0 and _only_closes(text, fence):
            yield 0, fence.end()
        elif opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2]:
            yield opening.start(), fence.end()
            opening = None
    if opening and text[opening.end() :].strip():
        yield opening.start(), len(text)


def _only_closes(text: str, fence: re.Match[str]) -> bool:
    """It names no language, and has a line right above it and none right below."""
    above, below = text[: fence.start()], text[fence.end() :]
    return not fence[2] and bool(above[-2:].strip()) and not below[:2].strip()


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

    @property
    def is_row(self) -> bool:
        return not self.is_code and bool(_TABLE_ROW.fullmatch(self.text))

    @property
    def tab(self) -> str:
        """The name of the tab that it opens, as in `=== "Windows"`."""
        return opened[1] if (opened := _TAB.fullmatch(self.text)) else ""

    @property
    def introduces(self) -> bool:
        spoken = self.passage.source_type == SOURCE_TYPE_TRANSCRIPT
        return bool(self.tab) or (self.text.endswith((":", "...")) and not spoken)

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

    front_matter = None if passage.start else _FRONT_MATTER.match(text)
    copied = front_matter.end() if front_matter else 0
    for start, end in code_blocks(text):
        add_prose(copied, start)
        found.append(Unit(passage, start, end, is_code=True))
        copied = end
    add_prose(copied, len(text))
    return [unit for unit in found if unit.is_code or terms(unit.text)]


def joined_proofs(units: Iterable[Unit], sub_query_id: str) -> list[Proof]:
    """Sentences that follow one another are quoted as one."""
    joined: list[Unit] = []
    for unit in units:
        if joined and joined[-1].runs_into(unit):
            joined[-1] = Unit(unit.passage, joined[-1].start, unit.end)
        else:
            joined.append(unit)
    return [
        Proof(sub_query_id=sub_query_id, passage_id=unit.passage.id, start=unit.start, end=unit.end)
        for unit in joined
    ]


def section_of(passage: Passage) -> tuple[str, ...]:
    """The same for all the passages of one section of one document."""
    return passage.collection, passage.document_id, passage.section


def header_of(row: Unit) -> str:
    """The line that names the columns of a Markdown table's row."""
    above = _TABLE_HEAD.search(row.passage.text[: row.start].rpartition("\n\n")[2])
    return above[1] if above else row.passage.table_header
