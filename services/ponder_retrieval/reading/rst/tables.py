"""The cells of reStructuredText's four kinds of table."""

import csv
import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from ponder_retrieval.reading.rst.lines import Lines, take_paragraph

_GRID_RULE = re.compile(r"\+[-=][-=+]*\+")
_SIMPLE_RULE = re.compile(r"=+(?: +=+)+")


class Table(NamedTuple):
    rows: list[list[str]]
    has_header: bool


def take_drawn(lines: Lines) -> Table | None:
    """The grid or simple table that the lines begin with, if they do."""
    if _GRID_RULE.fullmatch(lines[0]):
        return _grid(take_paragraph(lines))
    return _take_simple(lines) if _SIMPLE_RULE.fullmatch(lines[0]) else None


def of_directive(name: str, options: Sequence[str], body: Lines) -> Table | None:
    header = [line.split(":", 2)[2].strip() for line in options if line.startswith(":header:")]
    has_header = bool(header) or any(re.match(r":header-rows: *[1-9]", line) for line in options)
    if name == "csv-table":
        return Table(
            list(csv.reader([*header, *filter(None, body)], skipinitialspace=True)), has_header
        )
    if name == "list-table":
        rows = re.split(r"(?m)^[*-] ", "\n".join(body))
        cells = [re.split(r"(?m)^ {0,4}[*-](?: |$)", row)[1:] for row in rows]
        return Table([[" ".join(cell.split()) for cell in row] for row in cells if row], has_header)
    return None


def _grid(lines: Sequence[str]) -> Table:
    rows: list[list[str]] = []
    for line in lines:
        if _GRID_RULE.fullmatch(line):
            rows.append([])
        else:
            rows[-1] = _continued(rows[-1], re.split(r"(?<=\s)\||\|(?=\s)", line.strip("|")))
    return Table([row for row in rows if row], any(line.startswith("+=") for line in lines))


def _take_simple(lines: Lines) -> Table:
    starts = [column.start() for column in re.finditer("=+", lines.popleft())]
    rows: list[list[str]] = []
    has_header = False
    while lines:
        line = lines.popleft()
        if _SIMPLE_RULE.fullmatch(line):
            if has_header or not (lines and lines[0]):
                break
            has_header = True
        elif line.strip("- "):
            cells = [line[start:end].strip() for start, end in pairwise([*starts, None])]
            rows.append(cells if cells[0] or not rows else _continued(rows.pop(), cells))
    return Table(rows, has_header)


def _continued(row: Sequence[str], more: Sequence[str]) -> list[str]:
    return [f"{cell} {rest.strip()}".strip() for cell, rest in zip_longest(row, more, fillvalue="")]
