"""Opens a PDF with PDFium, and takes turns at it with other threads."""

import math
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from dataclasses import dataclass
from typing import Any

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from ponder.errors import InvalidInput
from ponder.turns import LockInTurn
from ponder_retrieval.reading import ocr
from ponder_retrieval.reading.limits import check_pages, check_unpacked

_PDFIUM = LockInTurn()  # It is not thread-safe, even across documents.
_DEFLATED = re.compile(rb">>\s*stream\r?\n(?=x)")
_NEVER_UNPACKED = re.compile(rb"/(?:Subtype\s*/Image|Type\s*/EmbeddedFile)\b")
_STEP = 2**12  # Deflate unpacks this to 4 MiB at most.
_MAX_RENDERED_PIXELS = 16_000_000
_MAX_RENDERED_HEIGHT = 30_000


@dataclass(frozen=True)
class Bookmark:
    name: str
    page: int
    level: int


class File:
    def __init__(self, content: bytes) -> None:
        _check_streams(content)
        with _PDFIUM:
            self._pdf = _open(content)
            self.pages = len(self._pdf)
            self.attachments: int = self._pdf.count_attachments()
            self.is_scripted_form: bool = self._pdf.get_formtype() == raw.FORMTYPE_XFA_FULL

    def close(self) -> None:
        with _PDFIUM:
            self._pdf.close()

    @contextmanager
    def page(self, number: int) -> Iterator[Any]:
        """No other thread can use PDFium meanwhile."""
        with _PDFIUM, closing(self._pdf[number - 1]) as page:
            yield page

    def title(self) -> str:
        with _PDFIUM, suppress(UnicodeDecodeError):
            return str(self._pdf.get_metadata_value("Title").strip())
        return ""

    def dates(self) -> list[str]:
        """When it was made, and then when it was changed, which signing it does too."""
        with _PDFIUM, suppress(UnicodeDecodeError):
            noted = map(self._pdf.get_metadata_value, ("CreationDate", "ModDate"))
            return [re.sub(r"^(?:D:)?(\d{8}).*", r"\1", each) for each in noted]
        return []

    def bookmarks(self) -> list[Bookmark]:
        with _PDFIUM:
            return list(_bookmarks(self._pdf))


def render(page: Any, width: float) -> Image.Image:
    """As it is displayed, so many pixels wide unless that would be vast."""
    for picture in oversized_pictures(page):
        raw.FPDFPageObj_SetIsActive(picture, False)
    across, down = page.get_size()
    most = min(math.sqrt(_MAX_RENDERED_PIXELS / (across * down)), _MAX_RENDERED_HEIGHT / down)
    with closing(page.render(scale=min(width / across, most))) as bitmap:
        image: Image.Image = bitmap.to_pil().convert("RGB")
    return image


def oversized_pictures(page: Any) -> list[Any]:
    """They are never unpacked."""
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    return [picture for picture in pictures if math.prod(picture.get_px_size()) > ocr.MAX_PIXELS]


def string_from(get: Callable[..., int], *of: Any) -> str:
    """PDFium is asked for a string's length, and then for the string."""
    buffer = create_string_buffer(get(*of, None, 0))
    get(*of, cast(buffer, POINTER(c_ushort)), len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _open(content: bytes) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InvalidInput("It is encrypted. Save a copy without the password.") from error
        raise
    with ExitStack() as unless_fit:
        unless_fit.callback(pdf.close)
        check_pages(len(pdf))
        pdf.init_forms()
        if pdf.formenv:
            raw.FPDF_RemoveFormFieldHighlight(pdf.formenv)
        unless_fit.pop_all()
    return pdf


def _check_streams(content: bytes) -> None:
    """PDFium unpacks a stream whole, however large, so each is measured here first."""
    for stream in _DEFLATED.finditer(content):
        described = content[max(0, stream.start() - 1024) : stream.start()].rpartition(b"obj")[2]
        if _NEVER_UNPACKED.search(described):
            continue
        inflater, at, size = zlib.decompressobj(), stream.end(), 0
        with suppress(zlib.error):
            while not inflater.eof and at < len(content):
                check_unpacked(size := size + len(inflater.decompress(content[at : at + _STEP])))
                at += _STEP


def _bookmarks(pdf: Any) -> Iterator[Bookmark]:
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        if target and (index := target.get_index()) is not None:
            with suppress(UnicodeDecodeError):
                yield Bookmark(bookmark.get_title().strip(), index + 1, bookmark.level + 1)
