"""Gets runs of words out of PDFium, with where and how large they are set."""

import math
import re
import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from ctypes import c_double, create_string_buffer
from dataclasses import dataclass
from typing import Any

import pypdfium2
from pypdfium2 import raw

from ponder.errors import InvalidInput
from ponder_retrieval.reading.decoding import storable
from ponder_retrieval.reading.limits import MAX_PAGES, check_length, check_unpacked

_PDFIUM = threading.Lock()  # It is not thread-safe, even across documents.
# PDFium puts this in place of a hyphen that ends a line, and leaves out the line break.
_BREAK_HYPHEN = "\x02"
_WORD = re.compile(r"[^\s\x02]+\x02?")
_INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[-−]?\d)")
_BOLD = re.compile(rb"bold|black|demi|-medi|cmbx|ssbx|sf[bs]x|cmb10|TB$", re.IGNORECASE)
_MONOSPACED = re.compile(rb"mono(?!type)|courier|consol|menlo|(?:cm|sf|x)tt|nimbusmon", re.I)
_DEFLATED = re.compile(rb">>\s*stream\r?\n(?=x)")
_NEVER_UNPACKED = re.compile(rb"/(?:Subtype\s*/Image|Type\s*/EmbeddedFile)\b")
_STEP = 2**12  # Deflate unpacks this to 4 MiB at most.
_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˚¸", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_REPAIRS = {
    **dict.fromkeys([*range(32), 0xFFFE, 0xFFFF]),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    # Where TeX's fonts keep their ligatures, in files that do not say what their glyphs mean.
    **{0x1B: "ff", 0x1C: "fi", 0x1D: "fl", 0x1E: "ffi", 0x1F: "ffl"},
    ord(_BREAK_HYPHEN): "-",
    0xF0B7: "•",
}


@dataclass(slots=True)
class Run:
    """Words that follow each other closely on one line. Lengths are in points."""

    text: str
    left: float
    right: float
    baseline: float  # It grows down the page.
    size: float
    bold: bool
    monospaced: bool
    turns: int  # Quarter turns from upright, and then from the rest of the page.


@dataclass
class Page:
    runs: list[Run]  # In the order in which they are drawn.
    has_picture: bool
    is_blank: bool


@dataclass(frozen=True)
class Bookmark:
    name: str
    page: int
    level: int


def extract(content: bytes) -> tuple[str, list[Page], list[Bookmark]]:
    """The title that the file declares, its pages and its bookmarks."""
    _check_streams(content)
    with _PDFIUM, closing(_open(content)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise InvalidInput(f"It is over the limit of {MAX_PAGES:,} pages. Split it.")
        pages, characters = [], 0
        for index in range(len(pdf)):
            with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
                check_length(characters := characters + layer.count_chars())
                runs = _runs(layer.raw)
                pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]) if len(runs) < 10 else ()
                blank = raw.FPDFPage_CountObjects(page) == 0
                pages.append(Page(runs, any(True for _ in pictures), blank))
        title = ""
        with suppress(UnicodeDecodeError):
            title = pdf.get_metadata_value("Title").strip()
        return title, pages, list(_bookmarks(pdf))


def _check_streams(content: bytes) -> None:
    """PDFium unpacks a stream whole, however large, so each is measured here first."""
    for stream in _DEFLATED.finditer(content):
        described = content[max(0, stream.start() - 1024) : stream.start()].rpartition(b"obj")[2]
        if _NEVER_UNPACKED.search(described):
            continue
        inflater, at, size = zlib.decompressobj(), stream.end(), 0
        with suppress(zlib.error):
            while not inflater.eof and at < len(content):
                check_unpacked(size := size + len(inflater.decompress(content[at : at + _STEP])))
                at += _STEP


def _bookmarks(pdf: Any) -> Iterator[Bookmark]:
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        if target and (index := target.get_index()) is not None:
            with suppress(UnicodeDecodeError):
                yield Bookmark(bookmark.get_title().strip(), index + 1, bookmark.level + 1)


