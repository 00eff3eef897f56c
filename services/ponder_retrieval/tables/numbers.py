"""Reads a cell as a number, with whatever stands before and after it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_NUMBER = re.compile(
    r"""(?P<open>\()?(?P<sign>[-+−–])?\s?
    (?P<prefix>[A-Z]{0,2}[$¢-¥\u20a0-\u20bf]\s?|(?:USD|EUR|GBP|CHF|JPY|SEK|NOK|DKK|kr\.?)\s?|[#~≈])?
    (?P<inner>[-−(])?
    (?P<digits>\d{1,3}(?:[ '’\xa0\u202f]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|[.,]\d+)
    (?P<exponent>(?:[eE][-+]|(?<=\.\d)[eE]|(?<=\.\d\d)[eE])\d\d?\b)?
    (?P<scale>[kK]\b|\s?(?:thousand|million|billion|bn)\b|(?<=\d)[MB]\b
      |(?(prefix)\s?(?:m|mn|b)\b|(?!)))?  # Only in money is m no metre.
    (?P<after>-$)?""",
    re.VERBOSE,
)
_CLOCK = re.compile(r"\+?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)(?![\d:])(?:\s?([ap])\.?m\b\.?)?", re.I)
_ANYWHERE = re.compile(r"\d{1,15}(?:,\d{3}){0,5}(?:\.\d+)?")
_UNIT = re.compile(r"\s?(?:[%°¢-¥$\u20a0-\u20bf]\w?|[^\W\d][^\W\d]{0,11}[²³2]?\.?(?:/\w{1,6})?)?")
_REMARK = re.compile(r"\s*(?:[*†‡=.]+|\([^()]*\)|\[[^\[\]]*\])*")
_ORDINAL = frozenset({"st", "nd", "rd", "th"})
_SCALES = {
    "k": 1e3,
    "thousand": 1e3,
    **dict.fromkeys(("m", "mn", "million"), 1e6),
    **dict.fromkeys(("b", "bn", "billion"), 1e9),
}
_COMMA_IS_POINT = re.compile(r"\d,(?:\d{1,2}|\d{4,})(?![\d,])|\d\.\d{3}[.,]\d|\b0,\d|\d{4},\d")
_DOT_IS_POINT = re.compile(r"\.(?:\d{1,2}|\d{4,})(?![\d.])|\d,\d{3}[.,]\d|(?<!\d)0?\.\d|\d{4}\.\d")
_MOST_DIGITS = 30
# Only these: normalising would also make 102 of 10².
_HALF_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
CLOCK = ":"


class Number(NamedTuple):
    value: float
    prefix: str = ""
    suffix: str = ""  # CLOCK for a time or a duration, whose value is in seconds.
    decimals: int = 0
    whole: bool = True  # It is all that the cell says, but for a remark.


def decimal_mark_in(cells: Iterable[str]) -> str:
    """Empty if none of them shows which it is, as `1,234` does not."""
    figures = [found["digits"] for cell in cells if (found := _whole_match(cell))]
    commas = sum(bool(_COMMA_IS_POINT.search(figure)) for figure in figures)
    dots = sum(bool(_DOT_IS_POINT.search(figure)) for figure in figures)
    return "," if commas > dots else "." if dots else ""


def number_in(cell: str, mark: str = ".") -> Number | None:
    """The one that it opens with or, failing that, holds. `mark` settles `1,234` and `1.234`."""
    cell = cell.translate(_HALF_WIDTH)
    if ":" in cell and (clock := _CLOCK.match(cell)):
        return _clock(clock, bool(_REMARK.fullmatch(cell, clock.end())))
    found = _NUMBER.match(cell)
    if not found or (plain := _plain(found["digits"], mark)) is None:
        inside = _ANYWHERE.search(cell)
        return inside and Number(float(inside[0].replace(",", "")), whole=False)
    scale = _SCALES.get((found["scale"] or "").strip().lower(), 1)
    value = float(plain + (found["exponent"] or "")) * scale
    rest = cell[found.end() :]
    # Accounts put a loss in brackets, or its sign last. With no decimals, 1999- is a span.
    bracketed = "(" in (found["open"], found["inner"]) and ")" in rest
    signed = found["inner"] in ("-", "−") or (found["sign"] or "+") != "+"
    if bracketed or signed or (found["after"] and "." in plain):
        value = -value
    rest = rest.replace(")", "", bracketed)
    unit = _UNIT.match(rest)
    suffix = unit[0].rstrip() if unit else ""
    whole = bool(_REMARK.fullmatch(rest, len(suffix)))
    prefix = (found["prefix"] or "").strip("#~≈")
    decimals = 0 if scale > 1 else len(plain.partition(".")[2])
    return Number(value, prefix, "" if suffix in _ORDINAL else suffix, decimals, whole)


def _whole_match(cell: str) -> re.Match[str] | None:
    found = _NUMBER.match(cell.translate(_HALF_WIDTH))
    is_all = found and not re.search(r"\d", cell[found.end() :])
    return found if found and is_all and _plain(found["digits"], ".") else None


def _plain(digits: str, mark: str) -> str | None:
    """As Python writes it. None for what only looks like a number, such as 1.2.3."""
    if len(digits) > _MOST_DIGITS:
        return None
    if digits.isdigit():
        return digits
    by_comma, by_dot = _COMMA_IS_POINT.search(digits), _DOT_IS_POINT.search(digits)
    point = "," if by_comma and not by_dot else "." if by_dot and not by_comma else mark
    whole, _, fraction = digits.partition(point)
    groups = re.split(r"\D", whole)
    if fraction.strip("0123456789") or (groups[1:] and len(groups[-1]) != 3):
        return None
    return f"{''.join(groups) or 0}.{fraction}".rstrip(".")


def _clock(found: re.Match[str], whole: bool) -> Number:
    hours, minutes, seconds = float(found[1] or 0), float(found[2]), float(found[3])
    if found[4]:
        hours, minutes, seconds = (hours, minutes, seconds) if found[1] else (minutes, seconds, 0)
        hours = hours % 12 + 12 * (found[4].lower() == "p")
    decimals = len(found[3].partition(".")[2])
    return Number(3600 * hours + 60 * minutes + seconds, "", CLOCK, decimals, whole)
