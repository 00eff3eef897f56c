"""Gives headings and clauses the numbers that Word shows, which are not in the file."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ponder_retrieval.reading.docx.styles import Layout, Styles
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.elements import attribute, child, children, integer, is_on
from ponder_retrieval.reading.office.lists import LEVELS, Level, Tally, in_language
from ponder_retrieval.reading.office.symbols import in_font


@dataclass
class _List:
    tally: Tally  # Lists of one scheme go on from each other.
    levels: dict[int, Level] = field(default_factory=dict)
    depths: dict[str, int] = field(default_factory=dict)  # Of the styles that are tied to it.
    restarts: dict[int, int] = field(default_factory=dict)  # Each applies once.


class Numbering:
    def __init__(self, parts: list[Any], styles: Styles, draft: Draft) -> None:
        self._draft = draft
        self._styles = styles
        self._uses = _by_id(parts, "num", "numId")
        self._schemes = _by_id(parts, "abstractNum", "abstractNumId")
        self._tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self._list = cache(self._load)

    def next(self, paragraph: Any, style: str, layout: Layout) -> tuple[str, int]:
        """Its marker and its depth. Paragraphs must come in their order."""
        if layout.list_id == "0" or layout.list_id not in self._uses:
            return "", 1
        its = self._list(layout.list_id)
        tied = (its.depths[key] for key in self._styles.lineage(style) if key in its.depths)
        written = attribute(paragraph, "pPr/numPr/ilvl")
        depth = integer(written) if written else next(tied, integer(layout.list_level))
        if depth not in its.levels:
            return "", 1
        language = attribute(paragraph, "pPr/rPr/lang") or self._styles.language
        levels = in_language(its.levels, language, self._draft)
        return its.tally.next(levels, depth, its.restarts.pop(depth, None)), depth + 1

    def _load(self, list_id: str) -> _List:
        use = self._uses[list_id]
        scheme = attribute(use, "abstractNumId")
        if style := attribute(self._schemes.get(scheme), "numStyleLink"):
            linked = self._uses.get(self._styles.layout(style).list_id)
            scheme = attribute(linked, "abstractNumId") or scheme
        its = _List(self._tallies[scheme])
        overrides = children(use, "lvlOverride")
        replaced = [level for override in overrides for level in children(override, "lvl")]
        for level in children(self._schemes.get(scheme), "lvl")[:LEVELS] + replaced:
            if 0 <= (depth := integer(attribute(level, "", "ilvl"))) < LEVELS:
                its.levels[depth] = _level(level)
                its.depths[attribute(level, "pStyle")] = depth
        for override in overrides:
            depth = integer(attribute(override, "", "ilvl"))
            if (start := attribute(override, "startOverride")) and depth in its.levels:
                its.restarts[depth] = integer(start)
                its.levels[depth] = its.levels[depth]._replace(start=integer(start))
        return its


def _by_id(parts: list[Any], name: str, key: str) -> dict[str, Any]:
    return {attribute(each, "", key): each for part in parts for each in children(part, name)}


def _level(level: Any) -> Level:
    counting = next(level.iter("{*}numFmt"), None)  # A newer style is wrapped in a choice.
    style = attribute(counting, "") or "decimal"
    if style == "custom":
        sample = attribute(counting, "", "format").partition(",")[0]
        style = {"α": "lowerGreek", "Α": "upperGreek"}.get(sample, sample)
    pattern = attribute(level, "lvlText")
    if style == "bullet":
        pattern = in_font(pattern, attribute(level, "rPr/rFonts", "ascii"))
    return Level(
        style,
        "" if is_on(child(level, "rPr"), "vanish") else pattern,
        start=integer(attribute(level, "start")),
        in_digits=is_on(level, "isLgl"),
        restarts_under=integer(attribute(level, "lvlRestart"), LEVELS),
    )