def _open(content: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InvalidInput("It is encrypted. Save a copy without the password.") from error
        raise


def _runs(layer: Any) -> list[Run]:
    codes = (raw.FPDFText_GetUnicode(layer, at) for at in range(raw.FPDFText_CountChars(layer)))
    characters = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    runs: list[Run] = []
    # Python counts the codes of TeX's ligatures as white space.
    for found in _WORD.finditer(re.sub("[\x1c-\x1f]", "f", characters)):
        word = _word(layer, characters, *found.span())
        if not word.text:
            continue
        if runs and _follows(runs[-1], word):
            extend(runs[-1], word)
        else:
            runs.append(word)
    if runs:
        [(usual, _)] = Counter(run.turns for run in runs).most_common(1)
        for run in runs:
            run.turns = (run.turns - usual) % 4
    return runs


def extend(run: Run, more: Run) -> None:
    if len(more.text) > len(run.text):  # So that a footnote's mark does not speak for its line.
        run.size, run.baseline = more.size, more.baseline
    run.text += f" {more.text}"
    run.left, run.right = min(run.left, more.left), max(run.right, more.right)
    run.bold = run.bold and more.bold
    run.monospaced = run.monospaced and more.monospaced


def _follows(run: Run, word: Run) -> bool:
    size = max(run.size, word.size)
    level = run.turns == word.turns and abs(run.baseline - word.baseline) < 0.6 * size
    return level and word.left - run.right < 0.8 * size and word.right > run.left - size


def _word(layer: Any, characters: str, start: int, end: int) -> Run:
    matrix, box, x, y = raw.FS_MATRIX(), raw.FS_RECTF(), c_double(), c_double()
    font = create_string_buffer(128)
    raw.FPDFText_GetMatrix(layer, start, matrix)
    raw.FPDFText_GetCharOrigin(layer, start, x, y)
    raw.FPDFText_GetLooseCharBox(layer, end - 1, box)
    raw.FPDFText_GetFontInfo(layer, start, font, len(font), None)
    turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    along, down = (
        (x.value, -y.value),
        (y.value, x.value),
        (-x.value, y.value),
        (-y.value, -x.value),
    )[turns]
    reach = (box.right, box.top, -box.left, -box.bottom)[turns]
    size = abs(raw.FPDFText_GetFontSize(layer, start)) * math.hypot(matrix.c, matrix.d)
    return Run(
        text=_repaired(_with_exponent(layer, characters, start, end)),
        left=min(along, reach),
        right=max(along, reach),
        baseline=down,
        size=round(size, 1) or 1.0,
        bold=bool(_BOLD.search(font.value)),
        monospaced=bool(_MONOSPACED.search(font.value)),
        turns=turns,
    )


def _with_exponent(layer: Any, characters: str, start: int, end: int) -> str:
    """Where a number goes on in smaller type, higher up, a caret says so."""
    for inside in _INSIDE_NUMBER.finditer(characters, start, end):
        at = inside.start()
        if at > start:
            size, base = _size_and_height(layer, at - 1)
            smaller, raised = _size_and_height(layer, at)
            if smaller < 0.9 * size and raised > base + 0.1 * size:
                return f"{characters[start:at]}^{characters[at:end]}"
    return characters[start:end]


def _size_and_height(layer: Any, at: int) -> tuple[float, float]:
    matrix, x, y = raw.FS_MATRIX(), c_double(), c_double()
    raw.FPDFText_GetMatrix(layer, at, matrix)
    raw.FPDFText_GetCharOrigin(layer, at, x, y)
    return abs(raw.FPDFText_GetFontSize(layer, at)) * math.hypot(matrix.c, matrix.d), y.value


def _repaired(word: str) -> str:
    word = word.translate(_REPAIRS)
    if word.isascii():
        return word
    word = _LOOSE_ACCENT.sub(lambda pair: pair[2].replace("ı", "i") + _ACCENTS[pair[1]], word)
    return unicodedata.normalize("NFC", storable(word))
