"""Builds tables, of which rich text knows only the rows."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import NamedTuple

from ponder_retrieval.reading.limits import check_nesting
from ponder_retrieval.reading.office.blocks import Block, Box, merged, table

_SLACK = 60  # In twips, by which edges that are meant to line up may differ.


class _Row(NamedTuple):
    cells: list[list[Block]]
    edges: list[int]
    merges: list[str]
    is_header: bool


@dataclass
class RowPlan:
    """It comes before or after a row's cells, and holds until there is another."""

    edges: list[int] = field(default_factory=list)
    merges: list[str] = field(default_factory=list)
    next_merge: str = ""
    is_header: bool = False

    def add_cell(self, right_edge: int) -> None:
        self.edges.append(right_edge)
        self.merges.append(self.next_merge)
        self.next_merge = ""


@dataclass
class _Open:
    rows: list[_Row] = field(default_factory=list)
    cells: list[list[Block]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


class Nest:
    """The body, at depth 0, and the tables that are open within it."""

    def __init__(self) -> None:
        self._open = [_Open()]

    def add(self, depth: int, blocks: list[Block]) -> None:
        in_row = len(self._open) > 1 and bool(self._open[1].cells)
        self._at(max(depth, in_row)).blocks += blocks

    def end_cell(self, depth: int) -> None:
        level = self._at(depth)
        level.cells.append(level.blocks)
        level.blocks = []

    def end_row(self, depth: int, plan: RowPlan) -> None:
        level = self._at(depth)
        if count := len(level.cells):
            row = _Row(level.cells, plan.edges[:count], plan.merges[:count], plan.is_header)
            level.rows.append(row)
        level.cells = []

    def blocks(self) -> list[Block]:
        return self._at(0).blocks

    def _at(self, depth: int) -> _Open:
        check_nesting(depth)
        while len(self._open) <= depth:
            self._open.append(_Open())
        while len(self._open) > depth + 1:
            ended = self._open.pop()
            rows = ended.rows + [_Row(ended.cells, [], [], False)] * bool(ended.cells)
            self._open[-1].blocks += _table(rows) + ended.blocks
        return self._open[depth]


def _table(rows: list[_Row]) -> list[Block]:
    columns = sorted(max(rows, key=lambda row: len(row.edges)).edges) if rows else []
    headers = list(takewhile(lambda row: row.is_header, rows))
    return table(merged(_boxes(row, columns) for row in rows), len(headers))


def _boxes(row: _Row, columns: list[int]) -> Iterator[tuple[Box, str]]:
    """In a row with fewer cells than the fullest, each spans the columns that it lies over."""
    across = 0
    for blocks, edge, merge in zip_longest(row.cells, row.edges, row.merges):
        is_short = edge is not None and len(row.cells) < len(columns)
        span = max(1, bisect_left(columns, edge + _SLACK) - across) if is_short else 1
        across += span
        yield Box(blocks, columns=span), merge or ""
