"""A website, from a page down its links, or the pages that a sitemap lists.

A page's links are in its content, so listing is a crawl. Its requests are conditional, and what it
downloads waits on disk to be fetched.
"""

from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from httpx2 import URL

from ponder.conventions.formats import fingerprint_of, format_of, path_of
from ponder.errors import FailedPrecondition, InvalidInput, PonderError, Unavailable
from ponder.folders.rules import Rules
from ponder.threads import in_the_background
from ponder_retrieval.catalogue.sources import KnownFile
from ponder_retrieval.sources.connector import (
    Item,
    Known,
    Listing,
    Visit,
    Write,
    folders_above,
    reason_of,
)
from ponder_retrieval.sources.kinds import pages
from ponder_retrieval.sources.kinds.site import MOST_REDIRECTS, Reply, Site

_MOST_SITEMAPS = 1000
# Redirects, broken links and copies are no pages, but a site may have no end of them.
_REQUESTS_FOR_A_PAGE = 5
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_SIGN_IN = "It is a page that asks to sign in."
_FAULTS = (httpx2.HTTPError, TimeoutError, PonderError)


@asynccontextmanager
async def connect(visit: Visit) -> AsyncIterator["Website"]:
    async with aclosing(await in_the_background(lambda: Site(visit))) as site:
        with TemporaryDirectory(prefix="ponder-site-") as scratch:
            website = Website(visit, site, Path(scratch))
            await website.find_the_start()
            yield website


