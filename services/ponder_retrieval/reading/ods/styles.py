"""The little of a spreadsheet's styles that changes what it shows."""

import re
from typing import Any

from ponder_retrieval.reading.office.elements import attribute, child
from ponder_retrieval.reading.office.line import PLAIN, Look
from ponder_retrieval.reading.workbooks.styles import look_of

_MOST_ANCESTORS = 20


class Styles:
    def __init__(self) -> None:
        self._own: dict[str, dict[str, str]] = {}
        self._looks: dict[tuple[str, Look], Look] = {}

    def add(self, style: Any) -> None:
        settings = {"parent": attribute(style, "", "parent-style-name")}
        for properties in (child(style, "text-properties"), child(style, "table-properties")):
            for key, value in () if properties is None else properties.items():
                settings[key.rpartition("}")[2]] = value
        self._own[attribute(style, "", "name")] = settings

    def look(self, name: str, around: Look = PLAIN) -> Look:
        if (name, around) not in self._looks:
            line = self._setting(name, "text-line-through-style", "text-line-through-type")
            position = self._setting(name, "text-position")
            font = self._setting(name, "font-name", "font-family").strip("'")
            self._looks[name, around] = look_of(
                struck=line != "none" if line else around.struck,
                shift=_shift(position) if position else around.shift,
                # A font that is declared twice gets a number.
                font=re.sub(r"(?<=[a-z])\d$", "", font) or around.font,
            )
        return self._looks[name, around]

    def is_bold(self, name: str) -> bool:
        return self._setting(name, "font-weight") in ("bold", "600", "700", "800", "900")

    def is_hidden(self, name: str) -> bool:
        return self._setting(name, "display") == "false"

    def _setting(self, name: str, *keys: str) -> str:
        for _ in range(_MOST_ANCESTORS):
            if not (settings := self._own.get(name)):
                break
            if value := next(filter(None, map(settings.get, keys)), ""):
                return value
            name = settings["parent"]
        return ""


def _shift(position: str) -> str:
    if position.startswith(("sub", "-")):
        return "_"
    return "" if re.match(r"0+(?:\.0+)?%", position) else "^"
