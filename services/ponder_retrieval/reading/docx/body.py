"""Reads the paragraphs and tables of a Word document, and the parts that they refer to."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from ponder.errors import InvalidInput
from ponder_retrieval.reading.docx.numbering import Numbering
from ponder_retrieval.reading.docx.runs import Runs
from ponder_retrieval.reading.docx.styles import Styles
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, Box, merged, paragraph, table
from ponder_retrieval.reading.office.elements import (
    attribute,
    child,
    children,
    integer,
    is_on,
    name_of,
)
from ponder_retrieval.reading.office.line import Line
from ponder_retrieval.reading.office.margins import Margins
from ponder_retrieval.reading.office.numerals import numeral
from ponder_retrieval.reading.office.package import Package

_USUAL_NUMERALS = {"footnote": "decimal", "endnote": "lowerRoman"}


class Reader:
    def __init__(
        self, package: Package, draft: Draft, margins: Margins, *, imported: bool = False
    ) -> None:
        self.package, self.draft, self.margins = package, draft, margins
        self._imported = imported
        self._main = main = package.main_part()
        self._body = child(package.xml(main), "body")
        if self._body is None:
            raise InvalidInput("It is another kind of Office file. Give it its own extension.")
        self.styles = Styles(package.related_xml(main, "styles"))
        self._numbering = Numbering(package.related_xml(main, "numbering"), self.styles, draft)
        self._settings = next(iter(package.related_xml(main, "settings")), None)
        self._sections = list(self._body.iter("{*}sectPr"))
        self._asides = {
            (kind, attribute(aside, "", "id")): (part, aside)
            for kind in ("footnote", "endnote", "comment")
            for part in package.related_parts(main, f"{kind}s")
            for aside in children(package.xml(part), kind)
        }
        self._notes: Counter[str] = Counter()

    def read(self) -> list[Block]:
        """The body. All else goes to the margins."""
        blocks = self.blocks(self._body, self._main)
        for part in dict.fromkeys(self._headers_and_footers()):
            self.margins.add_running(self.blocks(self.package.xml(part), part))
        return blocks

    def blocks(self, container: Any, part: str) -> list[Block]:
        runs = Runs(self, part)
        return [*self._blocks(container, runs), *self._left_in(runs)]

    def add_note(self, line: Line, kind: str, key: str, own_mark: str) -> None:
        if (kind, key) not in self._asides:
            return
        part, note = self._asides.pop((kind, key))
        if not own_mark:
            self._notes[kind] += 1
        blocks = self.blocks(note, part)
        self.margins.add_note(line, kind, own_mark or self._note_number(kind), blocks)

    def add_comment(self, key: str) -> None:
        if ("comment", key) in self._asides:
            part, comment = self._asides.pop(("comment", key))
            author = attribute(comment, "", "author")
            self.margins.add_comment(key, author, self.blocks(comment, part))

    def _note_number(self, kind: str) -> str:
        def setting(name: str) -> str:
            holders = [*self._sections[-1:], self._settings]
            return next(filter(None, (attribute(h, f"{kind}Pr/{name}") for h in holders)), "")

        number = integer(setting("numStart"), 1) + self._notes[kind] - 1
        return numeral(number, setting("numFmt") or _USUAL_NUMERALS[kind])

    def _headers_and_footers(self) -> Iterator[str]:
        """Those for first and even pages stay in the file when they are switched off."""
        shown = {
            "first": any(is_on(section, "titlePg") for section in self._sections),
            "even": is_on(self._settings, "evenAndOddHeaders"),
        }
        for section in self._sections:
            for link in section.iterchildren("{*}headerReference", "{*}footerReference"):
                part = self.package.linked(self._main, attribute(link, "", "id"))
                if part and shown.get(attribute(link, "", "type"), True):
                    yield part

    def _blocks(self, container: Any, runs: Runs) -> Iterator[Block]:
        for element in container:
            match name_of(element):
                case "p":
                    yield from self._paragraph(element, runs)
                case "tbl":
                    yield from self._left_in(runs)
                    yield from self._table(element, runs.part)
                case "altChunk":
                    yield from self._chunk(
                        self.package.linked(runs.part, attribute(element, "", "id"))
                    )
                case "oMathPara" | "oMath":
                    runs.add([element], "")
                    yield from self._left_in(runs)
                case "del" | "moveFrom" | "sdtPr" | "tcPr" | "sectPr":
                    pass
                case _:  # A content control, or some other wrapper.
                    yield from self._blocks(element, runs)

    def _paragraph(self, element: Any, runs: Runs) -> Iterator[Block]:
        style = self.styles.of(element)
        runs.add_paragraph(element, style)
        mark = child(element, "pPr/rPr")
        if child(mark, "del") is not None or child(mark, "moveFrom") is not None:
            return  # What is left of it runs on into the next.
        if attribute(element, "pPr/framePr", "dropCap") in ("drop", "margin"):
            return  # It is the first letter of the next.
        line, floating = runs.take()
        layout = self.styles.layout(style).under(element)
        if str(line) or child(element, "pPr/sectPr") is None:
            marker, depth = self._numbering.next(element, style, layout)
            level = integer(layout.outline_level, 9)
            if str(line) or (marker and not self.styles.look(style, mark).hidden):
                yield paragraph(line, marker, depth, layout.name, level + 1 if level < 9 else None)
        yield from floating

    def _left_in(self, runs: Runs) -> list[Block]:
        line, floating = runs.take()
        return [paragraph(line), *floating] if str(line) else floating

    def _table(self, element: Any, part: str) -> list[Block]:
        rows = [row for row in _own(element, "tr") if child(row, "trPr/del") is None]
        headers = list(takewhile(lambda row: is_on(row, "trPr/tblHeader"), rows))
        boxes = merged(self._cells(row, part) for row in rows)
        return table(
            boxes, len(headers), styles_first_row=self.styles.sets_first_row_apart(element)
        )

    def _cells(self, row: Any, part: str) -> Iterator[tuple[Box, str]]:
        if (skipped := integer(attribute(row, "trPr/gridBefore"))) > 0:
            yield Box([], columns=skipped), ""
        for cell in _own(row, "tc"):
            properties, carries_on = child(cell, "tcPr"), ""
            for merge, side in (("hMerge", "left"), ("vMerge", "above")):
                if is_on(properties, merge) and attribute(properties, merge) != "restart":
                    carries_on = side
            columns = max(1, integer(attribute(properties, "gridSpan")))
            # Word neither shows nor numbers the paragraph that a covered cell must have.
            covered = carries_on and next(cell.iter("{*}t"), None) is None
            blocks = [] if covered else self.blocks(cell, part)
            yield Box(blocks, columns=columns), carries_on

    def _chunk(self, part: str) -> list[Block]:
        """A whole file that a program has left for Word to take in."""
        content = self.package.content(part) if part else b""
        if not part or self._imported:
            self.draft.leave_out("embedded object")
            return []
        if not content.startswith(b"PK"):
            from ponder_retrieval.reading.docx.imported import imported_blocks

            return imported_blocks(self.draft, self.margins, part, content)
        inner = Package(content, within=self.package)
        return Reader(inner, self.draft, self.margins, imported=True).read()


def _own(parent: Any, name: str) -> Iterator[Any]:
    """Its rows or cells, wrapped in content controls or not."""
    for inner in parent:
        if name_of(inner) == name:
            yield inner
        elif name_of(inner) in ("sdt", "sdtContent", "customXml", "ins", "moveTo"):
            yield from _own(inner, name)
