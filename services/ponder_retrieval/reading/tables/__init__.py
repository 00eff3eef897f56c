"""Tables in any format: their cells, headers and rows."""

from ponder_retrieval.reading.tables.grid import Cell, Grid
from ponder_retrieval.reading.tables.writing import add_grid, add_sheet

__all__ = ["Cell", "Grid", "add_grid", "add_sheet"]
