"""Reads what is drawn in an OpenDocument file: boxes, pictures, charts, formulas and controls."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.number_formats import shown
from ponder_retrieval.reading.office.blocks import Block, Paragraph, Table
from ponder_retrieval.reading.office.elements import attribute, child, children, is_true, name_of
from ponder_retrieval.reading.office.formulas import from_mathml
from ponder_retrieval.reading.office.line import Line
from ponder_retrieval.reading.office.symbols import check_box
from ponder_retrieval.reading.opendocument.file import File
from ponder_retrieval.reading.opendocument.styles import Styles
from ponder_retrieval.reading.tables import Cell

_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_LENGTH = re.compile(r"(\d*\.?\d+)(cm|mm|in|pt)")
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1}
_CONTENTS = ("text-box", "table", "object", "object-ole", "plugin", "floating-frame", "image")


def is_shape(element: Any) -> bool:
    return str(element.tag).startswith(_DRAWING)


class Shapes:
    def __init__(
        self, file: File, part: Any, draft: Draft, read: Callable[[Any], list[Block]]
    ) -> None:
        self._file, self._draft, self._read = file, draft, read
        self._controls = {
            key: control
            for forms in (() if part is None else part.iter("{*}forms"))
            for control in forms.iter("{*}*")
            if (key := attribute(control, "", "id"))
        }

    def blocks(self, shape: Any) -> list[Block]:
        """Of one that stands outside any paragraph."""
        line = Line(self._draft)
        floating = self.add(line, shape)
        return [Paragraph(str(line)), *floating] if str(line) else floating

    def add(self, line: Line, shape: Any) -> list[Block]:
        """What can stand in a line is added to it, and the rest is returned."""
        if attribute(shape, "", "display") in ("none", "printer"):
            return []
        match name_of(shape):
            case "frame":
                return self._add_frame(line, shape)
            case "a":
                return [block for inner in shape for block in self.add(line, inner)]
            case "control":
                control = self._controls.pop(attribute(shape, "", "control"), None)
                line.add("" if control is None else f" {_shown_in(control)} ")
                return []
        return self._read(shape)

    def _add_frame(self, line: Line, frame: Any) -> list[Block]:
        """Whatever follows its first content is a stand-in for that."""
        content = next((inner for inner in frame if name_of(inner) in _CONTENTS), None)
        if content is None or is_true(attribute(frame, "", "placeholder")):
            return []
        match name_of(content):
            case "text-box":
                return self._read(content)
            case "table":
                return self._read([content])
            case "image":
                lengths = (
                    _LENGTH.match(attribute(frame, "", side)) for side in ("width", "height")
                )
                line.add_picture(
                    frame.findtext("{*}desc") or frame.findtext("{*}title") or "",
                    (float(length[1]) * _POINTS[length[2]] for length in lengths if length),
                )
                return self._read(content)
        link = attribute(content, "", "href")
        inner = self._file.embedded(link) if link else child(content, "*")
        if inner is not None and name_of(inner) == "math":
            line.add_apart(from_mathml(inner))
        elif (chart := child(inner, "body/chart/chart")) is not None:
            return list(self._chart(chart, Styles(None, inner)))
        else:
            line.leave_out("embedded object")
        return []

    def _chart(self, chart: Any, styles: Styles) -> Iterator[Block]:
        for title in chart.iter("{*}title", "{*}subtitle", "{*}footer"):
            yield Paragraph(_words(title))
        code = "0.##%" if _is_in_percent(chart, styles) else ""
        rows = [
            [_cell(cell, code if at else "") for at, cell in enumerate(children(row, "table-cell"))]
            for row in chart.iter("{*}table-row")
        ]
        if rows:
            yield Table(rows, header_rows=1)
        else:
            self._draft.leave_out("chart")


def _words(holder: Any) -> str:
    lines = (*holder.iterchildren("{*}p"), *holder.iterfind("{*}list//{*}p"))
    return " ".join(" ".join(line.itertext()) for line in lines)


def _is_in_percent(chart: Any, styles: Styles) -> bool:
    """Whether its values are fractions that its scales show as percentages."""

    def setting(element: Any, name: str) -> str:
        return styles.settings("chart", attribute(element, "", "style-name")).get(name, "")

    scales = [axis for axis in chart.iter("{*}axis") if attribute(axis, "", "dimension") == "y"]
    is_stacked_to_whole = is_true(setting(child(chart, "plot-area"), "percentage"))
    formats = [styles.settings("percentage-style", setting(s, "data-style-name")) for s in scales]
    return bool(formats) and all(formats) and not is_stacked_to_whole


def _cell(cell: Any, code: str) -> Cell:
    if not (value := attribute(cell, "", "value")):
        return Cell(_words(cell))
    return Cell("" if value.lower() == "nan" else shown(float(value), code).replace(".%", "%"))


def _shown_in(control: Any) -> str:
    label = attribute(control, "", "label")
    match name_of(control):
        case "checkbox":
            return f"{check_box(attribute(control, '', 'current-state') == 'checked')} {label}"
        case "radio":
            return f"{check_box(is_true(attribute(control, '', 'current-selected')))} {label}"
        case "listbox":
            options = children(control, "option")
            chosen = (each for each in options if is_true(attribute(each, "", "current-selected")))
            return ", ".join(attribute(each, "", "label") for each in chosen)
        case "password" | "hidden":
            return ""
    value = attribute(control, "", "current-value") or attribute(control, "", "value")
    return label or value or _words(control)
