"""Writes tables so that each row names its columns, and can be found and quoted alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from statistics import median_high

from ponder_retrieval.reading.draft import Draft

_ROWS_TO_FIND_HEADER = 30
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+$€£(]*\d[\d.,:/ -]*[%)€]?")

Row = Sequence[str]


def add_sheet(draft: Draft, rows: Iterable[Row]) -> None:
    """Rows above the header, such as a title, become paragraphs."""
    filled = (row for row in rows if _width(row))
    top = list(islice(filled, _ROWS_TO_FIND_HEADER))
    if not top:
        return
    usual = median_high([width for row in top if (width := _width(row)) > 1] or [1])
    at = next(n for n, row in enumerate(top) if _width(row) > min(usual - 1, max(1, usual / 2)))
    for row in top[:at]:
        draft.paragraph(" ".join(row))
    headed = len(top) > at + 1 and _could_be_header(top[at])
    draft.rows(_named(top[at], chain(top[at + 1 :], filled)) if headed else chain(top[at:], filled))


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


def _could_be_header(row: Row) -> bool:
    amounts = sum(bool(_AMOUNT.fullmatch(cell.strip())) for cell in row)
    return 2 * amounts < _width(row) and all(len(cell) <= 200 for cell in row)


def _named(header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    names = [name.strip().removesuffix(":") for name in header]
    unused = {name for name in names if name}
    for row in rows:
        cells = [pair for pair in zip_longest(names, row, fillvalue="") if pair[1].strip()]
        unused -= {name for name, _ in cells}
        yield [f"{name}: {cell}" if name else cell for name, cell in cells]
    yield [name for name in names if name in unused]
