"""Turns the characters that a PDF's fonts give into those that a person sees."""

import re
import unicodedata

from ponder_retrieval.reading.decoding import storable
from ponder_retrieval.reading.office.symbols import UNKNOWN, in_font

# PDFium puts this in place of a hyphen that ends a line, and leaves out the line break.
BREAK_HYPHEN = "\x02"

_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˚¸", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_SYMBOL_FONT = re.compile(
    r"(?:[A-Z]{6}\+)?(Symbol|Wingdings|Webdings|ZapfDingbats)[- ]?([23])?(?:MT)?(?:[-,].*)?"
)
_UNTRANSLATED_GREEK = re.compile("[A-Za-z\uf021-\uf0ff]")
# Not the codes at which Wingdings, which it also stands in for, has its bullets.
_SURELY_GREEK = re.compile("[A-Za-z\uf041-\uf06b\uf06d\uf070\uf072-\uf074\uf0a3\uf0b0-\uf0bb]")
_UNTRANSLATED_SYMBOL = re.compile("[!-~\xa1-\xff\uf021-\uf0ff]")
_PRIVATE = re.compile("[\x80-\x9f\ue000-\uf8ff\U000f0000-\U0010ffff]")
# Latin ligatures, and the forms that Hebrew and Arabic letters take by their place in a word.
_SHAPED = [*range(0xFB00, 0xFDFC), *range(0xFE70, 0xFEFD)]
_REPAIRS = {
    **dict.fromkeys([*range(32), 0xFFFE, 0xFFFF, *range(0x200E, 0x2010), *range(0x202A, 0x202F)]),
    **{code: unicodedata.normalize("NFKC", chr(code)).strip() for code in _SHAPED},
    # Where TeX's fonts keep their ligatures, in files that do not say what their glyphs mean.
    **{0x1B: "ff", 0x1C: "fi", 0x1D: "fl", 0x1E: "ffi", 0x1F: "ffl"},
    ord(BREAK_HYPHEN): "-",
    0xF0B7: "•",
}


def repaired(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    word = word.translate(_REPAIRS)
    word = _LOOSE_ACCENT.sub(lambda pair: pair[2].replace("ı", "i") + _ACCENTS[pair[1]], word)
    return unicodedata.normalize("NFC", _PRIVATE.sub(UNKNOWN, storable(word)))


def has_symbols(font: str) -> bool:
    """In place of letters."""
    return font.endswith("OpenSymbol") or bool(_SYMBOL_FONT.fullmatch(font))


def in_symbols(characters: str, font: str) -> str:
    """The file may have said already what some of them are."""
    if not (found := _SYMBOL_FONT.fullmatch(font)):  # LibreOffice's stand-in for Symbol.
        return _SURELY_GREEK.sub(lambda one: in_font(one[0], "Symbol"), characters)
    family = " ".join(filter(None, found.groups()))
    letters = _UNTRANSLATED_GREEK if family == "Symbol" else _UNTRANSLATED_SYMBOL
    return letters.sub(lambda one: in_font(one[0], family), characters)
