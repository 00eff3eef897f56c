"""The tables that a caller's question may be about."""

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.querying.fields import Source
from ponder_retrieval.tables.sheet import Sheet


def source_of(document: Document, sheet: Sheet) -> Source:
    table = sheet.table
    nearest = table.section.rpartition(" > ")[2]
    is_numbered = nearest.lower().rstrip("0123456789 ") in ("", "sheet", "table", "slide")
    name = document.title if is_numbered else nearest
    return Source(name, " ".join([document.title, table.section, table.caption]), sheet)
