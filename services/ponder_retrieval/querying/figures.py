"""Writes a computed number as its column writes its own."""

import math

from ponder_retrieval.querying.fields import Field
from ponder_retrieval.tables.dates import date_of

_LEAST_DIGITS = 3


def figure_of(number: float, field: Field | None, operation: str) -> str:
    if field is None:
        return f"{number:,.0f}"
    column, flavour = field.column, field.flavour
    if flavour == "date":
        return f"{number:,.0f} days" if operation == "spread" else date_of(number).isoformat()
    if flavour == "clock":
        return _clock(number, column.decimals)
    grouped = "" if flavour in ("year", "id") else ","
    if operation == "show":  # It is no result, but what was asked for.
        digits = f"{abs(number):{grouped}.12g}"
    elif column.decimals <= 2 and round(number, column.decimals) == round(number, 6):
        digits = f"{abs(number):{grouped}.{column.decimals}f}".removesuffix(".0")
    else:  # Two decimals, unless that would say too little of a small number.
        telling = _LEAST_DIGITS - 1 - math.floor(math.log10(abs(number) or 1))
        digits = f"{abs(number):{grouped}.{min(max(2, telling), 9)}f}"
        digits = digits.rstrip("0").rstrip(".") if column.decimals != 2 else digits
    is_negative = number < 0 and bool(digits.strip("0."))  # Amounts that balance may miss zero.
    return f"{'-' * is_negative}{column.prefix}{digits}{column.suffix}"


def _clock(seconds: float, decimals: int) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    last = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{last}" if hours else f"{minutes}:{last}"
