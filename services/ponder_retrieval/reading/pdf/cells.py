"""What ruled and unruled tables share: telling their rows and header, and writing their cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from ponder_retrieval.reading.pdf.page import Run, Table, TableCell, rows_of
from ponder_retrieval.reading.tables import Cell

_FIGURE = re.compile(r"[-−+~<>(]*[$€£¥]? ?[-−(]?\.?\d[\d.,:/ '’±−-]*(?:[%€kKmMBx×*†)]|bn| €| %)*")


@dataclass
class Grid:
    rows: list[list[Cell]]
    header_rows: int
    columns: list[float]


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def cell_of(runs: Sequence[Run], column: int, columns: int = 1, rows: int = 1) -> TableCell:
    lines = [Run.of([word for run in row for word in run.words]) for row in rows_of(runs)]
    return TableCell(lines, column, columns, rows)


def split(band: list[TableCell], *, is_whole_body: bool) -> list[list[TableCell]]:
    """The rows in a stretch that no rule or gap divides. It may be one, whose cells are wrapped.

    Figures do not wrap, so those of one column are in rows of their own.
    """
    lines = rows_of(line for cell in band for line in cell.lines)
    if len(lines) < 2 or any(cell.rows > 1 for cell in band):
        return [band]
    column = {id(line): cell.column for cell in band for line in cell.lines}
    figures = Counter(column[id(run)] for line in lines for run in line if is_figure(run.text))
    first = min(column.values())
    [(key, most)] = figures.most_common(1) or [(first, 0)]

    def opens(line: list[Run]) -> bool:
        if most > 1 and any(column[id(run)] == key and is_figure(run.text) for run in line):
            return True
        named = column[id(line[0])] == first and not line[0].text[0].islower()
        goes_on = all(run.text[0].islower() for run in line[1:]) and len(line) < len(band)
        return named and (line[0].bold if len(line) == 1 else not goes_on)

    def top(at: int) -> int:
        """A taller cell that is centred in the row begins half a line higher."""
        while at and lines[at][0].baseline - lines[at - 1][0].baseline < 0.8 * lines[at][0].size:
            at -= 1
        return at

    starts = sorted({0, *(top(at) for at, line in enumerate(lines) if opens(line))})
    stacked = most > 1 and sum(len(cell.lines) >= most for cell in band) > max(1, len(band) / 2)
    if not (is_whole_body or (stacked and len(figures) > 1) or (stacked and most > 2)):
        return [band]
    rows = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        held = {id(run) for line in lines[start:end] for run in line}
        rows.append([replace(c, lines=[r for r in c.lines if id(r) in held]) for c in band])
    return rows


def table_run(rows: list[list[TableCell]], columns: list[float], ruled_off: int = 0) -> Run:
    """The table in its place among a page's runs. `ruled_off` rows have the first rule beneath."""
    lines = [line for row in rows for cell in row for line in cell.lines]
    run = Run.of([word for line in lines for word in line.words])
    table = Table(rows, _header_rows(rows, ruled_off), columns)
    top = min(line.baseline for line in lines)
    return replace(run, baseline=top, monospaced=False, stands_alone=True, table=table)


def _header_rows(rows: list[list[TableCell]], ruled_off: int) -> int:
    filled = [[cell for cell in row if cell.lines] for row in rows]
    bold = [all(line.bold for cell in row for line in cell.lines) for row in filled]
    count = bold.index(False) if False in bold else 0
    count = count if 0 < count <= 3 else ruled_off
    return count if count < len(rows) and any(len(row) > 1 for row in filled[:count]) else 0


def grid_of(table: Table, join: Callable[[str, str], str], before: Grid | None) -> Grid:
    """`before` ended the last page. If this table goes on with it, it gets that one's header."""
    rows = [
        [Cell(_text(cell, join), cell.rows, cell.columns) for cell in row] for row in table.rows
    ]
    if before and not table.header_rows and _same_columns(before.columns, table.columns):
        header = before.rows[: before.header_rows or _heads_figures(before.rows)]
        if header and header[0] != rows[0] and not _heads_figures(rows):
            return Grid(header + rows, len(header), table.columns)
    return Grid(rows, table.header_rows, table.columns)


def _text(cell: TableCell, join: Callable[[str, str], str]) -> str:
    return reduce(join, [line.text for line in cell.lines]) if cell.lines else ""


def _same_columns(these: list[float], those: list[float]) -> bool:
    """Facing pages may have different margins."""
    return len(these) == len(those) and all(
        abs((this - these[0]) - (that - those[0])) < 30
        for this, that in zip(these, those, strict=True)
    )


def _heads_figures(rows: list[list[Cell]]) -> bool:
    figures = [any(is_figure(cell.text) for cell in row) for row in rows[:2]]
    return figures == [False, True] and all(cell.text for cell in rows[0][1:])
