"""Cells as they lie on a sheet or a page, before anything is known of what they mean."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ponder_retrieval.reading.limits import check_length

_WIDEST_SPAN = 1000  # As in browsers.
_TEXTS_TO_SHARE = 50_000
_CHARACTERS_PER_PLACE = 3  # What parts it from the next, once written.


class Cell(NamedTuple):
    """A row lists those that begin in it, as in HTML, and none for a place that a span covers."""

    text: str
    rows: int = 1
    columns: int = 1


class Merged(str):
    """The text of a merged cell. Every place that it covers holds this same object."""

    __slots__ = ()


class Row(NamedTuple):
    number: int
    """Counted from 1, as in the margin of a sheet."""
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def width(self) -> int:
        """How many of its places show something."""
        return len(self.cells) - self.cells.count("")

    @property
    def start(self) -> int:
        return next((column for column, cell in enumerate(self.cells) if cell), 0)

    @property
    def texts(self) -> list[str]:
        """What it shows, with each merged cell once."""
        pairs = zip(self.cells, ["", *self.cells], strict=False)
        return [cell for cell, left in pairs if cell and not is_one_cell(cell, left)]

    @property
    def is_lone(self) -> bool:
        """Whether it shows one cell at most, as a title or a note does."""
        shown = filter(None, self.cells)
        first = next(shown, "")
        if not isinstance(first, Merged):
            return not next(shown, "")
        return all(cell is first for cell in shown)


def is_one_cell(cell: str, other: str) -> bool:
    return cell is other and isinstance(cell, Merged)


class Grid:
    """Its rows and columns count from 0."""

    def __init__(self) -> None:
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()
        # Those that are set apart as a header would be: in bold, or with a filter's buttons.
        self.marked_rows: set[int] = set()
        self._rows: dict[int, list[str]] = {}
        self._merges: list[tuple[range, range]] = []
        self._size = 0
        self._texts: dict[str, str] = {}  # So that a value that recurs is held once.

    @classmethod
    def of(cls, cells: Iterable[Sequence[Cell]]) -> "Grid":
        grid = cls()
        free_from: dict[int, int] = {}  # For each column, the row beneath the last span over it.
        for down, row in enumerate(cells):
            texts: list[str] = []
            for cell in row:
                while free_from.get(len(texts), 0) > down:
                    texts.append("")
                rows = range(down, down + max(cell.rows, 1))
                columns = range(len(texts), len(texts) + min(max(cell.columns, 1), _WIDEST_SPAN))
                texts += [cell.text, *[""] * (len(columns) - 1)]
                if cell.rows > 1 or cell.columns > 1:
                    grid.merge(rows, columns)
                if cell.rows > 1:
                    free_from |= dict.fromkeys(columns, rows.stop)
                check_length(len(texts) * _CHARACTERS_PER_PLACE)
            grid.put_row(down, texts)
        return grid

    def __bool__(self) -> bool:
        return any(map(any, self._rows.values()))

    def put_row(self, down: int, texts: Iterable[str]) -> None:
        cells = list(map(str.strip, texts))
        self._grow(len(cells), sum(map(len, cells)))
        if len(self._texts) > _TEXTS_TO_SHARE:
            self._texts.clear()
        if any(cells):
            self._rows[down] = list(map(self._texts.setdefault, cells, cells))

    def put(self, down: int, across: int, text: str) -> None:
        cells = self._rows.setdefault(down, [])
        self._grow(max(across + 1 - len(cells), 0), len(text))
        cells += [""] * (across + 1 - len(cells))
        cells[across] = text.strip()

    def at(self, down: int, across: int) -> str:
        cells = self._rows.get(down, [])
        return cells[across] if across < len(cells) else ""

    def merge(self, rows: range, columns: range) -> None:
        self._merges.append((rows, columns))

    def count_hidden(self) -> tuple[int, int]:
        """How many rows, and how many columns, hold something and are hidden."""
        rows = self.hidden_rows & self._rows.keys()
        columns = {
            across
            for cells in (self._rows.values() if self.hidden_columns else ())
            for across, cell in enumerate(cells)
            if cell and across in self.hidden_columns
        }
        return len(rows), len(columns)

    def shown_rows(self) -> list[Row]:
        """One row with no cells stands for each run of blank ones."""
        self._spread_merges()
        shown: list[Row] = []
        last = -1
        for down in sorted(self._rows.keys() - self.hidden_rows):
            cells = self._rows[down]
            if self.hidden_columns:
                cells = [cell for at, cell in enumerate(cells) if at not in self.hidden_columns]
            if not any(cells):
                continue
            if down > last + 1 and not self.hidden_rows.issuperset(range(last + 1, down)):
                shown.append(Row(down, []))
            shown.append(Row(down + 1, cells))
            last = down
        return shown

    def _spread_merges(self) -> None:
        height = max(self._rows, default=-1) + 1
        width = max(map(len, self._rows.values()), default=0)
        while self._merges:
            rows, columns = self._merges.pop()
            text = self.at(rows.start, columns.start)
            rows = range(rows.start, min(rows.stop, height))
            left, right = columns.start, min(columns.stop, width)
            covering = [Merged(text) if text else ""] * (right - left)
            self._grow(len(rows) * max(len(covering), 1))
            for cells in filter(None, map(self._rows.get, rows)):
                self._grow(max(left - len(cells), 0))
                cells += [""] * (left - len(cells))
                cells[left:right] = covering

    def _grow(self, places: int, characters: int = 0) -> None:
        """A few bytes of a file can claim any number of places, so the blank ones count too."""
        self._size += places * _CHARACTERS_PER_PLACE + characters
        check_length(self._size)
