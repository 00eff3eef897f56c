"""Writes tables so that each row names its columns, and can be found and quoted alone."""

from collections.abc import Sequence

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.tables.grid import Cell, Grid
from ponder_retrieval.reading.tables.table import Table, tables_in_document, tables_in_sheet


def add_sheet(draft: Draft, grid: Grid) -> None:
    """A sheet may hold several tables, and does not say where they or their headers are."""
    for table in tables_in_sheet(grid):
        _write(draft, table)


def add_grid(draft: Draft, cells: Sequence[Sequence[Cell]], *, header_rows: int = 0) -> None:
    """A table in a document. `header_rows` is how many its author marked as the header, if any."""
    for table in tables_in_document(Grid.of(cells), header_rows):
        _write(draft, table)


def _write(draft: Draft, table: Table) -> None:
    for note in table.notes:
        draft.paragraph(note)
    rows = ((row.number, row.cells) for row in table.rows)
    draft.table(table.names, rows, caption="".join(table.notes[:1]))
