"""Gives OpenDocument's headings and items the numbers that are shown."""

import re
from functools import cache
from typing import Any, NamedTuple

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.elements import attribute, integer, is_true, name_of
from ponder_retrieval.reading.office.lists import LEVELS, Level, Tally, in_language
from ponder_retrieval.reading.opendocument.styles import Styles

_NUMERALS = {
    "": "none",
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "а": "russianLower",
    "А": "russianUpper",
    "α": "lowerGreek",
    "Α": "upperGreek",
    "一": "chineseCounting",
    "①": "decimalEnclosedCircle",
    "甲": "ideographTraditional",
    "１": "decimalFullWidth",
    "٠": "arabicIndic",
    "١": "arabicIndic",
    "1st": "ordinal",
    "One": "cardinalText",
    "First": "ordinalText",
}


class Place(NamedTuple):
    """In a list."""

    tally: Tally
    style: str
    depth: int


class Lists:
    def __init__(self, styles: Styles, draft: Draft, *, on_slides: bool) -> None:
        self._on_slides = on_slides
        self._latest = Tally()
        self._schemes: dict[int, Level | None] = {}
        self._styles = styles
        self._outline = Tally()
        self._by_id: dict[str, Tally] = {}
        self._by_style: dict[str, Tally] = {}
        self._levels = cache(lambda style: in_language(_levels(style), styles.language, draft))

    def enter(self, element: Any, outer: Place | None) -> Place:
        style = attribute(element, "", "style-name")
        if outer:
            return Place(outer.tally, style or outer.style, min(outer.depth + 1, LEVELS - 1))
        if not style and (first := next(element.iter("{*}p", "{*}h"), None)) is not None:
            settings = self._styles.settings("paragraph", attribute(first, "", "style-name"))
            style = settings.get("list-style-name", "")
        key = attribute(element, "", "id") or attribute(element, "", "list-id")
        earlier = self._by_id.get(attribute(element, "", "continue-list") or key)
        if not earlier and is_true(attribute(element, "", "continue-numbering")):
            earlier = self._by_style.get(style)
        if style and self._styles.list_style(style) is self._styles.outline:
            earlier = self._outline
        if self._on_slides:  # There, a list goes on from the one just above it, and no other.
            above = next(element.itersiblings("{*}*", preceding=True), None)
            earlier = self._latest if above is not None and name_of(above) == "list" else None
        tally = self._latest = self._by_style[style] = earlier or Tally()
        if key:
            self._by_id[key] = tally
        depth = min(max(integer(attribute(element, "", "level"), 1), 1), LEVELS) - 1
        return Place(tally, style, depth)

    def next_item(self, item: Any, place: Place) -> str:
        style = self._styles.list_style(attribute(item, "", "style-override") or place.style)
        levels = self._levels(style) or {place.depth: Level("bullet")}
        start, scheme = _start_of(item), levels.get(place.depth)
        if (
            self._on_slides
            and start is None
            and scheme
            and scheme != self._schemes.get(place.depth)
        ):
            start = scheme.start
        self._schemes[place.depth] = scheme
        return place.tally.next(levels, place.depth, start)

    def next_heading(self, heading: Any, level: int) -> str:
        """Of one that is in no list."""
        settings = self._styles.settings("paragraph", attribute(heading, "", "style-name"))
        switched_off = settings.get("list-style-name") == ""
        if switched_off or is_true(attribute(heading, "", "is-list-header")) or level > LEVELS:
            return ""
        levels = self._levels(self._styles.outline)
        start = _start_of(heading)
        if start is None and is_true(attribute(heading, "", "restart-numbering")):
            start = levels.get(level - 1, Level()).start
        return self._outline.next(levels, level - 1, start)


def _numeral_style(written: str) -> str:
    sample = written.partition(",")[0]
    return _NUMERALS.get(sample, sample)


def _start_of(element: Any) -> int | None:
    start = attribute(element, "", "start-value")
    return integer(start) if start else None


def _levels(style: Any) -> dict[int, Level]:
    levels: dict[int, Level] = {}
    for element in () if style is None else style.iterchildren("{*}*"):
        if not 0 <= (depth := integer(attribute(element, "", "level")) - 1) < LEVELS:
            continue
        if name_of(element).endswith(("bullet", "image")):
            levels[depth] = Level("bullet", attribute(element, "", "bullet-char").strip())
            continue
        numerals = _numeral_style(attribute(element, "", "num-format"))
        first = max(0, depth + 1 - integer(attribute(element, "", "display-levels"), 1))
        counted = [n for n in range(first, depth) if levels.get(n, Level()).style != "none"]
        counts = ".".join(f"%{n + 1}" for n in [*counted, depth] if numerals != "none")
        whole = re.sub(r"(%\d+)%", r"\1", attribute(element, "", "num-list-format"))
        prefix, suffix = (attribute(element, "", f"num-{end}") for end in ("prefix", "suffix"))
        levels[depth] = Level(
            numerals,
            whole or prefix + counts + suffix,
            start=integer(attribute(element, "", "start-value"), 1),
            in_digits=is_true(attribute(element, "", "is-legal")),
        )
    return levels
