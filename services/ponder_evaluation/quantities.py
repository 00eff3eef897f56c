"""Reads dates, numbers and nationalities out of short answers, so that they can be compared."""

import re
from dataclasses import dataclass

from ponder.text import STOP_WORDS, words

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE = re.compile(
    r"(?P<iso>\d{4})-(?P<iso_month>0\d|1[0-2])-(?P<iso_day>[0-3]\d)\b"
    rf"|(?:(?:(?P<day>\d{{1,2}})(?:st|nd|rd|th)? (?:of )?)?(?P<month>{MONTH})"
    r"(?: (?P<late_day>\d{1,2})(?:st|nd|rd|th)?\b)? ?,? ?|(?<![\d,.]))"
    r"(?P<year>[12]\d{3}|\d{3}(?![\d,]))(?P<era> ?BCE?\b)?",
    re.IGNORECASE,
)
_DAY = rf"(?:\d\d? {MONTH}|{MONTH} \d\d?)"
# In "3 May to 9 June 1944", the year belongs to both.
_OPEN_RANGE = re.compile(rf"\b({_DAY})( ?(?:to|and|until|[-–]) ?{_DAY},? )(\d{{4}})", re.IGNORECASE)
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
)
_GROUPS = {
    "only": 1,
    "once": 1,
    "twice": 2,
    "duo": 2,
    "trio": 3,
    "quartet": 4,
    "quintet": 5,
    "sextet": 6,
    "dozen": 12,
}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_METRES = {"m": 1, "metre": 1, "meter": 1, "km": 1e3, "kilometre": 1e3, "kilometer": 1e3}
_METRES |= {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "mi": 1609.3, "mile": 1609.3}
# Peoples whose name does not begin as their country's does.
HOMELANDS = {
    "united states": "american|america|usa|u s|us|hawaiian|puerto rican",
    "united kingdom": "british|britain|uk|english|england|scottish|scotland|welsh|wales",
    "france": "french",
    "netherlands": "dutch|holland",
    "spain": "spanish",
    "denmark": "danish",
    "poland": "polish",
    "finland": "finnish",
    "ireland": "irish",
    "switzerland": "swiss",
    "greece": "greek",
    "norway": "norwegian",
    "philippines": "filipino",
    "australia": "australian",
    "austria": "austrian",
    "indonesia": "indonesian",
}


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


def amount_in(text: str) -> Amount | None:
    """The first number. Lengths are in metres; any other unit is kept as it is written."""
    named = "|".join([*_NUMBER_WORDS, *_GROUPS])
    match = re.search(rf"(\d[\d,]*(?:\.\d+)?|\b(?:{named})\b)[ -]?(\w*) ?(\w*)", text.lower())
    if match is None:
        return None
    number, unit, after = match.groups()
    value: float = _GROUPS.get(number, 0)
    if number in _NUMBER_WORDS:
        value = _NUMBER_WORDS.index(number)
    elif not value:
        value = float(number.replace(",", ""))
    if unit in _SCALES:
        value, unit = value * _SCALES[unit], after
    unit = unit.removesuffix("s") or unit
    return Amount(value * _METRES[unit], "m") if unit in _METRES else Amount(value, unit)


def homelands_in(text: str) -> set[str]:
    """Keys that a country and its people share: "Italy" and "Italian-born" both give "ital"."""
    plain = " ".join(words(" ".join(re.findall(r"\b[A-Z][\w.]*", text))))
    found = set()
    for country, others in HOMELANDS.items():
        plain, count = re.subn(rf"\b(?:{country}|{others})\b", "", plain)
        found |= {country} if count else set()
    vague = STOP_WORDS | {"north", "south", "east", "west", "new", "republic"}
    return found | {word[:4] for word in plain.split() if word not in vague}