class Website:
    mark = ""

    def __init__(self, visit: Visit, site: Site, scratch: Path) -> None:
        self._source, self._site, self._scratch = visit.source, site, scratch
        self._start = URL(visit.source.address)
        path = self._start.path
        self._folder = (
            path[: path.rfind("/") + 1] if path_of(path).suffix else f"{path.rstrip('/')}/"
        )
        self._rules = Rules().excluding("/", visit.source.exclude)
        self._sitemap: pages.Sitemap | None = None
        self._listing = Listing(may_be_a_front=True)
        self._waiting: deque[URL] = deque()
        self._seen: set[URL] = set()
        self._taken: set[str] = set()  # paths and versions
        self._known: dict[str, KnownFile] = {}  # by URL

    async def find_the_start(self) -> None:
        for _ in range(MOST_REDIRECTS):
            if self._site.has(self._start) and not await self._site.permits(self._start):
                raise FailedPrecondition(
                    "The site's robots.txt does not let Ponder read that page."
                )
            async with self._site.get(self._start) as reply:
                is_a_page = "html" in reply.media_type and not reply.url.path.endswith(".xml")
                if reply.status == 200 and not is_a_page:
                    self._sitemap = pages.read_sitemap(reply.url, await reply.content())
            if not reply.target:
                break
            self._start = reply.target
        if reply.status != 200:
            raise Unavailable(reply.complaint)
        if not (self._sitemap or self._is_within(self._start)):
            raise Unavailable(
                f"It redirects to {self._start.copy_with(query=None)}. Add that instead."
            )

    async def list(self, known: Known) -> Listing:
        self._known = {file.note["url"]: file for file in known.values() if file.note}
        if self._sitemap:
            await self._follow_sitemaps(self._sitemap)
        else:
            self._enqueue([self._start])
        listing, limit, requests = self._listing, self._source.max_pages, 0
        while (
            self._waiting and len(listing.items) < limit and requests < limit * _REQUESTS_FOR_A_PAGE
        ):
            url, requests = self._waiting.popleft(), requests + 1
            try:
                await self._visit(url)
            except _FAULTS as error:
                if url == self._start:
                    raise
                self._note_problem(url, reason_of(error), hides=not isinstance(error, InvalidInput))
        if self._waiting:
            listing.cut_short = f"The crawl stopped at its limit of {limit:,} pages."
        return listing

    async def fetch(self, item: Item, write: Write) -> None:
        if (saved := self._scratch / item.version).exists():
            return write(saved.read_bytes())
        async with self._site.get(URL(item.url)) as reply:
            if reply.status != 200:
                raise Unavailable(reply.complaint)
            return write(await _content_of(reply, item.path))

    async def _follow_sitemaps(self, first: pages.Sitemap) -> None:
        sitemaps, read = deque([first]), {self._start}
        while sitemaps:
            sitemap = sitemaps.popleft()
            if not sitemap.is_index:
                self._enqueue(sitemap.entries)
                continue
            for url in (each for each in map(self._on_the_site, sitemap.entries) if each):
                if len(read) >= _MOST_SITEMAPS or len(self._waiting) > self._source.max_pages:
                    self._listing.cut_short = "The sitemap lists more than the limit of pages."
                elif url not in read:
                    read.add(url)
                    try:
                        inner = await self._sitemap_at(url)
                    except _FAULTS as error:
                        self._note_problem(url, reason_of(error), hides=True)
                        continue
                    if inner.is_index:
                        sitemaps.append(inner)
                    else:
                        self._enqueue(inner.entries)

    async def _sitemap_at(self, url: URL) -> pages.Sitemap:
        async with self._site.get(url) as reply:
            if reply.status != 200:
                raise Unavailable(reply.complaint)
            if sitemap := pages.read_sitemap(url, await reply.content()):
                return sitemap
        raise Unavailable("It is not a sitemap.")

    async def _visit(self, url: URL) -> None:
        if not await self._site.permits(url):
            self._listing.skipped[self._path_of(url)] = "robots.txt does not let Ponder read it."
            return
        known = self._known.get(str(url))
        note = known.note if known and known.version else {}
        headers = {header: note[name] for name, header in _VALIDATORS.items() if name in note}
        async with self._site.get(url, headers) as reply:
            if reply.status == 304 and known and headers:
                self._take(Item(known.path, known.version, str(url), note=note))
            elif reply.status == 200:
                await self._read(reply)
            elif reply.target:
                is_for_now = reply.status not in (301, 308)
                if known and is_for_now and not self._is_wanted(reply.target):
                    raise Unavailable("It redirects elsewhere for now, as if to sign in.")
                self._enqueue(each for each in [reply.target] if self._is_wanted(each))
            elif reply.status == 429:  # It has had enough, of any page.
                self._waiting.clear()
                raise Unavailable(reply.complaint)
            elif reply.status not in (404, 410):
                self._note_problem(url, reply.complaint, hides=reply.status >= 500)

    async def _read(self, reply: Reply) -> None:
        url, headers = reply.url, reply.response.headers
        if not (path := pages.path_for(url, reply.media_type)):
            return None
        content = await _content_of(reply, path)
        note: dict[str, object] = {name: headers[name] for name in _VALIDATORS if name in headers}
        if format_of(path) == "html":
            wishes = headers.get("x-robots-tag", "")
            page = await in_the_background(lambda: pages.read_page(url, content, wishes))
            if page.asks_to_sign_in and url == self._start:
                raise Unavailable(_SIGN_IN)
            if page.asks_to_sign_in and str(url) in self._known:
                return self._note_problem(url, _SIGN_IN, hides=True)
            note["links"] = [link for link in page.links if self._is_wanted(URL(link))]
            if page.asks_to_sign_in or not page.may_be_indexed:
                reason = _SIGN_IN if page.asks_to_sign_in else "It asks not to be indexed."
                self._listing.skipped[path] = reason
                return self._follow(page.links)
        version = fingerprint_of(content)
        (self._scratch / version).write_bytes(content)
        return self._take(Item(path, version, str(url), note=note | {"url": str(url)}))

    def _take(self, item: Item) -> None:
        """Once, however many addresses it has."""
        if self._taken.isdisjoint([item.path, item.version]):
            self._taken |= {item.path, item.version}
            self._listing.items.append(item)
        self._follow(item.note.get("links", ()))

    def _follow(self, links: Iterable[str]) -> None:
        """A sitemap says which pages there are, but seldom lists their documents."""
        wanted = (url for url in map(URL, links) if self._is_wanted(url))
        self._enqueue(url for url in wanted if not self._sitemap or pages.is_a_document(url))

    def _enqueue(self, urls: Iterable[URL]) -> None:
        for url in map(self._on_the_site, urls):
            if url and url not in self._seen and pages.is_worth_asking_for(url):
                self._seen.add(url)
                if skipped := self._why_skipped(url):
                    self._listing.skipped.update([skipped])
                else:
                    self._waiting.append(url)

    def _why_skipped(self, url: URL) -> tuple[str, str] | None:
        """The page, or a folder above it, with the reason. What was named is never skipped."""
        own = self._path_of(url)
        for path in (*folders_above(own), own, url.path.lstrip("/")):
            is_named = url == self._start or self._folder.startswith(f"/{path}")
            if not is_named and (reason := self._rules.why_skipped(f"/{path}", ())):
                return path if own.startswith(path) and path.endswith("/") else own, reason
        return None

    def _on_the_site(self, url: URL) -> URL | None:
        return self._start.copy_with(raw_path=url.raw_path) if self._site.has(url) else None

    def _is_wanted(self, url: URL) -> bool:
        anywhere = bool(self._sitemap) or pages.is_a_document(url)
        return self._site.has(url) and (anywhere or self._is_within(url))

    def _is_within(self, url: URL) -> bool:
        return f"{url.path}/".startswith(self._folder)

    def _path_of(self, url: URL) -> str:
        if known := self._known.get(str(url)):
            return known.path
        return pages.path_for(url, "" if pages.is_a_document(url) else "text/html") or url.path

    def _note_problem(self, url: URL, reason: str, *, hides: bool) -> None:
        """A page that cannot be read `hides` those that only it leads to."""
        self._listing.problems[path := self._path_of(url)] = reason
        if hides or str(url) in self._known:
            self._listing.cut_short = f"{path} could not be read."


async def _content_of(reply: Reply, path: str) -> bytes:
    content, charset = await reply.content(), reply.response.charset_encoding
    return pages.as_it_would_be_saved(content, charset) if format_of(path) == "html" else content
