"""Works out what Word's styles, and the styles that they are based on, make of some text."""

from functools import cache
from typing import Any, NamedTuple

from ponder_retrieval.reading.limits import check_nesting
from ponder_retrieval.reading.office.elements import (
    attribute,
    child,
    children,
    integer,
    is_on,
    is_true,
    name_of,
)
from ponder_retrieval.reading.office.line import PLAIN, Look

_SWITCHES = {"vanish": "hidden", "strike": "struck", "dstrike": "struck", "b": "bold"}
_SHIFTS = {"superscript": "^", "subscript": "_"}
_LEAST_SHIFT = 4  # In half points. Less than this only lines text up.


class Layout(NamedTuple):
    """A paragraph's place in the outline and in a list, in the file's own terms."""

    name: str = ""
    outline_level: str = ""
    list_id: str = ""
    list_level: str = ""

    def under(self, holder: Any) -> "Layout":
        """With whatever a style or a paragraph sets."""
        numbering = child(holder, "pPr/numPr")
        return Layout(
            attribute(holder, "name") or self.name,
            attribute(holder, "pPr/outlineLvl") or self.outline_level,
            attribute(numbering, "numId") or self.list_id,
            attribute(numbering, "ilvl") or self.list_level,
        )


class Styles:
    def __init__(self, parts: list[Any]) -> None:
        styles = [style for part in parts for style in part.iter("{*}style")]
        self._styles = {attribute(style, "", "styleId"): style for style in styles}
        self._usual = ""
        for key, style in self._styles.items():
            if (
                attribute(style, "", "type") == "paragraph"
                and attribute(style, "", "default") == "1"
            ):
                self._usual = key
        self.language = "".join(attribute(p, "docDefaults/rPrDefault/rPr/lang") for p in parts)
        self.layout = cache(self._layout)
        self._look = cache(self._styled)

    def of(self, paragraph: Any) -> str:
        style = attribute(paragraph, "pPr/pStyle")
        return style if style in self._styles else self._usual

    def look(self, paragraph_style: str, properties: Any) -> Look:
        if properties is None:
            return self._look(paragraph_style, "")
        own = _settings(properties)
        styled = self._look(paragraph_style, own.pop("style", ""))
        return styled._replace(**own) if own else styled

    def sets_first_row_apart(self, table: Any) -> bool:
        switches = child(table, "tblPr/tblLook")
        packed = attribute(switches, "")[-2:-1]  # Word 2007 has only these bits, in hexadecimal.
        if not is_true(attribute(switches, "", "firstRow")) and packed not in tuple("2367ABEF"):
            return False
        return any(
            attribute(part, "", "type") == "firstRow" and len(part)
            for key in self.lineage(attribute(table, "tblPr/tblStyle"))
            for part in children(self._styles[key], "tblStylePr")
        )

    def lineage(self, style: str) -> list[str]:
        """It, and then those that it is based on."""
        found: list[str] = []
        while style in self._styles and style not in found:
            found.append(style)
            check_nesting(len(found))
            style = attribute(self._styles[style], "basedOn")
        return found

    def _layout(self, style: str) -> Layout:
        layout = Layout()
        for key in reversed(self.lineage(style)):
            layout = layout.under(self._styles[key])
        return layout

    def _styled(self, paragraph_style: str, run_style: str) -> Look:
        outer, inner = self._set_by(paragraph_style), self._set_by(run_style)
        # A switch that both styles set is turned over twice.
        turned = {key: outer.get(key, False) != inner.get(key, False) for key in _SWITCHES.values()}
        return PLAIN._replace(**outer | inner | turned)

    def _set_by(self, style: str) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for key in reversed(self.lineage(style)):
            settings |= _settings(child(self._styles[key], "rPr"))
        settings.pop("style", None)
        return settings


def _settings(properties: Any) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for each in () if properties is None else properties:
        name = name_of(each)
        if switch := _SWITCHES.get(name):
            settings[switch] = settings.get(switch) or is_on(each)
        elif name == "rFonts":
            if font := attribute(each, "", "asciiTheme") or attribute(each, "", "ascii"):
                settings["font"] = font
        elif name == "rStyle":
            settings["style"] = attribute(each, "")
        elif name == "vertAlign":
            settings["shift"] = _SHIFTS.get(attribute(each, ""), settings.get("shift", ""))
        elif name == "position" and abs(by := integer(attribute(each, ""))) >= _LEAST_SHIFT:
            settings["shift"] = "^" if by > 0 else "_"
    return settings
