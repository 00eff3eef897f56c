"""Reads a web page's content, without its navigation, scripts and hidden parts."""

import codecs
import re
from typing import Any

from lxml import etree, html

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import Draft, one_line, superscript
from ponder_retrieval.reading.limits import check_nesting
from ponder_retrieval.reading.tables import add_table

_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.I)
# Browsers read these labels as the larger encodings that contain them.
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}
_NOT_CONTENT = etree.XPath(
    "//head | //script | //style | //noscript | //template | //nav | //svg | //iframe | //select"
    " | //button[not(ancestor::h2 or ancestor::h3 or ancestor::h4)]"
    " | //body//*[@hidden or @aria-hidden='true' or @role='navigation' or @role='banner'"
    " or @role='contentinfo' or @role='search' or contains(@class, 'headerlink')"
    " or @class='navheader' or @class='navfooter'"
    " or contains(translate(@style, ' ', ''), 'display:none')]"
    " | (//footer | //aside | //header[not(.//h1)])"
    "[not(ancestor::main or ancestor::article or ancestor::section or ancestor::*[@role='main'])]"
)
_MENU = re.compile(r"\b(?:nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|toc)\b", re.I)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *_HEADINGS,
    *"address article aside blockquote body caption center dd details div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form header hr li main ol p pre section summary table td th tr "
    "ul".split(),
}


def read(content: bytes) -> Document:
    text = decode(content, _declared_encoding(content))
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(text.encode(), parser)
    if root is None:
        raise InvalidInput("It has no text.")
    title = one_line(root.findtext("head/title") or "")
    for element in _NOT_CONTENT(root):
        element.drop_tree()
    for element in list(filter(_is_menu, root.iter("div", "ul", "td"))):
        element.drop_tree()
    for raised in root.iter("sup"):
        previous = raised.getprevious()
        before = raised.getparent().text if previous is None else previous.tail
        raised.text = superscript(raised.text or "", after=before or "")
    main = root.xpath("//main | //*[@role='main']")
    body = main[0] if len(main) == 1 and main[0].text_content().strip() else root
    page = _Page()
    page.visit(body, 0)
    page.flush()
    # A <title> often adds the site's name to the page's own.
    own = one_line(_words(first)) if (first := body.find(".//h1")) is not None else ""
    return page.draft.document(own if own and (own in title or title in own) else title)


class _Page:
    def __init__(self) -> None:
        self.draft = Draft()
        self._inline: list[str] = []
        self._marker = ""  # Of the list item whose first words are awaited.

    def visit(self, element: Any, depth: int, marker: str = "-") -> None:
        check_nesting(depth)
        tag = element.tag
        if tag in _BLOCKS:
            self.flush()
        if tag in _HEADINGS:
            self.draft.heading(int(tag[1]), _words(element))
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self.draft.code(element.text_content())
        elif tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | .//h3 | .//pre"):
            self._table(element)
        else:
            self._marker = marker if tag == "li" else self._marker
            self._inline.append("\n" if tag == "br" else _flowed(element.text))
            for number, child in enumerate(element, 1):
                self.visit(child, depth + 1, f"{number}." if tag == "ol" else "-")
                self._inline.append(_flowed(child.tail))
        if tag in _BLOCKS:
            self.flush()
            self._marker = ""

    def flush(self) -> None:
        words, self._inline = "".join(self._inline), []
        if self._marker and words.strip():
            self.draft.item(words, self._marker)
            self._marker = ""
        else:
            self.draft.paragraph(words)

    def _table(self, table: Any) -> None:
        for caption in table.iter("caption"):
            self.draft.paragraph(_words(caption))
        rows: list[list[str]] = []
        spanning: dict[int, tuple[int, str]] = {}  # By column: the last row, and the words.
        for number, tr in enumerate(table.iter("tr")):
            row = {at: words for at, (last, words) in spanning.items() if last >= number}
            column = 0
            for cell in tr.iter("td", "th"):
                while column in row:
                    column += 1
                row[column] = _words(cell)
                spanning[column] = number + _span(cell, "rowspan") - 1, row[column]
                column += _span(cell, "colspan")
            rows.append([row.get(at, "") for at in range(max(row, default=-1) + 1)])
        marked = table.xpath("thead or (.//tr)[1][th and not(td[normalize-space()])]")
        add_table(self.draft, rows, marked_header=marked)


def _declared_encoding(content: bytes) -> str:
    declared = _CHARSET.search(content[:2048])
    try:
        name = codecs.lookup(declared[1].decode()).name if declared else ""
    except LookupError:
        return ""
    # It is consulted only once the bytes have turned out to be neither of these.
    return "" if name.startswith(("utf", "ascii")) else _SUPERSETS.get(name, name)


def _is_menu(element: Any) -> bool:
    """Named like one, and mostly links."""
    if not _MENU.search(f"{element.get('id')} {element.get('class')}".replace("_", " ")):
        return False
    linked = sum(len(one_line(link.text_content())) for link in element.iter("a"))
    return 2 * linked > len(one_line(element.text_content())) and element.find(".//h1") is None


def _span(cell: Any, attribute: str) -> int:
    given = re.fullmatch(r"[1-9]\d?", cell.get(attribute, ""))
    return int(given[0]) if given else 1


def _words(element: Any) -> str:
    for inner in element.iterdescendants("br", *_BLOCKS):
        inner.text, inner.tail = f" {inner.text or ''}", f" {inner.tail or ''}"
    return _flowed(element.text_content())


def _flowed(text: str | None) -> str:
    return (text or "").replace("\n", " ")
