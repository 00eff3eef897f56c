"""Text, lists, tables, JSON and progress, with nothing in them that a terminal would obey."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ponder.conventions.places import link_of, title_of, whereabouts
from ponder.v1.answer_pb2 import Citation
from ponder.v1.documents_pb2 import Passage

# Losses that are no part of Ponder's. A run has its own words for them, and a search only a name.
SEARCH_WARNINGS = {
    "index:incomplete": "Indexing is incomplete, so some text cannot be found yet.",
    "filter:unknown_document": "Not every --document-id names a document. The rest were searched.",
}
_UNREAD = ":language"
MAX_WIDTH = 100  # of prose, which is hard to read across a wide window

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

# What a terminal would obey rather than show: controls but tab and newline, and bidi overrides.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", re.sub("\r\n?|\f", "\n", text))


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def one_line(text: str, style: str = "") -> Text:
    return plain(" ".join(text.split()), style)


def print_item(console: Console, marker: Text, body: Text) -> None:
    """A body that wraps beside its marker. In a pipe, lines stay whole for the next program."""
    if not console.is_terminal:
        console.print(marker + body, soft_wrap=True)
        return
    grid = Table.grid()
    grid.add_column(width=marker.cell_len, no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(marker, body)
    console.print(grid, width=min(console.width, MAX_WIDTH))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    """In a pipe, a line for each row, with tabs between its cells."""
    if not out.is_terminal:
        for row in rows:
            print("\t".join(one_line(str(cell)).plain for cell in row))
        return
    table = Table(box=None, pad_edge=False)
    for header in headers:
        numeric = header in ("Documents", "Passages")
        table.add_column(header, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(one_line(c) if isinstance(c, str) else f"{c:,}" for c in row))
    out.print(table)


def print_error(message: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), plain(message)), soft_wrap=True)


def print_warning(message: str) -> None:
    err.print(Text.assemble(("Warning: ", "bold yellow"), plain(message)), soft_wrap=True)


def print_losses(what: str, degraded: Sequence[str]) -> None:
    unread = [name for name in degraded if name.endswith(_UNREAD)]
    if unread:
        models = ", ".join(name.removesuffix(_UNREAD) for name in unread)
        print_warning(f"This {what} went without the models that read only English ({models}).")
    if lost := [name for name in degraded if name not in (*SEARCH_WARNINGS, *unread)]:
        print_warning(f"This {what} went without {', '.join(lost)}.")


def print_json(value: Any) -> None:
    """As UTF-8 whatever the locale, with what a terminal would obey written as escapes."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    text = _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.flush()


def progress_bar() -> Progress:
    """Its tasks take a `detail` field. It shows only on a terminal, and leaves nothing behind."""
    return Progress(
        SpinnerColumn(),
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[detail]}", style="dim", markup=False),
        TimeRemainingColumn(compact=True),
        console=err,
        transient=True,
        disable=not err.is_terminal,
        redirect_stdout=False,
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def source_of(place: Passage | Citation) -> Text:
    """Where words come from, as in `Setup > Proxy  page 12 · /docs/setup.pdf`."""
    details = plain(whereabouts(place), "dim")
    if link := link_of(place):
        details.highlight_words([link], Style(link=link))
    return Text("  ").join([one_line(title_of(place), "bold"), details])
