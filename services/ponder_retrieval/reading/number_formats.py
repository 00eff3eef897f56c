"""Shows a number as a spreadsheet does, given a format code such as `#,##0.00` or `[h]:mm`."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from xlfmt import format_value

ISO_DATE = "yyyy-mm-dd"
ISO_DATE_AND_TIME = "yyyy-mm-dd hh:mm"

# Text and spacing, and what stands in brackets unless it is elapsed time.
_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
_PLAIN_DIGITS = re.compile(r"(#,##)?0(?:\.(0+))?(%?)")
_PLAIN_DATE = re.compile(r"(?:(?:yyyy|mm?|dd?)(?:[-/. ]|$)){3}(?:hh?:mm(?::ss)?)?")
_DATE_FIELDS = {
    **{"yyyy": "{0.year}", "mm": "{0.month:02}", "m": "{0.month}", "dd": "{0.day:02}"},
    **{"d": "{0.day}", "hh": "{0.hour:02}", "h": "{0.hour}"},
    **{":mm": ":{0.minute:02}", ":ss": ":{0.second:02}"},
}
_LAST_DAY = 2_950_000  # Shortly before the year 10000.
_LONGEST_CODE = 255  # As in Excel.


def shown(value: float | str, format_code: str, *, date1904: bool = False) -> str:
    """A date is a count of days, from 1900 or 1904. A code that makes no sense is ignored."""
    if isinstance(value, str):
        has_section = ("@" in format_code and format_code != "@") or format_code.count(";") > 2
        return _by_library(value, format_code, False) if has_section else value
    return _formatter(format_code, date1904)(value)


@lru_cache(maxsize=1024)
def _formatter(format_code: str, date1904: bool) -> Callable[[float], str]:
    if format_code.lower() in ("", "general", "@") or len(format_code) > _LONGEST_CODE:
        return _in_full
    bare = re.sub(rf"{_LITERAL}|general|e[-+]", "", format_code, flags=re.IGNORECASE).lower()
    if "#" in bare or not re.search("[dmyhs]", bare):
        code = _escaped(format_code, r"(?<=[ 0#])[A-DF-Z][A-Z]{2}|EUR")  # As in `#,##0 USD`.
        return _quick(code) or (lambda value: _by_library(value, code, False))
    # xlfmt takes any dot, as in `dd.mm.yyyy`, for the start of a second's decimals.
    code = _escaped(format_code, r"\.(?!0)")
    return _quick_date(code, date1904) or _date(code, bare, date1904)


def _in_full(value: float) -> str:
    """How many digits a sheet shows depends on the column's width, so all of them are kept."""
    if -1e-4 < value < 1e-4 and (value == 0 or abs(value) >= 1e-9):
        return f"{Decimal(f'{value + 0.0:.15G}'):f}"
    return f"{value:.15G}"


@lru_cache(maxsize=2**14)
def _by_library(value: float | str, code: str, date1904: bool) -> str:
    with suppress(ArithmeticError, LookupError, ValueError):
        text = " ".join(format_value(value, code, date1904).split())
        if not text.startswith("##"):  # A date before the calendar's start, or after its end.
            return text
    return value if isinstance(value, str) else _in_full(value)


def _escaped(code: str, pattern: str) -> str:
    return re.sub(rf"({_LITERAL})|{pattern}", lambda found: found[1] or f'"{found[0]}"', code)


def _date(code: str, bare: str, date1904: bool) -> Callable[[float], str]:
    """xlfmt rounds to the minute, where a clock shows 10:29 until it is half past."""
    step = 0 if "s" in bare else 60 if re.search(r"h|\[m", bare) else 86400
    can_be_negative = step < 86400 and not re.search("[dy]|;[^@]", bare)

    def show(value: float) -> str:
        if value < 0 and can_be_negative:
            return f"-{show(-value)}"
        if step and 0 <= value < _LAST_DAY:
            value = round(value * 86400) // step * step / 86400
        return _by_library(value, code, date1904)

    return show


def _quick(code: str) -> Callable[[float], str] | None:
    """xlfmt parses the code for every value, which would make a large sheet slow to read.

    For plain digits between fixed words, it is asked once what those words are.
    """
    sections = re.sub(_LITERAL, "", code).split(";")[:2]
    patterns = {section.strip(" ()-+$€£¥") for section in sections}
    digits = _PLAIN_DIGITS.fullmatch(patterns.pop())
    if not digits or patterns or re.search(r"\[[<>=]", code):
        return None
    places, scale = len(digits[2] or ""), 100 if digits[3] else 1
    spec = f"{',' if digits[1] else ''}.{places}f"
    sample = format(7654300, spec)
    around = [_by_library(sign * 7654300 / scale, code, False).split(sample) for sign in (1, -1)]
    if any(len(words) != 2 for words in around):
        return None

    def show(value: float) -> str:
        size = abs(value) * scale
        steps = size * 10**places
        # Python rounds a half to even, and knows no section for zero.
        if not 1 <= steps < 1e12 or abs(steps % 1 - 0.5) < 1e-3:
            return _by_library(value, code, False)
        return format(size, spec).join(around[value < 0])

    return show


def _quick_date(code: str, date1904: bool) -> Callable[[float], str] | None:
    """The same for a date and a time in digits, since a log has another in every row."""
    plain = re.sub(r'[\\"]', "", code.lower()).removesuffix(";@")
    if not _PLAIN_DATE.fullmatch(plain):
        return None
    template = re.sub(r":?[a-z]+", lambda field: _DATE_FIELDS[field[0]], plain)
    start = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)

    def show(value: float) -> str:
        if not 61 <= value < _LAST_DAY:  # Excel counts a 29 February in 1900.
            return _by_library(value, code, date1904)
        return template.format(start + timedelta(seconds=round(value * 86400)))

    return show
