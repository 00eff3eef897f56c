"""Takes the cells of a document's tables back out of its text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ponder.conventions.rows import CELL_BORDER, label_of
from ponder.text import STRUCK_OUT
from ponder.v1.documents_pb2 import BLOCK_KIND_ROW, Document, Layout, Table

MAX_COLUMNS = 900
"""The columns of a table that can be queried; a wider one is only searched. SQLite takes 2,000, and
each needs two.
"""
_ROWS_AT_ONCE = 5000
_DRESSING = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)|\*\*|`|<br ?/?>|\\(?=[|_*])")


@dataclass(frozen=True)
class Cells:
    caption: str
    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    # Of each row.
    numbers: Sequence[int]
    starts: Sequence[int]
    ends: Sequence[int]
    # Its rows stand in the text just as `line_of` writes them.
    is_laid_out: bool = False


def cells_in(document: Document) -> Iterator[Cells]:
    text, outline = document.text, document.outline
    layouts = (layout for layout in outline.layouts if len(layout.columns) <= MAX_COLUMNS)
    yield from (_laid_out(text, layout) for layout in layouts)
    yield from (_typed(text, table, document) for table in outline.tables if table.header)


def columns_in(text: str, layout: Layout, rows: range) -> list[list[str]]:
    """The cells of these rows. They are taken a column at a time, which is several times faster."""
    width, starts, gaps = len(layout.columns), layout.starts, layout.gaps
    labels = [len(label_of(name)) for name in layout.columns]
    columns: list[list[str]] = [[] for _ in labels]
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        shown, gap = [], 0
        for row in rows[at : at + _ROWS_AT_ONCE]:
            start = starts[row]
            shown.append(cells := text[start + 2 : end_of_row(text, start) - 2].split(" | "))
            if missing := width - len(cells):
                if gaps[gap] < row * width:
                    gap = bisect_left(gaps, row * width, gap)
                for place in gaps[gap : gap + missing]:
                    cells.insert(place % width, "")
                gap += missing
        for column, label, named in zip(columns, labels, zip(*shown, strict=True), strict=True):
            # Most cells repeat, and need be held only once.
            bare = {cell: cell[label:].replace("\\|", "|") for cell in set(named)}
            column += map(bare.__getitem__, named)
    return columns


def end_of_row(text: str, start: int) -> int:
    return end if (end := text.find("\n", start)) >= 0 else len(text)


def _laid_out(text: str, layout: Layout) -> Cells:
    starts, numbers = list(layout.starts), list(layout.numbers)
    columns = columns_in(text, layout, range(len(starts)))
    ends = [end_of_row(text, start) for start in starts]
    return Cells(layout.caption, layout.columns, columns, numbers, starts, ends, is_laid_out=True)


def _typed(text: str, table: Table, document: Document) -> Cells:
    """One that was typed as Markdown."""
    blocks = document.outline.blocks.values
    first, last = (
        bisect_left(blocks, at, key=lambda b: b.start) for at in (table.start, table.end)
    )
    rows = [block for block in blocks[first:last] if block.kind == BLOCK_KIND_ROW]
    names = _split(table.header)
    cells = [_split(text[row.start : row.end]) for row in rows]
    columns = [column[1:] for column in zip_longest(names, *cells, fillvalue="")][: len(names)]
    numbers = range(2, len(rows) + 2)
    return Cells("", names, columns, numbers, [r.start for r in rows], [r.end for r in rows])


def _split(line: str) -> list[str]:
    cells = CELL_BORDER.split(line.removeprefix("|").removesuffix("|"))
    plain = (_DRESSING.sub(lambda m: m[1] or " " * ("<" in m[0]), cell) for cell in cells)
    return [" ".join(STRUCK_OUT.sub("", cell).split()) for cell in plain]
