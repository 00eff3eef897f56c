"""Reads a Word document as it looks with its tracked changes accepted."""

import re
from collections import Counter
from typing import Any

from lxml import etree

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office import Package, attribute, words_of
from ponder_retrieval.reading.tables import add_table


def read(content: bytes) -> Document:
    package = Package(content)
    main = package.main_part()
    body = package.xml(main).find("{*}body")
    etree.strip_elements(body, "{*}moveFrom", "{*}del", with_tail=False)
    writer = _Writer(package, main)
    writer.add_blocks(body)
    for kind in ("footnote", "endnote"):
        parts = package.related_xml(main, f"{kind}s")
        if notes := [words for part in parts for note in part if (words := words_of(note))]:
            writer.draft.heading(1, f"{kind.title()}s")
            for note in notes:
                writer.draft.paragraph(note)
    return writer.draft.document(writer.title or package.title())


class _Writer:
    def __init__(self, package: Package, main: str) -> None:
        self.draft = Draft()
        self.title = ""
        self._styles = {
            attribute(style, "", "styleId"): style
            for part in package.related_xml(main, "styles")
            for style in part.iter("{*}style")
        }
        self._numbered = _numbered_lists(package.related_xml(main, "numbering"))
        self._counts: Counter[tuple[str, str]] = Counter()

    def add_blocks(self, container: Any) -> None:
        for block in container.iterchildren("{*}*"):
            match etree.QName(block).localname:
                case "p":
                    self._add_paragraph(block)
                case "tbl":
                    self._add_table(block)
                case _:  # A content control, or some other wrapper.
                    self.add_blocks(block)

    def _add_paragraph(self, paragraph: Any) -> None:
        lineage = [paragraph]  # Then its style, and those that the style is based on.
        style = attribute(paragraph, "pPr/pStyle")
        while style in self._styles and self._styles[style] not in lineage:
            lineage.append(self._styles[style])
            style = attribute(lineage[-1], "basedOn")

        def inherited(path: str) -> str:
            return next(filter(None, (attribute(holder, path) for holder in lineage)), "")

        words, name = words_of(paragraph), inherited("name").lower()
        level = inherited("pPr/outlineLvl")
        item = inherited("pPr/numPr/numId"), inherited("pPr/numPr/ilvl") or "0"
        if name == "title" and not self.title:
            self.title = words
            self.draft.heading(0, words)
        elif heading := re.fullmatch(r"heading (\d)", name):
            self.draft.heading(int(heading[1]), words)
        elif re.fullmatch("[0-8]", level):
            self.draft.heading(int(level) + 1, words)
        elif item[0] not in ("", "0"):
            self._counts[item] += 1
            for deeper in range(int(item[1]) + 1, 9):
                del self._counts[item[0], str(deeper)]
            self.draft.item(words, f"{self._counts[item]}." if item in self._numbered else "-")
        elif not re.fullmatch(r"toc \d", name):
            self.draft.paragraph(words)

    def _add_table(self, table: Any) -> None:
        rows: list[list[str]] = []
        for tr in _own(table, "tr", "tbl"):
            row: list[str] = []
            for cell in _own(tr, "tc", "tr"):
                merged = cell.find("{*}tcPr/{*}vMerge") is not None and not words_of(cell)
                above = rows[-1][len(row) :][:1] if merged and rows else []
                row += above or [words_of(cell)]
                row += [""] * (min(int(attribute(cell, "tcPr/gridSpan") or 1), 64) - 1)
            rows.append(row)
        first = table.find("{*}tr")
        marked = first is not None and (
            first.find("{*}trPr/{*}tblHeader") is not None
            or all(cell.find(".//{*}b") is not None for cell in first.iter("{*}tc"))
        )
        add_table(self.draft, rows, marked_header=marked)


def _own(parent: Any, tag: str, parent_tag: str) -> list[Any]:
    """Its rows or cells, wrapped in content controls or not, but not a nested table's."""
    inner = parent.iter(f"{{*}}{tag}")
    return [found for found in inner if next(found.iterancestors(f"{{*}}{parent_tag}")) is parent]


def _numbered_lists(parts: list[Any]) -> set[tuple[str, str]]:
    """The id and level of each list that has numbers rather than bullets."""
    levels = {
        attribute(scheme, "", "abstractNumId"): [
            attribute(level, "", "ilvl")
            for level in scheme.iter("{*}lvl")
            if attribute(level, "numFmt") not in ("bullet", "none")
        ]
        for part in parts
        for scheme in part.iter("{*}abstractNum")
    }
    return {
        (attribute(use, "", "numId"), level)
        for part in parts
        for use in part.iter("{*}num")
        for level in levels.get(attribute(use, "abstractNumId"), ())
    }
