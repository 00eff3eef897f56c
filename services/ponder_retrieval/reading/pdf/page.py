"""What is known of a page, whether its words came from a text layer or from OCR.

Lengths are in points, and grow to the right and down the page.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Iterable[Sequence[float]]) -> "Box":
        across, down = zip(*points, strict=True)
        return cls(min(across), min(down), max(across), max(down))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def touches(self, other: "Box", within: float = 0) -> bool:
        return (
            self.left - within <= other.right
            and other.left - within <= self.right
            and self.top - within <= other.bottom
            and other.top - within <= self.bottom
        )

    def joined(self, other: "Box") -> "Box":
        return Box.around([self[:2], self[2:], other[:2], other[2:]])

    def turned(self, turns: int) -> "Box":
        """As it lies once text that is so many quarter turns anticlockwise has been set upright."""
        box = self
        for _ in range(turns % 4):
            box = Box(-box.bottom, box.left, -box.top, box.right)
        return box


@dataclass(slots=True)
class Word:
    """`box` is where it is displayed. The other lengths are as if its line were upright."""

    text: str
    box: Box
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    monospaced: bool = False
    turns: int = 0  # Quarter turns from the rest of the page.
    apart: bool = False  # More than a space may part it from the last: it may begin a cell.


@dataclass(slots=True, eq=False)
class Run:
    """Words that follow each other closely on one line, or a table in its place among them."""

    text: str
    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    monospaced: bool = False
    turns: int = 0
    stands_alone: bool = False  # It is no line of a longer paragraph.
    aside: bool = False  # A note or a running head, past which a sentence goes on.
    table: "Table | None" = None

    @classmethod
    def of(cls, words: list[Word]) -> "Run":
        # So that a footnote's mark does not speak for its line.
        usual = max(words, key=lambda word: len(word.text))
        return cls(
            " ".join([word.text for word in words]),
            words,
            min([word.left for word in words]),
            max([word.right for word in words]),
            usual.baseline,
            usual.size,
            all(word.bold for word in words),
            all(word.monospaced for word in words),
            usual.turns,
        )


@dataclass
class TableCell:
    lines: list[Run]
    column: int
    columns: int = 1
    rows: int = 1


@dataclass
class Table:
    rows: list[list[TableCell]]  # Each has the cells that begin in it.
    header_rows: int
    columns: list[float]  # Where each begins.


@dataclass
class Page:
    width: float
    height: float
    runs: list[Run] = field(default_factory=list)  # In the order in which they are drawn.
    rules: list[Box] = field(default_factory=list)  # Straight lines, turned as the runs are.
    shades: list[Box] = field(default_factory=list)  # Filled areas, turned likewise.
    values: list[Run] = field(default_factory=list)  # What is filled in, or typed over the page.
    notes: list[Run] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)  # Those that have not been read.
    left_out: Counter[str] = field(default_factory=Counter)
    needs_ocr: bool = False
    too_large_for_ocr: bool = False
    read_by_ocr: bool = False


def runs_of(words: Iterable[Word]) -> list[Run]:
    groups: list[list[Word]] = []
    for word in words:
        if groups and _follows(groups[-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [Run.of(group) for group in groups]


def _follows(words: list[Word], word: Word) -> bool:
    first, last = words[0], words[-1]
    size = max(first.size, last.size, word.size)
    if last.turns != word.turns or word.left - last.right >= 0.8 * size:
        return False
    rise = min(abs(first.baseline - word.baseline), abs(last.baseline - word.baseline))
    in_next_cell = word.apart and word.size == first.size == last.size
    return rise < (0.3 if in_next_cell else 0.6) * size and word.right > first.left - size


def level(run: Run, other: Run) -> bool:
    return abs(run.baseline - other.baseline) < 0.6 * max(run.size, other.size)


def rows_of(runs: Iterable[Run]) -> list[list[Run]]:
    """Those that are level with each other, from the top and from the left."""
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if rows and run.baseline - rows[-1][0].baseline < 0.45 * max(run.size, rows[-1][0].size):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]
