"""Reads an OpenDocument spreadsheet, which saves each cell's text as it is shown."""

from typing import Any

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.ods.cells import SheetReader
from ponder_retrieval.reading.ods.styles import Styles
from ponder_retrieval.reading.ods.words import Words
from ponder_retrieval.reading.office.disguises import read_as
from ponder_retrieval.reading.office.elements import attribute, child, name_of
from ponder_retrieval.reading.workbooks.disguises import format_in
from ponder_retrieval.reading.workbooks.sheet import write_sheet
from ponder_retrieval.reading.workbooks.streaming import Workbook, elements_in

_MANIFEST = "META-INF/manifest.xml"


def read(content: bytes) -> Document:
    if (kind := format_in(content)) in ("xls", "xlsx"):
        return read_as(kind, content)
    package, draft, styles = Workbook(content), Draft(), Styles()
    if _MANIFEST in package and b"encryption-data" in package.content(_MANIFEST):
        raise InvalidInput("It is encrypted. Save a copy without a password.")
    for style in package.xml("styles.xml").iter("{*}style") if "styles.xml" in package else ():
        styles.add(style)
    words = Words(draft, package, styles)
    reader = None
    names = ("style", "table", "table-column", "table-row", "shapes", "forms")
    for element in elements_in(package.open("content.xml"), *names):
        table = element if name_of(element) == "table" else _table_around(element)
        if name_of(element) == "style":
            styles.add(element)
        elif table is None or name_of(table.getparent()) != "spreadsheet":
            continue  # What a link to another program last brought.
        elif styles.is_hidden(attribute(table, "", "style-name")):
            draft.leave_out("hidden sheet", int(element is table))
        else:
            reader = reader or SheetReader(draft, attribute(table, "", "name"), styles, words)
            if element is table:
                write_sheet(draft, reader.sheet)
                reader = None
            else:
                reader.add(element)
    title = child(package.xml("meta.xml"), "meta/title") if "meta.xml" in package else None
    return draft.document("" if title is None else title.text or "")


def _table_around(element: Any) -> Any:
    return next(element.iterancestors("{*}table"), None)
