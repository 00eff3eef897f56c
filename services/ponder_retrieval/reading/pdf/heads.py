"""Keeps each running header or footer once, and all of whatever else stands beside them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ponder_retrieval.reading.pdf.page import Run, rows_of

_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?P<said>page )?(?:(?P<arabic>\d{1,4})|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–— ]*", re.I
)
# Any other number that goes up with the pages is something's own: an invoice's, or a question's.
_COUNTS_PAGES = re.compile(
    r"(?:^|\b(?:page|pagina|página|seite|sida|side|strona|p\.|стр\.)\W*|[|·•–—] ?|- |第 ?)"
    r"(\d{1,5})(?![.,]?\d)|\b(\d{1,5})(?= ?(?:of|/|von|de|sur) ?\d+$)",
    re.IGNORECASE,
)


def with_running_heads_once(pages: Sequence[list[Run]], body: float) -> list[list[Run]]:
    """A running head stands apart at a page's edge, and recurs but for the page's number."""
    edges = [[run for run in _at_edges(runs) if run.size < 1.4 * body] for runs in pages]
    seen = Counter(
        form for n, runs in enumerate(edges) for form in {f for r in runs for f in _forms(r, n)}
    )
    heads: dict[Run, tuple[int, str]] = {}
    for n, runs in enumerate(edges):
        for run in runs:
            form = max(_forms(run, n), key=seen.__getitem__)
            if seen[form] >= (2 if len(pages) <= 5 else 3) or _is_page_number(run, n + 1):
                heads[run] = form
    said = {run.text.casefold() for runs in pages for run in runs if run not in heads}
    kept: list[list[Run]] = []
    for runs in pages:
        kept.append([run for run in runs if run not in heads])
        for run in (run for run in runs if run in heads):
            words = heads[run][1].casefold()
            if words not in said and not _PAGE_NUMBER.fullmatch(run.text):
                kept[-1].append(replace(run, stands_alone=True, aside=True))
                said.add(words)
    return kept


def _is_page_number(run: Run, page: int) -> bool:
    number = _PAGE_NUMBER.fullmatch(run.text)
    return bool(number and (number["said"] or int(number["arabic"] or page) == page))


def _at_edges(runs: list[Run]) -> Iterator[Run]:
    """The outermost row or two at the top and bottom, where a gap sets them off."""
    rows = rows_of(run for run in runs if not run.turns)
    if len(rows) == 1 and len(rows[0]) == 1 and not rows[0][0].table:
        yield rows[0][0]
    for inwards in (rows, rows[::-1]):
        for count, (row, inner) in enumerate(pairwise(inwards[:3]), 1):
            step = abs(inner[0].baseline - row[0].baseline) / row[0].size
            if any(run.table for run in row) or (step < 3.2 and _in_columns(row, inner)):
                break
            if step > 1.9:
                yield from (run for outer in inwards[:count] for run in outer)
                break


def _in_columns(row: list[Run], other: list[Run]) -> bool:
    """As a table's header is with its first row, though either may leave a cell blank."""
    over = sum(any(a.left < b.right and b.left < a.right for b in other) for a in row)
    return over + 1 >= min(len(row), len(other)) > 2


def _forms(run: Run, page: int) -> Iterator[tuple[int, str]]:
    """Its height and words, also with a page's number counted from this page's."""
    yield _height(run), run.text
    for number in _COUNTS_PAGES.finditer(run.text):
        start, end = number.span(number.lastindex or 0)
        counted = int(run.text[start:end]) - page
        yield _height(run), f"{run.text[:start]}<{counted}>{run.text[end:]}"


def _height(run: Run) -> int:
    return round(run.baseline / 4)
