"""Reads a web page as a browser shows it, with all that is folded opened, and without its menus."""

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft, one_line
from ponder_retrieval.reading.html.blocks import Kind, write
from ponder_retrieval.reading.html.flow import blocks_of
from ponder_retrieval.reading.html.furniture import site_furniture
from ponder_retrieval.reading.html.parsing import parse_saved

_PLACEHOLDERS = ("- no title specified", "Untitled", "Untitled Document", "Document")


def read(content: bytes) -> Document:
    page = parse_saved(content)
    draft = Draft()
    blocks = blocks_of(page, draft, without=site_furniture(page))
    write(draft, blocks)
    declared = page.css_first("title:not(svg *)")
    title = one_line(declared.text()) if declared else ""
    title = "" if title in _PLACEHOLDERS else title
    # A <title> often adds the site's name to the page's own.
    own = next((b.text for b in blocks if b.kind is Kind.HEADING and b.level == 1), "")
    return draft.document(own if own and (own in title or title in own) else title)
