"""Shows a page as an image, with where each of its words stands."""

import io
from contextlib import closing
from dataclasses import dataclass

from PIL import Image

from ponder.errors import InvalidInput
from ponder_retrieval.reading.pdf.extraction import extract
from ponder_retrieval.reading.pdf.file import File, render
from ponder_retrieval.reading.pdf.layout import lines_of, with_ruled_tables
from ponder_retrieval.reading.pdf.page import Box, Page
from ponder_retrieval.reading.pdf.scans import settle_sizes

_WIDTH = 1400
_MAX_HEIGHT = 16_000  # WebP holds little more.


@dataclass(frozen=True)
class Word:
    """Its edges are fractions of the image. A word that a line's end breaks is two of these."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class PageView:
    image: bytes
    media_type: str
    pages: int
    words: list[Word]


def view_page(content: bytes, number: int) -> PageView:
    with closing(File(content)) as file:
        check_number(number, file.pages)
        with file.page(number) as source:
            image = render(source, _WIDTH)
        return view_of(image, extract(file, number), file.pages)


def check_number(number: int, pages: int) -> None:
    if not 1 <= number <= pages:
        raise InvalidInput(f"It has no page {number}. Ask for one from 1 to {pages}.")


def view_of(image: Image.Image, page: Page, pages: int) -> PageView:
    settle_sizes([page])
    lines = lines_of(with_ruled_tables(page), page)
    words = [Word(w.text, *_fractions(w.box, page)) for line in lines for w in line.words]
    image.thumbnail((_WIDTH, _MAX_HEIGHT))
    saved = io.BytesIO()
    image.save(saved, "WEBP", quality=85, method=1)
    return PageView(saved.getvalue(), "image/webp", pages, words)


def _fractions(box: Box, page: Page) -> list[float]:
    sides = [page.width, page.height] * 2
    return [round(min(max(edge / side, 0), 1), 4) for edge, side in zip(box, sides, strict=True)]
