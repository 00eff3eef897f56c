"""Tells a PDF's headings from its paragraphs by their bookmarks, type and numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ponder_retrieval.reading.outline import CITED, CONTENTS, ENTRY, REFERENCES
from ponder_retrieval.reading.pdf.paragraphs import Paragraph

_NUMBER = re.compile(r"(?:(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.?|[IVX]+\.) +(?=[^\W\d]|/)")
_ROMAN = re.compile(r"[IVX]+\. ")
_LETTERED = re.compile(r"[A-H]\. [A-Z].{2,70}(?<![.,;])")
_NO_HEADING = re.compile(r"(?:Fig(?:ure|\.)|Table|Listing|Algorithm) ?[\dIVX]|.* … |- ", re.I)
_MAX_CHARACTERS = 120
_MINOR = 6  # The level of a heading that should have no others beneath it.


def with_references_headed(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Some journals set their numbered references under a rule, with no heading."""
    starts = [at for at, paragraph in enumerate(paragraphs) if paragraph.text.startswith("[1] ")]
    if not starts or any(REFERENCES.fullmatch(p.text) for p in paragraphs[: starts[-1]][-3:]):
        return paragraphs
    before, listed = paragraphs[: starts[-1]], paragraphs[starts[-1] :]
    works = [p for p in listed if re.match(r"\[\d+\] ", p.text) and CITED.search(p.text)]
    if len(works) < max(3, len(listed) / 2) or not before:
        return paragraphs
    return [*before, replace(listed[0], text="References", is_code=False), *listed]


def heading_levels(
    paragraphs: Sequence[Paragraph], body: float, marked: Mapping[int, int]
) -> list[int]:
    """For each paragraph: its level from 1, or 0 if it is no heading. Bookmarks come first."""
    guesses = _guessed_levels(paragraphs, body)
    if not marked:
        return _under_roman_numerals(paragraphs, guesses)
    styles = Counter((paragraphs[at].size, level) for at, level in marked.items())
    by_size = {size: level for (size, level), _ in reversed(styles.most_common())}
    deepest = max(marked.values())

    def level(heading: Paragraph) -> int:
        if _is_apparatus(heading) and not _depth(heading):
            return 1
        if (heading.size > 1.05 * body or heading.text.isupper()) and heading.size in by_size:
            return by_size[heading.size]
        if depth := _depth(heading):
            return deepest + depth
        return deepest + _MINOR if 1.14 * body < heading.size < min(by_size) else 0

    # What stands right over a chapter's name is its number, as in "CHAPTER ONE".
    return [
        marked.get(at) or (level(paragraph) if guess and marked.get(at + 1) != 1 else 0)
        for at, (paragraph, guess) in enumerate(zip(paragraphs, guesses, strict=True))
    ]


def _under_roman_numerals(paragraphs: Sequence[Paragraph], levels: list[int]) -> list[int]:
    """Papers whose sections go I, II go on with A, B and then 1, 2, often in plain italics."""
    sections = [at for at, p in enumerate(paragraphs) if levels[at] and _ROMAN.match(p.text)]
    if len(sections) < 2:
        return levels
    levels = levels.copy()
    for at, paragraph in enumerate(paragraphs[sections[0] :], sections[0]):
        if REFERENCES.fullmatch(paragraph.text):
            break
        if _LETTERED.fullmatch(paragraph.text) and not paragraph.is_code:
            levels[at] = 2
        elif levels[at] and re.match(r"\d+\. ", paragraph.text):
            levels[at] = 3
    return levels


def _guessed_levels(paragraphs: Sequence[Paragraph], body: float) -> list[int]:
    entries = Counter(paragraph.page for paragraph in paragraphs if ENTRY.search(paragraph.text))
    found: list[Paragraph | None] = []
    over_text = False  # The large words of a chart stand over its numbers and labels instead.
    for paragraph in reversed(paragraphs):
        # A table of contents sets its chapters like headings, and an index its letters.
        listed = entries[paragraph.page] >= 5 and (
            paragraph.text[-1:].isdigit() or len(paragraph.text) < 3
        )
        if _is_heading(paragraph, body) and not listed:
            sure = _depth(paragraph) or _is_apparatus(paragraph)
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
        if _is_apparatus(heading):
            return 1
        if heading.size not in sizes and heading.size > min(sizes):
            return _MINOR
        return 1 + sum(size > heading.size for size in sizes)

    return [level(heading) if heading else 0 for heading in found]


def _is_apparatus(heading: Paragraph) -> bool:
    return bool(REFERENCES.fullmatch(heading.text) or CONTENTS.fullmatch(heading.text))


def _depth(heading: Paragraph) -> int:
    number = _NUMBER.match(heading.text)
    return (number[1] or "").count(".") + 1 if number else 0


def _is_heading(paragraph: Paragraph, body: float) -> bool:
    text = paragraph.text
    if paragraph.is_code or paragraph.stands_alone:
        return False
    if REFERENCES.fullmatch(text) and not text[0].islower():
        return True
    wordy = 2 * sum(map(str.isalpha, text[:_MAX_CHARACTERS])) > len(text) > 1
    if not wordy or len(text) > _MAX_CHARACTERS or text[-1] in ".,;" or _NO_HEADING.match(text):
        return False
    numbered = bool(_NUMBER.match(text))
    bold = paragraph.bold and paragraph.size > (0.85 if numbered else 0.97) * body
    return paragraph.size > 1.14 * body or bold or (numbered and text.isupper())
