"""Finds the rows that name a table's columns, if any do."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from ponder_retrieval.reading.tables.grid import Merged, Row, is_one_cell
from ponder_retrieval.reading.tables.kinds import (
    CURRENCY,
    YEAR,
    Kind,
    holds_figures,
    kind_of,
    pattern_of,
    usual_kind,
)

ROWS_TO_JUDGE_BY = 40
_DIGIT_OR_UNIT = re.compile(rf"[\d%°]|{CURRENCY}")
_FULL_NAME = re.compile(r"[^\W\d_][^\W\dA-Z_]+(?: [A-Z][\w'’.-]*)+")
_NAMES_A_COLUMN = re.compile(
    r"\b(?:name|title|type|kind|category|role|job|position|department|office|team|member|person"
    r"|employee|manager|owner|author|contact|customer|company|supplier|product|item|task|project"
    r"|city|town|country|region|location|address|status|description|note|comment|question|term)s?\b",
    re.IGNORECASE,
)
_MOST_HEADER_ROWS = 4
_LONGEST_NAME = 500


class Signs(NamedTuple):
    """How many of a row's cells look like a name for what is beneath, and how many like data."""

    of_names: int
    of_data: int

    @property
    def allow_header(self) -> bool:
        return not self.of_data or self.of_names > self.of_data

    @property
    def prove_header(self) -> bool:
        return self.of_names > 0 and not self.of_data


def signs_in(row: Row, beneath: Sequence[Row]) -> Signs:
    beneath = [other for other in beneath if not _echoes(other, row)]
    in_series = _is_series(row)
    of_names = of_data = 0
    for across, cell in enumerate(row.cells):
        if not cell:
            continue
        column = [t for other in beneath if (t := other.at(across)) and not is_one_cell(t, cell)]
        kind, usual = kind_of(cell), usual_kind(column)
        over_numbers = usual is Kind.PERIOD or holds_figures(column)
        if kind is Kind.FIGURE or YEAR.fullmatch(cell):
            is_name = in_series and usual is not Kind.PERIOD
            if not is_name and _has_few_figures(column):  # A model's number, or a height to clear.
                continue
        elif kind is Kind.PERIOD:
            is_name = bool(column) and usual is not Kind.PERIOD
        elif kind is Kind.WORDS and cell not in column and over_numbers:
            is_name = True
        elif _is_one_of(cell, column) or len(cell) > _LONGEST_NAME:
            is_name = False
        else:
            continue
        of_names += is_name
        of_data += not is_name
    return Signs(of_names, of_data)


def _echoes(other: Row, row: Row) -> bool:
    """As a header does that is said again further down, perhaps for another group of rows."""
    same = sum(cell == other.at(across) for across, cell in enumerate(row.cells) if cell)
    in_words = same > max(2, row.width / 2) and not any(map(_DIGIT_OR_UNIT.search, other.cells))
    return in_words or other.cells == row.cells


def _has_few_figures(column: list[str]) -> bool:
    bare = sum(kind_of(cell) in (Kind.FIGURE, Kind.PERIOD) for cell in column)
    return 4 * bare < len(column) > 4


def _is_series(row: Row) -> bool:
    """Whether its numbers are years that lie close together, or a count such as a month's days."""
    texts = [t for t in row.texts if kind_of(t) is Kind.FIGURE or YEAR.fullmatch(t)]
    if not texts or not all(map(str.isdecimal, texts)):
        return False
    numbers = [*map(int, texts)]
    if not all(map(YEAR.fullmatch, texts)):
        # Four amounts may well run on by chance.
        return len(numbers) > (3 if numbers[0] <= 1 else 6) and all(
            b - a == 1 for a, b in pairwise(numbers)
        )
    years = sorted(set(numbers))
    if len(years) == 1:
        return years[0] % 50 > 0  # A round one is more likely an amount.
    return all(b - a <= 10 for a, b in pairwise(years))


