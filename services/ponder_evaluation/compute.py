"""Reads dates and amounts out of phrases, and orders them. No model does arithmetic."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ponder.text.numerals import CARDINAL, MONTHS, SCALES, value_of
from ponder.v1 import plan_pb2 as pb

_MONTHS = [month[:3] for month in MONTHS.split()]
_MONTH = rf"(?<![a-z])(?:{'|'.join([*MONTHS.split(), 'sept', *_MONTHS])})(?![a-z])\.?"
_DATE = re.compile(
    r"(?P<iso>\d{4})-(?P<iso_month>0\d|1[0-2])-(?P<iso_day>[0-3]\d)\b"
    rf"|(?:(?:(?P<day>\d{{1,2}})(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})"
    r"(?: (?P<late_day>\d{1,2})(?:st|nd|rd|th)?\b)? ?,? ?|(?<![\d,.]))"
    r"(?P<year>[12]\d{3}(?!\d)|\d{3}(?![\d,]))(?P<era> ?BCE?\b)?",
    re.IGNORECASE,
)
_DAY = rf"(?:\d\d? {_MONTH}|{_MONTH} \d\d?)"
# In "3 May to 9 June 1944", the year belongs to both.
_OPEN_RANGE = re.compile(rf"\b({_DAY})( ?(?:to|and|until|[-–]) ?{_DAY},? )(\d{{4}})", re.IGNORECASE)
_GROUPS = {"once": 1, "twice": 2, "dozen": 12}
_GROUPS |= {"duo": 2, "trio": 3, "quartet": 4, "quintet": 5, "sextet": 6}
_AMOUNT = re.compile(
    rf"([$€£]?)(\d[\d,]*(?:\.\d+)?|{CARDINAL}|\b(?:{'|'.join(_GROUPS)})\b)"
    rf"({SCALES})(?=[ -]?([\w$€£%]*))"
)
# Only after a currency: by itself, "5m" is a length.
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9}
# Each unit in the one that its kind is compared in.
_UNITS: dict[str, dict[str, float]] = {
    "m": {"m": 1, "metre": 1, "meter": 1, "km": 1e3, "kilometre": 1e3, "kilometer": 1e3, "cm": 0.01}
    | {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "mi": 1609.3, "mile": 1609.3},
    "s": {
        "ms": 0.001,
        "millisecond": 0.001,
        "s": 1,
        "sec": 1,
        "second": 1,
        "minute": 60,
        "min": 60,
        "hour": 3600,
        "hr": 3600,
        "h": 3600,
        "day": 86_400,
        "week": 604_800,
        "month": 2_629_800,
        "year": 31_557_600,
    },
    "g": {"g": 1, "gram": 1, "kg": 1e3, "tonne": 1e6, "lb": 453.6},
    "byte": {"byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    "$": {"$": 1, "dollar": 1, "usd": 1},
    "€": {"€": 1, "euro": 1, "eur": 1},
    "£": {"£": 1, "pound": 1, "gbp": 1},
    "%": {"%": 1, "percent": 1},
}
_KINDS = {unit: kind for kind, sizes in _UNITS.items() for unit in sizes}


@dataclass(frozen=True)
class Date:
    year: int
    month: int | None
    day: int | None

    def before(self, other: "Date") -> bool | None:
        """None when they are equal as far as both are known."""
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            if mine is None or theirs is None:
                break
            if mine != theirs:
                return bool(mine < theirs)
        return None

    @property
    def in_years(self) -> float:
        return self.year + ((self.month or 6.5) - 1) / 12 + (self.day or 15) / 366


@dataclass(frozen=True)
class Amount:
    value: float
    unit: str


def dates_in(text: str) -> list[Date]:
    found = []
    for match in _DATE.finditer(_OPEN_RANGE.sub(r"\1 \3\2\3", text)):
        if match["iso"]:
            found.append(Date(int(match["iso"]), int(match["iso_month"]), int(match["iso_day"])))
            continue
        month = _MONTHS.index(match["month"][:3].lower()) + 1 if match["month"] else None
        day = match["day"] or match["late_day"]
        year = int(match["year"]) * (-1 if match["era"] else 1)
        found.append(Date(year, month, int(day) if day else None))
    return found


def is_date(text: str) -> bool:
    return bool((found := _DATE.fullmatch(text)) and (found["iso"] or found["month"]))


def amounts_in(text: str) -> Iterator[Amount]:
    """A measure is in its kind's own unit, and any other as it is written."""
    for currency, number, scales, unit in _AMOUNT.findall(text.lower()):
        value = float(_GROUPS.get(number) or value_of(number, scales))
        if currency:
            value *= _SHORT_SCALES.get(unit, 1)
        unit = currency or (unit if unit in _KINDS else unit.removesuffix("s"))
        kind = _KINDS.get(unit)
        yield Amount(value * _UNITS[kind][unit], kind) if kind else Amount(value, unit)


def extreme(criterion: pb.Criterion.ValueType, phrases: Sequence[str]) -> int | None:
    """Which phrase is the earliest, largest or longest, if their values tell."""
    exceeds, least = {
        pb.CRITERION_EARLIER: (_is_earlier, False),
        pb.CRITERION_LATER: (_is_earlier, True),
        pb.CRITERION_MORE: (_is_more, False),
        pb.CRITERION_LESS: (_is_more, True),
        pb.CRITERION_LONGER: (_is_longer, False),
        pb.CRITERION_SHORTER: (_is_longer, True),
    }[criterion]
    for at, phrase in enumerate(phrases):
        others = [*phrases[:at], *phrases[at + 1 :]]
        if all(exceeds(other, phrase) if least else exceeds(phrase, other) for other in others):
            return at
    return None


def _is_earlier(one: str, other: str) -> bool:
    mine, theirs = dates_in(one), dates_in(other)
    return bool(mine and theirs and mine[0].before(theirs[0]))


def _is_more(one: str, other: str) -> bool:
    """Counts of things may name them differently. Sums in two currencies cannot be compared."""
    mine, theirs = next(amounts_in(one), None), next(amounts_in(other), None)
    if not (mine and theirs):
        return False
    measured = any(amount.unit in _UNITS for amount in (mine, theirs))
    return (mine.unit == theirs.unit or not measured) and mine.value > theirs.value


def _is_longer(one: str, other: str) -> bool:
    mine, theirs = dates_in(one)[:2], dates_in(other)[:2]
    if not (mine[1:] and theirs[1:]):
        return _is_more(one, other) and not (mine or theirs)
    return mine[1].in_years - mine[0].in_years > theirs[1].in_years - theirs[0].in_years
