"""What a crawl makes of a web page, of a sitemap, and of an address."""

import codecs
import mimetypes
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from httpx2 import URL, InvalidURL
from lxml import etree
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode, read_bom

from ponder.conventions.formats import format_of, path_of
from ponder.errors import InvalidInput

_LARGEST_SITEMAP = 50 * 2**20  # as its standard says
# A page with a password field and more words than this has only a box for signing in.
_WORDS_OF_A_FORM = 150
# Among a page's wishes, `max-image-preview:none` is not `none`.
_SETTING = re.compile(r"max-[\w-]+\s*:\s*[\w-]+")
# On a site these are its furniture and its downloads, and not its documents.
_NOT_DOCUMENTS = (None, "code", "json", "jsonl", "picture", "recording", "zip")


@dataclass(frozen=True)
class Page:
    links: list[str]
    may_be_indexed: bool
    asks_to_sign_in: bool


@dataclass(frozen=True)
class Sitemap:
    entries: list[URL]
    is_index: bool


def read_page(url: URL, content: bytes, robots_header: str) -> Page:
    tree = LexborHTMLParser(html_to_unicode(None, content)[1])
    metas = tree.css('meta[name="robots" i], meta[name="ponder" i]')
    said = ",".join([robots_header, *(each.attributes.get("content") or "" for each in metas)])
    wishes = set(re.findall(r"[\w-]+", _SETTING.sub("", said.lower())))
    wishes |= {"noindex", "nofollow"} if "none" in wishes else set()
    if base := tree.css_first("base[href]"):
        url = joined(url, base.attributes["href"] or "") or url
    anchors = [] if "nofollow" in wishes else tree.css('a[href]:not([rel~="nofollow" i])')
    targets = [each.attributes["href"] or "" for each in anchors]
    for refresh in tree.css('meta[http-equiv="refresh" i][content*="="]'):
        targets.append((refresh.attributes["content"] or "").partition("=")[2].strip("'\" "))
    links = dict.fromkeys(str(link) for target in targets if (link := joined(url, target)))
    tree.strip_tags(["script", "style"])
    has_form = tree.css_first('input[type="password" i]') is not None
    is_form = has_form and len(tree.text(separator=" ").split()) < _WORDS_OF_A_FORM
    return Page(list(links), "noindex" not in wishes, is_form)


def read_sitemap(url: URL, content: bytes) -> Sitemap | None:
    """None if it is something else."""
    if content.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            content = zlib.decompressobj(wbits=31).decompress(content, _LARGEST_SITEMAP)
    try:
        root = etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        if b"<urlset" in content[:2000] or b"<sitemapindex" in content[:2000]:
            raise InvalidInput(f"The sitemap is not valid XML: {error.msg}.") from None
        return None
    if (kind := etree.QName(root).localname) not in ("urlset", "sitemapindex"):
        return None
    entries = (joined(url, each.text or "") for each in root.iterfind("{*}*/{*}loc"))
    return Sitemap([each for each in entries if each], is_index=kind == "sitemapindex")


def joined(base: URL, target: str) -> URL | None:
    """Without what does not choose the page: a fragment, a login, a campaign's name."""
    try:
        url = base.join(target.strip())
        kept = [pair for pair in url.query.split(b"&") if pair and not pair.startswith(b"utm_")]
        url = url.copy_with(fragment=None, userinfo=b"", query=b"&".join(kept) or None)
    except (InvalidURL, ValueError):
        return None
    return url if url.scheme in ("http", "https") and url.host else None


def is_worth_asking_for(url: URL) -> bool:
    """A page may end in `.php`, and be served as HTML."""
    return format_of(url.path) not in ("picture", "recording", "zip", "json", "jsonl")


def is_a_document(url: URL) -> bool:
    """One that is no page, and that a site may keep in any of its folders."""
    return format_of(url.path) not in (*_NOT_DOCUMENTS, "html")


def path_for(url: URL, media_type: str = "text/html") -> str | None:
    """As a file's, whose ending says how to read it. None for what is no document."""
    path, query = url.path.lstrip("/"), unquote(url.query.decode()).replace("/", "%2F")
    if media_type in ("text/html", "application/xhtml+xml"):
        if not path_of(path).suffix or path.endswith("/"):
            path = f"{path.rstrip('/')}/index.html".lstrip("/")
        ending = path_of(path).suffix if format_of(path) == "html" else ".html"
    elif is_a_document(url):
        ending = path_of(path).suffix
    else:
        ending = mimetypes.guess_extension(media_type) or ""
        if format_of(f"a{ending}") in _NOT_DOCUMENTS or format_of(path) == "code":
            return None
    return path.removesuffix(ending) + (f"?{query}" if query else "") + ending


def as_it_would_be_saved(content: bytes, charset: str | None) -> bytes:
    """A page that has its encoding named only in a header would lose that."""
    with suppress(LookupError):
        if charset and codecs.lookup(charset).name != "utf-8" and not read_bom(content)[0]:
            return html_to_unicode(f"charset={charset}", content)[1].encode("utf-8-sig")
    return content
