"""A folder on the server's machine, walked just as `ponder ingest` walks one."""

import os
import re
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ponder.client.files import LEAVES_THE_FOLDER, document_id, find_files
from ponder.errors import InvalidInput, Unavailable
from ponder.folders.credentials import HOLDS_CREDENTIALS, holds_credentials
from ponder.folders.rules import EXCLUDED, IGNORE_FILES
from ponder.threads import in_the_background
from ponder_retrieval.sources.addresses import root_of
from ponder_retrieval.sources.connector import (
    PART_BYTES,
    Item,
    Known,
    Listing,
    Unwanted,
    Visit,
    Write,
    folders_above,
)
from ponder_retrieval.sources.reach import real


@asynccontextmanager
async def connect(visit: Visit) -> AsyncIterator["Folder"]:
    yield await in_the_background(lambda: Folder(visit))  # A network mount may hang.


class Folder:
    mark = ""

    def __init__(self, visit: Visit) -> None:
        self._top, self._root = Path(visit.source.address), root_of(visit.source)
        self._real, self._stores = visit.reach.checked_folder(self._top), visit.reach.stores
        if self._top.is_file():
            raise InvalidInput(
                f"{self._top} is a file. Add its folder, or index it with `ponder ingest`."
            )
        if not self._top.is_dir():
            raise Unavailable(f"There is no folder at {self._top}. If it is a drive, mount it.")
        stores = (each for each in self._stores if each.is_relative_to(self._real))
        inside = (each.relative_to(self._real).as_posix() for each in stores)
        escaped = (re.sub(r"[*?\[\\]", r"\\\g<0>", each) for each in inside)
        self._exclude = [*visit.source.exclude, *(f"/{each}" for each in escaped)]
        self._files: dict[str, Path] = {}

    async def list(self, known: Known) -> Listing:
        return await in_the_background(lambda: self._list(known))

    async def fetch(self, item: Item, write: Write) -> None:
        await in_the_background(lambda: self._fetch(item, write))

    def _list(self, known: Known) -> Listing:
        found, listing = find_files([self._top], self._exclude, opening=False), Listing()
        for path, reason in found.problems.items():
            unread = path.parent if path.name in IGNORE_FILES else path
            if unread == self._top:
                raise Unavailable(f"Cannot read {path}: {reason}")
            listing.problems[self._path_of(unread)] = reason
        listing.skipped = {self._path_of(path): why for path, why in found.skipped.items()}
        self._files = {}
        for path, version in found.versions.items():
            name = document_id(path).removeprefix(self._root)
            listing.items.append(Item(name, version, is_asked_for=path in found.asked_for))
            self._files[name] = path
        absent = (path for path in known if known[path].fingerprint and path not in self._files)
        for folder in {above for path in absent for above in folders_above(path)}:
            self._look_into(folder, listing)
        return listing

    def _look_into(self, folder: str, listing: Listing) -> None:
        """One that has lost files may only seem to, as when the folder above cannot be entered."""
        try:
            with suppress(FileNotFoundError, NotADirectoryError):
                if not any((self._top / folder).iterdir()):
                    listing.hollow.append(folder)
        except OSError as error:
            if {folder, *folders_above(folder)}.isdisjoint([*listing.skipped, *listing.problems]):
                listing.problems[folder] = f"{error.strerror}."

    def _path_of(self, path: Path) -> str:
        slash = "/" if os.path.isdir(path) else ""  # noqa: PTH112 (Path's may raise)
        return document_id(path).removeprefix(self._root) + slash

    def _fetch(self, item: Item, write: Write) -> None:
        """Since it was listed, a link or a pipe may have taken its place or that of a folder."""
        path = self._files[item.path]
        if not (target := real(path)).is_relative_to(self._real):
            raise Unwanted(LEAVES_THE_FOLDER)
        if any(map(target.is_relative_to, self._stores)):
            raise Unwanted(EXCLUDED)
        with open(target, "rb", opener=_without_waiting) as file:
            opened = os.fstat(file.fileno())
            is_same = real(path) == target and os.path.samestat(opened, target.lstat())
            if not (is_same and stat.S_ISREG(opened.st_mode)):
                raise Unavailable("It was replaced while it was being opened.")
            part = file.read(PART_BYTES)
            is_renamed = target.name != path.name and not item.is_asked_for
            if is_renamed and holds_credentials(target.name, part):
                raise Unwanted(HOLDS_CREDENTIALS)
            while part:
                write(part)
                part = file.read(PART_BYTES)


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
