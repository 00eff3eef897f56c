"""Resolves a grid into tables, each with its notes, the names of its columns and its rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from ponder_retrieval.reading.tables.grid import Grid, Merged, Row, is_one_cell
from ponder_retrieval.reading.tables.headers import ROWS_TO_JUDGE_BY, find_header, names_in, widened
from ponder_retrieval.reading.tables.kinds import CURRENCY, Kind, kind_of
from ponder_retrieval.reading.tables.layout import separate

NO_HEADER = -1  # In place of a count of header rows, where it is known that there are none.

_OPENING_SIGN = re.compile(rf"\(?{CURRENCY}\(?|\(")
_CLOSING_SIGN = re.compile(r"%?\)|\)?%")


@dataclass(frozen=True)
class Table:
    notes: list[str]
    """What stands above it, such as its title."""
    names: list[str]
    """One for each column, and empty where it has none."""
    rows: list[Row]
    """A row's cells are in the order of `names`, and may end early."""


def tables_in_sheet(grid: Grid) -> Iterator[Table]:
    for rows in separate(grid.shown_rows(), grid.marked_rows):
        if len(rows) == 1 and rows[0].is_lone:
            yield _table(rows, range(1, 1))
        else:
            yield _table(rows, find_header(rows[:ROWS_TO_JUDGE_BY], grid.marked_rows))


def tables_in_document(grid: Grid, header_rows: int) -> Iterator[Table]:
    """An author's word on the header is taken. Without it, two columns are labels and values,
    unless the second is a name over nothing but figures.
    """
    rows = [row for row in grid.shown_rows() if row.cells]
    marked = [*takewhile(lambda row: row.number <= header_rows, rows)]
    titles = len([*takewhile(_is_title, marked)])
    if titles < len(marked) < len(rows):
        top = rows[: len(marked) + ROWS_TO_JUDGE_BY]
        yield _table(rows, widened(top, range(titles, len(marked)), ()))
    elif header_rows != NO_HEADER and (any(len(r.texts) > 2 for r in rows) or _names_figures(rows)):
        yield from tables_in_sheet(grid)
    elif rows:
        yield _table(rows, range(0))


def _names_figures(rows: list[Row]) -> bool:
    kinds = [kind_of(row.at(1)) for row in rows[:ROWS_TO_JUDGE_BY]]
    return len(kinds) > 2 and kinds[0] is Kind.WORDS and set(kinds[1:]) == {Kind.FIGURE}


def _is_title(row: Row) -> bool:
    return row.is_lone and row.start == 0


def _table(rows: list[Row], header: range) -> Table:
    notes = [" ".join(row.texts) for row in rows[: header.start]]
    heads, body = rows[header.start : header.stop], rows[header.stop :]
    names = names_in(heads)
    names += [""] * (max((len(row.cells) for row in body), default=0) - len(names))
    repeated = [row.cells for row in heads if not row.is_lone]  # As at the top of each page.
    body = [row for row in _unmerged(body, names) if row.cells not in repeated]
    _join_signs(body, names)
    return Table(notes, names, body)


def _unmerged(rows: list[Row], names: list[str]) -> Iterator[Row]:
    """A merged cell is a value of each row that it covers, and of each column that has a name."""
    above = Row(0, [])
    for row in rows:
        if Merged not in map(type, row.cells):
            yield row
        elif not all(is_one_cell(c, above.at(at)) for at, c in enumerate(row.cells) if c):
            yield Row(row.number, _once_for_each_name(row, names))
        above = row


def _once_for_each_name(row: Row, names: list[str]) -> list[str]:
    cells, label = [], row.cells[row.start]
    seen: set[tuple[int, str]] = set()
    # Of several columns, those with a name come first in their claim to a cell.
    named = {id(cell) for cell, name in zip(row.cells, names, strict=False) if name}
    for cell, name in zip(row.cells, names, strict=False):
        # A label that runs across columns, such as `Total`, is no value of theirs.
        key = (id(cell), "" if cell is label and not any(names[: row.start]) else name)
        spare = key in seen or (not name and id(cell) in named and cell is not label)
        cells.append("" if spare and isinstance(cell, Merged) else cell)
        seen.add(key)
    return cells


def _join_signs(rows: list[Row], names: list[str]) -> None:
    """Accounts give `$`, `)` and `%` columns of their own, to keep the figures in line."""
    top = rows[:ROWS_TO_JUDGE_BY]
    for left in reversed(range(len(names) - 1)):
        right = left + 1
        if names[left] and names[right] and names[left] != names[right]:
            continue
        if _only_signs_meet(top, left) and _only_signs_meet(rows, left):
            names[left], names[right] = names[left] or names[right], ""
            for row in rows:
                if row.at(right):
                    row.cells[left : right + 1] = [row.cells[left] + row.cells[right], ""]


def _only_signs_meet(rows: list[Row], left: int) -> bool:
    """Whether it and the next column, wherever a row fills both, hold a figure and its sign."""
    met = False
    for row in rows:
        if (first := row.at(left)) and (second := row.at(left + 1)):
            opens = _OPENING_SIGN.fullmatch(first) and kind_of(second) is not Kind.WORDS
            closes = _CLOSING_SIGN.fullmatch(second) and first[-1].isdigit()
            if not (met := bool(opens or closes)):
                break
    return met
