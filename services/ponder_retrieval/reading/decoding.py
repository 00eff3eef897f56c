"""From bytes to text. Which encoding a file is in is chardet's call.

UTF-8, UTF-16 and UTF-32 read alike, though the last two need a byte order mark or some ASCII. An
older encoding is taken from a web page's or a message's declaration, or else guessed. With few
words to go by the outcome names the guess, and with none the file is refused. NULs and terminal
colour codes are dropped.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ponder.errors import InvalidInput
from ponder_retrieval.reading.limits import check_length

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le"
# Those still in use. With the Macintosh's, say, among them, ’ in a short text is taken for í.
_OLDER = (
    "cp866 cp874 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 iso8859-1 iso8859-2 "
    "iso8859-5 iso8859-7 koi8-r koi8-u big5hkscs cp932 cp949 euc_jp gb18030"
)
# Programs write these labels on the larger encodings that contain them, and ASCII on anything.
_MEANT = {
    "ascii": "",
    "euc_kr": "cp949",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis_2004": "cp932",
    "tis-620": "cp874",
}
_MIN_CONFIDENCE = 0.01  # Below it, chardet is more often wrong than right.
_SURE = 0.2  # It takes a few lines of prose to reach this.
# A terminal's log has bells, backspaces and escapes, and a DOS file a ^Z, yet neither is binary.
_TERMINAL_AS_SPACES = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")
_COLOUR = re.compile(r"\x1b(?:\[[\d;]*[mK]|\(B)")
_PIECE = 2**16
_NO_CHARACTER = b"\0\r" + bytes(range(0x80, 0xC0))  # Bytes that need not add one to the text.
_SURROGATE = re.compile("[\ud800-\udfff]")
_DOUBTS: ContextVar[set[str]] = ContextVar("doubts")


@contextmanager
def noting_doubts() -> Iterator[set[str]]:
    """Gathers a warning for each encoding that is only a guess, whichever reader decodes."""
    token = _DOUBTS.set(doubts := set[str]())
    try:
        yield doubts
    finally:
        _DOUBTS.reset(token)


def decode(content: bytes, declared: str = "") -> str:
    """The text of one document. Its length is checked first, as decoding takes much memory."""
    pieces = (content[at : at + _PIECE] for at in range(0, len(content), _PIECE))
    check_length(sum(len(piece.translate(None, _NO_CHARACTER)) for piece in pieces))
    return decode_any_length(content, declared)


def decode_any_length(content: bytes, declared: str = "") -> str:
    """With `\\n` line endings. What a file declares counts only where it is not Unicode."""
    declared = _meant_by(declared)
    encoding = _encoding_of(content, declared)
    try:
        # Like a browser or a mail program, show � for a byte that belies the declaration.
        text = content.decode(encoding, "replace" if declared else "strict")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"It is {encoding.upper().removesuffix('-SIG')} text that is damaged or cut short "
            f"at byte {error.start:,}. Save it again as UTF-8."
        ) from error
    text = _COLOUR.sub("", storable(text))
    text = re.sub(r"\r(?:\r?\n)?", "\n", text).lstrip("\ufeff").rstrip("\x1a")
    if not text.strip():
        raise InvalidInput("It is empty.")
    return text


def storable(text: str) -> str:
    """Without NULs and lone surrogates, which UTF-8 and databases cannot hold."""
    if _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def _meant_by(label: str) -> str:
    from chardet.registry import lookup_encoding

    name = lookup_encoding(label) or ""
    return _MEANT.get(name, name)


def _encoding_of(content: bytes, declared: str) -> str:
    import chardet

    found = chardet.detect(
        content if declared else content.translate(_TERMINAL_AS_SPACES),
        max_bytes=len(content) + 1,
        include_encodings=f"{_UNICODE} {declared or _OLDER}".split(),
        no_match_encoding=declared or None,
        prefer_superset=True,
    )
    if found["encoding"] is None and found["confidence"]:
        raise InvalidInput("It is binary, not text. Give it its format's own extension.")
    if found["encoding"] is None or (found["confidence"] < _MIN_CONFIDENCE and not declared):
        raise InvalidInput(
            "It is not valid UTF-8, and its words do not show what encoding it is in. "
            "Save it as UTF-8."
        )
    if found["confidence"] < _SURE and not declared:
        _DOUBTS.get(set()).add(
            f"It is not UTF-8, and was taken for {found['encoding']}. If its accents or symbols "
            "are wrong, save it as UTF-8."
        )
    return found["encoding"]
