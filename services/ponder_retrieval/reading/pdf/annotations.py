"""Reads what lies over a page: the values of its form, typed text, notes and strike-outs."""

from collections.abc import Iterator
from ctypes import c_float
from dataclasses import dataclass, field, replace
from typing import Any

from pypdfium2 import raw

from ponder_retrieval.reading.office.symbols import check_box
from ponder_retrieval.reading.pdf.drawing import Drawing
from ponder_retrieval.reading.pdf.file import string_from
from ponder_retrieval.reading.pdf.page import Box, Run, Word

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_NO_NOTE = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_PICTURES = (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK)
_MOST_PAIRS = 20_000  # With more, they are the points of a plot.
_PASSWORD = 1 << 13
_USUAL_SIZE = 10.0


@dataclass
class Annotations:
    turns: int
    values: list[Run] = field(default_factory=list)
    notes: list[Run] = field(default_factory=list)
    strikes: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    attachments: int = 0


def annotations_of(page: Any, display: Any, turns: int) -> Annotations:
    """`turns` are those of the page's text, which values and strikes are taken to follow."""
    found = Annotations(turns)
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind not in _NO_NOTE and not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
                _add(found, annotation, kind, page.pdf.formenv, display)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def printed_check_boxes(drawing: Drawing, runs: list[Run], turns: int) -> Iterator[Run]:
    """A form that was printed to PDF has only their outlines, and a cross or a tick in some."""
    if len(drawing.squares) * len(drawing.marks) > _MOST_PAIRS:
        return
    ticked = {box for box in drawing.squares if any(box.holds(*m.middle) for m in drawing.marks)}
    words = [word.box for run in runs for word in run.words] if ticked else []
    for box in dict.fromkeys(drawing.squares):
        if any(box.touches(word, within=box.width) for word in words):
            yield from _set_in(box, turns, check_box(box in ticked))


def _add(found: Annotations, annotation: Any, kind: int, form: Any, display: Any) -> None:
    edges = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, edges)
    box = Box(*display.on_rect(edges.left, edges.bottom, edges.right, edges.top))
    contents = string_from(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if kind == raw.FPDF_ANNOT_WIDGET:
        size = c_float()
        raw.FPDFAnnot_GetFontSize(form, annotation, size)
        if box.width and box.height:
            found.values += _set_in(box, found.turns, _value(form, annotation), size.value)
    elif kind == raw.FPDF_ANNOT_FREETEXT:
        found.values += _set_in(box, found.turns, contents)
    elif contents.strip():
        found.notes.append(aside(f"Note: {contents}", box))
    elif kind in _PICTURES:
        found.pictures.append(box)
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.strikes += [
            b.turned(found.turns) for b in list(_marked(annotation, display)) or [box]
        ]
    found.attachments += kind == raw.FPDF_ANNOT_FILEATTACHMENT


def _value(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else None
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        state = string_from(raw.FPDFAnnot_GetStringValue, widget, b"AS")
        ticked = state != "Off" if state else raw.FPDFAnnot_IsChecked(form, widget)
        return check_box(bool(ticked))
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        # What is stored is a code, such as GB, and what is shown is its label.
        chosen = [
            string_from(raw.FPDFAnnot_GetOptionLabel, form, widget, at)
            for at in range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if raw.FPDFAnnot_IsOptionSelected(form, widget, at)
        ]
        return ", ".join(chosen) or string_from(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind is None:  # A field that the file does not list as part of a form.
        return string_from(raw.FPDFAnnot_GetStringValue, widget, b"V")
    if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    typed = kind == raw.FPDF_FORMFIELD_TEXTFIELD
    return string_from(raw.FPDFAnnot_GetFormFieldValue, form, widget) if typed else ""


def _set_in(shown: Box, turns: int, text: str, size: float = 0) -> list[Run]:
    """One run, whose words share the box. Where each stands is estimated from its length."""
    box = shown.turned(turns)
    size = round(min(size if size > 0 else _USUAL_SIZE, max(box.height, 4)), 1)
    baseline = box.top + size if box.height > 2.6 * size else box.middle[1] + 0.3 * size
    end = min(box.right, box.left + 0.55 * size * len(text) + 4)
    step = (end - box.left) / (len(text) + 1)
    words, left = [], box.left + min(2, step / 2)
    for word in text.split():
        right = left + step * len(word)
        words.append(Word(word, shown, left, right, baseline, size))
        left = right + step
    return [Run.of(words)] if words else []


def aside(text: str, box: Box) -> Run:
    """Words that belong to a place on the page, and are not set there."""
    place = (box, box.left, box.right, box.bottom, _USUAL_SIZE)
    run = Run.of([Word(word, *place) for word in text.split()])
    return replace(run, stands_alone=True, aside=True)


def _marked(annotation: Any, display: Any) -> Iterator[Box]:
    for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        q = raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, q)
        corners = (q.x1, q.y1), (q.x2, q.y2), (q.x3, q.y3), (q.x4, q.y4)
        yield Box.around(display.on_point(*corner) for corner in corners)
