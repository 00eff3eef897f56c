"""Reads values separated by commas, semicolons, tabs or bars.

Values stay as they were typed.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode_any_length
from ponder_retrieval.reading.disguises import read_as, workbook_format_in
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import (
    MAX_CELLS,
    MAX_CHARACTERS,
    MAX_ROWS,
    check_length,
    check_table,
)
from ponder_retrieval.reading.tables import Grid, add_sheet

csv.field_size_limit(MAX_CHARACTERS)

# How exporters stop Excel from taking 007 for a number.
_KEPT_AS_TEXT = re.compile(r'^="([^"]*)"$')


class _Grid(Grid):
    def _grow(self, places: int, characters: int = 0) -> None:
        """Each place takes a byte of the file, and they have been counted."""


def read(content: bytes) -> Document:
    if (kind := workbook_format_in(content)) in ("xls", "xlsx", "ods"):
        return read_as(kind, content)
    draft = Draft()
    check_length(len(content), len(content))
    add_sheet(draft, _grid(decode_any_length(content)))
    return draft.document()


def _grid(text: str) -> Grid:
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint.
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = max("\t;,|", key=lambda mark: _regularity(text[: 2**16], mark))
    _check_size(text, delimiter)
    grid, has_formulas = _Grid(), '="' in text
    for down, row in enumerate(_rows(text, delimiter)):
        grid.put_row(down, [_KEPT_AS_TEXT.sub(r"\1", c) for c in row] if has_formulas else row)
    return grid


def _check_size(text: str, delimiter: str) -> None:
    """Before any row is kept. Only a text that has enough separators need be parsed for it."""
    lines = text.count("\n") + 1
    if lines > MAX_ROWS or lines + text.count(delimiter) > MAX_CELLS:
        rows = cells = 0
        for row in _rows(text, delimiter):
            if row:
                check_table(rows, cells)  # Less one row, for the header.
                rows, cells = rows + any(row), cells + len(row)


def _regularity(sample: str, delimiter: str) -> tuple[bool, int]:
    """Whether it cuts all rows to one width, and how many. `csv.Sniffer` is misled by titles."""
    widths = Counter(len(row) for row in islice(_rows(sample, delimiter), 100) if row)
    uncut = widths.pop(1, 0)
    return len(widths) == 1 and not uncut, max(widths.values(), default=0)


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    """A stray quote is one more character of its cell, and must not swallow the rows after it."""
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while (start := lines.tell()) < len(text):
        first_line = reader.line_num
        try:
            row = next(reader)
        except csv.Error:
            row, end = _loosely_quoted(text, start, delimiter)
            lines.seek(end)
        else:
            if reader.line_num > first_line + 1:
                spanned = text[start : lines.tell()].rstrip("\n").split("\n")
                if _are_whole_rows(spanned, delimiter, len(row)):
                    yield from (line.split(delimiter) for line in spanned)
                    continue
        yield row


def _are_whole_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether two stray quotes have passed for a pair. In prose, a space follows each comma."""
    mark = "\t" if delimiter == "\t" else rf"{re.escape(delimiter)}(?! )"
    return width > 1 and all(len(re.findall(mark, line)) == width - 1 for line in lines)


def _loosely_quoted(text: str, at: int, delimiter: str) -> tuple[list[str], int]:
    """The row that starts there, and where the next one starts."""
    mark = re.escape(delimiter)
    end = rf" *(?:{mark}|\n|\Z)"
    field = re.compile(
        rf' *"((?:[^"]|"")*+)"({end})'  # As it should be.
        rf'| *"((?:\\"|[^"\n]|(?<!{mark})"(?!{end}))*+)"({end})'  # Inner quotes are not doubled.
        rf"|([^{mark}\n]*)({end})"
    )
    row = []
    while found := field.match(text, at):
        *_, cell, after = (group for group in found.groups() if group is not None)
        row.append(cell if found[5] is not None else re.sub(r'["\\]"', '"', cell))
        at = found.end()
        if not after.endswith(delimiter):
            break
    return row, at
