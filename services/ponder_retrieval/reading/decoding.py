"""From bytes to text, however the file was saved."""

import codecs
import re
from contextlib import suppress

from ponder.errors import InvalidInput
from ponder_retrieval.reading.limits import check_length

_SAMPLE = 2**16
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")  # In a log saved from a terminal.
_NO_CHARACTER = b"\0\r" + bytes(range(0x80, 0xC0))  # Bytes that need not add one to the text.
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(content: bytes, declared: str = "") -> str:
    """The text of one document. Its length is checked first, as decoding takes much memory."""
    pieces = (content[at : at + _SAMPLE] for at in range(0, len(content), _SAMPLE))
    check_length(sum(len(piece.translate(None, _NO_CHARACTER)) for piece in pieces))
    return decode_any_length(content, declared)


def decode_any_length(content: bytes, declared: str = "") -> str:
    """With `\\n` line endings. What a file declares counts only where it is not Unicode."""
    encoding = _unicode_encoding(content) or declared or _legacy_encoding(content)
    try:
        text = content.decode(encoding, "surrogatepass")
    except UnicodeDecodeError:
        text = content.decode(encoding, "replace")
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 20):
        raise _binary()
    text = _COLOUR.sub("", storable(text))
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).lstrip("\ufeff").rstrip("\x1a")
    if not text.strip():
        raise InvalidInput("It is empty.")
    return text


def storable(text: str) -> str:
    """Without NULs and lone surrogates, which UTF-8 and databases cannot hold."""
    if _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def _unicode_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    sample = content[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(2, len(sample) // 20, 4 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        content.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        text = content.decode("utf-8", "replace")
        damaged = text.count("\ufffd")
        sound = len(text) - len(text.encode("ascii", "ignore")) - damaged
        return "utf-8" if sound > 2 * damaged else None
    return "utf-8"


def _legacy_encoding(content: bytes) -> str:
    """Detectors go wrong on short texts, so the two commonest encodings are tried first."""
    first = re.search(rb"[\x80-\xff]", content)
    start = max(0, first.start() - 1) if first else 0
    sample = content[start : start + _SAMPLE]
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    with suppress(UnicodeDecodeError):
        chinese = codecs.getincrementaldecoder("gb18030")().decode(sample)
        foreign = re.sub(r"[\x00-\x7f]", "", chinese)
        common = len(foreign.encode("gb2312", "ignore")) // 2
        # Accents in GB18030 stand alone in their words, but always take two bytes or four.
        if common > 0.7 * len(foreign) and (max(runs) > 2 or len(runs) > 3):
            return "gb18030"
    if sum(run for run in runs if run <= 2) >= 0.7 * sum(runs) and not re.search(
        rb"[\x81\x8d\x8f\x90\x9d]", sample
    ):
        return "cp1252"

    from charset_normalizer import from_bytes

    if (guess := from_bytes(content).best()) is None:
        raise _binary()
    return guess.encoding


def _binary() -> InvalidInput:
    return InvalidInput("It is binary, or text in an unknown encoding. Save it as UTF-8.")
