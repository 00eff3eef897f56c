"""Any file system that fsspec offers. Its calls block, so each is made in a thread."""

import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fsspec import AbstractFileSystem

from ponder.threads import in_the_background
from ponder_retrieval.sources.connector import PART_BYTES, Item, Known, Listing, Visit, Write
from ponder_retrieval.sources.kinds.trees import Entry, walk

# fsspec would keep a file system, with its credentials and its listings, for the next to ask.
UNCACHED = {"skip_instance_cache": True}
# A time is told in whole seconds, so a file this new could change again and show no sign.
_SETTLING_SECONDS = 2


@dataclass
class Storage:
    visit: Visit
    files: AbstractFileSystem
    # What a path follows, in the file system and in a citation.
    top: str
    url_of: Callable[[str], str]
    close: Callable[[], object]
    mark: str = ""

    async def list(self, known: Known) -> Listing:
        return await walk(self, self.visit.source.exclude)

    async def fetch(self, item: Item, write: Write) -> None:
        await self.read(item.path, write)

    async def entries(self, folder: str) -> Mapping[str, Entry]:
        path = (self.top + folder).rstrip("/") or self.top
        found = await in_the_background(lambda: self.files.ls(path, detail=True))
        # S3 lists the object that stands for a folder within that folder.
        others = (info for info in found if info["name"].strip("/") != path.strip("/"))
        named = {info["name"].rstrip("/").rpartition("/")[2]: _entry(info) for info in others}
        return {name: entry for name, entry in named.items() if name not in ("", ".", "..")}

    async def read(self, path: str, write: Write) -> None:
        def read() -> None:
            with self.files.open(self.top + path, "rb") as file:
                while part := file.read(PART_BYTES):
                    write(part)

        await in_the_background(read)


@asynccontextmanager
async def opened(reach_it: Callable[[], Storage]) -> AsyncIterator[Storage]:
    storage = await in_the_background(reach_it)
    try:
        try:
            await storage.entries("")
        except FileNotFoundError:
            raise FileNotFoundError("There is no such folder") from None
        yield storage
    finally:
        await in_the_background(storage.close)


def _entry(info: Mapping[str, Any]) -> Entry:
    if info["type"] != "file":
        return Entry("folder" if info["type"] == "directory" else "link")
    tag = info.get("ETag") or info.get("etag")
    changed = info.get("LastModified") or info.get("modified") or info.get("mtime")
    version = f"{info['size']} {tag} {changed}"
    if not tag and not _has_settled(changed):
        version += f" as of {time.time()}"
    return Entry("file", version, info["size"] or 0)


def _has_settled(changed: datetime | None) -> bool:
    return changed is not None and abs(time.time() - changed.timestamp()) > _SETTLING_SECONDS
