"""What a sync needs of any kind of source. `tests/sources/test_contract.py` holds each to it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from ssl import SSLContext
from typing import Any, Protocol

import httpx2

from ponder.v1.sources_pb2 import Source, SourceCredentials
from ponder_retrieval.catalogue.sources import KnownFile
from ponder_retrieval.sources.reach import Reach

PART_BYTES = 2**20
# For a server to take a connection, or to send its next bytes.
PATIENCE_SECONDS = 30

Known = Mapping[str, KnownFile]
# Takes the next part of a file, and raises once that is too large.
Write = Callable[[bytes], None]


@dataclass(frozen=True)
class Visit:
    """What a connector is opened with."""

    source: Source
    credentials: SourceCredentials
    reach: Reach


@dataclass(frozen=True)
class Item:
    """A file that Ponder reads. Its path is from the source's top, with forward slashes."""

    path: str
    # Cheap to come by, and another whenever the content is.
    version: str
    url: str = ""
    # A .ponderignore names it, so it is taken even if it holds credentials.
    is_asked_for: bool = False
    # It comes back with the file in the next listing's `known`.
    note: dict[str, Any] = field(default_factory=dict)


@dataclass
class Listing:
    items: list[Item] = field(default_factory=list)
    # Reasons by path. A folder's ends in a slash, and stands for all that it holds.
    skipped: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    # Folders that are there and hold nothing, as a mount point does without its drive.
    hollow: list[str] = field(default_factory=list)
    # Why there may be more than it found, other than in a folder that is a problem.
    cut_short: str = ""
    # It may be of a page that stands in for the source, such as one that asks to sign in.
    may_be_a_front: bool = False


class Unwanted(Exception):
    """A file turns out to be one to skip."""


class Connector(Protocol):
    """Opening one reaches the source, and raises if that cannot or may not be done."""

    # If it is not empty, the same mark means the same files.
    mark: str

    async def list(self, known: Known) -> Listing: ...

    async def fetch(self, item: Item, write: Write) -> None: ...


@cache
def certificates() -> SSLContext:
    """Loading them takes longer than most syncs."""
    return httpx2.create_ssl_context()


def folders_above(path: str) -> Iterator[str]:
    """From the top down."""
    return (path[: at + 1] for at, letter in enumerate(path[:-1]) if letter == "/")


def reason_of(error: BaseException) -> str:
    """A library's or the system's own words, as a sentence."""
    words = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return f"{' '.join(words.split())[:300].rstrip('.')}."
