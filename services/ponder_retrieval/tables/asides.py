"""Finds the rows of a table that are no records: totals, and notes."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ponder.v1.tables_pb2 import COLUMN_KIND_NUMBER
from ponder_retrieval.tables.columns import Typed
from ponder_retrieval.tables.numbers import CLOCK

_TOTAL = re.compile(
    r"(?:grand |sub[- ]?)totals?\b.*|(?:\w+ totals|totals?|sum) ?(?::|\(.*\))?", re.I
)
_SUMMARY = re.compile(r"(?:average|avg|mean|median|overall|all|totals?)\b.{0,20}", re.IGNORECASE)
_MAY_BE_TOTAL = re.compile(r"\b(?:sub)?totals?\b|\bsum\b", re.IGNORECASE)
_NOTE = re.compile(r"(?:sources?|notes?)\b.*:.*|[*†‡].*|.{60,}|\W+", re.IGNORECASE)
_FIRM = "Total"
_LABELS = 3  # A label is in one of a row's first columns.
_AT_THE_END = 4
_ROUNDING = 2e-3


def asides_in(columns: Sequence[Typed]) -> set[int]:
    """By their places. A firm may be called Total, so such a row must also look like one."""
    count, sums = len(columns[0].texts), _Sums(columns)
    labels = {text for column in columns[:_LABELS] for text in set(column.texts) if text}
    named = {text for text in labels if len(text) < 60 and _MAY_BE_TOTAL.search(text)}
    suspects = {at for c in columns[:_LABELS] for at, text in enumerate(c.texts) if text in named}
    ends = range(max(1, count - _AT_THE_END), count)
    found: set[int] = set()
    for at in sorted({*suspects, *ends}):
        row = _Row(columns, at)
        if at in suspects:
            is_total = _is_total(row, columns, sums)
        else:
            is_total = at == count - 1 and row.is_bare and _adds_up_unlabelled(at, columns, sums)
        if is_total or (at in ends and row.is_note_or_summary()):
            found.add(at)
            sums.leave_out(at)
    return found if len(found) < count else set()


class _Row:
    def __init__(self, columns: Sequence[Typed], at: int) -> None:
        self.at, self.cells = at, [column.texts[at] for column in columns]
        self.said = list(dict.fromkeys(filter(None, self.cells)))
        # It has nothing but figures and a label.
        self.is_bare = sum(not re.search(r"\d", text) for text in self.said) <= 1

    def is_note_or_summary(self) -> bool:
        said, cells = self.said, self.cells
        if len(said) < 2:
            return bool(said and cells[1:] and _NOTE.fullmatch(said[0]))
        is_summary = self.is_bare and bool(_SUMMARY.fullmatch(said[0]))
        return is_summary and (None in cells or not (" " in said[0] or said[0] == _FIRM))


class _Sums:
    """Of each column of numbers, down to any row."""

    def __init__(self, columns: Sequence[Typed]) -> None:
        figures = [c.measures for c in columns if c.column.kind == COLUMN_KIND_NUMBER]
        shape = len(figures), len(columns[0].texts)
        self.values = np.nan_to_num(np.array(figures, float).reshape(shape), copy=False)
        self._most = self.values.max(axis=1)
        self._down_to = self.values.cumsum(axis=1)
        self._left_out = self._at_last_total = np.zeros(len(figures))

    def met_by(self, at: int) -> int:
        """In how many it is the sum of the rows since the last total, or of all those above."""
        own = self.values[:, at]
        above = self._down_to[:, at] - own
        ways = zip(own, above - self._at_last_total, above - self._left_out, strict=True)
        return sum(
            any(math.isclose(figure, total, rel_tol=_ROUNDING) for total in totals)
            for figure, *totals in ways
            if figure
        )

    def could_hold_the_rest(self, at: int) -> bool:
        """In some column, it is the largest, or else the sum of all the others."""
        own = self.values[:, at]
        balances = np.isclose(2 * own, self._down_to[:, -1], rtol=_ROUNDING)
        return not own.any() or bool(((own != 0) & ((own >= self._most) | balances)).any())

    def leave_out(self, at: int) -> None:
        self._left_out = self._left_out + self.values[:, at]
        self._at_last_total = self._down_to[:, at]


def _is_total(row: _Row, columns: Sequence[Typed], sums: _Sums) -> bool:
    """Of a row whose label has the word."""
    at, count, met = row.at, len(columns[0].texts), sums.met_by(row.at)
    if not any(map(_TOTAL.fullmatch, row.said[:_LABELS])):
        # One figure may be met by chance, as the year in a second row is.
        most = 2 * met > int(np.count_nonzero(sums.values[:, at]))
        return most or (met > 0 and (at > 1 or None in row.cells))
    if met or not row.is_bare or None in row.cells:
        return met > 0 or row.is_bare
    near_the_end = at >= count - _AT_THE_END
    if _FIRM not in row.said:
        return at == 0 or near_the_end
    later = (_Row(columns, other).is_note_or_summary() for other in range(at + 1, count))
    has_rates = any(each.column.suffix.strip() in ("%", CLOCK) for each in columns)
    return (at == 0 or (near_the_end and all(later))) and (
        has_rates or sums.could_hold_the_rest(at)
    )


def _adds_up_unlabelled(at: int, columns: Sequence[Typed], sums: _Sums) -> bool:
    """Or labelled in another language. With few rows it may be by chance, as 1, 2, 3 is."""
    if any(c.texts[at] is None and c.column.filled == at for c in columns):
        return at > 1 and sums.met_by(at) > 0
    return at > 3 and 0 < sums.met_by(at) == np.count_nonzero(sums.values[:, at])
