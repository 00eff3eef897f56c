"""A workbook's styles and strings. Exporters get styles wrong, so only what is needed is read."""

import re
from typing import Any

from ponder_retrieval.reading.office.elements import attribute, child, children, integer, is_on
from ponder_retrieval.reading.office.line import PLAIN, Look
from ponder_retrieval.reading.workbooks.styles import Run, Style, format_code, look_of

_SHIFTS = {"superscript": "^", "subscript": "_"}
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")

Text = str | tuple[Run, ...]


def styles_in(root: Any, *, date1904: bool) -> dict[str, Style]:
    """By the number that cells give."""
    own = {
        integer(each.get("numFmtId", ""), -1): each.get("formatCode", "")
        for each in children(root, "numFmts/numFmt")
    }
    # A font that only some programs know is wrapped, with a stand-in for the others.
    listed = child(root, "fonts")
    fonts = dict(enumerate(listed.iter("{*}font") if listed is not None else ()))
    looks = {number: (_look(font), is_on(font, "b")) for number, font in fonts.items()}
    formats = child(root, "cellXfs")
    return {
        str(number): Style(
            format_code(integer(each.get("numFmtId", "")), own),
            *looks.get(integer(each.get("fontId", "")), (PLAIN, False)),
            date1904,
        )
        for number, each in enumerate(formats.iter("{*}xf") if formats is not None else ())
    }


def _look(font: Any) -> Look:
    return look_of(
        struck=is_on(font, "strike"),
        shift=_SHIFTS.get(attribute(font, "vertAlign"), ""),
        font=attribute(font, "name") or attribute(font, "rFont"),
    )


def text_in(holder: Any) -> Text:
    """Without the guides to pronunciation that Japanese cells keep out of sight."""
    if len(holder) == 1 and holder[0].tag.endswith("t"):
        return unescaped(holder[0].text)
    return tuple(map(_run, holder.iterchildren("{*}t", "{*}r")))


def _run(run: Any) -> Run:
    properties = child(run, "rPr")
    text = run.findtext("{*}t") if len(run) else run.text
    return Run(unescaped(text), None if properties is None else _look(properties))


def unescaped(text: str | None) -> str:
    if text and "_x" in text:
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return text or ""
