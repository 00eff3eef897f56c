"""Reads Markdown, which is kept as it is, and finds its headings and tables."""

import re
from collections.abc import Iterator

from ponder.v1.documents_pb2 import Document, Outline, Table
from ponder_retrieval.library.chunking import without_code
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.outline import Heading, outline_of

_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
_DECLARED_TITLE = re.compile(r"^title: *(\S.*)$", re.M)
_HEADING = re.compile(r"^(#{1,6})[ \t]+(\S.*)$|^([^\s|>-].*)\n(={3,}|-{3,})[ \t]*$", re.M)
# A heading's anchor, link or bold type is no part of its name.
_DRESSING = re.compile(r" *\{#[\w-]+\}$|!?\[([^\[\]]+)\]\([^()]*\)|\*\*([^*]+)\*\*")
_TABLE = re.compile(r"^(?=.*\|)(.+)\n(?=.*\|)(?=.*-)[-:| \t]+$(?:\n(?=.*\|).+)*", re.M)


def read(content: bytes) -> Document:
    text = decode(content)
    title = _title(text)
    return Document(title=title, text=text, outline=markdown_outline(text, title))


def markdown_outline(text: str, title: str) -> Outline:
    tables = [
        Table(start=table.start(), end=table.end(), header=" ".join(table[1].split()))
        for table in _TABLE.finditer(without_code(text))
    ]
    return outline_of(text, title, _headings(text), tables)


def _title(text: str) -> str:
    front_matter = _FRONT_MATTER.match(text)
    if front_matter and (declared := _DECLARED_TITLE.search(front_matter[0])):
        return declared[1].strip("\"' ")
    first = next(_headings(text), None)
    return first.name if first and first.level == 1 else ""


def _headings(text: str) -> Iterator[Heading]:
    front_matter = _FRONT_MATTER.match(text)
    for found in _HEADING.finditer(without_code(text), front_matter.end() if front_matter else 0):
        level = len(found[1]) if found[1] else 1 if found[4][0] == "=" else 2
        name = _DRESSING.sub(r"\1\2", (found[2] or found[3]).strip())
        unclosed = name.rstrip("#")  # "## Setup ##" is closed, and "## C#" is not.
        yield Heading(*found.span(), level, unclosed.strip() if unclosed.endswith(" ") else name)
