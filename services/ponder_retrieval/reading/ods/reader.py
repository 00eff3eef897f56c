"""Reads an OpenDocument spreadsheet, which saves each cell's text as it is shown.

Charts, and hidden sheets, rows and columns, are only counted.
"""

from itertools import groupby
from typing import Any

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.disguises import read_as, workbook_format_in
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.ods.cells import SheetReader
from ponder_retrieval.reading.ods.words import Spreadsheet, Words
from ponder_retrieval.reading.office.elements import attribute, name_of
from ponder_retrieval.reading.workbooks.sheet import write_sheet
from ponder_retrieval.reading.workbooks.streaming import elements_in


def read(content: bytes) -> Document:
    if (kind := workbook_format_in(content)) in ("xls", "xlsx"):
        return read_as(kind, content)
    file, draft = Spreadsheet(content), Draft()
    stream = file.package.open("content.xml")
    elements = elements_in(stream, "table", "table-column", "table-row", "shapes")
    for table, parts in groupby(elements, key=_table_of):
        if name_of(table.getparent()) != "spreadsheet":
            continue  # What a link to another program last brought.
        words = Words(file, table.getroottree().getroot(), draft)
        settings = words.styles.settings("table", attribute(table, "", "style-name"))
        if settings.get("display") == "false":
            draft.leave_out("hidden sheet")
            continue
        reader = SheetReader(draft, attribute(table, "", "name"), words)
        for part in parts:
            reader.add(part)
        write_sheet(draft, reader.sheet)
    document = draft.document(file.title())
    return with_noted_date(document, file.dates())


def _table_of(element: Any) -> Any:
    """The outermost, as a cell may hold another."""
    return [element, *element.iterancestors("{*}table")][-1]
