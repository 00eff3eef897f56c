"""From a page's bytes to the tree that a browser would build."""

import re
from collections.abc import Iterator
from html import escape
from itertools import accumulate, islice

from selectolax.lexbor import LexborHTMLParser as Page
from selectolax.lexbor import LexborNode as Node
from w3lib.encoding import html_body_declared_encoding

from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.limits import MAX_NESTING, too_deep

__all__ = [
    "Node",
    "Page",
    "attribute",
    "has_words_beside",
    "names",
    "neighbour",
    "parse",
    "parse_saved",
    "upwards",
]

_VOID = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
_OFTEN_LEFT_OPEN = "a|dd|dt|font|li|option|p|rp|rt|td|th|tr"
_NESTING_TAG = re.compile(rf"<(/?)(?!(?:{_VOID}|{_OFTEN_LEFT_OPEN})\b)[a-z][^<>]*+(?<!/)>", re.I)
# The parser's time grows with the square of the depth, so a vast one is refused unparsed.
_MAX_OPEN_TAGS = 10_000
_TOO_DEEP = " > ".join("*" * (MAX_NESTING + 2))
_FEW_SIBLINGS = 12
_XHTML = re.compile(r"<\?xml|xmlns=.http://www.w3.org/1999/xhtml")
_EMPTY_ELEMENT = re.compile(rf"<(?!(?:{_VOID})\b)([a-z][\w:-]*+)([^<>]*)/>")
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[(.*?)(?:]]>|\Z)", re.S)


def parse_saved(content: bytes) -> Page:
    return parse(decode(content, html_body_declared_encoding(content) or ""))


def parse(source: str) -> Page:
    if _XHTML.search(source, 0, 2048):
        # To an HTML parser, <title/> opens a title that swallows the page.
        source = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", source)
        source = _CHARACTER_DATA.sub(lambda data: escape(data[1], quote=False), source)
    steps = (-1 if closes else 1 for closes in _NESTING_TAG.findall(source))
    if max(accumulate(steps), default=0) > _MAX_OPEN_TAGS:
        raise too_deep()
    page = Page(source, scripting=True)
    if page.css_first(_TOO_DEEP):
        raise too_deep()
    return page


def attribute(node: Node, name: str) -> str:
    return node.attrs.get(name) or ""


def names(node: Node) -> str:
    """The words in its id and classes, which are often the only sign of what it is for."""
    both = f"{attribute(node, 'id')} {attribute(node, 'class')}"
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", "-", both).lower()


def neighbour(node: Node, *, before: bool) -> Node | None:
    """The element beside it, if no words come between them."""
    other = node.prev if before else node.next
    while other and not other.is_element_node:
        if (other.text_content or "").strip():
            return None
        other = other.prev if before else other.next
    return other


def has_words_beside(node: Node) -> bool:
    """Taken to be so where it has many siblings, which would be slow to look through."""
    if not node.parent:
        return False
    siblings = list(islice(node.parent.iter(include_text=True), _FEW_SIBLINGS + 1))
    others = (each for each in siblings if each.mem_id != node.mem_id and not each.is_comment_node)
    return len(siblings) > _FEW_SIBLINGS or any(each.text(strip=True) for each in others)


def upwards(node: Node | None) -> Iterator[Node]:
    """The element itself, then each one around it."""
    while node and node.is_element_node:
        yield node
        node = node.parent
