"""Tables in any format: their cells, headers and rows.

Each row names its columns, as in `| Pier: East | Depth: 9 |`, so it can be found and quoted alone.
A header of several rows is read downwards, as in `Actual Q2: 142`, and titles above it become
paragraphs. A first row that is like the rest names nothing. In a document, two unmarked columns are
labels and values. A merged cell counts wherever it reaches, and tables that blank rows or columns
part have their own headers.

Each table is also kept as typed columns, for questions. Numbers may have units, currency and
percent signs, separators and decimal commas. Rows of totals and notes are shown, and never counted.
"""

from ponder_retrieval.reading.tables.grid import Cell, Grid
from ponder_retrieval.reading.tables.writing import add_grid, add_sheet

__all__ = ["Cell", "Grid", "add_grid", "add_sheet"]
