"""Reads a PDF's text layer as a person would read its pages."""

import re
from collections.abc import Sequence
from itertools import groupby

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.outline import could_be_title
from ponder_retrieval.reading.pdf.bookmarks import bookmarked
from ponder_retrieval.reading.pdf.extraction import extract
from ponder_retrieval.reading.pdf.headings import heading_levels, with_references_headed
from ponder_retrieval.reading.pdf.layout import body_size, lines_of, without_running_heads
from ponder_retrieval.reading.pdf.paragraphs import Paragraph, paragraphs_of

# What programs put in the title field when the author did not.
_NO_TITLE = re.compile(
    r"\W*|untitled.*|\(?(?:anonymous|unspecified)\)?|microsoft \w+ - .*|powerpoint presentation"
    r"|.*\.(?:docx?|dvi|tex|pdf|indd|pptx?|xlsx?|qxd|e?ps|rtf|odt)|(?:document|slide) ?\d*",
    re.IGNORECASE,
)
_NOTE_MARKS = "*∗†‡⋆"


def read(content: bytes) -> Document:
    declared, pages, bookmarks = extract(content)
    if not any(page.runs for page in pages):
        raise InvalidInput(
            "It has no text layer, so it is probably scanned. Run OCR on it, as with ocrmypdf."
        )
    body = body_size(run for page in pages for run in page.runs)
    kept = without_running_heads(pages, body)
    paragraphs = with_references_headed(paragraphs_of([lines_of(runs) for runs in kept], body))
    levels = heading_levels(paragraphs, body, bookmarked(paragraphs, bookmarks))
    title = _largest_words(paragraphs, body) if _NO_TITLE.fullmatch(declared) else declared

    draft = Draft()
    page = 0
    for paragraph, level in zip(paragraphs, levels, strict=True):
        if paragraph.page != page:
            draft.page(page := paragraph.page)
        words = paragraph.text.rstrip(_NOTE_MARKS).casefold()
        if level and not (page == 1 and title.casefold().startswith(words)):
            draft.heading(level, paragraph.text)
        elif paragraph.is_code:
            draft.code(paragraph.text)
        else:
            draft.paragraph(paragraph.text)
    document = draft.document(title)
    unread = [
        number
        for number, (whole, runs) in enumerate(zip(pages, kept, strict=True), 1)
        if not (whole.runs or whole.is_blank) or (whole.has_picture and not runs)
    ]
    if unread:
        document.warnings.values.append(_no_text_layer(unread))
    return document


def _largest_words(paragraphs: Sequence[Paragraph], body: float) -> str:
    opening = [p for p in paragraphs if p.page == paragraphs[0].page and 3 < len(p.text) < 250]
    largest = max(opening, key=lambda paragraph: paragraph.size, default=None)
    if largest is None or largest.size <= 1.1 * body or not could_be_title(largest.text):
        return ""
    with_subtitle = opening[opening.index(largest) :][: 1 + largest.text.endswith(":")]
    return " ".join(paragraph.text for paragraph in with_subtitle).rstrip(_NOTE_MARKS)


def _no_text_layer(pages: list[int]) -> str:
    stretches = [
        [page for _, page in stretch]
        for _, stretch in groupby(enumerate(pages), key=lambda pair: pair[1] - pair[0])
    ]
    listed = ", ".join(f"{s[0]}-{s[-1]}" if len(s) > 1 else str(s[0]) for s in stretches)
    if len(pages) == 1:
        return f"Page {listed} has no text layer. If it is scanned, run OCR on the file."
    return f"Pages {listed} have no text layer. If they are scanned, run OCR on the file."
