"""Tells a table of data from one that only lays out a page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from ponder_retrieval.reading.html.blocks import Block, Kind, words_in
from ponder_retrieval.reading.tables import Cell

_LONGEST_VALUE = 1000


@dataclass
class Box:
    """A cell, with whatever it holds."""

    blocks: list[Block]
    names: bool  # It is marked as a header.
    rows: int
    columns: int
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = words_in(self.blocks)


@dataclass
class Row:
    group: str  # thead, tbody or tfoot
    boxes: list[Box] = field(default_factory=list)


def table_blocks(rows: list[Row]) -> Iterator[Block]:
    order = {"thead": 0, "tfoot": 2}
    rows = sorted(rows, key=lambda row: order.get(row.group, 1))
    header = len(list(takewhile(_is_header, rows)))
    # Some tools put every row in the header.
    header = header if header < len(rows) else min(header - 1, 1)
    for lays_out, stretch in groupby(rows, lambda row: header < 1 and _lays_out(row)):
        same = list(stretch)
        blocks = [block for row in same for box in row.boxes for block in box.blocks]
        if lays_out or all(_filled(row) < 2 for row in same):
            yield from blocks
        else:
            cells = [[Cell(box.text, box.rows, box.columns) for box in row.boxes] for row in same]
            yield Block(Kind.TABLE, rows=cells, level=max(header, 0))
            yield from (block for block in blocks if block.kind is Kind.UNREAD)


def _filled(row: Row) -> int:
    return sum(bool(box.text) for box in row.boxes)


def _is_header(row: Row) -> bool:
    marked = [box.names for box in row.boxes if box.text]
    return row.group == "thead" or (bool(marked) and all(marked))


def _lays_out(row: Row) -> bool:
    """Whether its cells hold parts of a page, and not values."""
    if _filled(row) > 1 and any(box.names for box in row.boxes):
        return False
    for box in row.boxes:
        kinds = [block.kind for block in box.blocks if block.kind is not Kind.UNREAD]
        if Kind.TABLE in kinds or Kind.CODE in kinds or any(block.quote for block in box.blocks):
            return True
        if len(kinds) > 1 and (Kind.HEADING in kinds or len(box.text) > _LONGEST_VALUE):
            return True
    return False
