"""Reads OpenDocument's paragraphs, lists and tables, wherever they stand."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, Box, paragraph, plain, table
from ponder_retrieval.reading.office.elements import (
    attribute,
    child,
    children,
    integer,
    is_true,
    name_of,
)
from ponder_retrieval.reading.office.line import PLAIN, Line, Look
from ponder_retrieval.reading.office.margins import Margins
from ponder_retrieval.reading.office.symbols import check_box
from ponder_retrieval.reading.opendocument.file import File
from ponder_retrieval.reading.opendocument.lists import Lists, Place
from ponder_retrieval.reading.opendocument.shapes import Shapes, is_shape
from ponder_retrieval.reading.opendocument.styles import Styles

_SPACES = re.compile(r"[\t\r\n]")
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_NEVER_SHOWN = ("tracked-changes", "forms", "number", "script", "event-listeners", "annotation")
_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
_BYTES_PER_CELL = 64  # What a repeated one would have taken in the file.


class Text:
    """Of one part of the file, since each has styles of its own."""

    def __init__(self, file: File, part: Any, draft: Draft, margins: Margins) -> None:
        self.styles = Styles(file.styles, part)
        self.shapes = Shapes(file, part, draft, self.blocks)
        self._file, self._draft, self._margins = file, draft, margins
        self._on_slides = child(file.content, "body/presentation") is not None
        self._lists = Lists(self.styles, draft, on_slides=self._on_slides)
        self._notes: Counter[str] = Counter()

    def blocks(self, container: Any) -> list[Block]:
        return [block for element in container for block in self._blocks(element)]

    def _blocks(self, element: Any) -> Iterator[Block]:
        match name := name_of(element):
            case "p" | "h":
                yield from self._paragraph(element)
            case "list" | "numbered-paragraph":
                yield from self._list(element, None)
            case "table":
                yield from self._table(element)
            case _ if name in _NEVER_SHOWN or name.endswith("-source") or _is_hidden(element):
                pass
            case _ if is_shape(element):
                yield from self.shapes.blocks(element)
            case _:  # A section, an index or some other wrapper.
                yield from self.blocks(element)

    def _list(self, element: Any, outer: Place | None) -> Iterator[Block]:
        place = self._lists.enter(element, outer)
        for item in element if name_of(element) == "list" else [element]:
            is_blank = self._on_slides and not "".join(item.itertext()).strip()
            unmarked = is_blank or name_of(item) == "list-header"
            for inner in item:
                if name_of(inner) == "list":
                    yield from self._list(inner, place)
                elif name_of(inner) in ("p", "h"):
                    marker = "" if unmarked else self._lists.next_item(item, place)
                    unmarked = True
                    yield from self._paragraph(inner, marker, place.depth + 1)
                else:
                    yield from self._blocks(inner)

    def _paragraph(self, element: Any, marker: str | None = None, depth: int = 1) -> list[Block]:
        style, level = attribute(element, "", "style-name"), None
        if name_of(element) == "h":
            level = max(1, integer(attribute(element, "", "outline-level")))
            marker = self._lists.next_heading(element, level) if marker is None else marker
        if any(map(_is_hidden, element.iterfind(".//{*}hidden-paragraph"))):
            return []
        line, look = Line(self._draft), self.styles.look(PLAIN, "paragraph", style)
        floating = self._add_content(line, element, look)
        self._margins.find_subjects(line)
        role = self.styles.settings("paragraph", style).get("role", "")
        if level and role.lower() != "title":
            role = ""  # The level that it states goes before its style's.
        shown = str(line) or (marker and not look.hidden)
        return [paragraph(line, marker or "", depth, role, level), *floating] if shown else floating

    def _add_content(self, line: Line, element: Any, look: Look) -> list[Block]:
        """It returns the blocks that are anchored there."""
        floating: list[Block] = []
        line.add(_SPACES.sub(" ", element.text or ""), look)
        for inner in element:
            if name_of(inner):
                floating += self._add_inline(line, inner, look)
            line.add(_SPACES.sub(" ", inner.tail or ""), look)
        return floating

    def _add_inline(self, line: Line, element: Any, look: Look) -> list[Block]:
        match name := name_of(element):
            case "span":
                look = self.styles.look(look, "text", attribute(element, "", "style-name"))
                return self._add_content(line, element, look)
            case _ if name in _CHARACTERS:
                line.add(_CHARACTERS[name], look._replace(font=""))
            case "annotation":
                key = attribute(element, "", "name") or f"comment {self._next('comment')}"
                line.start_range(key)
                self._margins.add_comment(key, *self.comment(element))
                if not attribute(element, "", "name"):
                    line.end_range(key)
            case "annotation-end":
                line.end_range(attribute(element, "", "name"))
            case _ if look.hidden or name in _NEVER_SHOWN or _is_hidden(element):
                pass
            case "note":
                self._add_note(line, element)
            case "page-number" | "page-count" if (element.text or "").startswith("<"):
                pass  # On a master, it has a name in place of a value.
            case "placeholder":
                line.add_prompt("".join(element.itertext()))
            case "content-control" if is_true(attribute(element, "", "showing-place-holder")):
                line.add_prompt("".join(element.itertext()))
            case "fieldmark" | "fieldmark-start":
                line.add_apart(_form_value(element), look)
            case "ruby-text":
                line.add(f"({''.join(element.itertext())})", look)
            case _ if is_shape(element):
                return self.shapes.add(line, element)
            case _:  # A link, or a field with the value that it last showed.
                return self._add_content(line, element, look)
        return []

    def comment(self, annotation: Any) -> tuple[str, list[Block]]:
        """Its author and its words."""
        return annotation.findtext("{*}creator") or "", self.blocks(annotation)

    def _add_note(self, line: Line, note: Any) -> None:
        kind = "endnote" if attribute(note, "", "note-class") == "endnote" else "footnote"
        count = self._next(kind)
        blocks = [block for body in children(note, "note-body") for block in self.blocks(body)]
        number = (note.findtext("{*}note-citation") or "").strip() or str(count)
        self._margins.add_note(line, kind, number, blocks)

    def _next(self, kind: str) -> int:
        self._notes[kind] += 1
        return self._notes[kind]

    def _table(self, element: Any) -> list[Block]:
        rows: list[list[Box]] = []
        headers = int(is_true(attribute(element, "", "use-first-row-styles")))
        for row in _rows(element):
            boxes = []
            for cell in children(row, "table-cell"):
                box = self._box(cell)
                boxes += [box] * self._times(cell, "columns", [box])
            rows += [boxes] * self._times(row, "rows", boxes)
            if name_of(row.getparent()) == "table-header-rows" and len(rows) <= headers + 1:
                headers = len(rows)
        return table(rows, headers)

    def _box(self, cell: Any) -> Box:
        spans = (attribute(cell, "", f"number-{way}-spanned") for way in ("rows", "columns"))
        return Box(self.blocks(cell), *(max(1, integer(span)) for span in spans))

    def _times(self, element: Any, way: str, boxes: list[Box]) -> int:
        """What is repeated counts against the limit as if it were written out."""
        times = integer(attribute(element, "", f"number-{way}-repeated"))
        if times > 1:
            sizes = (_BYTES_PER_CELL * (1 + len(b.blocks)) + len(plain(b.blocks)) for b in boxes)
            self._file.package.spend(times * (_BYTES_PER_CELL + sum(sizes)))
        return max(times, 1)


def _rows(holder: Any) -> Iterator[Any]:
    for inner in holder:
        if name_of(inner) == "table-row":
            yield inner
        elif name_of(inner) in _ROW_GROUPS:
            yield from _rows(inner)


def _is_hidden(element: Any) -> bool:
    """Of a section or a field."""
    return attribute(element, "", "display") == "none" or is_true(
        attribute(element, "", "is-hidden")
    )


def _form_value(mark: Any) -> str:
    """Of a check box or a drop-down list that came from Word."""
    pairs = [(attribute(p, "", "name"), attribute(p, "", "value")) for p in children(mark, "param")]
    if attribute(mark, "", "type").endswith("FORMCHECKBOX"):
        return check_box(is_true(dict(pairs).get("Checkbox_Checked", "")))
    choices = [value for name, value in pairs if name == "Dropdown_ListEntry"]
    chosen = integer(dict(pairs).get("Dropdown_Selected", ""), -1)
    return choices[chosen] if 0 <= chosen < len(choices) else ""
