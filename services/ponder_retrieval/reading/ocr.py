"""Finds the words in an image, with RapidOCR and the PP-OCR models that its package holds."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import accumulate, pairwise
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ponder.errors import InvalidInput
from ponder.turns import LockInTurn

HOW_TO_INSTALL = 'To add OCR, run `pip install ".[ocr]"` in Ponder\'s checkout.'
ILLEGIBLE = (
    "Its text is not legible to OCR, which knows Latin, Chinese and Japanese script. "
    "Give a sharper copy, or one with a text layer."
)
MAX_PIXELS = 80_000_000
"""The pixels of one picture. In a PDF, a larger one costs only its page."""

# One image at a time, on half the cores at most, so that questions are still answered.
_ENGINE = LockInTurn()
_THREADS = min(4, max(1, (os.cpu_count() or 1) // 2))
# Lines are looked for in a smaller copy, and then read from the image itself.
_SEARCH_SIDE = 1280  # The shorter one.
_MAX_SEARCH_WIDTH = 3200
_STRIP, _OVERLAP, _MAX_STRIPS = 2304, 128, 60
_LEAST_CONTRAST = 24
_LINE_HEIGHT = 48  # As the model reads them.
_MAX_LINE_WIDTH = 100 * _LINE_HEIGHT
# The model's confidence. Shapes in photographs pass for a letter or two, but with less of it.
_LEGIBLE = 0.8
_SURE = 0.95
_CLOSE_SET = re.compile(r"(?=(?!1\d|\d1)[A-Za-z0-9]{2})")  # A 1 has room on both sides.

Corners = NDArray[np.float64]  # Four points in pixels, clockwise from where the text begins.


@dataclass(frozen=True)
class Line:
    """It is as tall as its type is large, with the baseline a fifth of the way up."""

    corners: Corners
    words: list[tuple[str, Corners]]


@dataclass(frozen=True)
class Recognised:
    lines: list[Line]
    angle: float  # Of the text, in radians clockwise.
    illegible: int  # How many lines of text were found and could not be read.


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_many_pixels()


def too_many_pixels() -> InvalidInput:
    return InvalidInput(f"It has an image over the limit of {MAX_PIXELS:,} pixels. Scale it down.")


def recognise(image: Image.Image) -> Recognised:
    """`image` is in RGB. Its text may be askew, on its side or upside down."""
    with _ENGINE:
        boxes = _the_right_way_up(image, _find_lines(image))
        readings = [_read_line(image, box) for box in boxes]
    lines = [line for line, confidence in readings if line.words and confidence >= _LEGIBLE]
    if not any(sure >= _SURE and _has_a_word(line) for line, sure in readings):
        lines = []
    long = [line.corners for line in lines if _aspect(line.corners) > 4]
    return Recognised(
        lines,
        angle=_usual_angle(long or [line.corners for line in lines]),
        illegible=_long([line for line, _ in readings]) - _long(lines),
    )


def _long(lines: list[Line]) -> int:
    return sum(_aspect(line.corners) > 8 for line in lines)


def _has_a_word(line: Line) -> bool:
    return any(re.search(r"\w.*\w.*\w|[\u3040-\u9fff]{2}", text) for text, _ in line.words)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.return_word_box": True,
            "Det.limit_type": "max",
            "Det.limit_side_len": _MAX_SEARCH_WIDTH,
            "Det.max_candidates": 3000,
            "EngineConfig.onnxruntime.intra_op_num_threads": _THREADS,
        }
    )


def _find_lines(image: Image.Image) -> list[Corners]:
    """The model finds nothing in a very long image, so it is shown a strip at a time."""
    scale = min(1.5, _SEARCH_SIDE / min(image.size), _MAX_SEARCH_WIDTH / image.width)
    width, height = (max(32, round(side * scale / 32) * 32) for side in image.size)
    if height > _MAX_STRIPS * _STRIP:
        raise InvalidInput("It has an image that is too long for OCR. Split it.")
    smaller = image.resize((width, height), Image.Resampling.BILINEAR)
    boxes: list[Corners] = []
    for start in range(0, height, _STRIP):
        top, bottom = max(0, start - _OVERLAP), min(height, start + _STRIP + _OVERLAP)
        found = (
            box + np.array([0, top]) for box in _find_in(smaller.crop((0, top, width, bottom)))
        )
        boxes += (box for box in found if start <= box[:, 1].mean() < start + _STRIP)
    return [box * np.divide(image.size, smaller.size) for box in boxes]


def _find_in(strip: Image.Image) -> list[Corners]:
    """Without its blank margins, which take time, and among which it can miss a lone word."""
    grey = np.asarray(strip.convert("L"), np.int16)
    down, across = np.nonzero(abs(grey - grey[0, 0]) > _LEAST_CONTRAST)
    if not down.size:
        return []
    corner = np.maximum(0, [across.min() - 64, down.min() - 64]) // 32 * 32
    end = np.minimum(strip.size, np.array([across.max() + 96, down.max() + 96]) // 32 * 32)
    inked = strip.crop((*corner, *end))
    found = _engine()(inked, use_det=True, use_cls=False, use_rec=False).boxes
    return [] if found is None else list(found + corner)


def _the_right_way_up(image: Image.Image, boxes: list[Corners]) -> list[Corners]:
    """The boxes tell whether text runs across or down, and a model votes on which way."""
    if sum(map(_aspect, boxes)) < sum(1 / _aspect(box) for box in boxes):
        across = _find_lines(image.transpose(Image.Transpose.ROTATE_90))  # It finds these better.
        boxes = [np.column_stack([image.width - box[:, 1], box[:, 0]]) for box in across]
    longest = sorted(boxes, key=_aspect)[-12:]
    starts = [_cut_out(image, box)[:, : 4 * _LINE_HEIGHT] for box in longest]
    votes = _engine().cls_and_rotate(starts)[1].cls_res if starts else []
    if sum(weight for label, weight in votes if label == "180") > len(votes) / 4:
        turned = [np.roll(box, 2, axis=0) for box in boxes]
        tried = sorted(range(len(boxes)), key=lambda at: _aspect(boxes[at]))[-3:]
        boxes = max(boxes, turned, key=lambda way: sum(_read_line(image, way[n])[1] for n in tried))
    # What still stands on end is a label along an edge, which reads upwards.
    return [np.roll(box, 1, axis=0) if _aspect(box) < 0.4 else box for box in boxes]


def _read_line(image: Image.Image, box: Corners) -> tuple[Line, float]:
    cut = _cut_out(image, box)
    read = _engine().recognize_txt([cut])
    grey = cut.mean(axis=2)
    contrast = abs(grey - np.median(grey))
    ink = contrast > 0.4 * contrast.max()
    top, foot = _capitals_in(ink)
    words = _words(read.txts[0], read.word_results[0], ink[top:foot].any(axis=0))
    # The model's box is loose by a varying amount, and the letters tell the size of their type.
    above, below = np.divide([1.16 * top - 0.16 * foot, 1.29 * foot - 0.29 * top], _LINE_HEIGHT)
    placed = [(text, _part(box, start, end, above, below)) for text, start, end in words]
    return Line(_part(box, 0, 1, above, below), placed), read.scores[0]


def _capitals_in(ink: NDArray[np.bool_]) -> tuple[int, int]:
    """The rows of their tops and of the baseline. Other lines may reach in at the edges."""
    amounts = ink.sum(axis=1) - ink.sum(axis=1).min()
    top = foot = _LINE_HEIGHT // 2
    usual = np.median(amounts[top - 5 : top + 6])
    while top > 0 and amounts[top - 1] > 0.04 * usual:
        top -= 1
    while foot < _LINE_HEIGHT and amounts[foot] > 0.4 * usual:
        foot += 1
    return (top, foot) if foot - top > _LINE_HEIGHT / 4 else (10, _LINE_HEIGHT - 12)


def _words(text: str, places: Any, inked: NDArray[np.bool_]) -> Iterator[tuple[str, float, float]]:
    """With their ends, as fractions of the line. The model tells roughly where each letter is."""
    letters, width = "".join(text.split()), len(inked)
    columns = (at for stretch in places.word_cols for at in stretch)
    stops = [0, *(int((at + 0.5) / places.line_txt_len * width) for at in columns), width]
    gaps = [_widest_gap(inked, start, end) for start, end in pairwise(stops)]
    starts = [0, *accumulate(map(len, text.split()))]
    starts = sorted({*starts, *_missed_spaces(letters, starts[1:-1], [b - a for a, b in gaps])})
    for start, end in pairwise(starts):
        left = gaps[start][1]
        yield letters[start:end], left / width, max(left, gaps[end][0]) / width


def _missed_spaces(letters: str, spaces: list[int], gaps: list[int]) -> Iterator[int]:
    """Where a gap is as wide as the line's spaces. The model now and then runs words together."""
    if len(spaces) > 2:
        least = max(0.9 * median(gaps[at] for at in spaces), _LINE_HEIGHT / 6)
        pairs = (found.start() + 1 for found in _CLOSE_SET.finditer(letters))
        yield from (at for at in pairs if gaps[at] >= least)


