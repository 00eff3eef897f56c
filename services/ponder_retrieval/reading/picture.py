"""Reads the words in a scan, a photograph or a screenshot.

It needs the `ocr` extra. That knows Latin, Chinese and Japanese script, and turns pages upright. It
cannot tell raised digits from others, so 10⁶ becomes 106. It takes a few seconds a page, so a
folder's pictures are sent last. A picture that gives no words is `skipped`, and fails a command
only if it was named.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, ImageStat

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading import ocr
from ponder_retrieval.reading.checking import NO_TEXT
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import check_pages
from ponder_retrieval.reading.pdf.page import Page
from ponder_retrieval.reading.pdf.scans import scanned
from ponder_retrieval.reading.pdf.viewing import PageView, check_number, view_of
from ponder_retrieval.reading.pdf.writing import write

# Some of Pillow's other formats run a program to open a file.
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "AVIF")
_MAX_PIXELS = 5_000_000_000
_WIDTH = 595  # The layout is measured in points, so a picture is taken to be as wide as A4.


def read(content: bytes) -> Document:
    with _opened(content) as (file, count):
        if not ocr.is_installed():
            raise InvalidInput(f"It is a picture, which takes OCR to read. {ocr.HOW_TO_INSTALL}")
        pages = [_page(_as_shown(file, index)) for index in range(count)]
    if not any(page.runs for page in pages):
        if any(page.left_out["illegible line"] for page in pages):
            raise InvalidInput(ocr.ILLEGIBLE)
        raise InvalidInput(NO_TEXT)
    draft = Draft()
    draft.warn("It was read by OCR, which can misread.")
    return write(draft, pages)


def view_page(content: bytes, number: int) -> PageView:
    with _opened(content) as (file, count):
        check_number(number, count)
        image = _as_shown(file, number - 1)
    return view_of(image, _page(image), count)


@contextmanager
def _opened(content: bytes) -> Iterator[tuple[Image.Image, int]]:
    """With how many pages it has. Other formats' frames are an animation, or previews."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as file:
            count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
            check_pages(count)
            _check_sizes(file, count)
            yield file, count
    except Image.DecompressionBombError as error:
        raise ocr.too_many_pixels() from error


def _check_sizes(file: Image.Image, count: int) -> None:
    """Before any is unpacked."""
    pixels = 0
    for index in range(count):
        file.seek(index)
        ocr.check_pixels(*file.size)
        pixels += file.width * file.height
    if pixels > _MAX_PIXELS:
        raise InvalidInput(f"Its pages are over the limit of {_MAX_PIXELS:,} pixels. Split it.")


def _as_shown(file: Image.Image, index: int) -> Image.Image:
    file.seek(index)
    image = ImageOps.exif_transpose(file)
    if image.mode.startswith(("I", "F")):  # Converting would clip these to their darkest shades.
        image = image.convert("F")
        lightest = max(1.0, float(np.asarray(image).max()))
        image = image.point(lambda shade: shade * (255 / lightest))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, _backdrop(image)), image)
    across, down = map(float, file.info.get("dpi", (1, 1)))
    if 1.5 * down < across < 2.5 * down:  # A fax's dots are twice as tall as they are wide.
        return image.convert("RGB").resize((image.width, round(image.height * across / down)))
    return image.convert("RGB")


def _backdrop(image: Image.Image) -> str:
    """White, unless everything on it would be white too."""
    shades = ImageStat.Stat(image.convert("L"), mask=image.getchannel("A"))
    return "black" if shades.extrema[0][0] > 200 else "white"


def _page(image: Image.Image) -> Page:
    page = Page(_WIDTH, _WIDTH * image.height / image.width)
    return scanned(page, image) if ocr.is_installed() else page
