"""Writes tables so that each row names its columns, and can be found and quoted alone."""

from collections.abc import Iterator, Sequence
from itertools import compress, count

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.tables.grid import Cell, Grid
from ponder_retrieval.reading.tables.table import Table, tables_in_document, tables_in_sheet

__all__ = ["Cell", "Grid", "add_grid", "add_sheet"]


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
    draft.rows(_named_rows(table))


def _named_rows(table: Table) -> Iterator[list[str]]:
    """The names of columns that are blank throughout come last, as they too are shown."""
    labels = [name and f"{name}: " for name in table.names]
    unused = set(range(len(labels)))
    for _, cells in table.rows:
        yield [label + cell for label, cell in zip(labels, cells, strict=False) if cell]
        if unused:
            unused.difference_update(compress(count(), cells))
    used = {name for column, name in enumerate(table.names) if column not in unused}
    yield [name for name in dict.fromkeys(table.names) if name not in used]
