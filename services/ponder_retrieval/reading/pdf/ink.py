"""Finds the straight lines in a scan: a table's rules, and those that strike words out."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from ponder_retrieval.reading.pdf.page import Box

_PIXELS_A_SIZE = 26  # The image is scaled so that its usual type is this large.
_MAX_PIXELS = 8_000_000
_THIN = 3  # On either side of a line, this far off is paper.
_DARKER = 45
_SHORTEST_ACROSS, _SHORTEST_DOWN = 1.25, 1.8  # In sizes of type. Letters have shorter strokes.
_MOST_LINES = 20_000


def lines_in(image: Image.Image, angle: float, scale: float, size: float) -> list[Box]:
    """Turned upright, in points. `scale` is points to a pixel, and `size` that of the text."""
    zoom = min(_PIXELS_A_SIZE * scale / size, math.sqrt(_MAX_PIXELS / image.width / image.height))
    grey = image.convert("L").resize([max(1, round(side * zoom)) for side in image.size])
    upright = grey.rotate(math.degrees(angle), Image.Resampling.BILINEAR, True, fillcolor=255)
    paper = upright.reduce(8).filter(ImageFilter.MaxFilter(3)).resize(upright.size)
    ink = np.asarray(paper, np.int16) - np.asarray(upright) > _DARKER
    # The image was turned about its middle, and its words about its corner.
    middle = complex(*grey.size) / 2 * complex(math.cos(angle), -math.sin(angle))
    corner, unit = middle - complex(*upright.size) / 2, scale / zoom
    across = _strokes(ink, _SHORTEST_ACROSS * size / unit)
    down = _strokes(ink.T, _SHORTEST_DOWN * size / unit)
    boxes = np.vstack([across[:, [1, 0, 2, 0]], down[:, [0, 1, 0, 2]]])
    placed = (boxes + [corner.real, corner.imag] * 2) * unit
    return [Box(*edges) for edges in placed[:_MOST_LINES].tolist()]


def _strokes(ink: NDArray[np.bool_], shortest: float) -> NDArray[np.intp]:
    """The row, start and end of each long stretch of ink that is thin for much of its way."""
    padded = np.pad(ink, ((_THIN, _THIN), (1, 1)))
    inner = padded[_THIN:-_THIN]
    thin = np.cumsum(inner & ~padded[: -2 * _THIN] & ~padded[2 * _THIN :], axis=1, dtype=np.int32)
    rows, edges = np.nonzero(np.diff(inner))
    rows, starts, ends = rows[::2], edges[::2], edges[1::2]
    lengths = ends - starts
    kept = (lengths >= shortest) & (thin[rows, ends] - thin[rows, starts] > 0.2 * lengths)
    return np.column_stack([rows, starts, ends])[kept]
