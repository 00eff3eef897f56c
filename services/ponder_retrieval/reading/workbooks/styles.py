"""How a cell of an Excel workbook shows its value."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.number_formats import ISO_DATE, ISO_DATE_AND_TIME, shown
from ponder_retrieval.reading.office.line import PLAIN, Line, Look
from ponder_retrieval.reading.office.symbols import is_symbol_font

# These show a date as the computer that opens the file would, so 1/2 could be either month.
_LOCAL = dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], ISO_DATE) | {22: ISO_DATE_AND_TIME}
_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM"},
    **{19: "h:mm:ss AM/PM", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0"},
    **dict.fromkeys([20, 32, 34], "h:mm"),
    **dict.fromkeys([21, 33, 35], "h:mm:ss"),
    # Some of these add that computer's currency sign, which the file does not record.
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
}


class Run(NamedTuple):
    text: str
    look: Look | None
    """None if it is the cell's."""


class Style(NamedTuple):
    format_code: str = ""
    look: Look = PLAIN
    bold: bool = False
    date1904: bool = False

    def show(self, value: float | str | tuple[Run, ...], draft: Draft) -> str:
        if isinstance(value, tuple):
            return joined((Run(text, look or self.look) for text, look in value), draft)
        text = shown(value, self.format_code, date1904=self.date1904)
        if self.look is PLAIN:
            return text
        return joined([Run(text, self.look)], draft)


def format_code(number: int, own: dict[int, str]) -> str:
    """`own` has the codes that the workbook spells out."""
    if number in (14, 22):
        return _LOCAL[number]
    return own.get(number) or _LOCAL.get(number) or _BUILT_IN.get(number, "")


def look_of(*, struck: bool, shift: str, font: str) -> Look:
    look = Look(struck=struck, shift=shift, font=font if is_symbol_font(font) else "")
    return PLAIN if look == PLAIN else look


def joined(runs: Iterable[Run], draft: Draft) -> str:
    line = Line(draft)
    for text, look in runs:
        line.add(text, look or PLAIN)
    return str(line)


def number_in(written: str) -> float | str:
    """Programs call words numbers too, and those stay as they are."""
    try:
        return float(written)
    except ValueError:
        return written


def days_in(written: str, *, date1904: bool = False) -> float | str:
    """A date or a time that is written as in ISO 8601, as the count that formats take."""
    start = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)
    dated = f"{start:%Y-%m-%d}T{written}" if written[2:3] == ":" else written
    try:
        days = (datetime.fromisoformat(dated).replace(tzinfo=None) - start) / timedelta(days=1)
    except ValueError:
        return written
    # Excel counts a 29 February in 1900.
    return days - 1 if 1 <= days < 61 and not date1904 else days
