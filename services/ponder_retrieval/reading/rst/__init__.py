"""Reads reStructuredText as its reader sees it: prose, code and tables, without the markup.

It is not parsed by docutils, which rejects every directive and role that Sphinx adds.
"""

import re
from collections import deque

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import check_nesting
from ponder_retrieval.reading.rst import tables
from ponder_retrieval.reading.rst.lines import Lines, plain, take_indented, take_paragraph
from ponder_retrieval.reading.tables import add_table

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1{2,}")
_ITEM = re.compile(r"(?:[-*+•]|\(?(\d{1,3}|#)[.)]) +")
_FIELD = re.compile(r":([^:`]+):(?: +|$)")
_DIRECTIVE = re.compile(r"\.\. +(?:[\w-]+:)*([\w-]+) ?::(?: +(.*))?")
_FOOTNOTE = re.compile(r"\.\. +(\[.*)")
_KINDS = {
    "code": "code code-block sourcecode parsed-literal math doctest testcode testoutput",
    "entry": "attribute class classmethod confval data decorator describe envvar exception "
    "function macro member method object option cmdoption property setting staticmethod type var",
    "label": "attention caution danger deprecated error hint important note seealso tip todo "
    "versionadded versionchanged versionremoved warning",
    "title": "admonition group-tab rubric sidebar tab tab-item topic",
    "wrapper": "container figure only rst-class",
    "unread": "contents currentmodule default-role highlight image include index literalinclude "
    "meta module program raw role toctree",
}
_KIND = {name: kind for kind, names in _KINDS.items() for name in names.split()}


def read(content: bytes) -> Document:
    page = _Page()
    page.add(deque(line.rstrip().expandtabs() for line in decode(content).split("\n")), 0)
    return page.draft.document(page.title)


class _Page:
    def __init__(self) -> None:
        self.draft = Draft()
        self.title = ""
        # A style of adornment gets its level from the order in which the styles first appear.
        self._levels: dict[tuple[bool, str], int] = {}
        self._section = self._last_heading = (0, "")
        # What goes before the next paragraph: its list's marker, and its term or label.
        self._marker = self._label = ""

    def add(self, lines: Lines, depth: int) -> None:
        check_nesting(depth)
        while lines:
            first = lines[0]
            if not first:
                lines.popleft()
            elif first.startswith(" "):
                self.add(take_indented(lines), depth + 1)
            elif first == ".." or first.startswith(".. "):
                self._explicit(lines.popleft(), take_indented(lines), depth + 1)
            elif table := tables.take_drawn(lines):
                self._table(table)
            elif depth == 0 and self._took_heading(lines):
                continue
            elif _ADORNMENT.fullmatch(first):
                lines.popleft()
            elif first.startswith(">>>"):
                self._code(take_paragraph(lines))
            else:
                self._prose(lines, depth + 1)
        self._flush()

    def _took_heading(self, lines: Lines) -> bool:
        over = bool(_ADORNMENT.fullmatch(lines[0]))
        if len(lines) < 2 + over:
            return False
        name, under = lines[over].strip(), lines[over + 1]
        if not (name and _ADORNMENT.fullmatch(under) and len(under) >= min(4, len(name))):
            return False
        for _ in range(2 + over):
            lines.popleft()
        self.title = self.title or plain(name)
        level = self._levels.setdefault((over, under[0]), len(self._levels) + 1)
        self._section = self._last_heading = level, plain(name)
        self.draft.heading(*self._section)
        return True

    def _prose(self, lines: Lines, depth: int) -> None:
        """An item of a list, a field, a term with its definition, or a paragraph."""
        if mark := _ITEM.match(lines[0]) or _FIELD.match(lines[0]):
            rest = lines.popleft()[mark.end() :]
            self._flush()
            self._marker = f"{mark[1].replace('#', '1')}." if mark.re is _ITEM and mark[1] else "-"
            self._label = f"{mark[1]}: " if mark.re is _FIELD else ""
            self.add(deque([rest, *take_indented(lines, at_most=mark.end())]), depth)
            return
        said = " ".join(take_paragraph(lines, flush_left=True))
        if said.endswith("::"):
            self._paragraph(re.sub(r"(?:^| )::$|(?<=:):$", "", said))
            self._code(take_indented(lines))
        elif lines and lines[0].startswith(" "):
            self._flush()
            self._marker, self._label = "-", f"{said.removesuffix(':')}: "
            self.add(take_indented(lines), depth)
        else:
            self._paragraph(said)

    def _explicit(self, first: str, body: Lines, depth: int) -> None:
        """Comments, targets and substitutions show nothing."""
        if footnote := _FOOTNOTE.fullmatch(first):
            self.add(deque([footnote[1], *body]), depth)
        elif directive := _DIRECTIVE.fullmatch(first):
            name, argument = directive[1].lower(), directive[2] or ""
            options = take_paragraph(body) if body and _FIELD.match(body[0]) else []
            if table := tables.of_directive(name, options, body):
                self._paragraph(argument)
                self._table(table)
            else:
                self._directive(name, argument, body, depth)

    def _directive(self, name: str, argument: str, body: Lines, depth: int) -> None:
        match _KIND.get(name):
            case "code":
                self._code([argument, *body] if name == "math" else body)
            case "entry" if any(body):
                self._entry(argument, body, depth)
            case "label":
                label = re.sub("^(version|see)", r"\1 ", name).capitalize()
                versioned = name.startswith(("version", "deprecated"))
                version, _, rest = argument.partition(" ") if versioned else ("", "", argument)
                self._label += f"{label} {version}".strip() + ": "
                self.add(deque([rest, *body]), depth)
            case "title":
                self._paragraph(f"{argument}:" if argument[-1:].isalnum() else argument)
                self.add(body, depth)
            case "wrapper":
                self.add(body, depth)
            case "unread":
                pass
            case _:
                self.add(deque([argument, *body]), depth)

    def _entry(self, signature: str, body: Lines, depth: int) -> None:
        """A setting or a function is a section, so that it is not taken for its neighbour."""
        self._flush()
        name, outer = signature.partition("(")[0].strip(), self._section
        self._section = self._last_heading = max(outer[0], 1) + 1, name
        self.draft.heading(*self._section)
        if name != signature:
            self.draft.code(signature)
        self.add(body, depth)
        self._section = outer

    def _paragraph(self, said: str) -> None:
        if not said:
            return
        self._resume_section()
        if self._marker:
            self.draft.item(plain(self._label + said), self._marker)
        else:
            self.draft.paragraph(plain(self._label + said))
        self._marker = self._label = ""

    def _code(self, lines: Lines | list[str]) -> None:
        self._flush()
        self._resume_section()
        self.draft.code("\n".join(lines))

    def _table(self, table: tables.Table) -> None:
        self._flush()
        self._resume_section()
        rows = [[plain(cell) for cell in row] for row in table.rows]
        add_table(self.draft, rows, marked_header=table.has_header)

    def _flush(self) -> None:
        """A label that no paragraph has followed stands alone."""
        label, self._label = self._label, ""
        self._paragraph(label.removesuffix(": "))

    def _resume_section(self) -> None:
        """What follows an entry is no part of it."""
        if self._last_heading != self._section:
            self._last_heading = self._section
            self.draft.heading(*self._section)
