"""Requests to one website: only to hosts that are allowed, and only what its robots.txt permits."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx2
from httpx2 import URL
from protego import Protego

from ponder.addresses import Address
from ponder.conventions.formats import why_too_large
from ponder.errors import InvalidInput, Unavailable
from ponder_retrieval.sources.addresses import Location
from ponder_retrieval.sources.connector import PATIENCE_SECONDS, Visit, certificates
from ponder_retrieval.sources.kinds.pages import joined

AGENT = "Ponder"
MOST_REDIRECTS = 10
_LONGEST_SECONDS = 600
_LONGEST_DELAY_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    url: URL
    response: httpx2.Response

    @property
    def status(self) -> int:
        return self.response.status_code

    @property
    def media_type(self) -> str:
        return self.response.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def target(self) -> URL | None:
        """Where it redirects to."""
        is_sent_on = self.response.has_redirect_location
        return joined(self.url, self.response.headers["location"]) if is_sent_on else None

    @property
    def complaint(self) -> str:
        return f"The site answered {self.status} {httpx2.codes.get_reason_phrase(self.status)}."

    async def content(self) -> bytes:
        parts, size = [], 0
        async for part in self.response.aiter_bytes():
            parts.append(part)
            if reason := why_too_large(size := size + len(part)):
                raise InvalidInput(reason)
        return b"".join(parts)


class Site:
    def __init__(self, visit: Visit) -> None:
        self._visit, self._home = visit, URL(visit.source.address)
        credentials = visit.credentials
        self._http = httpx2.AsyncClient(
            auth=(credentials.user, credentials.password) if credentials.ByteSize() else None,
            headers={"User-Agent": AGENT},
            timeout=PATIENCE_SECONDS,
            verify=certificates(),
            # A proxy from the environment cannot reach this machine's loopback.
            trust_env=not Address(self._home.host, 0).is_loopback,
        )
        self._robots: dict[URL, Protego] = {}
        self._delay = 0.0

    async def aclose(self) -> None:
        await self._http.aclose()

    def has(self, url: URL) -> bool:
        """With `www.` or without, and by http or https."""
        home = self._home
        return (url.host.removeprefix("www."), url.port) == (
            home.host.removeprefix("www."),
            home.port,
        )

    async def permits(self, url: URL) -> bool:
        if (address := url.copy_with(raw_path=b"/robots.txt")) not in self._robots:
            self._robots[address] = robots = Protego.parse(await self._robots_at(address))
            self._delay = min(robots.crawl_delay(AGENT) or 0, _LONGEST_DELAY_SECONDS)
        return bool(self._robots[address].can_fetch(str(url), AGENT))

    @asynccontextmanager
    async def get(self, url: URL, headers: Mapping[str, str] | None = None) -> AsyncIterator[Reply]:
        """It follows no redirect."""
        if not self.has(url) or (self._home.scheme, url.scheme) == ("https", "http"):
            raise Unavailable(f"It leads to {url.scheme}://{url.netloc.decode()}, another site.")
        self._visit.reach.check_host(Location.of(str(url)))
        await asyncio.sleep(self._delay)
        async with (
            asyncio.timeout(_LONGEST_SECONDS),
            self._http.stream("GET", url, headers=headers) as response,
        ):
            yield Reply(url, response)

    async def _robots_at(self, url: URL) -> str:
        """A site that cannot say what it permits has permitted nothing."""
        for _ in range(MOST_REDIRECTS):
            async with self.get(url) as reply:
                if reply.status >= 500 or reply.status == 429:
                    raise Unavailable(f"Its robots.txt cannot be read. {reply.complaint}")
                if reply.status == 200:
                    return (await reply.content()).decode("utf-8-sig", errors="replace")
            if not (reply.target and self.has(reply.target)):
                break
            url = reply.target
        return ""
