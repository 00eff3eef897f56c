"""Reads what stands inside Word's paragraphs: text, fields, pictures and text boxes."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ponder_retrieval.reading.office.blocks import Block, Paragraph
from ponder_retrieval.reading.office.drawings import add_picture, linked_blocks
from ponder_retrieval.reading.office.drawn_text import words_of
from ponder_retrieval.reading.office.elements import (
    attribute,
    child,
    children,
    integer,
    is_on,
    is_true,
    name_of,
)
from ponder_retrieval.reading.office.fields import add_from_code
from ponder_retrieval.reading.office.formulas import from_office, is_struck
from ponder_retrieval.reading.office.line import Line, Look
from ponder_retrieval.reading.office.symbols import check_box

if TYPE_CHECKING:
    from ponder_retrieval.reading.docx.body import Reader

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_SIDE_IN_POINTS = re.compile(r"\b(?:width|height):\s*(\d+(?:\.\d+)?)pt")


@dataclass
class _Field:
    form: Any
    code: list[str] = field(default_factory=list)
    in_code: bool = True
    has_result: bool = False


class Runs:
    """For one flow of text, since a field can go on from one paragraph to the next."""

    def __init__(self, reader: "Reader", part: str) -> None:
        self.part = part
        self._reader = reader
        self._line = Line(reader.draft)
        self._floating: list[Block] = []
        self._fields: list[_Field] = []

    def take(self) -> tuple[Line, list[Block]]:
        """The words so far, and the boxes and charts that were anchored among them."""
        taken = self._line, self._floating
        self._reader.margins.find_subjects(self._line)
        self._line, self._floating = Line(self._reader.draft), []
        return taken

    def add_paragraph(self, paragraph: Any, style: str) -> None:
        holder = paragraph.getparent()
        if name_of(holder) == "tc":
            holder = holder.getparent()
        if name_of(holder) == "sdtContent" and self._is_unfilled(holder.getparent()):
            self._add_prompt(paragraph)
        else:
            self.add(paragraph, style)

    def add(self, elements: Iterable[Any], style: str) -> None:
        for element in elements:
            match name_of(element):
                case "r":
                    self._add_run(element, self._reader.styles.look(style, child(element, "rPr")))
                case "pPr" | "del" | "moveFrom" | "sdtPr":
                    pass
                case "oMath" | "oMathPara":
                    self._line.add_apart(from_office(element))
                    if is_struck(element):
                        self._line.leave_out("struck-out passage")
                case "commentRangeStart":
                    self._line.start_range(attribute(element, "", "id"))
                case "commentRangeEnd":
                    self._line.end_range(attribute(element, "", "id"))
                case "sdt" if self._is_unfilled(element):
                    self._add_prompt(element)
                case "fldSimple" if not len(element):
                    add_from_code(self._line, attribute(element, "", "instr"), Look())
                case "subDoc":
                    self._line.leave_out("linked document")
                case _:
                    self.add(element, style)

    def _is_unfilled(self, control: Any) -> bool:
        return is_on(control, "sdtPr/showingPlcHdr") and child(control, "sdtPr/picture") is None

    def _add_prompt(self, holder: Any) -> None:
        if prompt := "".join(text.text or "" for text in holder.iter("{*}t")).strip():
            self._line.add_prompt(prompt)

    def _add_run(self, run: Any, look: Look) -> None:
        line = self._line
        for element in run:
            name = name_of(element)
            if name == "fldChar":
                self._turn_field(element, look)
            elif name == "instrText" and self._fields:
                self._fields[-1].code.append(element.text or "")
            elif name == "rPr" or look.hidden or (self._fields and self._is_swallowed()):
                pass
            elif name == "t":
                if not _is_own_mark(element):
                    line.add(element.text or "", look)
            elif name in _CHARACTERS:
                line.add(_CHARACTERS[name], look._replace(font=""))
            else:
                self._add_rarity(element, look)

    def _is_swallowed(self) -> bool:
        """Whether what comes is part of a field's code, or says again what its form does."""
        inner = self._fields[-1]
        inner.has_result = True
        return _form_value(inner.form) is not None or any(f.in_code for f in self._fields[-9:-1])

    def _turn_field(self, mark: Any, look: Look) -> None:
        kind = attribute(mark, "", "fldCharType")
        if kind == "begin":
            self._fields.append(_Field(child(mark, "ffData")))
        elif kind == "separate" and self._fields:
            self._fields[-1].in_code = False
        elif kind == "end" and self._fields:
            ended = self._fields.pop()
            if (value := _form_value(ended.form)) is not None:
                self._line.add_apart(value, look)
            elif not ended.has_result:
                add_from_code(self._line, "".join(ended.code), look)

    def _add_rarity(self, element: Any, look: Look) -> None:
        line, key = self._line, attribute(element, "", "id")
        match name := name_of(element):
            case "sym" | "symEx":
                with suppress(ValueError, OverflowError):
                    symbol = chr(int(attribute(element, "", "char"), 16))
                    line.add(symbol, look._replace(font=attribute(element, "", "font")))
            case "footnoteReference" | "endnoteReference" if not look.struck:
                following = element.getnext()
                own = following.text if following is not None and _is_own_mark(following) else ""
                self._reader.add_note(line, name.removesuffix("Reference"), key, own or "")
            case "commentReference":
                line.start_range(key)
                self._reader.add_comment(key)
            case "ruby":
                self.add(children(element, "rubyBase"), "")
                line.add(f"({words_of(child(element, 'rt'))})", look)
            case "AlternateContent":
                for choice in element[:1]:
                    self._add_run(choice, look)
            case "object":
                line.leave_out("embedded object")
            case "drawing" | "pict" | "contentPart":
                self._add_drawn(element)

    def _add_drawn(self, element: Any) -> None:
        reader, line = self._reader, self._line
        style = element.get("style", "")
        if is_true(attribute(element, "docPr", "hidden")) or "visibility:hidden" in style:
            return
        match name_of(element):
            case "txbxContent":
                self._floating += reader.blocks(element, self.part)
            case "txBody":
                self._floating.append(Paragraph(words_of(element, reader.draft)))
            case "textpath":  # WordArt, or a watermark.
                self._floating.append(Paragraph(element.get("string", "")))
            case "chart" | "relIds":
                self._floating += linked_blocks(reader.draft, reader.package, self.part, element)
            case "pic":
                frame = next(element.iterancestors("{*}inline", "{*}anchor"), None)
                alone = name_of(element.getparent()) == "graphicData"
                add_picture(line, element, child(frame, "docPr") if alone else None)
            case "imagedata" if len(element.attrib) > 1 or attribute(element, "", "id"):
                shape = element.getparent()
                sides = _SIDE_IN_POINTS.findall(shape.get("style", ""))
                line.add_picture(shape.get("alt", ""), map(float, sides))
            case "contentPart":  # Handwriting.
                line.add_picture()
            case "control":
                line.leave_out("embedded object")
            case _:
                for inner in element.iterchildren("{*}*"):
                    self._add_drawn(inner)


def _is_own_mark(text: Any) -> bool:
    """Whether it is what the author has typed in place of a note's number."""
    before = text.getprevious()
    return before is not None and is_true(attribute(before, "", "customMarkFollows"))


def _form_value(form: Any) -> str | None:
    """Of a check box or a drop-down list."""
    if (box := child(form, "checkBox")) is not None:
        return check_box(is_on(box, "default" if child(box, "checked") is None else "checked"))
    if (choices := child(form, "ddList")) is not None:
        chosen = integer(attribute(choices, "result") or attribute(choices, "default"))
        entries = children(choices, "listEntry")
        return attribute(entries[chosen], "") if 0 <= chosen < len(entries) else ""
    return None
