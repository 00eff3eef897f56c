"""Writes docutils' tree into a draft, block by block."""

import re
from collections.abc import Iterable, Iterator

from docutils import nodes

from ponder_retrieval.reading.draft import Draft, one_line
from ponder_retrieval.reading.office.numerals import numeral
from ponder_retrieval.reading.rst.inline import Inline
from ponder_retrieval.reading.rst.parsing import Directive
from ponder_retrieval.reading.tables import Cell, add_grid

_ERROR = 3  # From this level on, the source that a message quotes is nowhere else in the tree.
_TITLE = re.compile(r"(?:(\W)\1+\n)?(.+)\n(\W)\3+")
_TAG_OR_SCRIPT = re.compile(r"<(script|style)\b(?:[^<]|<(?!/\1))*+|<[^<>]*>")


class Page:
    def __init__(self, draft: Draft, inline: Inline) -> None:
        self.title = ""
        self._draft, self._inline = draft, inline
        self._section = self._last_heading = (0, "")
        self._depth = 0
        # What goes before the next paragraph: its list's marker, and its term or label.
        self._marker = self._label = ""

    def add(self, blocks: Iterable[nodes.Node]) -> None:
        for block in blocks:
            self._block(block)

    def _block(self, node: nodes.Node) -> None:
        match node:
            case nodes.system_message():
                self._rescue(node)
            case nodes.Invisible():
                pass
            case nodes.label():
                self._label += f"[{node.astext()}] "
            case nodes.section():
                outer = self._section
                self.add(node.children)
                self._section = outer
            case nodes.title() | nodes.subtitle() if not isinstance(node.parent, nodes.table):
                self._heading(self._section[0] + 1, self._inline.words(node))
                self.title = self.title or self._section[1]
            case nodes.literal_block() | nodes.doctest_block():
                self._code(self._inline.words(node))
            case nodes.line_block():
                lines = map(self._inline.words, node.findall(nodes.line))
                self._paragraph("\n".join(map(one_line, lines)))
            case nodes.bullet_list() | nodes.enumerated_list():
                for marker, item in zip(_markers(node), node.children, strict=True):
                    self._item(item.children, marker)
            case nodes.definition_list_item() | nodes.field() | nodes.option_list_item():
                *terms, body = node.children
                self._item(body.children, "-", " : ".join(map(self._term, terms)))
            case nodes.tgroup():
                self._table(node)
            case Directive():
                self._directive(node)
            case nodes.TextElement():
                self._paragraph(one_line(self._inline.words(node)))
            case _:
                self.add(node.children)

    def _rescue(self, message: nodes.system_message) -> None:
        """What docutils could not parse is kept as it is written, without the complaint."""
        for quoted in message.findall(nodes.literal_block):
            source = quoted.astext()
            if source.startswith(".. csv-table::") and re.search(r":(file|url):", source):
                self._draft.leave_out("included file")
            elif message["level"] < _ERROR:
                continue
            elif title := _TITLE.fullmatch(source):
                self._flush()
                self._last_heading = self._section
                self._draft.heading(self._section[0] + 1, title[2])
            else:
                self._code(source)

    def _directive(self, node: Directive) -> None:
        argument, source = node["argument"], node["source"]
        match node["kind"]:
            case "code":
                self._paragraph(node["options"].get("caption", ""))
                is_source = node["name"] == "math" or not source  # And not a language's name.
                self._code(f"{argument}\n{source}" if is_source else source)
            case "entry" if node.children:
                self._entry(argument, node.children)
            case "entry":
                self._paragraph(argument)
            case "label" | "version":
                label = re.sub("^(version|see)", r"\1 ", node["name"]).capitalize()
                self._label += f"{label} {argument}".strip() + ": "
                self.add(node.children)
                self._flush()
            case "picture":
                self._paragraph(self._inline.picture(node))
                self.add(node.children)
            case "included":
                self._draft.leave_out("included file")
            case "raw" if node["options"].keys() & {"file", "url"}:
                self._draft.leave_out("included file")
            case "raw":
                if argument == "html" and _TAG_OR_SCRIPT.sub("", source).strip():
                    self._draft.leave_out("raw HTML block")
            case _:
                self.add(node.children)

    def _entry(self, signature: str, body: Iterable[nodes.Node]) -> None:
        """A setting or a function is a section, so that it is not taken for its neighbour."""
        name, outer = signature.partition("(")[0].strip().replace("\n", ", "), self._section
        self._heading(max(outer[0], 1) + 1, name)
        if "(" in signature:
            self._draft.code(signature)
        self.add(body)
        self._section = outer

    def _item(self, blocks: Iterable[nodes.Node], marker: str, term: str = "") -> None:
        self._flush()
        self._marker, self._label = marker, term and f"{term.removesuffix(':')}: "
        self._depth += 1
        self.add(blocks)
        self._flush()
        self._depth -= 1

    def _term(self, node: nodes.Node) -> str:
        return self._inline.words(node) if isinstance(node, nodes.TextElement) else node.astext()

    def _table(self, group: nodes.tgroup) -> None:
        parts = [part for part in group.children if isinstance(part, nodes.thead | nodes.tbody)]
        rows = [[*map(self._cell, row.children)] for part in parts for row in part.children]
        self._flush()
        self._resume_section()
        add_grid(self._draft, rows, header_rows=len(parts[0]) if len(parts) > 1 else 0)

    def _cell(self, entry: nodes.Node) -> Cell:
        assert isinstance(entry, nodes.entry)
        draft = _CellDraft(self._draft)
        Page(draft, self._inline).add(entry.children)
        spans = entry.get("morerows", 0) + 1, entry.get("morecols", 0) + 1
        return Cell(one_line(draft.document().text), *spans)

    def _heading(self, level: int, name: str) -> None:
        self._flush()
        self._section = self._last_heading = level, one_line(name)
        self._draft.heading(*self._section)

    def _paragraph(self, words: str) -> None:
        if not words.strip():
            return
        self._resume_section()
        if self._marker:
            self._draft.item(self._label + words, self._marker, self._depth)
        else:
            self._draft.paragraph(self._label + words)
        self._marker = self._label = ""

    def _code(self, source: str) -> None:
        self._flush()
        self._resume_section()
        self._draft.code(source)

    def _flush(self) -> None:
        """A label or a number that no paragraph has followed stands alone."""
        label, self._label = self._label, ""
        self._paragraph(label.removesuffix(": "))
        marker, self._marker = self._marker, ""
        self._paragraph(marker.removeprefix("-"))

    def _resume_section(self) -> None:
        """What follows an entry is no part of it."""
        if self._last_heading != self._section:
            self._last_heading = self._section
            self._draft.heading(*self._section)


class _CellDraft(Draft):
    """A cell is one line, with no headings or fences."""

    def __init__(self, outer: Draft) -> None:
        super().__init__()
        self._outer = outer

    def leave_out(self, thing: str, count: int = 1) -> None:
        self._outer.leave_out(thing, count)

    def heading(self, level: int, words: str) -> None:
        self.paragraph(words)

    def code(self, source: str) -> None:
        self.paragraph(source)


def _markers(listed: nodes.Element) -> Iterator[str]:
    kind, first = listed.get("enumtype", ""), listed.get("start", 1)
    style = kind.replace("alpha", "Letter").replace("roman", "Roman")
    for number in range(first, first + len(listed)):
        yield f"{listed['prefix']}{numeral(number, style)}{listed['suffix']}" if kind else "-"
