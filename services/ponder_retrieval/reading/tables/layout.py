"""Tells apart the tables that share a sheet, beneath one another or side by side."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice

from ponder_retrieval.reading.tables.grid import Row, is_one_cell
from ponder_retrieval.reading.tables.headers import (
    ROWS_TO_JUDGE_BY,
    find_header,
    is_set_apart,
    signs_in,
)
from ponder_retrieval.reading.tables.kinds import Kind, kind_of, usual_kind

_ROWS_TO_LOOK_AHEAD = 8
_ROWS_AT_EACH_END = 500


def separate(rows: list[Row], marked: Collection[int]) -> Iterator[list[Row]]:
    """The rows of each table in reading order, with its title and without blank ones."""
    for band in _stacked(rows, marked):
        sides = _side_by_side(band, marked)
        for table in [band] if len(sides) == 1 else (t for s in sides for t in _stacked(s, marked)):
            yield from filter(None, _without_footnotes(table))


def _stacked(rows: list[Row], marked: Collection[int]) -> Iterator[list[Row]]:
    """Another table can start only after a blank row or a title."""
    start, first_wide, last_wide = 0, None, 0
    for at, row in enumerate(rows):
        if row.is_lone:
            continue
        if first_wide is None:
            first_wide = at
        elif at > last_wide + 1 and _starts_table(rows, first_wide, last_wide, at, marked):
            blanks = [n for n in range(last_wide + 1, at) if not rows[n].cells]
            cut = blanks[0] if blanks else last_wide + 1
            yield rows[start:cut]
            start, first_wide = cut, at
        last_wide = at
    yield rows[start:]


def _starts_table(rows: list[Row], first: int, last: int, at: int, marked: Collection[int]) -> bool:
    """Whether the row `at` heads a table, rather than carrying on those from `first` to `last`."""
    row, head = rows[at], rows[first]
    if last > first and not any(other.cells for other in [rows[last - 1], *rows[at + 1 : at + 2]]):
        return False  # Its rows are double-spaced.
    if any(kind_of(cell) is Kind.FIGURE for cell in row.texts) and row.texts != head.texts:
        # Figures carry on a table, unless they lie clear of it.
        return row.start >= max(len(head.cells), len(rows[last].cells))
    ahead = [other for other in rows[at + 1 : at + 2 * _ROWS_TO_LOOK_AHEAD] if not other.is_lone]
    beneath = ahead[:_ROWS_TO_LOOK_AHEAD]
    if not beneath or not (signs := signs_in(row, beneath)).allow_header:
        return False
    if signs.prove_header or is_set_apart(row, beneath, marked):
        return not _has_stand_ins(row, beneath)
    above = [r for r in rows[max(first + 1, last - _ROWS_TO_LOOK_AHEAD) : last + 1] if r.cells]
    if _last_column(row) > max(map(_last_column, [head, *above])):
        return True
    if not above or not (signs := signs_in(row, above)).allow_header:
        return False
    # With only words to go by, it must stand directly over its rows, in columns of its own.
    narrower = all(_last_column(r) < min(map(_last_column, above)) for r in [row, *beneath[:2]])
    is_parted = any(not between.cells for between in rows[last + 1 : at])
    stands_over = beneath[0].number == row.number + 1
    return is_parted and stands_over and (signs.prove_header or narrower)


def _has_stand_ins(row: Row, beneath: Sequence[Row]) -> bool:
    over_figures = [c for n, c in enumerate(row.cells) if kind_of(beneath[0].at(n)) is Kind.FIGURE]
    return 2 * [*map(kind_of, filter(None, over_figures))].count(Kind.STAND_IN) > len(over_figures)


def _last_column(row: Row) -> int:
    return max(across for across, cell in enumerate(row.cells) if cell)


def _side_by_side(rows: list[Row], marked: Collection[int]) -> list[list[Row]]:
    edges = [0]
    sample = rows[:_ROWS_AT_EACH_END] + rows[_ROWS_AT_EACH_END:][-_ROWS_AT_EACH_END:]
    blocks = _blocks_of_columns(rows)
    for block in blocks[1:]:
        left, right = _cut(sample, edges[-1], block.start), _cut(sample, block.start, block.stop)
        if _stand_alone(left, right, marked):
            edges.append(block.start)
    if len(edges) == 1:
        return [rows]
    ends = [*edges[1:], max(len(row.cells) for row in rows)]
    return [_cut(rows, left, right) for left, right in zip(edges, ends, strict=True)]


def _blocks_of_columns(rows: list[Row]) -> list[range]:
    """Those that blank columns part. A title or a note may cross them."""
    width = max((len(row.cells) for row in rows), default=0)
    blank = set(range(width))
    for row in rows:
        if not blank:
            break
        if not row.is_lone:
            blank.difference_update([across for across, cell in enumerate(row.cells) if cell])
    runs = ([*run] for is_blank, run in groupby(range(width), blank.__contains__) if not is_blank)
    blocks = [range(run[0], run[-1] + 1) for run in runs]
    # Many are the spacing of one table.
    return blocks if len(blocks) <= 12 else []


def _cut(rows: list[Row], left: int, right: int) -> list[Row]:
    def part(row: Row) -> list[str]:
        crosses_in = left > 0 and is_one_cell(row.at(left), row.at(left - 1))
        cells = row.cells[left:right]
        return cells if any(cells) and not crosses_in else []

    return [Row(row.number, part(row)) for row in rows]


def _stand_alone(left: list[Row], right: list[Row], marked: Collection[int]) -> bool:
    """Not where a blank column only spaces out one table, whose rows have their labels once."""
    sides = [[row for row in side if not row.is_lone] for side in (left, right)]
    if min(map(len, sides)) < 2:
        return False
    ours, theirs = (side[:ROWS_TO_JUDGE_BY] for side in sides)
    header = find_header(theirs, marked)
    body = theirs[header.stop :]
    has_labels = usual_kind([row.at(0) for row in body]) in (Kind.WORDS, Kind.PERIOD)
    if not header or not find_header(ours, marked):
        return has_labels and sides[0][-1].number != sides[1][-1].number
    repeats = theirs[0].at(0) == ours[0].texts[0] and theirs[0].start == 0
    return has_labels or repeats or sides[1][-1].number > sides[0][-1].number + 1


def _without_footnotes(rows: list[Row]) -> Iterator[list[Row]]:
    """Its rows, and then the lone ones that a blank row parts from its end."""
    lone = next((n for n, row in enumerate(reversed(rows)) if not row.is_lone), 0)
    tail = islice(enumerate(rows), len(rows) - lone, None)
    cut = next((at for at, row in tail if not row.cells), len(rows))
    yield [row for row in rows[:cut] if row.cells]
    yield from ([row] for row in rows[cut:] if row.cells)
