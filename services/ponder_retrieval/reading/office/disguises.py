"""Tells what a word processor's file is from its bytes, as Word does whatever it is called."""

import re
from importlib import import_module

from ponder.v1.documents_pb2 import Document

_RICH_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\u?rtf")
_WEB_PAGE = re.compile(rb"<(?:!doctype html|html|body|p|div|table|h1)[\s>]", re.I)
_OPEN_DOCUMENT = b"mimetypeapplication/vnd.oasis.opendocument."
_OPEN_DOCUMENTS = {b"text": "odt", b"presentation": "odp", b"spreadsheet": "ods"}


def format_in(content: bytes) -> str:
    """Empty where its first bytes do not say."""
    opening = content[:2048]
    if opening.startswith(b"PK"):
        declared = opening[:100].partition(_OPEN_DOCUMENT)[2]
        return next(
            (kind for name, kind in _OPEN_DOCUMENTS.items() if declared.startswith(name)), ""
        )
    if _RICH_TEXT.match(opening):
        return "rtf"
    is_markup = opening.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    return "html" if is_markup and _WEB_PAGE.search(opening) else ""


def read_as(kind: str, content: bytes) -> Document:
    document: Document = import_module(f"ponder_retrieval.reading.{kind}").read(content)
    return document
