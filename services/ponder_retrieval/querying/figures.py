"""Writes a computed number as its column writes its own."""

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
    decimals = min(column.decimals, 6)
    if round(number, decimals) != round(number, 9) or decimals > 2:
        small = len(f"{abs(number):.9f}"[2:].rstrip("0")) if abs(number) < 1 else 0
        leading = small - len(f"{abs(number):.9f}"[2:].strip("0")) if small else -1
        decimals = max(2, leading + _LEAST_DIGITS, min(decimals, 4) * (operation != "mean"))
    digits = f"{abs(number):{'' if flavour in ('year', 'id') else ','}.{decimals}f}"
    if decimals > column.decimals:
        digits = digits.rstrip("0").rstrip(".")
    return f"{'-' * (number < 0)}{column.prefix}{digits}{column.suffix}"


def _clock(seconds: float, decimals: int) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    last = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{last}" if hours else f"{minutes}:{last}"
