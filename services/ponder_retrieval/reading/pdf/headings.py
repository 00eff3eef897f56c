"""Tells a PDF's headings from its paragraphs by their type and their numbers."""

import re
from collections.abc import Sequence

from ponder_retrieval.reading.outline import REFERENCES
from ponder_retrieval.reading.pdf.paragraphs import Paragraph

_NUMBER = re.compile(r"(?:(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.?|[IVX]+\.) +(?=[^\W\d])")
_NO_HEADING = re.compile(
    r"(?:Fig(?:ure|\.)|Table|Listing|Algorithm) ?[\dIVX]|.*(?:\. ?){4}|- ", re.I
)
_MAX_CHARACTERS = 120


def heading_levels(paragraphs: Sequence[Paragraph], body: float) -> list[int]:
    """For each paragraph: its level from 1, or 0 if it is no heading."""
    found: list[Paragraph | None] = []
    over_text = False  # The large words of a chart stand over its numbers and labels instead.
    for paragraph in reversed(paragraphs):
        if _is_heading(paragraph, body):
            sure = _depth(paragraph) or REFERENCES.fullmatch(paragraph.text)
            found.append(paragraph if over_text or sure else None)
        else:
            found.append(None)
            in_body_type = abs(paragraph.size - body) < 0.03 * body
            over_text = in_body_type or paragraph.is_code or len(paragraph.text) > 60
    found.reverse()
    headings = [paragraph for paragraph in found if paragraph]
    numbered = {h.size: depth for h in reversed(headings) if (depth := _depth(h))}
    # A size that only the first page uses is for a title or authors, which head nothing.
    sizes = {h.size for h in headings if h.page > 1} | set(numbered)
    sizes = sizes or {h.size for h in headings}

    def level(heading: Paragraph) -> int:
        if depth := _depth(heading) or numbered.get(heading.size):
            return depth
        if REFERENCES.fullmatch(heading.text):
            return 1
        if heading.size not in sizes and heading.size > min(sizes):
            return 6
        return 1 + sum(size > heading.size for size in sizes)

    return [level(heading) if heading else 0 for heading in found]


def _depth(heading: Paragraph) -> int:
    number = _NUMBER.match(heading.text)
    return (number[1] or "").count(".") + 1 if number else 0


def _is_heading(paragraph: Paragraph, body: float) -> bool:
    text = paragraph.text
    if paragraph.is_code:
        return False
    if REFERENCES.fullmatch(text) and not text[0].islower():
        return True
    wordy = 2 * sum(map(str.isalpha, text[:_MAX_CHARACTERS])) > len(text) > 1
    if not wordy or len(text) > _MAX_CHARACTERS or text[-1] in ".,;" or _NO_HEADING.match(text):
        return False
    numbered = bool(_NUMBER.match(text))
    bold = paragraph.bold and paragraph.size > (0.85 if numbered else 0.97) * body
    return paragraph.size > 1.14 * body or bold or (numbered and text.isupper())
