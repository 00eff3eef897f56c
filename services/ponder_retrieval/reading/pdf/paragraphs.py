"""Joins lines into paragraphs, and mends the words and sentences that a line or page broke."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ponder.text import sentences
from ponder_retrieval.reading.outline import REFERENCES
from ponder_retrieval.reading.pdf.cells import Grid, grid_of
from ponder_retrieval.reading.pdf.page import Run

_BULLET = re.compile(r"[•◦▪‣●■○➢➤❖] ?")
_NUMBERED = re.compile(r"(?:\[\d{1,3}\]|\(?\d{1,2}[.)]|\(?[a-z]\)|\([ivx]+\)|[-–*]) ")
_FINISHED = re.compile(r"""[.!?:。！？]["'”’)\]]*\d{0,2}$""")
CAPTION = re.compile(r"(?:Fig(?:ure|\.)|Table) ?[\dIVX]+")
_CONTINUED = re.compile(r"\bcont(?:inued|\.|['’]?d)", re.IGNORECASE)
_LEADER = re.compile(r" ?(?:[.·] ?){5,}")
_SUBSECTION = re.compile(r"(?:\d+|[A-Z])(?:\.\d+)+\.? ")
_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
# First halves that are whole words far more often than they are syllables.
_HYPHENATED = frozenset({"self", "well", "half", "cross", "ill", "high", "long", "short", "third"})


@dataclass
class Paragraph:
    text: str
    page: int
    size: float
    bold: bool
    left: float = 0
    baseline: float = 0
    is_code: bool = False
    stands_alone: bool = False
    aside: bool = False
    grid: Grid | None = None  # A table, which has no text.


def paragraphs_of(pages: Sequence[list[Run]], body: float) -> list[Paragraph]:
    joiner = _Joiner(pages)
    leading = _usual_leading(pages)
    fixed = [line.monospaced for lines in pages for line in lines]
    typewritten = sum(fixed) > 0.8 * len(fixed)
    paragraphs: list[Paragraph] = []
    for number, lines in enumerate(pages, 1):
        for block in _blocks(lines, leading):
            first = block[0]
            if first.table:
                grid = grid_of(
                    first.table, joiner.join, _table_broken_off(paragraphs, first, number)
                )
                paragraphs.append(Paragraph("", number, body, False, 0, first.baseline, grid=grid))
                continue
            if not typewritten and all(line.monospaced for line in block):
                _add_code(paragraphs, block, number)
                continue
            text = block[0].text
            for line in block[1:]:
                text = joiner.join(text, line.text)
            text = _LEADER.sub(" … ", text).strip()
            if bullet := _BULLET.match(text):
                text = f"- {text[bullet.end() :]}"
            bold = all(line.bold for line in block)
            paragraph = Paragraph(text, number, first.size, bold, first.left, first.baseline)
            paragraph.stands_alone, paragraph.aside = first.stands_alone, first.aside
            if broken := _broken_off(paragraphs, paragraph, body):
                # Only the sentence moves to an earlier page.
                end = len(text) if broken.page == number else sentences(text)[0][1]
                broken.text = joiner.join(broken.text, text[:end])
                paragraph.text = text[end:].strip()
            if paragraph.text:
                paragraphs.append(paragraph)
    return paragraphs


def _table_broken_off(earlier: list[Paragraph], table: Run, page: int) -> Grid | None:
    """The table that ended the last page, if only small print stands between it and this one."""
    near = list(takewhile(lambda paragraph: paragraph.page >= page - 1, reversed(earlier)))
    last = next((paragraph for paragraph in near if paragraph.grid), None)
    if last is None or last.page == page:
        return None
    between = [
        paragraph
        for paragraph in near
        if (last.page, last.baseline)
        < (paragraph.page, paragraph.baseline)
        < (page, table.baseline)
        and not (
            paragraph.aside
            or paragraph.size < 0.9 * table.size
            or _CONTINUED.search(paragraph.text)
        )
    ]
    return None if any(len(each.text) > 60 or each.bold for each in between) else last.grid


def _add_code(paragraphs: list[Paragraph], block: list[Run], page: int) -> None:
    margin = min(line.left for line in block)
    code = "\n".join(
        " " * min(40, round((line.left - margin) / (0.6 * line.size))) + line.text for line in block
    )
    if paragraphs and paragraphs[-1].is_code and paragraphs[-1].page == page:
        paragraphs[-1].text += f"\n{code}"
    else:
        paragraphs.append(Paragraph(code, page, block[0].size, bold=False, is_code=True))


