"""What lies over a sheet's cells: text boxes, charts, pictures, check boxes and comments."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, Paragraph
from ponder_retrieval.reading.office.drawings import add_picture, linked_blocks
from ponder_retrieval.reading.office.drawn_text import words_of
from ponder_retrieval.reading.office.elements import (
    child,
    children,
    integer,
    is_true,
    name_of,
)
from ponder_retrieval.reading.office.line import Line
from ponder_retrieval.reading.office.package import Package
from ponder_retrieval.reading.office.symbols import check_box
from ponder_retrieval.reading.workbooks.sheet import Sheet, area_of, check_place
from ponder_retrieval.reading.workbooks.styles import Style
from ponder_retrieval.reading.xlsx.styles import text_in


def add_overlays(draft: Draft, package: Package, part: str, sheet: Sheet) -> None:
    for drawing in package.related_parts(part, "drawing"):
        for anchor in sorted(package.xml(drawing), key=_corner):
            sheet.drawn += _blocks(draft, package, drawing, anchor)
    for drawing in package.related_parts(part, "vmlDrawing"):
        _add_controls(draft, sheet, package.content(drawing))
    embedded = package.related(part, "oleObject") | package.related(part, "package")
    draft.leave_out("embedded object", len(embedded))
    for notes in package.related_xml(part, "comments"):
        for note in children(notes, "commentList/comment"):
            if (text := child(note, "text")) is not None:
                sheet.comments[_place(note)] = Style().show(text_in(text), draft)
    # Each thread is also saved as a note, with a notice for older programs around it.
    threads: dict[tuple[int, int], list[str]] = {}
    for comments in package.related_xml(part, "threadedComment"):
        for comment in children(comments, "threadedComment"):
            threads.setdefault(_place(comment), []).append(comment.findtext("{*}text") or "")
    sheet.comments |= {place: "\n".join(thread) for place, thread in threads.items()}


def _place(comment: Any) -> tuple[int, int]:
    rows, columns = area_of(comment.get("ref", ""))
    return rows.start, columns.start


def _corner(anchor: Any) -> list[int]:
    return [integer(anchor.findtext(f".//{{*}}from/{{*}}{side}") or "") for side in ("row", "col")]


def _blocks(draft: Draft, package: Package, part: str, shape: Any) -> Iterator[Block]:
    properties = shape.find("*/{*}cNvPr")
    if properties is not None and is_true(properties.get("hidden", "")):
        return
    match name_of(shape):
        case "sp" if (body := child(shape, "txBody")) is not None:
            if words := words_of(body, draft):
                yield Paragraph(words)
        case "pic":
            line = Line(draft)
            add_picture(line, shape)
            yield from map(Paragraph, filter(None, [str(line)]))
        case "chart" | "relIds":
            yield from linked_blocks(draft, package, part, shape)
        case _:
            for inner in shape.iterchildren(etree.Element):
                yield from _blocks(draft, package, part, inner)


def _add_controls(draft: Draft, sheet: Sheet, drawing: bytes) -> None:
    """Excel writes these as HTML would be written, with tags that are never closed."""
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    root = etree.fromstring(drawing.replace(b"<br>", b" ") or b"<xml/>", parser)
    for data in () if root is None else root.iter("{*}ClientData"):
        shape = data.getparent()
        if "visibility:hidden" in shape.get("style", "").replace(" ", ""):
            continue
        label = " ".join("".join(box.itertext()) for box in children(shape, "textbox")).strip()
        match data.get("ObjectType"):
            case "Checkbox" | "Radio":
                checked = (data.findtext("{*}Checked") or "").strip() == "1"
                _put_in_cell(sheet, data, f"{check_box(checked)} {label}")
            case "Label" | "Button" | "GBox" if label:
                sheet.drawn.append(Paragraph(label))
            case "Drop" | "List":
                draft.leave_out("drop-down list")


def _put_in_cell(sheet: Sheet, control: Any, words: str) -> None:
    """A tick means something only in the row that it stands in."""
    anchor = [*map(integer, (control.findtext("{*}Anchor") or "").split(",")), *[0] * 8]
    across, top, bottom = max(anchor[0], 0), anchor[2], anchor[6]
    down = max((top + bottom) // 2, 0)
    check_place(down, across)
    sheet.grid.put(down, across, f"{sheet.grid.at(down, across)} {words}")
