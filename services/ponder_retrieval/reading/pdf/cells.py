"""What ruled and unruled tables share: telling their rows and header, and writing their cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import dropwhile, pairwise

from ponder_retrieval.reading.pdf.page import Run, Table, TableCell, rows_of
from ponder_retrieval.reading.tables import Cell
from ponder_retrieval.reading.tables.grid import Row
from ponder_retrieval.reading.tables.headers import ROWS_TO_JUDGE_BY, find_header
from ponder_retrieval.reading.tables.table import NO_HEADER

_LEADER = re.compile(r"(?: ?\.){4,}| \.\.+$")
_WORD = re.compile(r"[^\W\d_]{3}|[A-Z][A-Za-z]|[\u3040-\ud7a3]")
_CODE = re.compile(r"[A-Z][\dA-Z./-]{2,}")
_SYMBOLIC = re.compile(
    r"[=≈∈∑∏∫√∂→⇒⇔⊂⊆∀∃∩∪\ufffd\U0001d400-\U0001d7ff]|^(?!.*\w{3}).*\b[a-wyzα-ω]\d?\b(?<!n/a)(?!/a)"
    r"|\b(?:sin|cos|tan|ln|exp) [a-zα-ω]\b"
)
_FIGURE = re.compile(r"[-−+~<>(]*[$€£¥]? ?[-−(]?\.?\d[\d.,:/ '’±−-]*(?:[%€kKmMBx×*†)]|bn| €| %)*")


@dataclass
class Grid:
    rows: list[list[Cell]]
    header_rows: int
    columns: list[float]


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text.rstrip(". ")))


def has_substance(runs: Sequence[Run]) -> bool:
    """Words and figures, rather than the symbols of a formula or the labels of a diagram."""
    words = sum(bool(_WORD.search(run.text)) for run in runs)
    symbols = sum(bool(_SYMBOLIC.search(run.text)) and not is_figure(run.text) for run in runs)
    return words > 1 and symbols < min(words, 0.25 * len(runs))


def are_names(runs: Sequence[Run]) -> bool:
    """Words, or codes such as `B2-14`."""
    named = [run for run in runs if _WORD.search(run.text) or _CODE.fullmatch(run.text)]
    return 2 * len(named) > len(runs)


def cell_of(runs: Sequence[Run], column: int, columns: int = 1, rows: int = 1) -> TableCell:
    lines = [Run.of([word for run in row for word in run.words]) for row in rows_of(runs)]
    return TableCell(lines, column, columns, rows)


def split(band: list[TableCell], *, is_whole_body: bool) -> list[list[TableCell]]:
    """The rows in a stretch that no rule or gap divides. It may be one, whose cells are wrapped.

    Figures do not wrap, so those of one column are in rows of their own.
    """
    own = [cell for cell in band if cell.rows == 1]
    column = {line: cell.column for cell in own for line in cell.lines}
    figures = Counter(column[line] for line in column if is_figure(line.text))
    most = max(figures.values(), default=0)
    tall = sum(len(cell.lines) >= most for cell in own)
    stacked = (
        most > 1 and tall > max(1, len(set(column.values())) / 2) and (len(figures) > 1 or most > 2)
    )
    if not column or not (is_whole_body or stacked):
        return [band]
    lines, first = rows_of(column), min(column.values())

    def opens(line: list[Run]) -> bool:
        if len(line) > 1 and any(figures[column[r]] > 1 and is_figure(r.text) for r in line):
            return True
        named = column[line[0]] == first and not line[0].text[0].islower()
        goes_on = all(run.text[0].islower() for run in line[1:]) and len(line) < len(own)
        return named and (line[0].bold if len(line) == 1 else not goes_on)

    def top(at: int) -> int:
        """A taller cell that is centred in the row begins half a line higher."""
        while at and lines[at][0].baseline - lines[at - 1][0].baseline < 0.8 * lines[at][0].size:
            at -= 1
        return at

    starts = sorted({0, *(top(at) for at, line in enumerate(lines) if opens(line))})
    rows = []
    for start, end in pairwise([*starts, len(lines)]):
        held = {run for line in lines[start:end] for run in line}
        rows.append([replace(cell, lines=[r for r in cell.lines if r in held]) for cell in own])
    rows[0] = sorted([*rows[0], *(c for c in band if c.rows > 1)], key=lambda cell: cell.column)
    return rows


def table_run(
    rows: list[list[TableCell]], columns: list[float], ruled_off: int = 0, *, is_form: bool = False
) -> Run:
    """The table in its place among a page's runs. `ruled_off` rows are ruled off or shaded."""
    lines = [line for row in rows for cell in row for line in cell.lines]
    run = Run.of([word for line in lines for word in line.words])
    is_form = is_form or _has_labels_throughout(rows)
    table = Table(rows, NO_HEADER if is_form else _header_rows(rows, ruled_off), columns)
    top = min(line.baseline for line in lines)
    return replace(run, baseline=top, monospaced=False, stands_alone=True, table=table)


