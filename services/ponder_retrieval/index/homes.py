"""Where the generations of a library's index are kept: in a folder, or in Weaviate."""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ponder.disk import write_whole
from ponder_retrieval.catalogue import IndexRecord
from ponder_retrieval.index import Index
from ponder_retrieval.index.embedded import EmbeddedIndex


class Home(Protocol):
    def identity(self) -> str:
        """The same wherever the same entries are found."""

    async def open(self, record: IndexRecord) -> Index:
        """Refuses one of a newer format."""

    async def discard_others(self, in_use: IndexRecord) -> None:
        """A reindexing leaves the old index behind or, if it is cut off, part of the new one."""


@dataclass(frozen=True)
class Folder:
    path: Path

    def identity(self) -> str:
        if not (mark := self.path / "home").exists():
            self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_whole(mark, uuid.uuid4().hex.encode())
        return mark.read_text()

    async def open(self, record: IndexRecord) -> Index:
        return EmbeddedIndex(self._folder(record), record.dimensions)

    async def discard_others(self, in_use: IndexRecord) -> None:
        for folder in set(self.path.glob("index*/")) - {self._folder(in_use)}:
            if folder.name == "index" or folder.name.removeprefix("index-").isdigit():
                shutil.rmtree(folder)

    def _folder(self, record: IndexRecord) -> Path:
        return self.path / (f"index-{record.generation}" if record.generation else "index")
