"""How a table's row stands in a document's text: `| Pier: East | Depth: 9 |`."""

import re
from collections.abc import Iterable

CELL_BORDER = re.compile(r"(?<!\\)\|")
# As an answer shows several.
MARKDOWN_TABLE = re.compile(r"\|.*\n[-:| ]+(?:\n\|.*)+")


def label_of(name: str) -> str:
    return name and name.replace("|", r"\|") + ": "


def line_of(names: Iterable[str], cells: Iterable[str | None]) -> str:
    """Names and cells are each on one line. An empty cell is left out."""
    named = (
        f"{name}: {cell}" if name else cell
        for name, cell in zip(names, cells, strict=False)
        if cell
    )
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in named) + " |"
