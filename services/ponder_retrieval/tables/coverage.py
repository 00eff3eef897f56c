"""Says which rows of a long table of data make no passages.

Embedding them all would take hours, and a question about them is better put to their columns.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ponder.v1.documents_pb2 import Layout, Outline
from ponder_retrieval.tables.layouts import MAX_COLUMNS, columns_in, end_of_row

SEARCHED_CHARACTERS = 500_000
"""The characters of a long table of data that search covers. Queries cover every row, and a table
with a column of prose is searched whole.
"""
_PROSE_WIDTH = 80
_SAMPLE = 400


class _Rest(NamedTuple):
    layout: Layout
    first_row: int


def unsearched(text: str, outline: Outline) -> list[tuple[int, int]]:
    """Stretches of the text, in order and apart."""
    stretches: list[tuple[int, int]] = []
    for start, end in sorted(
        (layout.starts[first], end_of_row(text, layout.starts[-1]))
        for layout, first in _rests(text, outline)
    ):
        if stretches and start <= stretches[-1][1]:
            start, last_end = stretches.pop()
            end = max(end, last_end)
        stretches.append((start, end))
    return stretches


def warnings_of(text: str, outline: Outline) -> list[str]:
    said = []
    for layout, first in _rests(text, outline):
        part = outline.parts[
            bisect_right(outline.parts, layout.starts[0], key=lambda p: p.start) - 1
        ]
        name = len(outline.layouts) > 1 and (part.section or layout.caption)
        rows = f"the first {first:,} rows of {name}" if name else f"its first {first:,} rows"
        said.append(f"Search covers {rows}. Questions about the table cover them all.")
    return said


def _rests(text: str, outline: Outline) -> list[_Rest]:
    spans = [each for each in outline.layouts if each.starts]
    long = [each for each in spans if each.starts[-1] - each.starts[0] >= SEARCHED_CHARACTERS]
    return [
        _Rest(layout, bisect_left(layout.starts, layout.starts[0] + SEARCHED_CHARACTERS))
        for layout in long
        # In JSON, the rows of other tables may lie among its own.
        if all(_is_data(text, other) for other in spans if _overlap(layout, other))
    ]


def _overlap(one: Layout, other: Layout) -> bool:
    return one.starts[0] <= other.starts[-1] and other.starts[0] <= one.starts[-1]


def _is_data(text: str, layout: Layout) -> bool:
    count = len(layout.starts)
    sample = range(0, count, max(1, count // _SAMPLE))
    is_typed = len(layout.columns) <= MAX_COLUMNS
    return is_typed and not any(map(_is_prose, columns_in(text, layout, sample)))


def _is_prose(cells: Sequence[str]) -> bool:
    """An address is long, but has no spaces. A remark on one row in twenty does not count."""
    worded = [cell for cell in cells if " " in cell or not cell.isascii()]
    return 10 * len(worded) >= len(cells) and sum(map(len, worded)) > _PROSE_WIDTH * len(worded)
