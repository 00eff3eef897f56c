"""Finds the rows of a table that are no records: totals, and notes."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ponder.v1.tables_pb2 import COLUMN_KIND_NUMBER
from ponder_retrieval.tables.columns import Typed

_TOTAL = re.compile(
    r"(?:grand |sub[- ]?)totals?\b.*|(?:\w+ totals|totals?|sum) ?(?::|\(.*\))?", re.I
)
_SUMMARY = re.compile(r"(?:average|avg|mean|median|overall|all|totals?)\b.{0,20}", re.IGNORECASE)
_MAY_BE_TOTAL = re.compile(r"\b(?:sub)?totals?\b|\bsum\b", re.IGNORECASE)
_NOTE = re.compile(r"(?:sources?|notes?)\b.*:.*|[*†‡].*|.{60,}", re.IGNORECASE)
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
        cells = [column.texts[at] for column in columns]
        said = list(dict.fromkeys(filter(None, cells)))
        bare = sum(not re.search(r"\d", text) for text in said) <= 1
        if at in suspects:
            plain = any(map(_TOTAL.fullmatch, said[:_LABELS]))
            apart = at in ends or at == 0 or None in cells
            is_total = (plain and bare and apart) or sums.met_by(at) > 0
        else:
            is_total = at == count - 1 and bare and _adds_up_unlabelled(at, columns, sums)
        if is_total or (at in ends and bare and _is_note_or_summary(said, cells)):
            found.add(at)
            sums.leave_out(at)
    return found if len(found) < count else set()


class _Sums:
    """Of each column of numbers, down to any row."""

    def __init__(self, columns: Sequence[Typed]) -> None:
        figures = [c.measures for c in columns if c.column.kind == COLUMN_KIND_NUMBER]
        shape = len(figures), len(columns[0].texts)
        self.values = np.nan_to_num(np.array(figures, float).reshape(shape), copy=False)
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

    def leave_out(self, at: int) -> None:
        self._left_out = self._left_out + self.values[:, at]
        self._at_last_total = self._down_to[:, at]


def _adds_up_unlabelled(at: int, columns: Sequence[Typed], sums: _Sums) -> bool:
    """Or labelled in another language. With few rows it may be by chance, as 1, 2, 3 is."""
    if any(c.texts[at] is None and c.column.filled == at for c in columns):
        return at > 1 and sums.met_by(at) > 0
    return at > 3 and 0 < sums.met_by(at) == np.count_nonzero(sums.values[:, at])


def _is_note_or_summary(said: Sequence[str], cells: Sequence[str | None]) -> bool:
    if len(said) < 2:
        return bool(said and cells[1:] and _NOTE.fullmatch(said[0]))
    return bool(_SUMMARY.fullmatch(said[0])) and (None in cells or " " not in said[0])
