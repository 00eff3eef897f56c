"""Finds what a page draws besides text: its rules, fills and pictures."""

from collections.abc import Iterator
from ctypes import addressof, c_float, c_int
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from pypdfium2 import PdfMatrix, raw

from ponder_retrieval.reading.pdf.page import Box

_THIN = 2.5
_SHORT = 3
_DOT = 7
_LETTER = 15
# A path or a page with more is a plot or a map, and its lines are no table's.
_MAX_SEGMENTS = 2000
_MAX_PATHS = 20_000
_MAX_DEPTH = 15

Point = tuple[float, float]


@dataclass
class Drawing:
    rules: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    fills: list[tuple[int, Box]] = field(default_factory=list)  # Each with its turn to be drawn.
    turns: dict[int, int] = field(default_factory=dict)  # Those of text objects, by address.
    squares: list[Box] = field(default_factory=list)  # Outlined, and about as large as a letter.
    marks: list[Box] = field(default_factory=list)  # Other shapes of that size.
    dots: list[Box] = field(default_factory=list)
    paths: int = 0


def display_of(page: Any) -> Any:
    """The matrix from the file's own coordinates to the page as it is displayed."""
    left, bottom, right, top = page.get_bbox()
    return {
        0: PdfMatrix(1, 0, 0, -1, -left, top),
        90: PdfMatrix(0, 1, 1, 0, -bottom, -left),
        180: PdfMatrix(-1, 0, 0, 1, right, -bottom),
        270: PdfMatrix(0, -1, -1, 0, top, right),
    }[page.get_rotation()]


def drawing_of(page: Any, display: Any) -> Drawing:
    drawing = Drawing()
    count = raw.FPDFPage_CountObjects(page)
    things = (raw.FPDFPage_GetObject(page.raw, at) for at in range(count))
    for turn, (thing, kind, matrix) in enumerate(_flattened(things, display)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawing.turns[addressof(thing.contents)] = turn
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            drawing.pictures.append(_bounds(thing, matrix))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            drawing.paths += 1
            if drawing.paths <= _MAX_PATHS:
                _add_path(drawing, thing, matrix, turn)
    return drawing


def _flattened(things: Iterator[Any], matrix: Any, depth: int = 0) -> Iterator[Any]:
    for thing in things:
        kind = raw.FPDFPageObj_GetType(thing)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield thing, kind, matrix
        elif depth < _MAX_DEPTH:
            count = raw.FPDFFormObj_CountObjects(thing)
            inner = map(raw.FPDFFormObj_GetObject, [thing] * count, range(count))
            yield from _flattened(inner, _matrix(thing).multiply(matrix), depth + 1)


def _add_path(drawing: Drawing, path: Any, matrix: Any, turn: int) -> None:
    whole = _bounds(path, matrix)
    if _is_rule(whole):
        drawing.rules.append(whole)
        return
    if max(whole.width, whole.height) < _DOT and abs(whole.width - whole.height) < 0.5:
        drawing.dots.append(whole)
    if max(whole.width, whole.height) < 4 or raw.FPDFPath_CountSegments(path) > _MAX_SEGMENTS:
        return
    filled, stroked = c_int(), c_int()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    stretches = list(_straight_stretches(path, _matrix(path).multiply(matrix)))
    if max(whole.width, whole.height) < _LETTER and abs(whole.width - whole.height) < 4:
        sides = [Box.around(side) for corners in stretches for side in pairwise(corners)]
        if not sides or not all(min(side.width, side.height) < 0.1 for side in sides):
            drawing.marks.append(whole)
            return
        if stroked and len(sides) > 2:
            drawing.squares.append(whole)
            return
    for corners in stretches:
        if stroked:
            drawing.rules += filter(_is_rule, map(Box.around, pairwise(corners)))
        if filled and len(corners) > 3:
            if _is_rule(box := Box.around(corners)):
                drawing.rules.append(box)
            else:
                drawing.fills.append((turn, box))


def _straight_stretches(path: Any, matrix: Any) -> Iterator[list[Point]]:
    corners: list[Point] = []
    x, y = c_float(), c_float()
    for at in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        if raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            if len(corners) > 1:
                yield corners
            corners = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        corners.append(matrix.on_point(x.value, y.value))
    if len(corners) > 1:
        yield corners


def _is_rule(box: Box) -> bool:
    return min(box.width, box.height) <= _THIN and max(box.width, box.height) > _SHORT


def _bounds(thing: Any, matrix: Any) -> Box:
    edges = c_float(), c_float(), c_float(), c_float()
    raw.FPDFPageObj_GetBounds(thing, *edges)
    return Box(*matrix.on_rect(*(edge.value for edge in edges)))


def _matrix(thing: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(thing, matrix)
    return PdfMatrix.from_raw(matrix)
