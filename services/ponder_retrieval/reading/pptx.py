"""Reads a presentation: each slide is a page, with its title as its section."""

from typing import Any

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office import Package, attribute, words_of
from ponder_retrieval.reading.tables import add_table

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "ftr", "hdr", "dt")


def read(content: bytes) -> Document:
    package = Package(content)
    main = package.main_part()
    parts = package.related(main, "slide")
    listed = package.xml(main).find("{*}sldIdLst")
    draft = Draft()
    opening = ""
    for number, entry in enumerate(() if listed is None else listed, 1):
        [name] = (parts[value] for value in entry.attrib.values() if value in parts)
        slide = package.xml(name)
        title = " ".join(words_of(s) for s in slide.iter("{*}sp") if _role(s) in _TITLES).strip()
        opening = title if number == 1 else opening
        draft.page(number)
        draft.heading(2, title or f"Slide {number}")
        _add_shapes(draft, slide)
        for diagram in package.related_xml(name, "diagramData"):
            for paragraph in diagram.iter("{*}p"):
                draft.item("".join(run.text or "" for run in paragraph.iter("{*}t")))
        for notes in package.related_xml(name, "notesSlide"):
            _add_shapes(draft, notes)
    return draft.document(opening or package.title())


def _add_shapes(draft: Draft, slide: Any) -> None:
    for shape in slide.iter("{*}sp", "{*}tbl"):
        if shape.tag.endswith("}tbl"):
            rows = [[words_of(cell) for cell in row.iter("{*}tc")] for row in shape.iter("{*}tr")]
            add_table(draft, rows, marked_header=attribute(shape, "tblPr", "firstRow") == "1")
        elif _role(shape) not in _TITLES + _FURNITURE:
            for paragraph in shape.iter("{*}p"):
                draft.paragraph(words_of(paragraph))


def _role(shape: Any) -> str:
    return attribute(shape, "nvSpPr/nvPr/ph", "type")