def _is_one_of(cell: str, column: list[str]) -> bool:
    if cell in column and any(map(str.isalnum, cell)):
        return True
    pattern = pattern_of(cell)
    return bool(pattern) and 2 * [*map(pattern_of, column)].count(pattern) > len(column)


def find_header(top: Sequence[Row], marked: Collection[int]) -> range:
    """Which of a table's first rows are its header. If none is, it starts where the data does."""
    wide = [row for row in top if not row.is_lone]
    if not wide:
        # A list's first line is as likely to be its first item, unless something says otherwise.
        first, *rest = top
        return range(is_set_apart(first, rest, marked) or signs_in(first, rest).prove_header)
    usual = median_high(row.width for row in wide)
    least = min(usual, usual // 2 + 1)
    at = next(n for n, row in enumerate(top) if row.width >= least and not row.is_lone)
    # Notes can be wide enough to pass for the header.
    full = next(n for n, row in enumerate(top) if row.width >= usual and not row.is_lone)
    if full > at and _is_under_notes(top[at:full], top[full], top[full + 1 :]):
        at = full
    if not _is_header(top[at], top[at + 1 :], marked):
        # A header may leave most of its columns unnamed.
        above = at > 0 and not top[at - 1].is_lone and signs_in(top[at - 1], top[at:]).prove_header
        return range(at - above, at)
    return widened(top, range(at, at + 1), marked)


def _is_under_notes(notes: Sequence[Row], row: Row, beneath: Sequence[Row]) -> bool:
    in_figures = any(kind_of(cell) is Kind.FIGURE for note in notes for cell in note.texts)
    fills_gaps = all(row.at(across) for note in notes for across, c in enumerate(note.cells) if c)
    signs = signs_in(row, beneath)
    return not in_figures and signs.prove_header and (signs.of_names > 1 or not fills_gaps)


def _is_header(row: Row, beneath: Sequence[Row], marked: Collection[int]) -> bool:
    labels = [cell.endswith(":") for cell in row.texts]
    if not beneath or (all(labels[::2]) and not any(labels[1::2])):
        return False
    if is_set_apart(row, beneath, marked):
        return True
    others = [other for other in beneath if other.cells != row.cells]
    if _are_labels_and_values([row, *others]):
        return False
    signs = signs_in(row, others)
    if signs == (1, 1):  # A column may say its own name in every row, as `Report` or `Link`.
        return all(kind_of(cell) is Kind.WORDS for cell in row.texts) and len(row.texts) > 3
    return signs.allow_header and (signs.of_names > 0 or not _lists_people(row, others))


def _lists_people(row: Row, beneath: Sequence[Row]) -> bool:
    """Or firms. Plain words give no other sign, but `Ada Moss` is no name for `Ben Okoro`."""
    firsts = [other.at(row.start) for other in beneath]
    alike = sum(bool(_FULL_NAME.fullmatch(cell)) for cell in firsts) > 0.7 * len(firsts)
    named = any(map(_NAMES_A_COLUMN.search, row.texts))
    return alike and bool(_FULL_NAME.fullmatch(row.texts[0])) and not named


def is_set_apart(row: Row, beneath: Sequence[Row], marked: Collection[int]) -> bool:
    return row.number - 1 in marked and any(r.number - 1 not in marked for r in beneath[:3])


def _are_labels_and_values(rows: Sequence[Row]) -> bool:
    """As in a form, where each row is a different sort of fact."""
    if any(len(row.texts) > 2 for row in rows):
        return False
    values = [row.texts[1] for row in rows[1:] if not row.is_lone]
    values = [value for value in values if not YEAR.fullmatch(value)]
    kinds = [*map(kind_of, values)]
    return Kind.FIGURE in kinds and (Kind.PERIOD in kinds or not holds_figures(values))


def widened(top: Sequence[Row], header: range, marked: Collection[int]) -> range:
    """With the rows above it that name groups of its columns, and those below that divide them."""
    first, last = header[0], header[-1]
    margin = min(row.start for row in top[first:])
    while last - first + 1 < _MOST_HEADER_ROWS:
        if last + 2 < len(top) and _divides(top[last], top[last + 1], top[last + 2 :], marked):
            last += 1
        elif first > 0 and _groups(top[first - 1], top[first], margin):
            first -= 1
        else:
            break
    return range(first, last + 1)


def _groups(upper: Row, lower: Row, margin: int) -> bool:
    if upper.number + 1 < lower.number or (upper.is_lone and upper.start <= lower.start):
        return False
    if _spans_several(upper, lower):
        return True
    if upper.is_lone or any(c.endswith(":") or kind_of(c) is Kind.FIGURE for c in upper.texts):
        return False
    # Notes start at the margin, and have no blank corner to fill.
    return _has_repeats(lower) or max(upper.start, lower.start) > margin


def _divides(upper: Row, lower: Row, beneath: Sequence[Row], marked: Collection[int]) -> bool:
    own = Row(lower.number, ["" if _is_from(upper, n, c) else c for n, c in enumerate(lower.cells)])
    if not own.width or (own.start == upper.start and lower.is_lone):
        return False
    signs = signs_in(own, beneath)
    if signs.of_data:
        return False
    over_figures = [
        own.at(across)
        for across in range(max(len(upper.cells), len(own.cells)))
        if holds_figures([row.at(across) for row in beneath if row.at(across)])
    ]
    names = [*filter(_could_name_figures, over_figures)]
    fills_corner = own.start != upper.start
    if _spans_several(upper, lower):
        fits = fills_corner or _has_repeats(own) or (bool(names) and signs.prove_header)
        return fits or is_set_apart(lower, beneath, marked)
    has_gaps = any(cell and not upper.at(n) for n, cell in enumerate(own.cells) if n > upper.start)
    in_groups = _has_repeats(upper) or (has_gaps and (fills_corner or _has_repeats(own)))
    if own.start > min(row.start for row in [upper, *beneath]):  # It has no label, as data would.
        return bool(names) and len(names) == len([*filter(None, over_figures)])
    return in_groups and bool(names) and names == over_figures


def _could_name_figures(cell: str) -> bool:
    """`n/a` or a dash stands for one, where `18-24` or `$` is said of a column of them."""
    return kind_of(cell) is not Kind.STAND_IN or bool(_DIGIT_OR_UNIT.search(cell))


def _is_from(upper: Row, across: int, cell: str) -> bool:
    return is_one_cell(cell, upper.at(across))


def _spans_several(upper: Row, lower: Row) -> bool:
    """Whether a merged cell stands over two that are not one."""
    return any(
        is_one_cell(*over) and all(under) and not is_one_cell(*under)
        for over, under in zip(pairwise(upper.cells), pairwise(lower.cells), strict=False)
    )


def _has_repeats(row: Row) -> bool:
    return len(set(row.texts)) < len(row.texts)


def names_in(header: Sequence[Row]) -> list[str]:
    """Each column's name, read downwards: `Actual` over `Q2` is `Actual Q2`."""
    width = max((len(row.cells) for row in header), default=0)
    levels = [_spread(upper, lower, width) for upper, lower in pairwise(header)]
    levels += [[row.at(across) for across in range(width)] for row in header[-1:]]
    return [
        " ".join(dict.fromkeys(filter(None, parts))).removesuffix(":")
        for parts in zip(*levels, strict=True)
    ]


def _spread(upper: Row, lower: Row, width: int) -> list[str]:
    """A group's name that is not merged stands over the first of its columns only."""
    names = [upper.at(across) for across in range(width)]
    counts = Counter(lower.texts)
    opener = next((cell for cell in lower.cells if counts[cell] > 1), None)
    named = [upper.at(across) for across, cell in enumerate(lower.cells) if cell == opener]
    if named and all(named) and Merged not in map(type, names):
        for across in range(upper.start + 1, width):
            if not names[across] and lower.at(across) and lower.at(across - 1):
                names[across] = names[across - 1]
    return names
