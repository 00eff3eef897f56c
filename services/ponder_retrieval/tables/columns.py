"""Gives a column its type, from all of its cells together."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ponder.v1.tables_pb2 import COLUMN_KIND_DATE, COLUMN_KIND_NUMBER, COLUMN_KIND_TEXT, Column
from ponder_retrieval.tables.dates import day_comes_first, day_in
from ponder_retrieval.tables.numbers import Number, decimal_mark_in, number_in

_BLANK = frozenset({"", "NULL", "null", "N/A", "n/a", "#N/A", "NaN", "nan", "-", "–", "—", "--"})
# Among words, these may be words: NA is also Namibia.
_BLANK_AMONG_FIGURES = frozenset({"NA", "na", "None", "none", ".", "..", "?", "TBD", "TBA", "nil"})
_SAMPLE = 400
_MOST = 0.7
_PLAIN = re.compile(r"-?\d{1,15}(?:\.\d+)?")
_THREE_AFTER_A_DOT = re.compile(r"\D*[1-9]\d{0,2}\.\d{3}\D*")
_IS_AN_ADDRESS = re.compile(r"\w@\w|://")
# As "see note 3" is, and "about 7" is not.
_IS_A_REMARK = re.compile(
    r"(?!about|approx|around|circa|est|over|under)[^\W\d]{3,}[ :]+[^\W\d]", re.I
)
_SEASON = re.compile(r"(?:19|20)(\d\d)-(\d\d)")


class Typed(NamedTuple):
    column: Column
    texts: list[str | None]
    # Of a column of words too, where most hold a figure, as `W 21–7` does.
    measures: list[float | None] | None


def sample_of(cells: Sequence[str]) -> list[str]:
    spread = cells[:: max(1, len(cells) // _SAMPLE)]
    return [cell for cell in spread if cell not in _BLANK and cell not in _BLANK_AMONG_FIGURES]


def typed(name: str, cells: Sequence[str], usual_mark: str) -> Typed:
    """`usual_mark` is the decimal mark of the table as a whole, if any cell shows it."""
    column, distinct = Column(name=name, kind=COLUMN_KIND_TEXT), set(cells) - _BLANK
    figures = distinct - _BLANK_AMONG_FIGURES
    sample = sample_of(cells) or list(figures)[:_SAMPLE]
    measures = _dates(column, figures, sample) or _numbers(column, figures, sample, usual_mark)
    kept = distinct if column.kind == COLUMN_KIND_TEXT else figures
    texts = [cell if cell in kept else None for cell in cells]
    column.filled, column.distinct = len(texts) - texts.count(None), len(kept)
    column.width = sum(map(len, sample)) // max(1, len(sample))
    if not measures:
        return Typed(column, texts, None)
    values = list(map(measures.get, cells))
    column.measured = len(values) - values.count(None)
    column.least, column.most = min(measures.values()), max(measures.values())
    return Typed(column, texts, values)


def _dates(column: Column, cells: Collection[str], sample: Sequence[str]) -> dict[str, float]:
    read = sum(any(day_in(c, day_first=way) for way in (True, False)) for c in sample)
    seasons = all((s := _SEASON.fullmatch(c)) and int(s[2]) == int(s[1]) + 1 for c in sample)
    if read < _MOST * len(sample) or seasons:
        return {}
    if all(map(str.isdigit, sample)) and read < len(sample):
        return {}  # Ids, of which some look like 20240301.
    column.kind = COLUMN_KIND_DATE
    day_first = day_comes_first(cells)
    if day_first is None:
        example = next(cell for cell in sorted(cells) if day_comes_first([cell]) is None)
        column.doubt = (
            f"In {column.name}, day and month could be either way round, as in {example}. "
            "Save its dates as year-month-day"
        )
    way = day_first is not False
    days = ((c, day_in(c, day_first=way) or day_in(c, day_first=not way)) for c in cells)
    return {cell: day for cell, day in days if day is not None}


def _numbers(
    column: Column, cells: Collection[str], sample: Sequence[str], usual_mark: str
) -> dict[str, float]:
    mark = decimal_mark_in(sample) or usual_mark
    tried = [number for cell in sample if (number := number_in(cell, mark or "."))]
    whole = [number for number in tried if number.whole]
    if 2 * len(tried) <= len(sample) or any(map(_IS_AN_ADDRESS.search, sample)):
        return {}
    is_numeric = len(whole) >= _MOST * len(sample) and not _are_codes(whole)
    if not is_numeric and len(cells) > 10 * _SAMPLE:
        return {}
    # Plain ones are many times as quick to read.
    plain = {cell: float(cell) for cell in cells if mark != "," and _PLAIN.fullmatch(cell)}
    read = {c: n for c in cells if c not in plain and (n := number_in(c, mark or "."))}
    if is_numeric:
        column.kind = COLUMN_KIND_NUMBER
        read = {c: n for c, n in read.items() if n.whole or not _IS_A_REMARK.match(c)}
        column.decimals = max(number.decimals for number in whole)
        _note_units(column, [*whole, *read.values()])
        if not mark and (example := _may_be_thousands(cells)):
            column.doubt = (
                f"In {column.name}, the dot of {example} could mark thousands or decimals. "
                "Save its numbers without separators for thousands"
            )
    return plain | {cell: number.value for cell, number in read.items()}


def _are_codes(numbers: Sequence[Number]) -> bool:
    """As in 12A, 14C and 9F, or 1 Main and 7 High."""
    suffixes = {number.suffix for number in numbers}
    letters = sum(len(suffix) == 1 and suffix.isupper() for suffix in suffixes)
    return (
        letters > 1 or len({suffix.strip().lower().rstrip("s") for suffix in suffixes} - {""}) > 3
    )


def _note_units(column: Column, numbers: Sequence[Number]) -> None:
    units = Counter((n.prefix, n.suffix) for n in numbers if n.whole and (n.prefix or n.suffix))
    if units:
        [((column.prefix, column.suffix), _)] = units.most_common(1)
    kinds = sorted({"".join(unit).strip().lower().rstrip("s.") or "s" for unit in units})
    if len(kinds) > 1:
        column.doubt = f"{column.name} mixes units, such as {kinds[0]} and {kinds[1]}"


def _may_be_thousands(cells: Collection[str]) -> str | None:
    """Beside 950, 1.200 may be the larger."""
    dotted = sorted(cell for cell in cells if "." in cell)
    if not (dotted and all(map(_THREE_AFTER_A_DOT.fullmatch, dotted))):
        return None
    plain = [number for cell in cells if "." not in cell and (number := number_in(cell))]
    return dotted[0] if plain and max(number.value for number in plain) < 1000 else None
