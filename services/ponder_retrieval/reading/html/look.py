"""How an element's words are shown, which it inherits from the elements around it."""

import re
from typing import NamedTuple

from ponder_retrieval.reading.html.blocks import Quote
from ponder_retrieval.reading.html.counters import LIST_TYPES
from ponder_retrieval.reading.html.styles import Style


class Look(NamedTuple):
    shift: str = ""  # ^ if they are raised, and _ if they are lowered.
    struck: bool = False
    invisible: bool = False
    keeps_lines: bool = False
    font: str = ""
    quote: Quote = Quote.NONE
    list_style: str = "disc"


# What a browser's own style sheet says.
_DEFAULTS: dict[str, Style] = {
    **{tag: {"text-decoration": "line-through"} for tag in ("s", "del", "strike")},
    **{tag: {"white-space": "pre"} for tag in ("pre", "xmp", "listing", "plaintext")},
    "ol": {"list-style": "decimal"},
    "ul": {"list-style": "disc"},
}
_SHIFTS = {"sup": "^", "super": "^", "sub": "_"}  # By tag, or by alignment.
_LENGTH = re.compile(r"(-?)[0.]*+[1-9]")  # Other than zero.
_CITED = re.compile(r"cite|(?:gmail|protonmail)_quote")


def look_of(tag: str, attributes: dict[str, str | None], style: Style, look: Look) -> Look:
    if tag == "blockquote":
        cited = _CITED.search(f"{attributes.get('type')} {attributes.get('class')}")
        look = look._replace(quote=Quote.CITED if cited else look.quote or Quote.INDENTED)
    if not (
        style or tag in _DEFAULTS or tag in _SHIFTS or "face" in attributes or "type" in attributes
    ):
        return look
    given = dict(_DEFAULTS.get(tag, {}))
    if tag in ("ol", "ul", "li") and (kind := attributes.get("type") or "") in LIST_TYPES:
        given["list-style"] = LIST_TYPES[kind]
    if face := attributes.get("face"):
        given["font-family"] = face.lower()
    if tag not in ("td", "th") and (shift := _shift(tag, style)):
        look = look._replace(shift=shift)
    for name, value in (given | dict(style)).items():
        if value == "inherit":
            continue
        match name:
            # Notion strikes out a task that is done, which does not withdraw it.
            case "text-decoration" if "line-through" in value:
                look = look._replace(struck="to-do" not in (attributes.get("class") or ""))
            case "visibility":
                look = look._replace(invisible=value in ("hidden", "collapse"))
            case "white-space":
                look = look._replace(keeps_lines=value.startswith(("pre", "break")))
            case "font-family":
                look = look._replace(font=value.partition(",")[0].strip("\"' "))
            case "list-style" if value not in ("inside", "outside"):
                look = look._replace(list_style=value)
    return look


def _shift(tag: str, style: Style) -> str:
    """Many sheets align <sup> with the baseline, and then raise it some other way."""
    alignment = style.get("vertical-align", "")
    if named := _SHIFTS.get(tag) or _SHIFTS.get(alignment):
        return named
    if tag not in ("span", "a", "small", "font"):
        return ""
    if alignment in ("top", "text-top") and "display" not in style:
        return "^"
    moved = style if style.get("position") == "relative" else {}
    if up := _LENGTH.match(alignment) or _LENGTH.match(moved.get("bottom", "")):
        return "_" if up[1] else "^"
    if down := _LENGTH.match(moved.get("top", "")):
        return "^" if down[1] else "_"
    return ""
