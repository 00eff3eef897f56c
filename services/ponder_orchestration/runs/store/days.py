"""Which day of a time zone a run was created on, as SQL that needs no zones of the database's."""

from bisect import bisect_left
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ponder.errors import InvalidInput

_DAY_SECONDS = 24 * 3600
_US = 10**6
# A day before the clock's start, so that no zone makes a day's number negative.
_FIRST_DAY = date(1969, 12, 31)


def zone_named(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(
            "timeZone should be the name of one, such as Europe/Oslo.", field="timeZone"
        ) from None


def day_number_sql(zone: tzinfo, first_us: int, last_us: int) -> str:
    """For runs that were created between these two times."""

    def offset_at(second: int) -> int:
        offset = datetime.fromtimestamp(second, zone).utcoffset() or timedelta()
        return int(offset.total_seconds())

    start = first_us // _US
    offset, cases = offset_at(start), ""
    for second in range(start, last_us // _US + 1, _DAY_SECONDS):
        if (later := offset_at(second + _DAY_SECONDS)) != offset:
            day = range(second, second + _DAY_SECONDS + 1)
            change = day[bisect_left(day, True, key=lambda at: offset_at(at) == later)]
            cases += f"WHEN created_us < {change * _US} THEN {offset} "
            offset = later
    shift = f"CASE {cases} ELSE {offset} END" if cases else offset
    return f"(created_us / {_US} + {shift} + {_DAY_SECONDS}) / {_DAY_SECONDS}"


def day_numbered(number: int) -> date:
    return _FIRST_DAY + timedelta(days=number)