def _widest_gap(inked: NDArray[np.bool_], start: int, end: int) -> tuple[int, int]:
    marks = [start - 1, *(start + np.flatnonzero(inked[start:end])).tolist(), end]
    before, after = max(pairwise(marks), key=lambda pair: pair[1] - pair[0])
    return before + 1, after


def _part(box: Corners, start: float, end: float, top: float, bottom: float) -> Corners:
    shares = np.array([[start, top], [end, top], [end, bottom], [start, bottom]])
    return np.asarray(box[0] + shares @ [box[1] - box[0], box[3] - box[0]])


def _cut_out(image: Image.Image, box: Corners) -> NDArray[np.uint8]:
    width = min(_MAX_LINE_WIDTH, max(8, round(_aspect(box) * _LINE_HEIGHT)))
    # Straightening does not smooth, so a tall line is cut out large and then scaled down.
    times = min(4, max(1, round(math.dist(box[0], box[3]) / _LINE_HEIGHT)))
    size, corners = (width * times, _LINE_HEIGHT * times), box[[0, 3, 2, 1]].ravel().tolist()
    line = image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    return np.asarray(line.reduce(times))[:, :, ::-1]


def _aspect(box: Corners) -> float:
    return max(1.0, math.dist(box[0], box[1])) / max(1.0, math.dist(box[0], box[3]))


def _usual_angle(boxes: list[Corners]) -> float:
    if not boxes:
        return 0.0
    directions = [complex(*(box[1] - box[0])) for box in boxes]
    roughly = sum(directions) or 1
    return float(np.angle(roughly) + median(np.angle(np.divide(directions, roughly))))
