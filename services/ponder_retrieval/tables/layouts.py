"""Takes the cells of a document's tables back out of its text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ponder.conventions.rows import label_of
from ponder.text import STRUCK_OUT
from ponder.v1.documents_pb2 import BLOCK_KIND_ROW, Document, Layout, Table

_BORDER = re.compile(r"(?<!\\)\|")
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


def cells_in(document: Document) -> Iterator[Cells]:
    text, outline = document.text, document.outline
    yield from (_laid_out(text, layout) for layout in outline.layouts)
    yield from (_typed(text, table, document) for table in outline.tables if table.header)


def _laid_out(text: str, layout: Layout) -> Cells:
    labels = [len(label_of(name)) for name in layout.columns]
    columns: list[list[str]] = [[] for _ in labels]
    gaps, ends, place = set(layout.gaps), [], 0
    known: dict[str, str] = {}  # Most cells repeat, and need be held only once.
    for start in layout.starts:
        ends.append(end if (end := text.find("\n", start)) >= 0 else len(text))
        shown = iter(text[start + 2 : ends[-1] - 2].split(" | "))
        for column, label in zip(columns, labels, strict=True):
            cell = "" if place in gaps else next(shown)[label:].replace("\\|", "|")
            column.append(known.setdefault(cell, cell))
            place += 1
    return Cells(layout.caption, layout.columns, columns, layout.numbers, layout.starts, ends)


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
    cells = _BORDER.split(line.removeprefix("|").removesuffix("|"))
    plain = (_DRESSING.sub(lambda m: m[1] or " " * ("<" in m[0]), cell) for cell in cells)
    return [" ".join(STRUCK_OUT.sub("", cell).split()) for cell in plain]
