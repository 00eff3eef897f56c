"""Reads a PDF as a person would read its pages.

- Columns are read downwards, and Hebrew and Arabic from the right. A sentence that a page breaks is
  joined, and cited by the page on which it starts. Pages count from 1, whatever is printed on them.
- Ligatures and loose accents are repaired, and a hyphen at a line's end goes unless the word has
  one. An exponent is marked, as in `10^6`, but formulas lose their layout. A glyph whose font does
  not say what it means is counted, and written as U+FFFD.
- Tables are read under their header, ruled or not, and over pages. An irregular one may come out as
  lines.
- A form's values stand beside their labels. XFA forms are not read, nor are the check boxes of a
  web form that a browser printed.
- Each running head is read once, and bare page numbers are dropped.
- The title is the declared one, unless a program made that up. Otherwise it is the first page's
  largest words, or the file's name.
- Sections come from the bookmarks, or else from the headings' type and numbers, so a bold label can
  pass for one. References, contents and indexes rank below body text.
- A page with no usable text layer is read as a picture is.
"""

import re
from contextlib import closing
from dataclasses import replace
from itertools import groupby

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading import ocr
from ponder_retrieval.reading.checking import NO_TEXT
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import check_length
from ponder_retrieval.reading.pdf.extraction import extract
from ponder_retrieval.reading.pdf.file import File
from ponder_retrieval.reading.pdf.page import Page
from ponder_retrieval.reading.pdf.writing import write

# What programs put in the title field when the author did not.
_NO_TITLE = re.compile(
    r"\W*|untitled.*|\(?(?:anonymous|unspecified)\)?|microsoft \w+ - .*|powerpoint presentation"
    r"|.*\.(?:docx?|dvi|tex|pdf|indd|pptx?|xlsx?|qxd|e?ps|rtf|odt)|(?:document|slide) ?\d*",
    re.IGNORECASE,
)
_SCRIPTED_FORM = "Its XFA form cannot be read. Print it to PDF from Adobe Reader."


def read(content: bytes) -> Document:
    with closing(File(content)) as file:
        pages, characters = [], 0
        for number in range(1, file.pages + 1):
            pages.append(page := _compact(extract(file, number)))
            check_length(characters := characters + sum(len(run.text) for run in page.runs))
        title, bookmarks, dates = file.title(), file.bookmarks(), file.dates()
    if not any(page.runs or page.values or page.notes for page in pages):
        raise InvalidInput(_SCRIPTED_FORM if file.is_scripted_form else _why_empty(pages))
    draft = Draft()
    if recognised := [n for n, page in enumerate(pages, 1) if page.read_by_ocr]:
        draft.warn(f"OCR, which can misread, was used on {_listed(recognised)}.")
    if unread := [n for n, page in enumerate(pages, 1) if page.needs_ocr]:
        draft.warn(f"It takes OCR to read all of {_listed(unread)}. {ocr.HOW_TO_INSTALL}")
    if vast := [n for n, page in enumerate(pages, 1) if page.too_large_for_ocr]:
        draft.warn(f"OCR skipped {_listed(vast)}. {ocr.too_many_pixels()}")
    if file.is_scripted_form:
        draft.warn(_SCRIPTED_FORM)
    draft.leave_out("embedded object", file.attachments)
    document = write(draft, pages, "" if _NO_TITLE.fullmatch(title) else title, bookmarks)
    return with_noted_date(document, dates)


def _compact(page: Page) -> Page:
    """All pages are held at once. A line that nothing can divide need not keep its words apart."""
    if page.values or page.read_by_ocr or any(rule.height > rule.width for rule in page.rules):
        return page
    for run in page.runs:
        if len(run.words) > 4 and not any(word.apart for word in run.words[1:]):
            whole = replace(run.words[0], text=run.text, left=run.left, right=run.right)
            whole.baseline, whole.size = run.baseline, run.size
            whole.bold, whole.monospaced = run.bold, run.monospaced
            run.words = [whole]
    return page


def _why_empty(pages: list[Page]) -> str:
    if any(page.too_large_for_ocr for page in pages):
        return str(ocr.too_many_pixels())
    if any(page.needs_ocr for page in pages):
        return f"It has no text layer, so it is probably scanned. {ocr.HOW_TO_INSTALL}"
    illegible = any(page.left_out["illegible line"] for page in pages)
    return ocr.ILLEGIBLE if illegible else NO_TEXT


def _listed(pages: list[int]) -> str:
    stretches = [
        [page for _, page in stretch]
        for _, stretch in groupby(enumerate(pages), key=lambda pair: pair[1] - pair[0])
    ]
    listed = ", ".join(f"{s[0]}-{s[-1]}" if len(s) > 1 else str(s[0]) for s in stretches)
    return f"page{'s' * (len(pages) > 1)} {listed}"
