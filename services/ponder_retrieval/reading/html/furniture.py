"""Tells a page's own content from what its site puts around every page."""

import re
from collections.abc import Iterator

from ponder_retrieval.reading.html.parsing import Node, Page, names, upwards

_MAIN = "main, [role=main]"
_MARKED = (
    "nav, search, [role=navigation], [role=search], [role=menubar],"
    ".navheader, .navfooter, .mw-editsection, .mw-jump-link, .mw-cite-backlink, .skip-link,"
    ".md-skip, .dropdown-menu, .cookie-banner, .cookie-notice, .cookie-consent"
)
_OUTSIDE_CONTENT = f":not(:is({_MAIN}, article, section, blockquote, figure, details) *)"
_AT_THE_EDGE = f":is(aside, header, [role=banner]){_OUTSIDE_CONTENT}"
_FOOTER = f":is(footer, [role=contentinfo]){_OUTSIDE_CONTENT}"
_COPYRIGHT = re.compile(r"©|copyright|rights reserved", re.I)
_FEW_WORDS = re.compile(r"\W*(?:[^\W\d]+\W*){0,3}+")
_FIGURE = re.compile(r"(?<![\d.])(?!(?:19|20)\d\d\b)\d+(?!\.?\d)")  # Not a year or a version.
_MOST_LETTERS_IN_A_MENU = 1000  # Outside its links.
_MENU_NAMES = ("nav", "menu", "sidebar", "breadcrumb", "footer", "toc")
_MENU = re.compile(r"\b(?:nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|toc)\b")
_MAYBE_MENU = ":is(div, ul, ol, td):is({})".format(
    ", ".join(f"[{where}*={name} i]" for where in ("id", "class") for name in _MENU_NAMES)
)


def site_furniture(page: Page) -> Iterator[Node]:
    """Never what holds the page's main heading or content, as a tag left unclosed can."""
    yield from (node for node in page.css(_MARKED) if not node.css_first(f"{_MAIN}, article h1"))
    footers = page.css(_FOOTER)
    yield from (node for node in footers if _is_small_print(node.text(separator=" ")))
    named = [node for node in page.css(_MAYBE_MENU) if _MENU.search(names(node))]
    yield from (node for node in named if _is_menu(node, linked=1 / 2))
    around = [*page.css(_AT_THE_EDGE), *footers, *_beside_main(page)]
    yield from (node for node in around if _is_menu(node, linked=1 / 4))


def _is_small_print(footer: str) -> bool:
    """One with figures may give an address, a telephone number or opening hours."""
    is_notice = _COPYRIGHT.search(footer) and not _FIGURE.search(footer)
    return bool(is_notice or _FEW_WORDS.fullmatch(footer))


def _beside_main(page: Page) -> Iterator[Node]:
    for inner in upwards(page.css_first(_MAIN)):
        if inner.tag not in ("body", "html") and inner.parent:
            yield from inner.parent.iter()


def _is_menu(node: Node, *, linked: float) -> bool:
    """Whether more than this share of its words lead somewhere else."""
    if node.css_first(f"{_MAIN}, h1:not(:has(a), a *)"):
        return False
    links = node.css("a[href], button:not([aria-expanded]), select")
    in_links, in_all = sum(map(_letters, links)), _letters(node)
    return in_links > linked * in_all and in_all - in_links <= _MOST_LETTERS_IN_A_MENU


def _letters(node: Node) -> int:
    unseen = node.css("script, style, noscript")
    return _length(node) - sum(map(_length, unseen))


def _length(node: Node) -> int:
    return len("".join(node.text().split()))
