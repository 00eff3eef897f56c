"""Makes a small SQLite database of each of a document's tables.

Its `records` are what is computed over, and its `asides` the totals and notes. Each has a row's
`number`, `start` and `end`, and for column N the text `tN` and any number or date `nN`. `line` is
the row in the document's text, where that does not follow from its cells. The catalogue's format
version covers this layout.
"""

import sqlite3
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import compress
from typing import NamedTuple

from ponder.conventions.formats import file_of, format_of
from ponder.v1.documents_pb2 import Document
from ponder.v1.tables_pb2 import TypedTable
from ponder_retrieval.tables.asides import asides_in
from ponder_retrieval.tables.columns import Typed, sample_of, typed
from ponder_retrieval.tables.layouts import MAX_COLUMNS, Cells, cells_in
from ponder_retrieval.tables.numbers import decimal_mark_in

_SHARE_OF_A_SHEET = 0.6
_SPREADSHEETS = ("csv", "ods", "xls", "xlsx")


class KeptTable(NamedTuple):
    table: TypedTable
    image: bytes


def tables_of(document: Document) -> list[KeptTable]:
    """Slow: call it off the event loop."""
    found = [c for c in cells_in(document) if c.starts and 0 < len(c.names) <= MAX_COLUMNS]
    found = [c for c in found if any(c.names) or c.starts[1:]]  # One row alone may be a header.
    if not found:
        return []
    text, parts = document.text, document.outline.parts  # Each reading of a field copies it.
    kept, is_sheet = [_kept(text, cells) for cells in found], _is_sheet(document, found)
    kept.sort(key=lambda each: each.table.start)
    for number, (table, _) in enumerate(kept):
        table.number, table.is_sheet = number, is_sheet
        at = bisect_right(parts, table.start, key=lambda part: part.start)
        if at and parts[at - 1].section:
            table.section = parts[at - 1].section
    return kept


def _is_sheet(document: Document, found: Sequence[Cells]) -> bool:
    if format_of(file_of(document.id, document.source)) in _SPREADSHEETS:
        return True
    in_rows = sum(sum(cells.ends) - sum(cells.starts) for cells in found)
    in_headers = sum(2 * len(table.header) for table in document.outline.tables)  # With its rule.
    return in_rows + in_headers >= _SHARE_OF_A_SHEET * len(document.text)


def _kept(text: str, cells: Cells) -> KeptTable:
    mark = decimal_mark_in(cell for column in cells.columns for cell in sample_of(column))
    names = [name or f"Column {at}" for at, name in enumerate(cells.names, 1)]
    whole = [typed(*pair, mark) for pair in zip(names, cells.columns, strict=True)]
    asides = asides_in(whole)
    is_record = [at not in asides for at in range(len(cells.starts))]
    columns = whole
    if asides:  # They must not count among a column's values.
        records = (list(compress(column, is_record)) for column in cells.columns)
        columns = [typed(*pair, mark) for pair in zip(names, records, strict=True)]

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("PRAGMA page_size = 1024" if len(is_record) < 200 else "PRAGMA page_size = 8192")
        places = _places(text, cells, whole)
        _fill(db, "records", [list(compress(each, is_record)) for each in places], columns)
        aside = [Typed(c.column, [c.texts[at] for at in sorted(asides)], None) for c in whole]
        _fill(db, "asides", [[each[at] for at in sorted(asides)] for each in places], aside)
        db.commit()
        image = zlib.compress(db.serialize(), 1)
    table = TypedTable(caption=cells.caption, start=cells.starts[0], end=cells.ends[-1])
    table.columns.extend(column.column for column in columns)
    table.row_count = len(is_record) - len(asides)
    return KeptTable(table, image)


def _places(text: str, cells: Cells, columns: Sequence[Typed]) -> list[Sequence[object]]:
    lines: list[str | None] = [None] * len(cells.starts)
    for at in _rows_that_read_otherwise(cells, columns):
        lines[at] = text[cells.starts[at] : cells.ends[at]]
    return [cells.numbers, cells.starts, cells.ends, lines]


def _rows_that_read_otherwise(cells: Cells, columns: Sequence[Typed]) -> Iterator[int]:
    """Than their typed cells would, as where `N/A` is taken for an empty one."""
    if not (cells.is_laid_out and all(cells.names)):
        yield from range(len(cells.starts))
        return
    for shown, kept in zip(cells.columns, columns, strict=True):
        if kept.column.filled + shown.count("") < len(shown):
            yield from (at for at, cell in enumerate(shown) if cell and kept.texts[at] is None)


def _fill(
    db: sqlite3.Connection, name: str, places: Sequence[Sequence[object]], columns: Sequence[Typed]
) -> None:
    """Numbers come first, as SQLite finds a column by passing over those before it."""
    fields: dict[str, Sequence[object]] = {
        f"n{at} REAL": each.measures for at, each in enumerate(columns) if each.measures
    }
    fields |= {f"t{at} TEXT": each.texts for at, each in enumerate(columns)}
    fields |= zip(("number", "start", '"end"', "line"), places, strict=True)
    db.execute(f"CREATE TABLE {name} ({', '.join(fields)})")
    rows = zip(*fields.values(), strict=True)
    db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(fields))})", rows)
