"""The formatting that holds at a point in rich text, until the end of its group."""

from typing import Any, NamedTuple

from ponder_retrieval.reading.office.line import Look
from ponder_retrieval.reading.rtf.groups import Word

_LEAST_SHIFT = 4  # In half points. Less than this only lines text up.


class State(NamedTuple):
    hidden: int = 0
    deleted: int = 0
    struck: int = 0
    bold: int = 0
    shift: str = ""
    font: int | None = None
    # Chinese, Japanese and Korean text has a font of its own, beside the other.
    is_wide: bool = False
    wide_font: int | None = None

    style: int = 0
    outline_level: int | None = None
    list_id: int = 0
    list_level: int = 0
    drop_cap: int = 0
    in_table: int = 0
    table_depth: int = 0

    def look(self, font: str = "") -> Look:
        hidden = bool(self.hidden or self.deleted)
        return Look(hidden, bool(self.struck), self.shift, font, bool(self.bold))

    def after(self, word: Word) -> "State":
        name, number = word
        changes = {_NUMBERS[name]: number} if name in _NUMBERS else _CHANGES[name]
        if name in ("up", "dn") and number != 1 and abs(number) < _LEAST_SHIFT:
            changes = {}
        if name in ("up", "dn", "super", "sub") and not number:
            changes = {"shift": ""}
        if name in ("f", "af") and self.is_wide:
            changes = changes | {"wide_font": number}
        return self._replace(**changes)


_DEFAULTS = [*State._field_defaults.items()]
_OF_PARAGRAPH = State._fields.index("style")
_NUMBERS = {
    "v": "hidden",
    "deleted": "deleted",
    "mvf": "deleted",
    "strike": "struck",
    "striked": "struck",
    "b": "bold",
    "f": "font",
    "s": "style",
    "outlinelevel": "outline_level",
    "ls": "list_id",
    "ilvl": "list_level",
    "dropcapt": "drop_cap",
    "intbl": "in_table",
    "itap": "table_depth",
}
_CHANGES: dict[str, dict[str, Any]] = {
    "plain": dict(_DEFAULTS[:_OF_PARAGRAPH]),
    "pard": dict(_DEFAULTS[_OF_PARAGRAPH:]),
    "super": {"shift": "^"},
    "up": {"shift": "^"},
    "sub": {"shift": "_"},
    "dn": {"shift": "_"},
    "nosupersub": {"shift": ""},
    "dbch": {"is_wide": True},
    "loch": {"is_wide": False},
    "hich": {"is_wide": False},
    "af": {},
}
FORMATTING = _NUMBERS.keys() | _CHANGES.keys()
