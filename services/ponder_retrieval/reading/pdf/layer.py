"""Gets words out of a page's text layer, with where and how they are set."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from ctypes import addressof, c_double, c_uint, c_ulong, c_ushort, create_string_buffer
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise, repeat, starmap, takewhile
from statistics import mode
from typing import Any

from pypdfium2 import raw

from ponder_retrieval.reading.draft import superscript
from ponder_retrieval.reading.limits import check_length
from ponder_retrieval.reading.office.symbols import UNKNOWN
from ponder_retrieval.reading.pdf.page import Box, Word
from ponder_retrieval.reading.pdf.spelling import has_symbols, in_symbols, repaired

# Python counts the codes of TeX's ligatures as white space.
_WORD = re.compile(r"(?:[^\s\x02]|[\x1c-\x1f])+\x02?")
_LINE = re.compile(r"\S[^\r\n\x02]*\S")
_MEANINGLESS = re.compile("[\0\x01\x03-\x08\x0e-\x1a\x80-\x9f\ue000-\uefff\uf100-\uf8ff\ufffd]")
# A font that does not say what its glyphs mean gives their codes, which are right only in ASCII.
_DOUBTFUL = re.compile("[\0-\x09\x0b\x0c\x0e-\x1a\u0100-\uefff]")
_DIGIT = re.compile(r"\d")
_FIGURES = re.compile(r"[0-9]\.?[-−]?[0-9]+")
_BOLD = re.compile(r"bold|black|demi|-medi|cmbx|ssbx|sf[bs]x|cmb10|TB$", re.IGNORECASE)
_MONOSPACED = re.compile(r"mono(?!type)|courier|consol|menlo|(?:cm|sf|x)tt|nimbusmon", re.I)
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)

Placed = tuple[range, Word]  # With the places of its characters in the layer.


@dataclass(slots=True)
class Style:
    """What the characters of one of PDFium's text objects share."""

    address: int
    symbol_font: str
    size: float
    turns: int
    bold: bool
    monospaced: bool
    unpainted: bool
    faint: bool  # White, transparent or in a layer that may be switched off.


@contextmanager
def layer_of(page: Any, display: Any) -> Iterator["Layer"]:
    """PDFium jumbles the lines of a page that lies on its side, so it is shown the page upright."""
    with closing(page.get_textpage()) as text:
        check_length(text.count_chars())
        layer = Layer(text.raw, display)
        if not layer.turns:
            yield layer
            return
    rotation = page.get_rotation()
    page.set_rotation((rotation + 90 * layer.turns) % 360)
    with closing(page.get_textpage()) as text:
        page.set_rotation(rotation)
        yield Layer(text.raw, display)


