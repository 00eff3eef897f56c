"""Divides a text into parts at its headings and pages."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ponder.v1.documents_pb2 import Blocks, Outline, Table

REFERENCES = re.compile(
    r"(?:[\dIVX]+\.? +)?(?:references?(?: and notes| cited| list)?|bibliograph(?:y|ie)"
    r"|(?:works|literature) cited|literatur(?:verzeichnis)?|références|referencias|参考文献):?",
    re.IGNORECASE,
)
CONTENTS = re.compile(
    r"(?:table of )?contents|list of (?:tables|figures)|(?:(?:subject|concept|general) )?index"
    r"|inhalt(?:sverzeichnis)?|table des matières|índice|目录",
    re.IGNORECASE,
)
ENTRY = re.compile(r" … [\divx][\divx, ]*$", re.MULTILINE)  # A line that leads to a page's number.
CITED = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b|https?://|\bdoi\b")
_CHARACTERS_PER_POINTER = 600
_MAX_HEADING_CHARACTERS = 200


@dataclass(frozen=True)
class Heading:
    start: int
    end: int
    level: int
    name: str


@dataclass(frozen=True)
class PageStart:
    start: int
    page: int


def outline_of(
    text: str,
    title: str,
    marks: Iterable[Heading | PageStart],
    tables: Iterable[Table],
    blocks: Blocks,
) -> Outline:
    """A heading lives on in the sections beneath it. With nothing beneath it, it is a part."""
    outline = Outline(tables=tables, blocks=blocks)
    path: list[Heading] = []
    start, page = 0, None
    bare: tuple[Heading, int | None] | None = None  # The last heading, until text follows it.

    def add_part(start: int, end: int, page: int | None) -> None:
        names = [h.name for h in path if not (h is path[0] and h.name == title)]
        outline.parts.add(
            start=start,
            end=end,
            section=" > ".join(names) or None,
            page=page,
            reference_list=_only_points_elsewhere(names, text[start:end]),
        )

    for mark in [*marks, Heading(len(text), len(text), 0, "")]:
        if text[start : mark.start].strip():
            add_part(start, mark.start, page)
            bare = None
        if isinstance(mark, PageStart):
            start, page = mark.start, mark.page
            continue
        if bare and bare[0].level >= mark.level:
            add_part(bare[0].start, bare[0].end, bare[1])
        path = [*(above for above in path if above.level < mark.level), mark]
        start, bare = mark.end, (mark, page)
    return outline


def could_be_heading(name: str) -> bool:
    """Not a paragraph in a heading's style."""
    return 0 < len(name) <= _MAX_HEADING_CHARACTERS


def could_be_title(heading: str) -> bool:
    """Not where it is plainly the first of the document's sections."""
    return not (CONTENTS.fullmatch(heading) or re.match(r"(?:1\.?|I\.) ", heading))


def _only_points_elsewhere(names: list[str], text: str) -> bool:
    """Whether it is a list of works, a table of contents or an index, by name and by content."""
    return any(
        len(pointer.findall(text)) * _CHARACTERS_PER_POINTER >= len(text)
        for name, pointer in ((REFERENCES, CITED), (CONTENTS, ENTRY))
        if any(map(name.fullmatch, names))
    )