def _has_labels_throughout(rows: list[list[TableCell]]) -> bool:
    """In bold, as a form does: beside each value, or in rows of their own over each."""
    firsts = [[cell.lines[0] for cell in row if cell.lines] for row in rows]
    bold = [[line.bold for line in row] for row in firsts]
    if all(len(row) > 3 and all(row[::2]) and not any(row[1::2]) for row in bold[:2]):
        return True
    later = dropwhile(lambda row: all(line.bold for line in row), firsts)
    labels = {
        row[0].text
        for row in later
        if len(row) > 1 and all(line.bold and _WORD.search(line.text) for line in row)
    }
    return len(labels) > max(1, 0.3 * len(rows))


def _header_rows(rows: list[list[TableCell]], ruled_off: int) -> int:
    filled = [[cell for cell in row if cell.lines] for row in rows]
    bold = [all(line.bold for cell in row for line in cell.lines) for row in filled]
    count = bold.index(False) if False in bold else 0
    count = count if 0 < count <= 3 else ruled_off
    count = max((at + cell.rows for at, row in enumerate(rows[:count]) for cell in row), default=0)
    return count if count < len(rows) and any(len(row) > 1 for row in filled[:count]) else 0


def grid_of(table: Table, join: Callable[[str, str], str], before: Grid | None) -> Grid:
    """`before` ended the last page. If this table goes on with it, it gets that one's header."""
    rows = [
        [Cell(_text(cell, join), cell.rows, cell.columns) for cell in row] for row in table.rows
    ]
    if before and not table.header_rows and _same_columns(before.columns, table.columns):
        header = _header_of(before)
        if header and header[0] != rows[0] and not _heads_figures(rows):
            return Grid(header + rows, len(header), table.columns)
    return Grid(rows, table.header_rows, table.columns)


def _header_of(grid: Grid) -> list[list[Cell]]:
    if grid.header_rows:
        return grid.rows[: grid.header_rows] if grid.header_rows != NO_HEADER else []
    top = [Row(n, [c.text for c in row]) for n, row in enumerate(grid.rows[:ROWS_TO_JUDGE_BY], 1)]
    in_words = len(grid.columns) > 2 and find_header(top, ()) == range(1)
    return grid.rows[: in_words or _heads_figures(grid.rows)]


def _text(cell: TableCell, join: Callable[[str, str], str]) -> str:
    lines = [text for line in cell.lines if (text := _LEADER.sub(" ", line.text).strip())]
    return reduce(join, lines) if lines else ""


def _same_columns(these: list[float], those: list[float]) -> bool:
    """Facing pages may have different margins."""
    return len(these) == len(those) and all(
        abs((this - these[0]) - (that - those[0])) < 30
        for this, that in zip(these, those, strict=True)
    )


def _heads_figures(rows: list[list[Cell]]) -> bool:
    figures = [any(is_figure(cell.text) for cell in row) for row in rows[:2]]
    return figures == [False, True] and all(cell.text for cell in rows[0][1:])
