"""An answer's Markdown for a terminal, with tables that never cut a figure short."""

from typing import ClassVar

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, MarkdownElement, TableElement
from rich.table import Table
from rich.text import Text

_GAP = 2
_LONG_WORD = 24  # Longer ones, such as addresses, may be folded.


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        assert self.header and self.header.row
        names = [cell.content for cell in self.header.row.cells]
        rows = [[cell.content for cell in row.cells] for row in self.body.rows] if self.body else []
        widths = _widths(list(zip(names, *rows, strict=True)), options.max_width)
        if widths:
            yield _aligned(names, rows, widths)
        else:
            yield Text("\n\n").join(_listed(names, row) for row in rows or [names])


class MarkdownWithTables(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "table_open": _Table,
    }


def _widths(columns: list[tuple[Text, ...]], room: int) -> list[int] | None:
    """Narrows those with most to spare until all fit. None if a word would have to be broken."""
    room -= _GAP * (len(columns) - 1)
    least = [max(map(_least_width, column)) for column in columns]
    if sum(least) > room:
        return None
    widths = [min(room, max(1, *(cell.cell_len for cell in column))) for column in columns]
    while sum(widths) > room:
        widths[max(range(len(widths)), key=lambda at: widths[at] - least[at])] -= 1
    return widths


def _least_width(cell: Text) -> int:
    whole = cell.justify == "right" and any(map(str.isdigit, cell.plain))  # as `1 200 kg` is
    words = [cell.plain] if whole else cell.plain.split()
    return min(max([1, *map(cell_len, words)]), _LONG_WORD)


def _aligned(names: list[Text], rows: list[list[Text]], widths: list[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, _GAP - 1, 0, 0), pad_edge=False)
    for name, width in zip(names, widths, strict=True):
        table.add_column(name, width=width, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _listed(names: list[Text], row: list[Text]) -> Text:
    """A cell to a line, after its column's name."""
    return Text("\n").join(
        Text.assemble((name.plain and f"{name.plain}: ", "dim"), cell)
        for name, cell in zip(names, row, strict=True)
        if cell
    )