class Layer:
    """A word is asked for by the places of its characters in `characters`."""

    def __init__(self, layer: Any, display: Any) -> None:
        self._layer = layer
        self._display: tuple[float, ...] = display.get()
        self._styles: dict[int, Style] = {}  # By their addresses.
        self._matrix, self._name = raw.FS_MATRIX(), create_string_buffer(128)
        self._x, self._y, self._box = c_double(), c_double(), raw.FS_RECTF()
        self.characters = _characters(layer)
        self._styles_at: list[Style | None] = [None] * len(self.characters)
        step = len(self.characters) // 40 + 1
        self._sample = [n * step for n, each in enumerate(self.characters[::step]) if each.strip()]
        self.turns = mode([self.style(at).turns for at in self._sample] or [0])  # Of most text.
        self.is_garbled = self._is_garbled()
        self._mark_unmapped()

    def words(self) -> list[Placed]:
        for line in _LINE.finditer(self.characters):  # Most are one object, from end to end.
            start, end = line.span()
            if (style := self.style(start)) is self.style(end - 1):
                self._styles_at[start:end] = [style] * (end - start)
        placed: list[Placed] = []
        for found in _WORD.finditer(self.characters):
            places = range(*found.span())
            if not (word := self.word(places)).text:
                continue
            shifts = placed and self.style(placed[-1][0][-1]) is not self.style(places[0])
            if shifts and self._was_not_typed(places.start - 1):
                before, last = placed[-1]
                if self.characters[before.stop : places.start] == "\r\n" and _abut(last, word):
                    places = range(placed.pop()[0].start, places.stop)
                    word = self.word(places)
                    word.apart = last.apart
                else:
                    word.apart = True
            wide = word.right - word.left > (0.7 * len(places) + 0.4) * word.size
            if wide and _DIGIT.search(word.text):
                placed += self._parted(places)
            else:
                placed.append((places, word))
        return placed

    def _parted(self, places: range) -> list[Placed]:
        """Some programs reach a table's next column by spacing letters, which PDFium ignores."""
        letters = [(at, self._piece(at, at, self.style(at))) for at in places]
        cuts = [at for (_, a), (at, b) in pairwise(letters) if b.left - a.right > 0.8 * a.size]
        parts = starmap(range, pairwise([places.start, *cuts, places.stop]))
        return [(part, word) for part in parts if (word := self.word(part)).text]

    def _was_not_typed(self, at: int) -> bool:
        """PDFium adds a space where it finds a gap."""
        return bool(raw.FPDFText_IsGenerated(self._layer, at))

    def _mark_unmapped(self) -> None:
        """A minus must not be lost in silence, and its shape gives it away."""
        is_unmapped: dict[str, bool] = {}

        def shown(found: re.Match[str]) -> str:
            at, code = found.start(), found[0]
            if code < " " or is_unmapped.get(code, True):
                is_unmapped[code] = raw.FPDFText_HasUnicodeMapError(self._layer, at) == 1
            if not is_unmapped[code]:
                return code
            width, height, _ = self._ink(at)
            if not 0.01 < height < 1.1:  # A space, or part of a formula's layout.
                return " "
            return "−" if height < 0.12 < width / 2 else UNKNOWN

        self.characters = _DOUBTFUL.sub(shown, self.characters)

    def _ink(self, at: int) -> tuple[float, float, float]:
        """A glyph's width, its height, and how far it is above its line, in sizes of its type."""
        style, (a, b, c, d, _, _) = self.style(at), self._display
        left, right, bottom, top = edges = c_double(), c_double(), c_double(), c_double()
        raw.FPDFText_GetCharBox(self._layer, at, *edges)
        raw.FPDFText_GetCharOrigin(self._layer, at, self._x, self._y)
        xs = left.value - self._x.value, right.value - self._x.value
        ys = bottom.value - self._y.value, top.value - self._y.value
        corners = [(a * x + c * y, b * x + d * y) for x, y in zip(xs, ys, strict=True)]
        box = Box.around(corners).turned(style.turns)
        return box.width / style.size, box.height / style.size, -box.bottom / style.size

    def _raised_digits(self, places: range) -> set[int]:
        """Some fonts have raised digits of their own, which are set on the line like any other."""
        raised: set[int] = set()
        for found in _FIGURES.finditer(self.characters, places.start, places.stop):
            backwards = reversed(range(*found.span()))
            raised.update(takewhile(lambda at: self._ink(at)[2] > 0.28, backwards))
        return raised

    def _is_garbled(self) -> bool:
        """Whether its fonts do not say what their glyphs mean, and their codes spell nothing."""
        text = self.characters
        if len(_MEANINGLESS.findall(text)) > max(5, 0.25 * len(text)):
            return True
        sample = self._sample
        unmapped = [at for at in sample if raw.FPDFText_HasUnicodeMapError(self._layer, at) == 1]
        plain = sum("a" <= text[at] <= "z" for at in unmapped)
        return len(unmapped) > max(2, 0.6 * len(sample)) and plain < 0.4 * len(unmapped)

    def has_faint_text(self) -> bool:
        """Among the words that have been asked for."""
        return any(style.faint or style.unpainted for style in self._styles.values())

    def word(self, places: range) -> Word:
        first, last = places[0], places[-1]
        style = self.style(first)
        has_figures = _FIGURES.search(self.characters, first, last + 1)
        raised = self._raised_digits(places) if has_figures else ()
        if self.style(last) is style and not raised:
            word = self._piece(first, last, style)
        else:
            pieces = []
            drawn = (at for at in places if self.characters[at] not in "\r\n")
            for _, stretch in groupby(drawn, lambda at: (id(self.style(at)), at in raised)):
                first, *rest = stretch
                pieces.append(piece := self._piece(first, max([first, *rest]), self.style(first)))
                if first in raised:
                    piece.baseline, piece.size = piece.baseline - piece.size / 3, 0.7 * piece.size
            word = joined(pieces)
        word.text = repaired(word.text)
        return word

    def style(self, at: int) -> Style:
        if style := self._styles_at[at]:
            return style
        thing = raw.FPDFText_GetTextObject(self._layer, at)
        address = addressof(thing.contents) if thing else 0
        style = self._styles.get(address) or self._style(at, thing, address)
        self._styles[address] = self._styles_at[at] = style
        return style

    def _style(self, at: int, thing: Any, address: int) -> Style:
        matrix, name = self._matrix, self._name
        name.value = b""
        red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint(255)
        raw.FPDFText_GetMatrix(self._layer, at, matrix)
        raw.FPDFText_GetFontInfo(self._layer, at, name, len(name), None)
        raw.FPDFText_GetFillColor(self._layer, at, red, green, blue, opacity)
        a, b, c, d, _, _ = self._display
        size = raw.FPDFText_GetFontSize(self._layer, at)
        across, down = a * matrix.a + c * matrix.b, b * matrix.a + d * matrix.b
        symbol_font, bold, monospaced = _font(name.value)
        return Style(
            address,
            symbol_font,
            size=round(abs(size) * math.hypot(matrix.c, matrix.d), 1) or 1.0,
            turns=round(math.atan2(-down * size, across * size) / (math.pi / 2)) % 4,
            bold=bold,
            monospaced=monospaced,
            unpainted=raw.FPDFTextObj_GetTextRenderMode(thing) in _UNPAINTED,
            faint=min(red.value, green.value, blue.value) > 245
            or opacity.value < 8
            or _is_optional(thing),
        )

    def _piece(self, first: int, last: int, style: Style) -> Word:
        a, b, c, d, e, f = self._display
        raw.FPDFText_GetCharOrigin(self._layer, first, self._x, self._y)
        raw.FPDFText_GetLooseCharBox(self._layer, last, self._box)
        x, y, end = self._x.value, self._y.value, self._box
        along, down = a * x + c * y + e, b * x + d * y + f
        near = a * end.left + c * end.top + e, b * end.left + d * end.top + f
        far = a * end.right + c * end.bottom + e, b * end.right + d * end.bottom + f
        for _ in range(style.turns):
            along, down, near, far = -down, along, (-near[1], near[0]), (-far[1], far[0])
        reach = max(near[0], far[0])
        left, right, size = min(along, reach), max(along, reach), style.size
        box = Box(left, down - 0.85 * size, right, down + 0.25 * size)
        text = self.characters[first : last + 1]
        return Word(
            in_symbols(text, style.symbol_font) if style.symbol_font else text,
            box.turned(-style.turns) if style.turns else box,
            left,
            right,
            down,
            size,
            style.bold,
            style.monospaced,
            (style.turns - self.turns) % 4,
        )


