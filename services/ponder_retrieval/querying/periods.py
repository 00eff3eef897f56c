"""Finds the stretches of time that a question names."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ponder_retrieval.tables.dates import (
    ANY_MONTH,
    MONTHS,
    NO_YEAR,
    date_of,
    day_in,
    julian,
    month_of,
)

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:1[5-9]|20)\d\d"
_PERIOD = re.compile(
    rf"""\b(?:(?P<day>\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}
        |(?:{ANY_MONTH})\.?\ (?:[12]?\d|0\d|3[01])(?:st|nd|rd|th)?\b(?:,?\ {_YEAR})?
        |{_DAY}(?:\ of)?\ (?:{ANY_MONTH})(?:,?\ {_YEAR})?)
    |(?P<month>{ANY_MONTH})(?:,?\ (?:of\ |in\ )?(?P<of>{_YEAR}|\d\d))?
    |(?:q(?P<quarter>[1-4])|(?P<nth>first|second|third|fourth)\ (?P<part>quarter|half))
        (?:\ (?:of\ |in\ )?(?P<in>{_YEAR}))?
    |(?P<iso>{_YEAR}-(?:0[1-9]|1[0-2]))
    |(?P<decade>(?:1[5-9]|20)?\d0)s|(?P<century>\d\d)(?:st|th)\ century|(?P<year>{_YEAR})
    |(?P<which>this|last|next)\ (?P<unit>year|month|quarter|week)|(?P<near>today|yesterday)
    )\b(?![.,]\d)""",
    re.VERBOSE,
)
_NTH = ("first", "second", "third", "fourth")
_MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}


class Period(NamedTuple):
    """From one Julian day up to another. With no year given, it is in NO_YEAR."""

    start: float
    end: float
    is_relative: bool = False

    @property
    def has_year(self) -> bool:
        return date_of(self.start).year != NO_YEAR

    @property
    def years(self) -> tuple[int, int] | None:
        """The first and the last, if it is whole years."""
        first, last = date_of(self.start), date_of(self.end - 1)
        whole = (first.month, first.day, last.month, last.day) == (1, 1, 12, 31)
        return (first.year, last.year) if whole and self.has_year else None

    def up_to(self, last: "Period") -> "Period | None":
        """With both ends. In `March to May 2024`, the year is that of both."""
        start, own = self.start, date_of(self.start)
        if last.has_year and not self.has_year:
            start = julian(date_of(last.start).year, own.month) + own.day - 1
        elif self.has_year != last.has_year:
            return None
        return Period(start, last.end) if start < last.start else None

    def __str__(self) -> str:
        first, last = date_of(self.start), date_of(self.end - 1)
        if years := self.years:
            return " to ".join(map(str, dict.fromkeys(years)))
        by_month = first.day == 1 and date_of(self.end).day == 1
        said = (
            f"{'' if by_month else day.day} {MONTHS[day.month - 1].title()} "
            f"{day.year if self.has_year else ''}".strip()
            for day in (first, last)
        )
        return " to ".join(dict.fromkeys(said))


def periods_in(text: str, today: date) -> Iterator[tuple[tuple[int, int], Period]]:
    """A date such as 3/4/2024 comes both ways round."""
    for found in _PERIOD.finditer(text):
        if found["day"]:
            days = {day_in(found["day"], day_first=way) for way in (True, False)}
            yield from ((found.span(), Period(day, day + 1)) for day in sorted(filter(None, days)))
        else:
            yield found.span(), _longer(found, today)


def _longer(found: re.Match[str], today: date) -> Period:
    if found["month"]:
        return _months(_year(found["of"], today), month_of(found["month"]) or 1, 1)
    if found["quarter"] or found["nth"]:
        length = 6 if found["part"] == "half" else 3
        before = int(found["quarter"]) - 1 if found["quarter"] else _NTH.index(found["nth"])
        return _months(_year(found["in"], today), 1 + before * length, length)
    if found["iso"]:
        return _months(int(found["iso"][:4]), int(found["iso"][5:]), 1)
    if found["decade"]:
        year = _year(found["decade"], today)
        return _months(year, 1, 1200 if year % 100 == 0 and year < 2000 else 120)
    if found["century"]:
        return _months(max(100, 100 * (int(found["century"]) - 1)), 1, 1200)
    if found["year"]:
        return _months(int(found["year"]), 1, 12)
    return _relative(found, today)._replace(is_relative=True)


def _relative(found: re.Match[str], today: date) -> Period:
    now = julian(today.year, today.month, today.day)
    if found["near"]:
        return Period(day := now - (found["near"] == "yesterday"), day + 1)
    shift = ("last", "this", "next").index(found["which"]) - 1
    if found["unit"] == "week":
        return Period(monday := now - today.weekday() + 7 * shift, monday + 7)
    length = _MONTHS_IN[found["unit"]]
    return _months(today.year, ((today.month - 1) // length + shift) * length + 1, length)


def _months(year: int, first: int, length: int) -> Period:
    return Period(julian(year, first), julian(year, first + length))


def _year(digits: str | None, today: date) -> int:
    if not digits or len(digits) == 4:
        return int(digits or NO_YEAR)
    return int(digits) + (2000 if int(digits) <= today.year % 100 + 5 else 1900)
