"""Puts Hebrew and Arabic in the order in which they are read. A PDF has only where glyphs stand."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from ponder_retrieval.reading.pdf.layer import Layer, Placed, joined
from ponder_retrieval.reading.pdf.page import Run, Word, runs_of
from ponder_retrieval.reading.pdf.spelling import repaired

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

# Each glyph is spelt as its kind: Right or Left letter, Digit, Separator, Unit, space, or other.
_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "U"}
_NUMBER = r"U*D+(?:SD+)*U*"
_LEFTWARD_ISLAND = re.compile(r"R(?:[^L]*R)?")
_RIGHTWARD_ISLAND = re.compile(rf"(?:{_NUMBER})?L(?:[^R]*[LD]U*)?|{_NUMBER}")
_LAM_ALEF = re.compile("\u0644[\u0622\u0623\u0625\u0627]")
_OPENING, _CLOSING = "([{", ")]}"
_OPENED, _CLOSED = str.maketrans(_CLOSING, _OPENING), str.maketrans(_OPENING, _CLOSING)

Glyph = Word | None  # Or a space.


def runs_leftward(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def in_logical_order(placed: list[Placed], layer: Layer) -> Iterator[Run]:
    leftward_page = runs_leftward(layer.characters)
    for line in _lines(placed):
        text = "".join(word.text for _, word in line)
        lettered = [word for _, word in line if any(map(str.isalpha, word.text))]
        if not RIGHT_TO_LEFT.search(text) and (lettered or not leftward_page):
            yield from runs_of(word for _, word in line)
            continue
        leftward = _is_leftward(lettered, leftward_page)
        for glyphs in list(_stretches(line, layer))[:: -1 if leftward else 1]:
            if words := list(_words(_reordered(glyphs, leftward))):
                yield Run.of(words)


def _is_leftward(words: list[Word], leftward_page: bool) -> bool:
    """A line's ends tell. Where they differ, its letters or its page do."""
    words = sorted(words, key=lambda word: word.left)
    ends = {bool(RIGHT_TO_LEFT.search(word.text)) for word in words[:1] + words[-1:]}
    mostly = runs_leftward("".join(word.text for word in words))
    return mostly or (ends.pop() if len(ends) == 1 else leftward_page)


def _lines(placed: list[Placed]) -> Iterator[list[Placed]]:
    line: list[Placed] = []
    for places, word in placed:
        if line and abs(word.baseline - line[0][1].baseline) > 0.6 * word.size:
            yield line
            line = []
        line.append((places, word))
    yield line


def _stretches(line: list[Placed], layer: Layer) -> Iterator[list[Glyph]]:
    """The glyphs from left to right, parted at wide gaps."""
    found = [(n, glyph) for n, (places, _) in enumerate(line) for glyph in _glyphs(places, layer)]
    stretch: list[Glyph] = []
    reach, last = 0.0, 0
    for number, glyph in sorted(found, key=lambda pair: pair[1].left):
        gap = (glyph.left - reach) / glyph.size if stretch else 0
        if gap > 0.8:
            yield stretch
            stretch = []
        elif gap > (0.08 if number != last and glyph.text.isalnum() else 0.2):
            stretch.append(None)
        reach = max(reach, glyph.right) if stretch else glyph.right
        stretch.append(glyph)
        last = number
    yield stretch


def _glyphs(places: range, layer: Layer) -> list[Word]:
    """A ligature's letters stand in one place, and a vowel's mark stands on its letter."""
    glyphs: list[Word] = []
    marks: list[Word] = []
    for at in places:
        glyph = layer.word(range(at, at + 1))
        if not glyph.text:
            continue
        if glyphs and abs(glyph.left - glyphs[-1].left) < 0.01:
            glyphs[-1].text = _ligature(glyphs[-1].text, glyph.text)
            glyphs[-1].right = max(glyphs[-1].right, glyph.right)
        else:
            (marks if unicodedata.combining(glyph.text[0]) else glyphs).append(glyph)
    for mark in marks if glyphs else []:
        min(
            glyphs, key=lambda glyph: abs(glyph.left + glyph.right - 2 * mark.left)
        ).text += mark.text
    return glyphs


def _ligature(letters: str, more: str) -> str:
    """PDFium turns a ligature's letters round with the rest, unless it has taken it apart."""
    if not RIGHT_TO_LEFT.match(more) or unicodedata.combining(more[0]):
        return letters + more
    return letters + more if _LAM_ALEF.fullmatch(letters + more) else more + letters


def _reordered(glyphs: list[Glyph], leftward: bool) -> list[Glyph]:
    if not leftward:
        return _with_islands(glyphs, _LEFTWARD_ISLAND, lambda island: _reordered(island, True))
    return _with_islands(glyphs, _RIGHTWARD_ISLAND, lambda island: island[::-1])[::-1]


def _with_islands(
    glyphs: list[Glyph], island: re.Pattern[str], turn: Callable[[list[Glyph]], list[Glyph]]
) -> list[Glyph]:
    kinds = "".join(
        _KINDS.get(unicodedata.bidirectional(glyph.text[0]), "o") if glyph else " "
        for glyph in glyphs
    )
    glyphs = glyphs.copy()
    for found in island.finditer(kinds):
        glyphs[found.start() : found.end()] = turn(glyphs[found.start() : found.end()])
    return glyphs


def _words(glyphs: Sequence[Glyph]) -> Iterator[Word]:
    for _, stretch in groupby(glyphs, key=bool):
        if letters := [glyph for glyph in stretch if glyph]:
            word = joined(letters)
            word.text = _with_brackets_facing_in(repaired(word.text))
            yield word


def _with_brackets_facing_in(word: str) -> str:
    """Programs disagree on whether a bracket is stored as it looks or as it is meant."""
    parts = re.fullmatch(r"(\W*)(\w(?:.*\w)?)(\W*)", word)
    return parts[1].translate(_OPENED) + parts[2] + parts[3].translate(_CLOSED) if parts else word
