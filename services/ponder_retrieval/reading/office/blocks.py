"""Blocks as values, because a cell, a note or a text box is read before it has a place."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.tables import Cell, add_grid

BULLET = "-"


class Paragraph(NamedTuple):
    words: str
    marker: str = ""  # Its automatic number as it is shown, or `BULLET`.
    depth: int = 1
    heading: int | None = None  # Its level. A title's is 0.


class Table(NamedTuple):
    rows: Sequence[Sequence[Cell]]
    header_rows: int = 0


Block = Paragraph | Table


class Box(NamedTuple):
    """A cell that still has its blocks."""

    blocks: list[Block]
    rows: int = 1
    columns: int = 1


def table(rows: Sequence[Sequence[Box]], header_rows: int = 0) -> list[Block]:
    """A table that only lays out a page gives way to what is in it."""
    inner = [block for row in rows for box in row for block in box.blocks]
    structured = any(isinstance(block, Table) or block.heading is not None for block in inner)
    if all(len(row) < 2 for row in rows) or (len(rows) == 1 and structured):
        return inner
    cells = [[Cell(plain(box.blocks), box.rows, box.columns) for box in row] for row in rows]
    return [Table(cells, header_rows if header_rows < len(rows) else 0)]


def plain(blocks: Iterable[Block]) -> str:
    return "\n".join(filter(None, map(_plain, blocks)))


def _plain(block: Block) -> str:
    if isinstance(block, Table):
        rows = (", ".join(cell.text for cell in row if cell.text) for row in block.rows)
        return "; ".join(filter(None, rows))
    if block.marker == BULLET and not block.words:
        return ""
    return f"{block.marker} {block.words}".strip()


def write(draft: Draft, blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Table):
            add_grid(draft, block.rows, header_rows=block.header_rows)
        elif block.heading is not None:
            draft.heading(block.heading, block.words if block.marker == BULLET else _plain(block))
        elif block.marker and block.words:
            draft.item(block.words, block.marker, block.depth)
        else:
            draft.paragraph(_plain(block))


def once_each(blocks: Iterable[Block]) -> Iterator[Block]:
    seen = {""}
    for block in blocks:
        if (words := _plain(block)) not in seen:
            seen.add(words)
            yield block