class _Joiner:
    """The document's own spelling elsewhere tells a hyphen that belongs from one that does not."""

    def __init__(self, pages: Sequence[list[Run]]) -> None:
        text = "\n".join(line.text for lines in pages for line in lines).lower()
        self._words = Counter(_COMPOUND.findall(re.sub(r"(?<!\S)\S+[-\xad]\n\S+", " ", text)))

    def join(self, text: str, line: str) -> str:
        if text.endswith("\xad"):
            return text[:-1] + line
        if text[-1] in "-‐" and text[-2:-1].strip():
            return (text if self._keeps_hyphen(text, line) else text[:-1]) + line
        unspaced = _UNSPACED.match(text[-1] + line[0]) or re.search(r"\S[/–—]$", text[-2:])
        return text + line if unspaced else f"{text} {line}"

    def _keeps_hyphen(self, text: str, line: str) -> bool:
        before = re.search(rf"{_COMPOUND.pattern}$", text[-40:-1])
        after = _COMPOUND.match(line)
        if not before or not after:
            return True
        head, tail = before[0].lower(), after[0].lower()
        whole, hyphenated = self._words[head + tail], self._words[f"{head}-{tail}"]
        if whole or hyphenated:
            return hyphenated > whole
        if line[0].isupper() != before[0].isupper():
            return True
        last, first = head.rpartition("-")[2], tail.partition("-")[0]
        both_words = all(self._words[half] for half in (last, first))
        compound = "-" in head + tail or min(len(last), len(first)) > 3
        adverb = len(last) > 6 and last.endswith("ly")
        return last in _HYPHENATED or adverb or (both_words and compound)


def _usual_leading(pages: Sequence[list[Run]]) -> float:
    """The distance between a paragraph's lines, as a multiple of their size."""
    steps = Counter(
        round((line.baseline - above.baseline) / line.size, 1)
        for lines in pages
        for above, line in pairwise(lines)
        if _could_go_on(line.text[0]) and 0.8 < (line.baseline - above.baseline) / line.size < 2.6
    )
    return steps.most_common(1)[0][0] if steps else 1.3


def _could_go_on(initial: str) -> bool:
    """A small letter, or one of a script that has no capitals."""
    return initial.isalpha() and not initial.isupper()


def _blocks(lines: list[Run], leading: float) -> Iterator[list[Run]]:
    block: list[Run] = []
    for line in lines:
        if block and _starts_anew(block, line, leading):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _starts_anew(block: list[Run], line: Run, leading: float) -> bool:
    above = block[-1]
    step = (line.baseline - above.baseline) / line.size
    if line.stands_alone or above.table or above.aside:
        return True
    if above.stands_alone and not (line.text[0].islower() and len(above.text) > 60):
        return True
    in_list = _NUMBERED.match(block[0].text) or _BULLET.match(block[0].text)
    if in_list and _NUMBERED.match(line.text) and line.left < block[0].left + 0.7 * line.size:
        return True
    if not 0 < step < leading + 0.25 or _BULLET.match(line.text):
        return True
    if REFERENCES.fullmatch(above.text) and len(block) == 1:
        return True
    if _LEADER.search(above.text) or (line.bold and _SUBSECTION.match(line.text)):
        return True
    if line.monospaced != above.monospaced and (
        above.text.endswith(":") or (len(block) > 1 and all(run.monospaced for run in block))
    ):
        return True
    if line.text[0].islower() or above.text[-1] in "-\xad":
        return False
    if abs(line.size - above.size) > 0.08 * line.size:
        return True
    if len(block) <= 3 and all(earlier.bold for earlier in block) and not line.bold:
        return True
    finished = bool(_FINISHED.search(above.text[-6:]))
    right = max(line.right, *(earlier.right for earlier in block[-3:]))
    short = above.right < right - 6 * line.size and line.size == above.size and not line.bold
    indented = line.left > above.left + 0.6 * line.size and not _NUMBERED.match(above.text)
    return short or (finished and (indented or line.bold or bool(_NUMBERED.match(line.text))))


def _broken_off(earlier: list[Paragraph], rest: Paragraph, body: float) -> Paragraph | None:
    """The paragraph that this one goes on with, past any footnotes and captions in between."""
    for paragraph in reversed(earlier[-8:]):
        if paragraph.grid or paragraph.aside:
            continue
        if paragraph.stands_alone or rest.stands_alone:
            return None
        if rest.page - paragraph.page > 1 or paragraph.is_code or paragraph.bold > rest.bold:
            return None
        if abs(paragraph.size - rest.size) < 0.03 * body and not CAPTION.match(paragraph.text):
            finished = _FINISHED.search(paragraph.text[-6:]) or " … " in paragraph.text[-10:]
            unfinished = len(paragraph.text) > 30 and not finished
            # One that opens in lower case is no new sentence, unless it is a line of code.
            goes_on = re.match(r"[^\W\d_]+[ ,.;]", rest.text) and rest.text[0].islower()
            return paragraph if unfinished and goes_on and paragraph.text[-1] not in ";{}" else None
        if paragraph.size > rest.size:
            return None
    return None
