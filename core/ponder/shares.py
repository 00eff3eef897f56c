"""Shares the room in a queue between organisations, and then between their users."""

from collections import Counter
from typing import NamedTuple


class Asker(NamedTuple):
    organisation: str
    user: str


def is_within_share(asker: Asker, waiting: Counter[Asker], room: int) -> bool:
    """Whether less of their work is there than would be if `room` were split evenly."""
    askers = {asker, *waiting}
    organisations = len({each.organisation for each in askers})
    colleagues = sum(each.organisation == asker.organisation for each in askers)
    return waiting[asker] < room / organisations / colleagues
