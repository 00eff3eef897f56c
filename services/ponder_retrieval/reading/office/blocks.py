"""Blocks as values, because a cell, a note or a text box is read before it has a place."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.line import Line
from ponder_retrieval.reading.tables import Cell, add_grid

BULLET = "-"
_PAGE_OF_ENTRY = re.compile(r"\t(?=[\divx]+$)")


class Paragraph(NamedTuple):
    words: str
    marker: str = ""  # Its automatic number as it is shown, or `BULLET`.
    depth: int = 1
    heading: int | None = None  # Its level. A title's is 0.
    bold: bool = False


class Table(NamedTuple):
    rows: Sequence[Sequence[Cell]]
    header_rows: int = 0


Block = Paragraph | Table


class Box(NamedTuple):
    """A cell that still has its blocks."""

    blocks: list[Block]
    rows: int = 1
    columns: int = 1


def paragraph(
    line: Line, marker: str = "", depth: int = 1, style: str = "", level: int | None = None
) -> Paragraph:
    """Word processors agree on the names of the styles that have a meaning."""
    words, style = str(line), style.lower()
    if style == "title":
        level = 0
    elif heading := re.fullmatch(r"heading (\d+)", style):
        level = int(heading[1])
    elif style in ("toc heading", "contents heading"):
        level = 1
    elif re.fullmatch(r"(?:toc|contents|figure index) \d+|table of figures", style):
        words = _PAGE_OF_ENTRY.sub(" … ", words)
    return Paragraph(words, marker, depth, level, line.bold)


def merged(rows: Iterable[Iterable[tuple[Box, str]]]) -> list[list[Box]]:
    """From cells that each say whether they carry on the one `above` or to the `left`."""
    grid: list[list[Box]] = []
    above: dict[int, tuple[list[Box], int]] = {}
    for cells in rows:
        row: list[Box] = []
        here, across = {}, 0
        for box, carries_on in cells:
            if carries_on == "above" and across in above:
                owner, at = here[across] = above[across]
                owner[at] = owner[at]._replace(rows=owner[at].rows + 1)
            elif carries_on == "left" and row:
                row[-1] = Box(row[-1].blocks + box.blocks, 1, row[-1].columns + box.columns)
            else:
                here[across] = row, len(row)
                row.append(box)
            across += box.columns
        grid.append(row)
        above = here
    return grid


def table(
    rows: Sequence[Sequence[Box]], header_rows: int = 0, *, styles_first_row: bool = False
) -> list[Block]:
    """A table that only lays out a page gives way to what is in it."""
    inner = [block for row in rows for box in row for block in box.blocks]
    structured = any(isinstance(block, Table) or block.heading is not None for block in inner)
    filled = [row for row in rows if any(box.blocks for box in row)]
    if all(len(row) < 2 for row in rows) or (len(filled) == 1 and structured):
        return inner
    cells = [[Cell(plain(box.blocks), box.rows, box.columns) for box in row] for row in rows]
    if not header_rows and _is_form(filled):
        return [Table([row]) for row in cells]
    if not header_rows and len(rows[0]) == max(map(len, rows)):
        header_rows = styles_first_row or (_is_bold(rows[0]) and not all(map(_is_bold, rows)))
    return [Table(cells, header_rows if header_rows < len(rows) else 0)]


def _is_form(rows: Sequence[Sequence[Box]]) -> bool:
    """Its rows are each divided in their own way, so none names the columns of another."""
    divisions = Counter(
        tuple(box.columns for box in row) if any(box.columns > 1 for box in row) else ()
        for row in rows
        if len(row) > 1
    )
    return len(divisions) > 3 and 2 * max(divisions.values()) < divisions.total()


def _is_bold(row: Sequence[Box]) -> bool:
    filled = [block for box in row for block in box.blocks if _plain(block)]
    return bool(filled) and all(isinstance(block, Paragraph) and block.bold for block in filled)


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


def title_among(blocks: Iterable[Block]) -> str:
    titles = (b.words for b in blocks if isinstance(b, Paragraph) and b.heading == 0)
    return next(filter(None, titles), "")
