"""The text of a shape, a slide's table, a chart or a diagram, in any of Office's formats."""

from typing import Any

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.elements import attribute, child, name_of
from ponder_retrieval.reading.office.formulas import from_office
from ponder_retrieval.reading.office.line import Line, Look
from ponder_retrieval.reading.office.symbols import moved_in_font


def words_of(element: Any, draft: Draft | None = None) -> str:
    """A line for each paragraph. What is struck out is dropped, and counted in `draft`."""
    line = Line(draft or Draft())
    _add(line, element)
    return str(line)


def _add(line: Line, element: Any) -> None:
    match name_of(element):
        case "t" if not len(element):
            _add_run(line, element.text or "", child(element.getparent(), "rPr"))
        case "oMath" | "oMathPara":
            line.add_apart(from_office(element))
        case name:
            if name in ("p", "br"):
                line.add("\n")
            for inner in element:
                _add(line, inner)


def _add_run(line: Line, text: str, properties: Any) -> None:
    if properties is None:
        line.add(text)
        return
    baseline = properties.get("baseline", "").strip("0.%")
    look = Look(
        struck=properties.get("strike", "noStrike") != "noStrike",
        shift="_" if baseline.startswith("-") else "^" if baseline else "",
        font=attribute(properties, "latin", "typeface"),
    )
    symbols = attribute(properties, "sym", "typeface")
    line.add(moved_in_font(text, symbols) if symbols else text, look)
