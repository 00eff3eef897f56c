"""Reads a presentation: each slide is a page, with its title as its section.

Notes and comments are read too, but hidden slides are not.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.disguises import format_in, read_as
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, Box, Paragraph, table
from ponder_retrieval.reading.office.deck import Deck
from ponder_retrieval.reading.office.drawings import add_picture, linked_blocks
from ponder_retrieval.reading.office.drawn_text import words_of
from ponder_retrieval.reading.office.elements import (
    attribute,
    child,
    children,
    integer,
    is_true,
    name_of,
)
from ponder_retrieval.reading.office.line import Line
from ponder_retrieval.reading.office.margins import comment
from ponder_retrieval.reading.office.package import Package
from ponder_retrieval.reading.pptx.bullets import paragraphs_of

_TITLES = ("title", "ctrTitle")
_RUNNING = ("ftr", "hdr", "dt")
_FURNITURE = (*_RUNNING, "sldNum", "sldImg")


def read(content: bytes) -> Document:
    if kind := format_in(content):
        return read_as(kind, content)
    return _Reader(Package(content)).read()


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._draft = Draft()
        self._main = package.main_part()
        self._template = cache(package.xml)
        self._styles_by_place = cache(_styles_by_place)
        self._authors = {
            author.get("id"): author.get("name", "")
            for kind in ("commentAuthors", "authors")
            for part in package.related_xml(self._main, kind)
            for author in part
        }
        self._shown_templates: set[str] = set()

    def read(self) -> Document:
        presentation = self._package.xml(self._main)
        if name_of(presentation) != "presentation":
            raise InvalidInput("It is another kind of Office file. Give it its own extension.")
        deck, parts = Deck(self._draft), self._package.related(self._main, "slide")
        for entry in children(presentation, "sldIdLst/sldId"):
            [part] = (parts[value] for value in entry.attrib.values() if value in parts)
            slide = self._package.xml(part)
            if _is_shown(slide, "show"):
                self._add_slide(deck, part, slide)
            else:
                deck.add_hidden()
        document = deck.document(self._package.title())
        return with_noted_date(document, self._package.dates())

    def _add_slide(self, deck: Deck, part: str, slide: Any) -> None:
        related = self._package.related_parts
        layouts = related(part, "slideLayout")
        names = [*layouts, *(name for at in layouts for name in related(at, "slideMaster"))]
        templates = [self._template(name) for name in names]
        titles: list[str] = []
        body: list[Block] = []
        running: list[Block] = []
        for shape in _shapes(slide):
            if _role(shape) in _TITLES:
                titles.append(words_of(shape, self._draft))
            elif _role(shape) in _RUNNING:
                running += self._blocks(shape, part, [])
            elif _role(shape) not in _FURNITURE:
                body += self._blocks(shape, part, templates)
        for name, template, user in zip(names, templates, [slide, *templates], strict=False):
            if not _is_shown(user, "showMasterSp"):
                break
            running += self._fixed_text(name, template)
        deck.add_slide(" ".join(titles), body, running, self._remarks(part))

    def _fixed_text(self, part: str, template: Any) -> Iterator[Block]:
        """What a layout or a master writes on its slides. Its pictures are decoration."""
        if part not in self._shown_templates:
            self._shown_templates.add(part)
            for shape in _shapes(template):
                if not _role(shape) and name_of(shape) != "pic":
                    yield from self._blocks(shape, part, [])

    def _remarks(self, slide: str) -> Iterator[Block]:
        for part in self._package.related_parts(slide, "notesSlide"):
            for shape in _shapes(self._package.xml(part)):
                if _role(shape) not in _FURNITURE:
                    yield from self._blocks(shape, part, [])
        for comments in self._package.related_xml(slide, "comments"):
            for each in comments.iter("{*}cm", "{*}reply"):
                words = each.findtext("{*}text") or "".join(map(words_of, children(each, "txBody")))
                yield comment(self._authors.get(each.get("authorId"), ""), words)

    def _blocks(self, shape: Any, part: str, templates: list[Any]) -> list[Block]:
        if name_of(shape) == "sp":
            body = child(shape, "txBody")
            return paragraphs_of(self._draft, body, self._inherited_styles(shape, templates))
        line = Line(self._draft)
        framed = child(shape, "graphic/graphicData/*")
        if name_of(shape) == "pic":
            add_picture(line, shape)
        elif framed is None:
            line.add_picture()  # Handwriting.
        elif name_of(framed) == "tbl":
            return self._table(framed)
        elif name_of(framed) in ("chart", "relIds"):
            return linked_blocks(self._draft, self._package, part, framed)
        else:
            line.leave_out("embedded object")
        return [Paragraph(str(line))]

    def _inherited_styles(self, shape: Any, templates: list[Any]) -> list[Any]:
        """Of the place that it fills in the layout and, for the body, of the master."""
        if not (role := _role(shape)) or not templates:
            return []
        own = self._styles_by_place(templates[0]).get(attribute(shape, "*/nvPr/ph", "idx"))
        return [
            own,
            child(templates[-1], "txStyles/bodyStyle") if role in ("body", "obj") else None,
        ]

    def _table(self, element: Any) -> list[Block]:
        rows = [
            [
                Box(
                    paragraphs_of(self._draft, child(cell, "txBody"), []),
                    *(max(1, integer(cell.get(span, ""))) for span in ("rowSpan", "gridSpan")),
                )
                for cell in children(row, "tc")
                if not any(is_true(cell.get(merge, "")) for merge in ("hMerge", "vMerge"))
            ]
            for row in children(element, "tr")
        ]
        return table(rows, header_rows=int(is_true(attribute(element, "tblPr", "firstRow"))))


def _is_shown(element: Any, switch: str) -> bool:
    return is_true(element.get(switch, "1"))


def _shapes(holder: Any) -> Iterator[Any]:
    """Those that are not hidden, and are in no hidden group."""
    for shape in holder:
        if is_true(attribute(shape, "*/cNvPr", "hidden")):
            continue
        if name_of(shape) in ("sp", "pic", "graphicFrame", "contentPart"):
            yield shape
        elif name_of(shape) in (
            "cSld",
            "spTree",
            "grpSp",
            "AlternateContent",
            "Choice",
            "Fallback",
        ):
            yield from _shapes(shape)


def _role(shape: Any) -> str:
    """Empty unless it fills a place in the layout."""
    place = child(shape, "*/nvPr/ph")
    return "" if place is None else str(place.get("type", "body"))


def _styles_by_place(layout: Any) -> dict[str, Any]:
    return {
        index: child(shape, "txBody/lstStyle")
        for shape in _shapes(layout)
        if (index := attribute(shape, "*/nvPr/ph", "idx"))
    }
