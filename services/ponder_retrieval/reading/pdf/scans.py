"""Sets what OCR finds on a page, as runs like those of a text layer."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import median

import numpy as np
from PIL import Image

from ponder_retrieval.reading import ocr
from ponder_retrieval.reading.pdf.cells import is_figure
from ponder_retrieval.reading.pdf.ink import lines_in
from ponder_retrieval.reading.pdf.page import Box, Page, Run, Word, rows_of
from ponder_retrieval.reading.pdf.seen import strikes


def scanned(page: Page, image: Image.Image) -> Page:
    """The page with the words that its image shows. Those that it already has are more exact."""
    found = ocr.recognise(image)
    scale = page.width / image.width
    known = [word.box for run in page.runs + page.values for word in run.words]
    runs = [run for line in found.lines for run in _runs(line, found.angle, scale, known)]
    page = replace(page, needs_ocr=False)
    if found.illegible > (0 if runs else 2) + len(page.runs):
        page.left_out["illegible line"] = found.illegible
    if not runs:
        return page
    rules = lines_in(image, found.angle, scale, _usual_size(runs))
    runs, struck = _unstruck(runs, rules)
    page.left_out["struck-out passage"] += struck
    _align(runs)
    middles = [run.words[0].box.middle for run in runs]
    # What was typed on a crooked or sideways scan does not line up with it, and comes after it.
    typed = page.runs if abs(found.angle) < 0.02 else []
    apart = [replace(run, turns=1) for run in page.runs if not typed or run.turns]
    upright = runs + [run for run in typed if not run.turns]
    return replace(
        page,
        runs=[run for row in rows_of(upright) for run in row] + apart,
        rules=rules,
        pictures=[box for box in page.pictures if not any(box.holds(*at) for at in middles)],
        read_by_ocr=True,
    )


def _runs(line: ocr.Line, angle: float, scale: float, known: list[Box]) -> list[Run]:
    cos, sin = math.cos(angle), math.sin(angle)
    upright = np.array([[cos, -sin], [sin, cos]]) * scale
    size = math.dist(line.corners[0], line.corners[3]) * scale
    along, down = (line.corners[1] - line.corners[0]) @ upright
    baseline = float((line.corners @ upright)[:, 1].mean()) + 0.3 * size
    groups: list[list[Word]] = []
    for text, corners in line.words:
        box = Box.around((corners * scale).tolist())
        if any(other.holds(*box.middle) or box.holds(*other.middle) for other in known):
            continue
        left, _, right, _ = Box.around((corners @ upright).tolist())
        word = Word(text, box, left, right, baseline, size, turns=int(abs(down) > abs(along)))
        if groups and (gap := left - groups[-1][-1].right) < 1.1 * size:
            word.apart = gap > (0.3 if groups[-1][-1].text[-1].isdigit() else 0.45) * size
            groups[-1].append(word)
        else:
            groups.append([word])
    return [Run.of(group) for group in groups]


def _unstruck(runs: list[Run], rules: list[Box]) -> tuple[list[Run], int]:
    words = [word for run in runs for word in run.words]
    passages, last = 0, -2
    for at, lines in sorted(strikes(words, rules).items()):
        text = _what_stands(words[at], lines)
        if text != words[at].text:
            words[at].text, passages, last = text, passages + (at > last + 1), at
    kept = ([word for word in run.words if word.text] for run in runs)
    return [Run.of(words) for words in kept if words], passages


def _what_stands(word: Word, lines: list[Box]) -> str:
    """Letters that touch also make short lines, so only a whole word or leading digits go."""
    step = (word.right - word.left) / len(word.text)
    places = (word.left + (at + 0.5) * step for at in range(len(word.text)))
    long = [line for line in lines if line.width > 1.25 * word.size]
    struck = list(takewhile(lambda x: any(line.left < x < line.right for line in long), places))
    gone, rest = word.text[: len(struck)], word.text[len(struck) :]
    whole = any(map(str.isalnum, gone)) and not any(map(str.isalnum, rest))
    return rest if whole or is_figure(gone) else word.text


def _usual_size(runs: list[Run]) -> float:
    return median([run.size for run in runs for _ in run.words] or [1])


def _align(runs: list[Run]) -> None:
    """Lines that begin at one margin are found a little to either side of it."""
    margin = -math.inf
    for run in sorted(runs, key=lambda run: run.left):
        margin = run.left if run.left - margin > 0.6 * run.size else margin
        run.left = margin


def settle_sizes(pages: Sequence[Page]) -> None:
    """OCR's sizes vary with the letters in a line, so all that are near the usual one become it."""
    runs = [run for page in pages if page.read_by_ocr for run in page.runs]
    usual = _usual_size(runs)
    for run in runs:
        steps = round(math.log(run.size / usual, 1.25)) if run.size > 1.2 * usual else 0
        size = round(usual * 1.25**steps if run.size > 0.55 * usual else 0.5 * usual, 1) or 0.1
        run.size = size
        for word in run.words:
            word.size = size
