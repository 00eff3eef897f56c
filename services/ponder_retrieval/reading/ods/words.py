"""The words of a spreadsheet's cells and comments, and of what is drawn over them."""

import posixpath
from collections.abc import Iterator
from typing import Any

from lxml import etree

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.ods.styles import Styles
from ponder_retrieval.reading.office import Package
from ponder_retrieval.reading.office.blocks import Block, Paragraph
from ponder_retrieval.reading.office.elements import attribute, child, children, name_of
from ponder_retrieval.reading.office.formulas import from_mathml
from ponder_retrieval.reading.office.line import PLAIN, Line, Look
from ponder_retrieval.reading.office.symbols import check_box

_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}


class Words:
    def __init__(self, draft: Draft, package: Package, styles: Styles) -> None:
        self._draft, self._package, self._styles = draft, package, styles

    def of(self, holder: Any, look: Look = PLAIN) -> str:
        """Of the paragraphs that are its own, or in its lists."""
        line = Line(self._draft)
        for paragraph in _paragraphs(holder):
            self._add(line, paragraph, look)
            line.add("\n")
        return str(line)

    def _add(self, line: Line, element: Any, around: Look) -> None:
        look = self._styles.look(attribute(element, "", "style-name"), around)
        line.add(_SPACES.get(name_of(element)) or element.text or "", look)
        for inner in element:
            if name_of(inner) not in ("", "annotation", "ruby-text"):
                self._add(line, inner, look)
            line.add(inner.tail or "", look)

    def drawn(self, shape: Any) -> Iterator[Block]:
        match name_of(shape):
            case "shapes" | "g" | "a":
                for inner in shape.iterchildren(etree.Element):
                    yield from self.drawn(inner)
            case "frame":
                yield from map(Paragraph, filter(None, self._framed(shape)))
            case _ if words := self.of(shape):
                yield Paragraph(words)

    def _framed(self, frame: Any) -> Iterator[str]:
        if (box := child(frame, "text-box")) is not None:
            yield self.of(box)
        elif (link := child(frame, "object")) is not None:
            part = posixpath.normpath(f"{attribute(link, '', 'href')}/content.xml")
            yield from self._embedded(self._package.xml(part) if part in self._package else link)
        elif child(frame, "object-ole") is not None:
            self._draft.leave_out("embedded object")
        else:
            line = Line(self._draft)
            line.add_picture(frame.findtext("{*}desc") or frame.findtext("{*}title") or "")
            yield str(line)

    def _embedded(self, root: Any) -> Iterator[str]:
        if name_of(root) == "math":
            yield from_mathml(root)
        elif (chart := child(root, "body/chart/chart")) is None:
            self._draft.leave_out("embedded object")
        else:
            for title in chart.iter("{*}title", "{*}subtitle"):
                yield "\n".join("".join(each.itertext()) for each in children(title, "p"))
            # Values that it takes from cells have been read there.
            sources = [
                attribute(s, "", "values-cell-range-address") for s in chart.iter("{*}series")
            ]
            if any(source.startswith("local-table") for source in sources):
                self._draft.leave_out("chart")


def controls_in(forms: Any) -> dict[str, str]:
    """What each shows, by its id."""
    shown = {}
    for control in forms.iter("{*}checkbox", "{*}radio", "{*}button", "{*}fixed-text", "{*}text"):
        words = attribute(control, "", "label") or attribute(control, "", "current-value")
        if name_of(control) in ("checkbox", "radio"):
            state = attribute(control, "", "current-state") or attribute(
                control, "", "current-selected"
            )
            words = f"{check_box(state in ('checked', 'true'))} {words}"
        shown[attribute(control, "", "id")] = words
    return shown


def _paragraphs(holder: Any) -> Iterator[Any]:
    for inner in holder.iterchildren("{*}p", "{*}h", "{*}list", "{*}list-item"):
        yield from [inner] if name_of(inner) in ("p", "h") else _paragraphs(inner)