def _characters(layer: Any) -> str:
    """One for each place. Asking for them all at once is quick, but may leave some out."""
    count = raw.FPDFText_CountChars(layer)
    buffer = (c_ushort * (2 * count + 1))()
    length = raw.FPDFText_GetText(layer, 0, count, buffer) - 1 if count else 0
    text = bytes(buffer)[: 2 * length].decode("utf-16-le", "replace")
    if len(text) == length == count:
        return re.sub("\ufffe", lambda at: chr(raw.FPDFText_GetUnicode(layer, at.start())), text)
    codes = map(raw.FPDFText_GetUnicode, repeat(layer), range(count))
    return "".join([chr(code) if code < 0x110000 else UNKNOWN for code in codes])


@lru_cache(256)
def _font(name: bytes) -> tuple[str, bool, bool]:
    font = name.decode("latin-1")
    symbol_font = font if has_symbols(font) else ""
    return symbol_font, bool(_BOLD.search(font)), bool(_MONOSPACED.search(font))


def _is_optional(thing: Any) -> bool:
    for at in range(raw.FPDFPageObj_CountMarks(thing)):
        name = (c_ushort * 3)()
        raw.FPDFPageObjMark_GetName(raw.FPDFPageObj_GetMark(thing, at), name, 6, c_ulong())
        if "".join(map(chr, name)) == "OC\0":
            return True
    return False


def _abut(word: Word, more: Word) -> bool:
    """PDFium takes raised or lowered text for another line."""
    size = max(word.size, more.size)
    level = word.turns == more.turns and abs(word.baseline - more.baseline) < 0.6 * size
    return level and abs(more.left - word.right) < 0.1 * size


def joined(pieces: Sequence[Word]) -> Word:
    """One word, in which a raised or lowered number does not run into its neighbour."""
    text, box = pieces[0].text, pieces[0].box
    for at, piece in enumerate(pieces[1:], 1):
        after = "".join(later.text for later in pieces[at : at + 3])
        text += _seam(text, pieces[at - 1], piece, after) + piece.text
        box = box.joined(piece.box)
    main = max(pieces, key=lambda piece: piece.size)
    left, right = min(p.left for p in pieces), max(p.right for p in pieces)
    bold, monospaced = pieces[0].bold, pieces[0].monospaced
    return Word(text, box, left, right, main.baseline, main.size, bold, monospaced, main.turns)


def _seam(text: str, before: Word, piece: Word, after: str) -> str:
    rise = (before.baseline - piece.baseline) / max(before.size, piece.size)
    smaller = piece.size < 0.9 * before.size
    if smaller and rise > 0.1 and not re.match(r"\d+[/⁄]", after):
        return superscript(after, after=text).removesuffix(after)
    if abs(rise) > 0.03 and text[-1:].isdigit() and after[:1].isdigit():
        return "_" if smaller and rise < 0 else " "
    return ""
