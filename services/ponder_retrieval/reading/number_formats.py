"""Shows a number as a spreadsheet does, given a format code such as `#,##0.00` or `[h]:mm`."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from xlfmt import format_value

ISO_DATE = "yyyy-mm-dd"
ISO_DATE_AND_TIME = "yyyy-mm-dd hh:mm"

# Text and spacing, and what stands in brackets unless it is elapsed time.
_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
_PLAIN_DIGITS = re.compile(r"(#,##)?0(?:\.(0+))?(%?)")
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
    code = _with_dots_kept(format_code)
    return _quick(code) or (lambda value: _by_library(value, code, date1904))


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


def _with_dots_kept(code: str) -> str:
    """xlfmt takes any dot in a date, as in `dd.mm.yyyy`, for the start of a second's decimals."""
    if not re.search(r"[dmyh]", re.sub(_LITERAL, "", code), re.IGNORECASE):
        return code
    return re.sub(rf"({_LITERAL})|\.(?![0#?])", lambda found: found[1] or r"\.", code)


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
