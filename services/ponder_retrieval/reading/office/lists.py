"""Counts the items of a list that has several levels."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import BULLET
from ponder_retrieval.reading.office.numerals import numeral

LEVELS = 10
_LONGEST_MARKER = 200
_SPELT = ("ordinal", "ordinalText", "cardinalText")


class Level(NamedTuple):
    style: str = "decimal"
    pattern: str = ""  # As in `%1.%2`, where each stands for the count at that level.
    start: int = 1
    in_digits: bool = False  # Under Article IV, a clause is then 4.1.
    restarts_under: int = LEVELS  # Only an item of one of the first so many levels restarts it.


class Tally:
    """Levels count from 0."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def next(self, levels: Mapping[int, Level], depth: int, start: int | None = None) -> str:
        """The marker of one more item."""
        counts, level = self._counts, levels.get(depth, Level())
        for above in range(depth):
            counts.setdefault(above, levels.get(above, Level()).start)
        counts[depth] = counts.get(depth, level.start - 1) + 1 if start is None else start
        for deeper in range(depth + 1, LEVELS):
            if depth < levels.get(deeper, Level()).restarts_under:
                counts.pop(deeper, None)
        if level.style == "bullet":
            return bullet(level.pattern)

        def count(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            its = levels.get(at, Level())
            digits = level.in_digits and its.style != "decimalZero"
            return numeral(counts.get(at, its.start), "decimal" if digits else its.style)

        marker = re.sub(r"%(\d)", count, level.pattern[:_LONGEST_MARKER])
        return " ".join(marker[:_LONGEST_MARKER].split())


def in_language(levels: Mapping[int, Level], language: str, draft: Draft) -> Mapping[int, Level]:
    """Numbers can be spelt only in English."""
    spelt = [depth for depth, level in levels.items() if level.style in _SPELT]
    if not spelt or language[:2] in ("", "en"):
        return levels
    draft.warn("Automatic numbers that it spells out are given in digits.")
    return {**levels, **{depth: levels[depth]._replace(style="decimal") for depth in spelt}}


def bullet(shown: str) -> str:
    """All bullets are alike, but for those that say whether something is done."""
    return shown if shown in ("☐", "☑", "☒", "✗") else BULLET
