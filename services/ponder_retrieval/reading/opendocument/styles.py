"""Works out what OpenDocument's styles, and their parents, make of some text."""

import re
from functools import cache
from typing import Any

from ponder_retrieval.reading.limits import check_nesting
from ponder_retrieval.reading.office.elements import attribute, children, name_of
from ponder_retrieval.reading.office.line import Look

_POSITION = re.compile(r"(-|sub)|super|0*\.?0*[1-9]")


class Styles:
    """The named ones, and those that one part of the file has made up for itself."""

    def __init__(self, named: Any, part: Any) -> None:
        holders = [
            *children(named, "font-face-decls"),
            *children(named, "styles"),
            *children(part, "font-face-decls"),
            *children(part, "automatic-styles"),
        ]
        self._styles = {
            (attribute(style, "", "family") or name_of(style), attribute(style, "", "name")): style
            for holder in holders
            for style in holder.iterchildren("{*}*")
            if attribute(style, "", "name")
        }
        self.outline = next(iter(children(named, "styles/outline-style")), None)
        usual = children(named, "styles/default-style")
        self.language = "".join(attribute(style, "text-properties", "language") for style in usual)
        self.settings = cache(self._settings)
        self.look = cache(self._look)

    def list_style(self, name: str) -> Any:
        is_outline = name and name == attribute(self.outline, "", "name")
        return self._styles.get(("list-style", name), self.outline if is_outline else None)

    def _settings(self, family: str, name: str) -> dict[str, str]:
        """By their local names. Its `role` is the first name that a person would know it by."""
        lineage: list[Any] = []
        while (style := self._styles.get((family, name))) is not None and style not in lineage:
            lineage.append(style)
            check_nesting(len(lineage))
            name = attribute(style, "", "parent-style-name")
        settings: dict[str, str] = {}
        for style in reversed(lineage):
            for holder in (style, *style.iterchildren("{*}*")):
                settings |= {key.rpartition("}")[2]: value for key, value in holder.items()}
            if name_of(style.getparent()) == "styles":
                settings["role"] = settings["name"].replace("_20_", " ")
        return settings

    def _look(self, outer: Look, family: str, name: str) -> Look:
        settings = self.settings(family, name)
        changes: dict[str, Any] = {}
        if display := settings.get("display"):
            changes["hidden"] = display == "none"
        if line := settings.get("text-line-through-style") or settings.get(
            "text-line-through-type"
        ):
            changes["struck"] = line != "none"
        if weight := settings.get("font-weight"):
            changes["bold"] = weight in ("bold", "600", "700", "800", "900")
        if position := settings.get("text-position"):
            shifted = _POSITION.match(position)
            changes["shift"] = "" if not shifted else "_" if shifted[1] else "^"
        if font := settings.get("font-name") or settings.get("font-family"):
            family = attribute(self._styles.get(("font-face", font)), "", "font-family") or font
            changes["font"] = family.partition(",")[0].strip("'\" ")
        return outer._replace(**changes)
