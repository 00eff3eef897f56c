"""Recovers the HTML that Outlook keeps inside RTF. [MS-OXRTFEX] describes it."""

import re
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ponder_retrieval.reading.limits import check_nesting
from ponder_retrieval.reading.rtf.code_pages import CODE_PAGES, codec_of

_TOKEN = re.compile(
    rb"\\(?P<word>[a-z]+)(?P<number>-?\d{1,9})? ?|\\'(?P<byte>[\da-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.S,
)
_NOT_TEXT = (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext", b"listtext")
_SIGNS = {
    **{b"par": "\n", b"line": "\n", b"tab": "\t", b"bullet": "•", b"endash": "–", b"emdash": "—"},
    **{b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”"},
    **{b"{": "{", b"}": "}", b"\\": "\\", b"~": "\xa0", b"_": "-"},
}
_FONT = re.compile(rb"\\f(\d+)[^;{}]{0,40}?\\fcharset(\d+)")


class _Group(NamedTuple):
    encoding: str
    ignored: bool = False
    only_for_rtf: bool = False
    substitutes: int = 1  # How many characters follow a Unicode one, for older programs.


def html_in(rtf: bytes) -> str:
    """Empty if it was not made from HTML."""
    if b"\\fromhtml1" not in rtf[:200]:
        return ""
    page = re.search(rb"\\ansicpg([1-9]\d*)", rtf[:200])
    declared = int(page[1]) if page else 1252
    usual = codec_of(declared)
    fonts = {int(n): codec_of(CODE_PAGES.get(int(of), declared)) for n, of in _FONT.findall(rtf)}
    group, outer, to_skip = _Group(usual), [], 0
    pieces: list[tuple[str, bytes]] = []  # Each with its encoding.
    for token in _TOKEN.finditer(rtf):
        word, number = token["word"] or token["sign"], int(token["number"] or 1)
        shown = not (group.ignored or group.only_for_rtf)
        if token["brace"] == b"{":
            outer.append(group)
            check_nesting(len(outer))
        elif token["brace"]:
            group, to_skip = outer.pop() if outer else group, 0
        elif word == b"*" or word in _NOT_TEXT:
            group = group._replace(ignored=True)
        elif word == b"htmltag":
            group = _Group(usual, substitutes=group.substitutes)
        elif word == b"htmlrtf":
            group = group._replace(only_for_rtf=number != 0)
        elif word == b"f":
            group = group._replace(encoding=fonts.get(number, usual))
        elif word == b"uc":
            group = group._replace(substitutes=max(number, 0))
        elif word == b"u" and shown:
            pieces.append(("utf-16-le", (number % 2**16).to_bytes(2, "little")))
            to_skip = group.substitutes
        elif word in _SIGNS and shown:
            pieces.append(("utf-8", _SIGNS[word].encode()))
        elif not word and shown:
            text = token["text"] or bytes.fromhex(token["byte"].decode())
            if text[to_skip:]:  # The halves of a surrogate pair must stay side by side.
                pieces.append((group.encoding, text[to_skip:]))
            to_skip = max(to_skip - len(text), 0)
    runs = groupby(pieces, itemgetter(0))
    return "".join(b"".join(map(itemgetter(1), run)).decode(name, "replace") for name, run in runs)
