"""Gathers what one page of a PDF shows."""

from functools import cache
from typing import Any

from ponder_retrieval.reading import ocr
from ponder_retrieval.reading.office.symbols import UNKNOWN
from ponder_retrieval.reading.pdf.annotations import annotations_of, aside, printed_check_boxes
from ponder_retrieval.reading.pdf.descriptions import descriptions_of
from ponder_retrieval.reading.pdf.direction import RIGHT_TO_LEFT, in_logical_order, runs_leftward
from ponder_retrieval.reading.pdf.drawing import Drawing, display_of, drawing_of
from ponder_retrieval.reading.pdf.file import File, oversized_pictures, render
from ponder_retrieval.reading.pdf.layer import layer_of
from ponder_retrieval.reading.pdf.page import Box, Page, Run, level, runs_of
from ponder_retrieval.reading.pdf.scans import scanned
from ponder_retrieval.reading.pdf.seen import unstruck, visible

_OCR_DOTS_A_POINT = 200 / 72
_OCR_WIDTHS = 1200, 3400  # For pages that give their size in pixels, or as that of a stamp.
_STAMP_CHARACTERS = 300  # A scan may carry as much text: a number, a date, a court's notice.
_TITLE_CHARACTERS = 40
_LEAST_PICTURE = 36
_MAX_SHADES = 300


def extract(file: File, number: int) -> Page:
    """OCR runs here if the page needs it, once PDFium is free for other threads."""
    with file.page(number) as source:
        page = _page(source)
        if page.needs_ocr and oversized_pictures(source):
            page.needs_ocr, page.too_large_for_ocr = False, True
        if not (page.needs_ocr and ocr.is_installed()):
            return page
        narrowest, widest = _OCR_WIDTHS
        image = render(source, min(max(page.width * _OCR_DOTS_A_POINT, narrowest), widest))
    return scanned(page, image)


def _page(source: Any) -> Page:
    page, display = Page(*source.get_size()), display_of(source)
    whole, drawing = Box(0, 0, page.width, page.height), drawing_of(source, display)
    with layer_of(source, display) as layer:
        over = annotations_of(source, display, layer.turns)
        page.rules = [rule.turned(layer.turns) for rule in drawing.rules]
        page.shades = [box.turned(layer.turns) for _, box in drawing.fills[:_MAX_SHADES]]
        shown = cache(lambda: render(source, 1.5 * page.width))
        placed = [] if layer.is_garbled else visible(layer.words(), layer, drawing, whole, shown)
        placed, struck = unstruck(placed, layer, page.rules + over.strikes)
        has_leftward = RIGHT_TO_LEFT.search(layer.characters)
        if placed and has_leftward:
            page.runs = list(in_logical_order(placed, layer))
        else:
            page.runs = runs_of(word for _, word in placed)
    page.values = over.values or list(printed_check_boxes(drawing, page.runs, layer.turns))
    page.notes = over.notes
    page.pictures = _pictures(drawing.pictures + over.pictures, whole, page.runs)
    page.needs_ocr = layer.is_garbled or (not struck and _may_be_scanned(page.runs, drawing, whole))
    if page.pictures and not page.needs_ocr:
        described = zip(descriptions_of(source), page.pictures, strict=False)
        alt_texts = [aside(text, box) for text, box in described if text.split()]
        page.notes, page.pictures = page.notes + alt_texts, page.pictures[len(alt_texts) :]
    page.left_out["struck-out passage"] = struck
    page.left_out["embedded object"] = over.attachments
    page.left_out["symbol"] = _unknown_symbols(page.runs)
    if not layer.turns and len(drawing.dots) <= len(page.runs):
        _add_bullets(page.runs, drawing.dots)
    if has_leftward and runs_leftward(layer.characters):
        _mirror(page)
    return page


def _may_be_scanned(runs: list[Run], drawing: Drawing, whole: Box) -> bool:
    """Or printed with its letters as outlines."""
    if not runs:
        return bool(drawing.pictures or drawing.paths)
    covered = sum(box.width * box.height for box in drawing.pictures) / whole.width / whole.height
    side = min(whole.width, whole.height)
    inner = Box(side / 10, side / 10, whole.right - side / 10, whole.bottom - side / 10)
    typed = sum(len(run.text) for run in runs if inner.holds(*run.words[0].box.middle))
    # A slide also has few words, on a picture that fills it.
    sparse = typed < (_STAMP_CHARACTERS if whole.height > whole.width else _TITLE_CHARACTERS)
    return sparse and (covered > 0.4 or drawing.paths - len(drawing.rules) > 400)


def _pictures(boxes: list[Box], whole: Box, runs: list[Run]) -> list[Box]:
    """Strips are joined. What is tiny is decoration, and so is the ground of the page's text."""
    joined: list[Box] = []
    for box in filter(whole.touches, boxes):
        if joined and joined[-1].touches(box, within=1):
            joined[-1] = joined[-1].joined(box)
        else:
            joined.append(box)

    def is_ground(box: Box) -> bool:
        over = sum(len(run.text) for run in runs if box.holds(*run.words[0].box.middle))
        return over >= _STAMP_CHARACTERS

    large = [box for box in joined if min(box.width, box.height) >= _LEAST_PICTURE]
    return [box for box in large if not is_ground(box)]


def _unknown_symbols(runs: list[Run]) -> int:
    """One that stands alone before the words of a line is its bullet."""
    for run, after in zip(runs, [*runs[1:], None], strict=False):
        item = run.text[2:] or (after.text if after and level(run, after) else "")
        if run.words[0].text == UNKNOWN and item[:1].isalnum():
            run.words[0].text, run.text = "•", f"•{run.text[1:]}"
    return sum(run.text.count(UNKNOWN) for run in runs)


def _add_bullets(runs: list[Run], dots: list[Box]) -> None:
    """Browsers draw them as shapes."""
    for run in runs if dots else []:
        left, line, size = run.left, run.baseline, run.size
        before = Box(left - 1.5 * size, line - 0.55 * size, left - 0.3 * size, line - 0.1 * size)
        if run.text[0].isalpha() and any(before.holds(*dot.middle) for dot in dots):
            run.text = f"• {run.text}"


def _mirror(page: Page) -> None:
    """So that its lines, columns and tables begin at the left, as the layout expects."""
    for boxes in (page.rules, page.shades):
        boxes[:] = [box._replace(left=-box.right, right=-box.left) for box in boxes]
    for run in page.runs + page.values:
        run.left, run.right = -run.right, -run.left
        for word in run.words:
            word.left, word.right = -word.right, -word.left
