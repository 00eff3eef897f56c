"""Reads a Word document as it looks with its tracked changes accepted.

Headings and clauses have their automatic numbers. Equations are written on one line, as in
`(a+b)/2`. Fields show their values, and check boxes are `☒` or `☐`. Text boxes, diagrams and charts
follow their paragraph, and a chart is a table of its saved values. Notes, comments, headers and
footers come once each, at the end. A picture is its alternative text.

Embedded objects and old Equation Editor formulas are not read, and page numbers are not worked out.
A number that is spelt out in a language other than English becomes digits, with a warning.
"""

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.disguises import format_in, read_as
from ponder_retrieval.reading.docx.body import Reader
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import title_among, write
from ponder_retrieval.reading.office.margins import Margins
from ponder_retrieval.reading.office.package import Package


def read(content: bytes) -> Document:
    if kind := format_in(content):
        return read_as(kind, content)
    package, draft, margins = Package(content), Draft(), Margins()
    blocks = Reader(package, draft, margins).read()
    write(draft, [*blocks, *margins.blocks()])
    document = draft.document(title_among(blocks) or package.title())
    return with_noted_date(document, package.dates())
