"""Writes pages out as a document: its headings, paragraphs, lists and tables."""

import re
from collections.abc import Sequence

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.outline import could_be_title
from ponder_retrieval.reading.pdf.bookmarks import bookmarked
from ponder_retrieval.reading.pdf.file import Bookmark
from ponder_retrieval.reading.pdf.headings import heading_levels, with_references_headed
from ponder_retrieval.reading.pdf.heads import with_running_heads_once
from ponder_retrieval.reading.pdf.layout import body_size, last_table, lines_of, with_ruled_tables
from ponder_retrieval.reading.pdf.page import Page, Run
from ponder_retrieval.reading.pdf.paragraphs import Paragraph, paragraphs_of
from ponder_retrieval.reading.pdf.scans import settle_sizes
from ponder_retrieval.reading.tables import add_grid

_NOTE_MARKS = "*∗†‡⋆"
_TALLEST_LOGO = 100  # It counts once, however many pages have it in the same place.
_ITEM = re.compile(r"(?:[-–]|(\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})\)|(?:\d{1,2}|[a-z])\.)) (?=\S)")


def write(
    draft: Draft, pages: Sequence[Page], title: str = "", bookmarks: Sequence[Bookmark] = ()
) -> Document:
    settle_sizes(pages)
    body = body_size(run for page in pages for run in page.runs)
    kept = with_running_heads_once([with_ruled_tables(page) for page in pages], body)
    lines: list[list[Run]] = []
    for runs, each in zip(kept, pages, strict=True):
        lines.append(lines_of(runs, each, last_table(lines[-1]) if lines else None))
    paragraphs = with_references_headed(paragraphs_of(lines, body))
    levels = heading_levels(paragraphs, body, bookmarked(paragraphs, bookmarks))
    title = title or _largest_words(paragraphs, body)

    page = 0
    margins: list[float] = []  # Of the list items that are open.
    for paragraph, level in zip(paragraphs, levels, strict=True):
        if paragraph.page != page:
            draft.page(page := paragraph.page)
        words = paragraph.text.rstrip(_NOTE_MARKS).casefold()
        item = None if level or paragraph.is_code else _ITEM.match(paragraph.text)
        margins = _nested(margins, paragraph) if item else []
        if paragraph.grid:
            add_grid(draft, paragraph.grid.rows, header_rows=paragraph.grid.header_rows)
        elif level and not (page == 1 and title.casefold().startswith(words)):
            draft.heading(level, paragraph.text)
        elif paragraph.is_code:
            draft.code(paragraph.text)
        elif item:
            draft.item(paragraph.text[item.end() :], item[1] or "-", len(margins))
        else:
            draft.paragraph(paragraph.text)
    _count_what_is_left_out(draft, pages)
    return draft.document(title)


def _nested(margins: list[float], item: Paragraph) -> list[float]:
    """An item that stands much farther in than the last is in another column."""
    outer = [left for left in margins if left < item.left - 0.5 * item.size]
    return [*outer, item.left] if outer and item.left - outer[-1] < 6 * item.size else [item.left]


def _largest_words(paragraphs: Sequence[Paragraph], body: float) -> str:
    opening = [p for p in paragraphs if p.page == paragraphs[0].page and 3 < len(p.text) < 250]
    largest = max(opening, key=lambda paragraph: paragraph.size, default=None)
    if largest is None or largest.size <= 1.1 * body or not could_be_title(largest.text):
        return ""
    with_subtitle = opening[opening.index(largest) :][: 1 + largest.text.endswith(":")]
    return " ".join(paragraph.text for paragraph in with_subtitle).rstrip(_NOTE_MARKS)


def _count_what_is_left_out(draft: Draft, pages: Sequence[Page]) -> None:
    pictures = [box for page in pages for box in page.pictures]
    logos = [tuple(map(round, box)) for box in pictures if box.height < _TALLEST_LOGO]
    draft.leave_out("picture", len(pictures) - len(logos) + len(set(logos)))
    for page in pages:
        for thing, count in page.left_out.items():
            draft.leave_out(thing, count)
