"""Reads Excel 2003's XML, which many programs still export as `.xls`."""

import io
from collections.abc import Iterator
from typing import Any

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.number_formats import ISO_DATE, ISO_DATE_AND_TIME
from ponder_retrieval.reading.office.elements import attribute, child, children, integer, name_of
from ponder_retrieval.reading.office.line import Look
from ponder_retrieval.reading.workbooks.sheet import (
    Sheet,
    check_place,
    warn_of_unsaved,
    write_sheet,
)
from ponder_retrieval.reading.workbooks.streaming import elements_in
from ponder_retrieval.reading.workbooks.styles import (
    Run,
    Style,
    days_in,
    joined,
    look_of,
    number_in,
)

_NAMED_FORMATS = {
    "General Number": "",
    "Fixed": "0.00",
    "Standard": "#,##0.00",
    "Currency": "#,##0.00",
    "Euro Currency": "€#,##0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
    "General Date": ISO_DATE_AND_TIME,
    "Short Date": ISO_DATE,
    "Medium Date": "d-mmm-yy",
    "Long Date": "dddd, mmmm d, yyyy",
    "Short Time": "h:mm",
    "Medium Time": "h:mm AM/PM",
    "Long Time": "h:mm:ss AM/PM",
    "Yes/No": '"Yes";"Yes";"No"',
    "True/False": '"True";"True";"False"',
    "On/Off": '"On";"On";"Off"',
}
_MARKUP = {"S": Look(struck=True), "Sup": Look(shift="^"), "Sub": Look(shift="_")}


def read(content: bytes) -> Document:
    draft, sheet, styles = Draft(), Sheet(""), {}
    down = across = 0
    stream = io.BytesIO(content.lstrip())
    for element in elements_in(stream, "Style", "Column", "Row", "Worksheet"):
        match name_of(element):
            case "Style":
                styles[attribute(element, "", "ID")] = _style(element)
            case "Column":
                columns = _places(element, across, "Span")
                check_place(0, columns.stop - 1)
                sheet.grid.hidden_columns.update(columns if _is_hidden(element) else ())
                across = columns.stop
            case "Row":
                rows = _places(element, down, "Span")
                _add_row(draft, sheet, rows.start, element, styles)
                down = rows.stop
            case _:
                sheet.name = attribute(element, "", "Name")
                _write(draft, sheet, child(element, "WorksheetOptions"))
                sheet, down, across = Sheet(""), 0, 0
    return draft.document()


def _write(draft: Draft, sheet: Sheet, options: Any) -> None:
    if child(options, "FilterOn") is not None:
        sheet.grid.hidden_rows.clear()
    if any("Hidden" in (each.text or "") for each in children(options, "Visible")):
        draft.leave_out("hidden sheet")
    else:
        write_sheet(draft, sheet)


def _style(element: Any) -> Style:
    code = attribute(element, "NumberFormat", "Format")
    struck = attribute(element, "Font", "StrikeThrough") == "1"
    look = look_of(struck=struck, shift="", font=attribute(element, "Font", "FontName"))
    return Style(_NAMED_FORMATS.get(code, code), look, attribute(element, "Font", "Bold") == "1")


def _places(element: Any, next_free: int, more: str) -> range:
    start = max(integer(attribute(element, "", "Index")) - 1, next_free)
    return range(start, start + 1 + max(integer(attribute(element, "", more)), 0))


def _is_hidden(element: Any) -> bool:
    return attribute(element, "", "Hidden") == "1"


def _add_row(draft: Draft, sheet: Sheet, down: int, row: Any, styles: dict[str, Style]) -> None:
    if _is_hidden(row):
        sheet.grid.hidden_rows.add(down)
    across, bold = 0, []
    for cell in children(row, "Cell"):
        columns = _places(cell, across, "MergeAcross")
        rows = range(down, down + 1 + integer(attribute(cell, "", "MergeDown")))
        check_place(down, columns.start)
        style = styles.get(attribute(cell, "", "StyleID") or attribute(row, "", "StyleID"), Style())
        if (data := child(cell, "Data")) is not None and (text := _shown(draft, data, style)):
            sheet.grid.put(down, columns.start, text)
            bold.append(style.bold)
        elif attribute(cell, "", "Formula"):
            warn_of_unsaved(draft)
        if (comment := child(cell, "Comment/Data")) is not None:
            sheet.comments[down, columns.start] = joined(_runs(comment), draft)
        if len(rows) > 1 or len(columns) > 1:
            sheet.grid.merge(rows, columns)
        across = columns.stop
    if bold and all(bold):
        sheet.grid.marked_rows.add(down)


def _shown(draft: Draft, data: Any, style: Style) -> str:
    text = data.text or ""
    match attribute(data, "", "Type"):
        case "Number":
            return style.show(number_in(text), draft)
        case "DateTime" if style.format_code:
            return style.show(days_in(text), draft)
        case "Boolean":
            return "TRUE" if text == "1" else "FALSE"
    return style.show(tuple(_runs(data)) if len(data) else text, draft)


def _runs(element: Any, look: Look | None = None) -> Iterator[Run]:
    yield Run(element.text or "", look)
    for inner in element:
        yield from _runs(inner, _MARKUP.get(name_of(inner), look))
        yield Run(inner.tail or "", look)
