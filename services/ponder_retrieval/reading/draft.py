"""Builds a document block by block: its text, and an outline that says what each block is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

from ponder.conventions.rows import line_of
from ponder.v1.documents_pb2 import (
    BLOCK_KIND_CODE,
    BLOCK_KIND_ITEM,
    BLOCK_KIND_PROSE,
    BLOCK_KIND_ROW,
    BlockKind,
    Blocks,
    Document,
    Layout,
    Table,
)
from ponder.v1.json_pb2 import StringList
from ponder_retrieval.reading.decoding import storable
from ponder_retrieval.reading.limits import check_length, check_table
from ponder_retrieval.reading.outline import (
    Heading,
    PageStart,
    could_be_heading,
    could_be_title,
    outline_of,
)

_TYPED_MARKER = re.compile(r"(?:[-*+•◦▪]|\d{1,3}[.)]) ")
_BEFORE_TYPED_ITEM = re.compile(rf"\n(?={_TYPED_MARKER.pattern})")
_DEEPEST = 9


class Draft:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._in_rows = 0
        self._marks: list[Heading | PageStart] = []
        self._tables: list[Table] = []
        self._layouts: list[Layout] = []
        self._blocks = Blocks()
        self._in_list = False
        self._warnings: list[str] = []
        self._left_out: Counter[str] = Counter()

    def warn(self, sentence: str) -> None:
        """For the file's outcome."""
        if sentence not in self._warnings:
            self._warnings.append(sentence)

    def leave_out(self, thing: str, count: int = 1) -> None:
        """Counts what a person would see and the text lacks. `thing` takes an s in the plural."""
        self._left_out[thing] += count

    def page(self, number: int) -> None:
        self._marks.append(PageStart(self._length, number))

    def heading(self, level: int, words: str) -> None:
        if not could_be_heading(name := one_line(words)):
            self.paragraph(name)
            return
        start = self._add(f"{'#' * min(max(level, 1), 6)} {name}")
        self._marks.append(Heading(start, self._length, level, name))

    def paragraph(self, words: str) -> None:
        """People also type a list's marks themselves."""
        text = "\n".join(filter(None, map(one_line, words.split("\n"))))
        for at, piece in enumerate(filter(None, _BEFORE_TYPED_ITEM.split(text))):
            typed = bool(_TYPED_MARKER.match(piece))
            kind = BLOCK_KIND_ITEM if typed else BLOCK_KIND_PROSE
            self._add_block(piece, kind, "\n" if at else "\n\n", depth=int(typed))

    def item(self, words: str, marker: str = "-", depth: int = 1) -> None:
        """`marker` is the number as it is shown, such as `3.`, `2.1` or `(a)`."""
        if text := one_line(words):
            depth = min(max(depth, 1), _DEEPEST)
            gap = ("\n" if self._in_list else "\n\n") + "   " * (depth - 1)
            self._add_block(one_line(f"{marker} {text}"), BLOCK_KIND_ITEM, gap, depth)
            self._in_list = True

    def code(self, source: str) -> None:
        if source.strip():
            fence = "~~~~" if "```" in source else "```"
            lines = [fence, storable(source).strip("\n").rstrip(), fence]
            self._add_block("\n".join(lines), BLOCK_KIND_CODE)

    def rows(self, rows: Iterable[Iterable[str]]) -> None:
        start = None
        for row in rows:
            if cells := [cell.replace("|", r"\|") for cell in row if cell.strip()]:
                gap = "\n\n" if start is None else "\n"
                at = self._add_block(one_line(f"| {' | '.join(cells)} |"), BLOCK_KIND_ROW, gap)
                start = at if start is None else start
        if start is not None:
            self._tables.append(Table(start=start, end=self._length))

    def table(
        self, names: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], caption: str = ""
    ) -> None:
        """Each row has its number, and cells in the order of `names`, which may end early."""
        names, rows = _without_spacing([one_line(name) for name in names], list(rows))
        check_table(len(rows), len(rows) * len(names))
        layout, used = Layout(caption=one_line(caption), columns=names), set[str]()
        for number, row in rows:
            cells = [*_on_one_line(row), *[""] * (len(names) - len(row))]
            if not any(cells):
                continue
            place, gap = len(layout.starts) * len(names), "\n" if layout.starts else "\n\n"
            layout.starts.append(self._add_block(line_of(names, cells), BLOCK_KIND_ROW, gap))
            layout.numbers.append(number)
            if not all(cells):
                layout.gaps.extend(place + at for at, cell in enumerate(cells) if not cell)
            if len(used) < len(names):
                used.update(compress(names, cells))
        starts = list(layout.starts[:1])
        # A column that is blank throughout is shown too.
        if unused := [name for name in dict.fromkeys(names) if name and name not in used]:
            line, gap = line_of([""] * len(unused), unused), "\n" if starts else "\n\n"
            starts.append(self._add_block(line, BLOCK_KIND_ROW, gap))
        if starts:
            self._tables.append(Table(start=starts[0], end=self._length))
            self._layouts.append(layout)

    def document(self, title: str = "") -> Document:
        """Without a title it takes the heading that it opens with, if that is of the top level."""
        text = "".join(self._pieces)
        first = next((mark for mark in self._marks if isinstance(mark, Heading)), None)
        opening = first.name if first and first.start == 0 and first.level <= 1 else ""
        title = one_line(title) or (opening if could_be_title(opening) else "")
        outline = outline_of(text, title, self._marks, self._tables, self._blocks)
        outline.layouts.extend(self._layouts)
        counts = [f"{n} {thing}{'s' * (n > 1)}" for thing, n in self._left_out.items() if n]
        warnings = [*self._warnings, *[f"Not read: {', '.join(counts)}."] * bool(counts)]
        listed = StringList(values=warnings) if warnings else None
        return Document(title=title, text=text, outline=outline, warnings=listed)

    def _add_block(
        self, words: str, kind: BlockKind.ValueType, gap: str = "\n\n", depth: int = 0
    ) -> int:
        if kind == BLOCK_KIND_ROW:
            self._in_rows += len(gap) + len(words)
        start = self._add(words, gap)
        self._blocks.values.add(start=start, end=self._length, kind=kind, depth=depth)
        return start

    def _add(self, block: str, gap: str = "\n\n") -> int:
        gap = gap if self._pieces else ""
        start = self._length + len(gap)
        self._length = start + len(block)
        check_length(self._length, self._in_rows)
        self._pieces.append(gap + block)
        self._in_list = False
        return start


def _without_spacing(
    names: list[str], rows: list[tuple[int, Sequence[str]]]
) -> tuple[list[str], list[tuple[int, Sequence[str]]]]:
    """Less the columns that have neither a name nor a cell."""
    if all(names):
        return names, rows
    places = range(len(names))
    kept = sorted({*compress(places, names), *(at for _, r in rows for at in compress(places, r))})
    if len(kept) == len(names):
        return names, rows
    return [names[at] for at in kept], [(n, [r[at] for at in kept if at < len(r)]) for n, r in rows]


def _on_one_line(cells: Sequence[str]) -> Iterable[str]:
    """Most are so already, and it is far quicker to see that of a whole row."""
    spaced = f" {' '.join(filter(None, cells))} "
    return cells if spaced.isprintable() and "  " not in spaced else map(one_line, cells)


def superscript(raised: str, *, after: str) -> str:
    """Marked where it would run into a number: ten to the sixth is not 106."""
    joins = re.search(r"\d\.?$", after[-2:]) and re.match(r"[-−–]?\d", raised)
    return f"^{raised}" if joins else raised


def one_line(words: str) -> str:
    return " ".join(storable(words).replace("\xad", "").replace("\u200b", "").split())
