"""Reads reStructuredText as its reader sees it: prose, code and tables, without the markup.

Each documented setting or function is a section. Nothing is included or imported, so `autodoc`
gives only names. A page of over 30,000 lines, 1,000,000 characters or about 20,000 items and cells
is read as plain text.
"""

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import too_deep
from ponder_retrieval.reading.rst.inline import Inline
from ponder_retrieval.reading.rst.page import Page
from ponder_retrieval.reading.rst.parsing import TooIntricate, parse

# Docutils takes time in the square of a page's length. Few real pages have a tenth of these.
_MAX_LINES = 30_000
_MAX_CHARACTERS = 1_000_000


def read(content: bytes) -> Document:
    text = decode(content)
    if len(text) > _MAX_CHARACTERS or text.count("\n") > _MAX_LINES:
        return _as_written(text)
    draft = Draft()
    try:
        tree = parse(text)
        page = Page(draft, Inline(tree, draft))
        page.add(tree.children)
    except TooIntricate:
        return _as_written(text)
    except RecursionError as error:
        raise too_deep() from error
    return draft.document(page.title)


def _as_written(text: str) -> Document:
    document = Document(text=text)
    document.warnings.values.append(
        "It is too long to parse, so it was read with its markup and has no sections. Split it."
    )
    return document
