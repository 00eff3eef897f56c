"""Keeps the words of a text layer that a person sees, and that are not struck out."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from PIL import Image, ImageStat

from ponder_retrieval.reading.pdf.drawing import Drawing
from ponder_retrieval.reading.pdf.layer import Layer, Placed
from ponder_retrieval.reading.pdf.page import Box, Word

_MAX_FILLS = 300
_LEAST_CONTRAST = 12


def visible(
    placed: list[Placed],
    layer: Layer,
    drawing: Drawing,
    page: Box,
    shown: Callable[[], Image.Image],
) -> list[Placed]:
    """The page is rendered only if a word may be hidden: by its colour, or by what covers it."""
    fills = sorted(drawing.fills, key=lambda fill: -fill[1].width * fill[1].height)[:_MAX_FILLS]
    placed = [each for each in placed if page.touches(each[1].box)]
    if not fills and not layer.has_faint_text():
        return placed
    painted = not all(layer.style(places[0]).unpainted for places, _ in placed)

    def is_seen(places: range, word: Word) -> bool:
        style, middle = layer.style(places[0]), word.box.middle
        if style.unpainted:  # OCR programs lay such text over a scan.
            on_scan = any(picture.holds(*middle) for picture in drawing.pictures)
            return on_scan or (not painted and _has_ink(shown(), page, word.box))
        turn = drawing.turns.get(style.address, 0)
        covered = any(later > turn and box.holds(*middle) for later, box in fills)
        return not (style.faint or covered) or _has_ink(shown(), page, word.box)

    return [each for each in placed if is_seen(*each)]


def _has_ink(image: Image.Image, page: Box, box: Box) -> bool:
    scale = image.width / page.width
    # The edges of its box may show a neighbour, or the edge of what covers it.
    margin = min(box.width, box.height) * scale / 5
    left, top = (edge * scale + margin for edge in box[:2])
    right, bottom = (edge * scale - margin + 1 for edge in box[2:])
    shades = ImageStat.Stat(image.crop((int(left), int(top), int(right), int(bottom)))).extrema
    return any(lightest - darkest > _LEAST_CONTRAST for darkest, lightest in shades)


def unstruck(placed: list[Placed], layer: Layer, lines: Sequence[Box]) -> tuple[list[Placed], int]:
    """Without the characters that a line goes through, and how many passages those were."""
    through = strikes([word for _, word in placed], lines)
    if not through:
        return placed, 0
    kept: list[Placed] = []
    passages, in_passage = 0, False
    for at, (places, word) in enumerate(placed):
        for struck, part in (
            _parts(places, layer, through[at]) if at in through else [(False, places)]
        ):
            passages += struck and not in_passage
            in_passage = struck
            if not struck:
                kept.append((part, word if part == places else layer.word(part)))
            elif kept:
                _close_gap(kept[-1][1], layer.word(part))
    return kept, passages


def _close_gap(before: Word, struck: Word) -> None:
    """So that what follows in its sentence is not taken for another column."""
    level = abs(struck.baseline - before.baseline) < 0.3 * before.size
    if level and abs(struck.left - before.right) < 0.5 * before.size:
        before.right = struck.right


def strikes(words: list[Word], lines: Sequence[Box]) -> dict[int, list[Box]]:
    """By the word's index. A chart's or a table's line goes on past the words that it crosses."""
    through: defaultdict[int, list[Box]] = defaultdict(list)
    across = sorted((line.middle[1], line) for line in lines if line.width > line.height)
    heights = [height for height, _ in across]
    crossed: defaultdict[Box, list[int]] = defaultdict(list)
    for at, word in enumerate(words if across else []):
        high, low = _band(word)
        for _, line in across[bisect_left(heights, high) : bisect_right(heights, low)]:
            if line.left < word.right and word.left < line.right and not word.turns:
                crossed[line].append(at)
    for line, found in crossed.items():
        under = [words[at] for at in found]
        left, right = min(word.left for word in under), max(word.right for word in under)
        inked = sum(min(w.right, line.right) - max(w.left, line.left) for w in under)
        overhang = max(left - line.left, line.right - right)
        if overhang < 0.8 * under[0].size and inked > 0.5 * line.width:
            for at in found:
                through[at].append(line)
    return through


def _band(word: Word) -> tuple[float, float]:
    return word.baseline - 0.48 * word.size, word.baseline - 0.15 * word.size


def _parts(places: range, layer: Layer, lines: list[Box]) -> Iterator[tuple[bool, range]]:
    def is_struck(at: int) -> bool:
        letter = layer.word(range(at, at + 1))
        high, low = _band(letter)  # A fraction's bar is level with the line, but not with this.
        return any(
            line.left < (letter.left + letter.right) / 2 < line.right
            and high <= line.middle[1] <= low
            and line.width > 0.9 * (letter.right - letter.left)
            for line in lines
        )

    for struck, stretch in groupby(places, is_struck):
        part = list(stretch)
        yield struck, range(part[0], part[-1] + 1)
