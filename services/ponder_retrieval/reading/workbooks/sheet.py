"""A sheet as any format's reader hands it over, and how it is written."""

import re
from dataclasses import dataclass, field

from ponder.errors import InvalidInput
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, write
from ponder_retrieval.reading.tables import Grid, add_sheet

MAX_COLUMNS = 2**14
MAX_ROWS = 2**24  # LibreOffice's. Excel has a sixteenth of it.
_LONGEST_QUOTED_CELL = 60


@dataclass
class Sheet:
    name: str
    grid: Grid = field(default_factory=Grid)
    drawn: list[Block] = field(default_factory=list)
    """What lies over its cells, such as text boxes and charts."""
    comments: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row and column."""


def write_sheet(draft: Draft, sheet: Sheet) -> None:
    grid = sheet.grid
    rows, columns = grid.count_hidden()
    draft.leave_out("hidden row", rows)
    draft.leave_out("hidden column", columns)
    comments = [
        f"Comment on {_described(grid, down, across)}: {words}"
        for (down, across), words in sorted(sheet.comments.items())
        if words and down not in grid.hidden_rows and across not in grid.hidden_columns
    ]
    if grid or sheet.drawn or comments:
        draft.heading(2, sheet.name)
        add_sheet(draft, grid)
        write(draft, sheet.drawn)
        for comment in comments:
            draft.paragraph(comment)


def warn_of_unsaved(draft: Draft) -> None:
    draft.warn(
        "Some formulas have no saved value, so their results were not read. "
        "Open it in Excel or LibreOffice, and save it."
    )


def _described(grid: Grid, down: int, across: int) -> str:
    letters, left = "", across + 1
    while left:
        left, letter = divmod(left - 1, 26)
        letters = chr(ord("A") + letter) + letters
    text = grid.at(down, across)
    return f"{letters}{down + 1}" + f" ({text})" * (0 < len(text) <= _LONGEST_QUOTED_CELL)


def column_of(letters: str) -> int:
    """`A` is 0."""
    across = 0
    for letter in letters[:4].upper():
        across = 26 * across + ord(letter) - ord("A") + 1
    check_place(0, across - 1)
    return across - 1


def area_of(reference: str) -> tuple[range, range]:
    """The rows and the columns of `B2:D9`, or of one cell. Empty if it is neither."""
    corners = re.findall(r"([A-Za-z]+)\$?(\d+)", reference)
    if not corners:
        return range(0), range(0)
    (left, top), (right, bottom) = corners[0], corners[-1]
    check_place(int(bottom) - 1, 0)
    return range(int(top) - 1, int(bottom)), range(column_of(left), column_of(right) + 1)


def check_place(down: int, across: int) -> None:
    if down >= MAX_ROWS or across >= MAX_COLUMNS:
        raise InvalidInput(
            f"It has cells past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
            "Split it."
        )
