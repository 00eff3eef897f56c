"""Reads a cell as a date. A date is a Julian day, as SQLite counts them."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from ponder.text import numerals

MONTHS = numerals.MONTHS.split()
ANY_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + "|sept"
# For a date that gives none. It is a leap year.
NO_YEAR = 4
_JULIAN = 1_721_424.5
_TWO_DIGITS_FROM = 1950

_MONTH = rf"(?P<month>{ANY_MONTH})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?(?:\s?[-–]\s?\d\d?(?=[ ,]))?"
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])"
_TIME = re.compile(r"[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s?(?:([ap])m)?", re.IGNORECASE)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_FORMS = [
    re.compile(_WEEKDAY + form, re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})(?P<by>[-/.])(?P<month>\d\d?)(?P=by)(?P<day>\d\d?)(?!\d)",
        rf"(?P<first>\d\d?)(?P<by>[-/.]) ?(?P<second>\d\d?)(?P=by) ?{_YEAR}",
        rf"{_DAY}(?: of)?[-/ ]?{_MONTH}(?:,?[-/ ]{_YEAR})?",
        rf"{_MONTH},?[-/ ](?P<year>\d{{4}})(?!\d)",
        rf"{_MONTH}[-/ ]{_DAY}(?!\d)(?:,?[-/ ]{_YEAR})?",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}(?:[-/ ](?P<day>\d\d?))?",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])$",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)$",
        r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)$",
    )
]


def julian(year: int, month: int = 1, day: int = 1) -> float:
    """A month past the twelfth is in the next year."""
    return date(year + (month - 1) // 12, (month - 1) % 12 + 1, day).toordinal() + _JULIAN


def date_of(day: float) -> date:
    return date.min + timedelta(int(day - _JULIAN) - 1)


def month_of(word: str) -> int | None:
    starts = (n for n, month in enumerate(MONTHS, 1) if month.startswith(word.lower()))
    return next(starts, None) if len(word) >= 3 else None


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """None if some are like 01/02/2024, and the others do not agree which way round they are."""
    either, ways = False, set()
    for found in filter(None, map(_FORMS[1].match, cells)):
        first, second = int(found["first"]), int(found["second"])
        if max(first, second) > 12 or found["by"] == ".":
            ways.add(second <= 12)
        else:
            either |= first != second
    if len(ways) == 1:
        return ways.pop()
    return None if either else True


def day_in(cell: str, *, day_first: bool = True) -> float | None:
    """The date that it opens with, and its time of day as a fraction."""
    found = next(filter(None, (form.match(cell) for form in _FORMS)), None)
    if found is None:
        return None
    parts = found.groupdict()
    day, month = parts.get("day") or "1", parts.get("month") or ""
    if "first" in parts:
        day, month = (found["first"], found["second"])[:: 1 if day_first else -1]
    year = int(found["year"]) if found["year"] else NO_YEAR
    if len(found["year"] or "") == 2:
        year = _TWO_DIGITS_FROM + (year - _TWO_DIGITS_FROM) % 100
    try:
        whole = date(year, int(month) if month.isdigit() else month_of(month) or 0, int(day))
    except ValueError:
        return None
    return whole.toordinal() + _JULIAN + _share_of_a_day(_TIME.match(cell, found.end()))


def _share_of_a_day(time: re.Match[str] | None) -> float:
    if time is None:
        return 0
    hours = int(time[1]) % 12 + 12 * (time[4].lower() == "p") if time[4] else int(time[1])
    return min(3600 * hours + 60 * int(time[2]) + float(time[3] or 0), 86_399) / 86_400
