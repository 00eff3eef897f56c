"""Reads a workbook of Excel 2007 or later. Each sheet is a section.

Cells are read as they are displayed, such as `£1,250.50` or `7.5%`, without conditional formatting.
A date that follows the computer's settings is `2024-03-01`, and months are in English. A formula is
its saved value. One with none is computed or, if that fails or it uses today's date, shown as it
is, with a warning either way.

Text boxes, comments, charts and filtered-out rows are read. Hidden sheets, rows and columns are
only counted.
"""

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.disguises import read_as, workbook_format_in
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.elements import attribute, children, name_of
from ponder_retrieval.reading.office.package import Package
from ponder_retrieval.reading.workbooks.sheet import Sheet, write_sheet
from ponder_retrieval.reading.xlsx.cells import CellReader
from ponder_retrieval.reading.xlsx.overlays import add_overlays


def read(content: bytes) -> Document:
    # Text that is no table at all would pass for CSV.
    if (kind := workbook_format_in(content)) not in ("xlsx", "csv"):
        return read_as(kind, content)
    package, draft = Package(content), Draft()
    main = package.main_part()
    book = package.xml(main)
    if name_of(book) != "workbook":
        raise InvalidInput("It is an Office file, but not a workbook. Give it its own extension.")
    cells = CellReader(draft, package, book, content)
    for entry in children(book, "sheets/sheet"):
        if entry.get("state", "visible") != "visible":
            draft.leave_out("hidden sheet")
        elif part := package.linked(main, attribute(entry, "", "id")):
            sheet = Sheet(entry.get("name", ""))
            cells.fill(sheet, part)
            add_overlays(draft, package, part, sheet)
            write_sheet(draft, sheet)
        else:
            draft.leave_out("missing sheet")
    document = draft.document(package.title())
    return with_noted_date(document, package.dates())
