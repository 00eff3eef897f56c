"""Reads a workbook: each sheet is a section, and a formula is the value last saved for it."""

import io
import warnings
from contextlib import closing
from datetime import datetime, time
from typing import Any

from openpyxl import load_workbook

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office import Package
from ponder_retrieval.reading.tables import Cell, Grid, add_sheet

# It warns of each feature that it would lose on saving, which Ponder never does.
warnings.filterwarnings("ignore", module="openpyxl")


def read(content: bytes) -> Document:
    title = Package(content).title()
    draft = Draft()
    book: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Programs often record them wrongly.
            if any(cell is not None for row in sheet.values for cell in row):
                draft.heading(2, sheet.title)
                add_sheet(draft, Grid.of([Cell(_shown(c)) for c in row] for row in sheet.rows))
    return draft.document(title)


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case int() | float() if cell.number_format.endswith("%"):
            return f"{value * 100:.12g}%"
        case int() if set(cell.number_format) == {"0"}:  # A postcode, or an id such as 007.
            return str(value).zfill(len(cell.number_format))
        case float():
            return f"{value:.15g}"
    return str(value)
