"""A day is passed and stored as `2026-03-03`, which sorts as text, and shown in words."""

import re
from contextlib import suppress
from datetime import date, datetime

from ponder.errors import InvalidInput

_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def day_of(moment: str) -> date | None:
    """Of an ISO date, with or without a time. It is the day where the time was noted."""
    if _DAY.match(moment):
        with suppress(ValueError):
            return datetime.fromisoformat(moment).date()
    return None


def checked_day(text: str, field: str, *, with_time: bool = False) -> str:
    if (day := day_of(text)) is None or not (with_time or _DAY.fullmatch(text)):
        raise InvalidInput(
            f"{field}: {text[:80]!r} is not a day of the calendar. Write the year, the month and "
            "the day, as in 2026-03-31.",
            field=field,
        )
    return day.isoformat()


def written(day: str) -> str:
    """`3 March 2026` for `2026-03-03`."""
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {parsed:%B} {parsed.year}"


def written_range(after: str, before: str) -> str:
    """As in `on 3 March 2026` or `since 1 June 2026`."""
    if after and before and after != before:
        return f"from {written(after)} to {written(before)}"
    if after and before:
        return f"on {written(after)}"
    return f"since {written(after)}" if after else f"up to {written(before)}"
