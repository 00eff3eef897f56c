"""Reads a web page as a browser shows it, with all that is folded opened, and without its menus.

Icons' labels, list numbers, form values and equations are read. Dialogs and copyright footers are
not. The page's own styles count, and so do usual class names such as `old-price`. No script runs,
and no style sheet is fetched.
"""

import re

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.draft import Draft, one_line
from ponder_retrieval.reading.html.blocks import Kind, write
from ponder_retrieval.reading.html.flow import blocks_of
from ponder_retrieval.reading.html.furniture import site_furniture
from ponder_retrieval.reading.html.parsing import Page, parse_saved

_PLACEHOLDERS = ("- no title specified", "Untitled", "Untitled Document", "Document")
_DATES = (
    *("article:published_time", "datePublished", "date", "dc.date", "dcterms.date"),
    *("dcterms.issued", "citation_publication_date", "article:modified_time", "dcterms.modified"),
)
_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]*)"')


def read(content: bytes) -> Document:
    page = parse_saved(content)
    draft, dates = Draft(), _dates(page)
    blocks = blocks_of(page, draft, without=site_furniture(page))
    write(draft, blocks)
    declared = page.css_first("title:not(svg *)")
    title = one_line(declared.text()) if declared else ""
    title = "" if title in _PLACEHOLDERS else title
    # A <title> often adds the site's name to the page's own.
    own = next((b.text for b in blocks if b.kind is Kind.HEADING and b.level == 1), "")
    document = draft.document(own if own and (own in title or title in own) else title)
    return with_noted_date(document, dates)


def _dates(page: Page) -> list[str | None]:
    """As publishers mark them for search engines. Many a <time> is a comment's, or a link's."""
    noted = [
        node.attrs.get("content") or node.attrs.get("datetime")
        for name in _DATES
        for node in page.css(f":is([name='{name}' i], [property='{name}'], [itemprop='{name}'])")
    ]
    for script in page.css("script[type='application/ld+json']"):
        noted += _PUBLISHED.findall(script.text())
    times = page.css("article time[datetime], main time[datetime]")
    return [*noted, *(time.attrs.get("datetime") for time in times if len(times) == 1)]
