"""Writes tables so that each row names its columns, and can be found and quoted alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, zip_longest
from operator import itemgetter
from statistics import median_high
from typing import NamedTuple

from ponder_retrieval.reading.draft import Draft

_ROWS_TO_FIND_HEADER = 30
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+$€£(]*\d[\d.,:/ -]*[%)€]?")
# What stands in a row for a figure that is missing, or that has words with it.
_NO_VALUE = re.compile(
    r"\W*|#.*|n/?a|nan|null|none|tb[acd]|unknown|pending|free|(?!(?:19|20)\d\d$)\W*\d.*", re.I
)

Row = Sequence[str]


class Cell(NamedTuple):
    """A row lists those that begin in it, as in HTML, and none for a place that a span covers."""

    text: str
    rows: int = 1
    columns: int = 1


def add_sheet(draft: Draft, rows: Iterable[Row]) -> None:
    """A sheet may hold several tables, one beneath another."""
    for _, table in groupby(_numbered_by_table(rows), key=itemgetter(0)):
        _add_rows(draft, (row for _, row in table))


def _numbered_by_table(rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """Another table starts where rows with figures, then a gap, are followed by a header."""
    number, in_figures = 0, False
    for filled, stretch in groupby(rows, key=lambda row: _width(row) > 0):
        if not filled:
            continue
        top = list(islice(stretch, 3))
        wide = [row for row in top if _width(row) > 1]
        number += in_figures and len(wide) > 1 and _heads(wide[0], wide[1])
        for row in chain(top, stretch):
            in_figures = _amounts(row) > 0 if _width(row) > 1 else in_figures
            yield number, row


def _add_rows(draft: Draft, filled: Iterator[Row]) -> None:
    """Rows above the header, such as a title, become paragraphs."""
    top = list(islice(filled, _ROWS_TO_FIND_HEADER))
    usual = median_high([width for row in top if (width := _width(row)) > 1] or [1])
    at = next(n for n, row in enumerate(top) if _width(row) > min(usual - 1, max(1, usual / 2)))
    # Notes, or names for groups of columns, can be wide enough to pass for the header.
    full = next(n for n, row in enumerate(top) if _width(row) >= usual)
    if full + 1 < len(top) and not any(map(_amounts, top[at:full])) and _heads(*top[full:][:2]):
        at = full
    for row in top[:at]:
        draft.paragraph(" ".join(row))
    headed = len(top) > at + 1 and _could_be_header(top[at])
    draft.rows(_named(top[at], chain(top[at + 1 :], filled)) if headed else chain(top[at:], filled))


def add_grid(draft: Draft, cells: Sequence[Sequence[Cell]], *, header_rows: int = 0) -> None:
    """A table in a document. `header_rows` is how many its author marked as the header, if any."""
    grid: list[dict[int, str]] = [{} for _ in cells]
    for down, row in enumerate(cells):
        across = 0
        for cell in row:
            while across in grid[down]:
                across += 1
            for covered in grid[down : down + cell.rows]:
                covered |= dict.fromkeys(range(across, across + min(cell.columns, 64)), cell.text)
    rows = [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in grid]
    add_table(draft, rows, marked_header=header_rows > 0)


def add_table(draft: Draft, rows: Sequence[Row], *, marked_header: bool) -> None:
    """In a document, two columns with no marked header are labels and their values."""
    if marked_header and len(rows) > 1 and _width(rows[0]) > 1:
        draft.rows(_named(rows[0], rows[1:]))
    elif max(map(_width, rows), default=0) > 2:
        add_sheet(draft, rows)
    else:
        draft.rows(rows)


def _width(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _amounts(row: Row) -> int:
    return sum(bool(_AMOUNT.fullmatch(cell.strip())) for cell in row)


def _heads(row: Row, below: Row) -> bool:
    """Surely a header: it has a name, and no figure, over each of the figures below it."""
    over = [
        name.strip()
        for name, cell in zip_longest(row, below, fillvalue="")
        if _AMOUNT.fullmatch(cell.strip())
    ]
    return bool(over) and not _amounts(row) and not any(map(_NO_VALUE.fullmatch, over))


def _could_be_header(row: Row) -> bool:
    return 2 * _amounts(row) < _width(row) and all(len(cell) <= 200 for cell in row)


def _named(header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    names = [name.strip().removesuffix(":") for name in header]
    unused = {name for name in names if name}
    for row in rows:
        cells = [pair for pair in zip_longest(names, row, fillvalue="") if pair[1].strip()]
        unused -= {name for name, _ in cells}
        yield [f"{name}: {cell}" if name else cell for name, cell in cells]
    yield [name for name in names if name in unused]
