"""Reads reStructuredText, which is kept as it is, and finds its headings."""

import re

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.outline import Heading, outline_of

_HEADING = re.compile(
    r"(?:\A|(?<=\n\n)|(?<=\A\n))(?P<over>([!-/:-@\[-`{-~])\2{2,}\n *)?"
    r"(?P<name>\S.*)\n(?P<under>([!-/:-@\[-`{-~])\5{2,})[ \t]*$",
    re.M,
)


def read(content: bytes) -> Document:
    text = decode(content)
    # A style of adornment gets its level from the order in which the styles first appear.
    levels: dict[tuple[bool, str], int] = {}
    headings = []
    for found in _HEADING.finditer(text):
        name = found["name"].strip()
        if len(found["under"]) >= min(4, len(name)):
            level = levels.setdefault((bool(found["over"]), found["under"][0]), len(levels) + 1)
            headings.append(Heading(*found.span(), level, name))
    title = headings[0].name if headings else ""
    return Document(title=title, text=text, outline=outline_of(text, title, headings))
