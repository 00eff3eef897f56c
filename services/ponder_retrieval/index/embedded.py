"""The index on local disk: tantivy for keywords, and vectors that SQLite keeps between starts."""

import asyncio
import shutil
import sqlite3
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np

from ponder.databases.sqlite import Database
from ponder.errors import Unavailable
from ponder_retrieval.index import Clearance, Entry, Scope, Scored, Vector, in_span
from ponder_retrieval.index.keywords import Keywords
from ponder_retrieval.index.vectors import Vectors

T = TypeVar("T")

# This version also covers the keyword folders beside the file, and how their terms are made.
_MIGRATIONS = [
    """
    CREATE TABLE vectors (
        organisation TEXT NOT NULL,
        passage_id TEXT NOT NULL,
        tags TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (organisation, passage_id)
    )
    """
]


class _Shard:
    """Each organisation has its own, so that not even term statistics are shared."""

    def __init__(self, folder: Path, vectors: Vectors, rows: sqlite3.Cursor) -> None:
        self.keywords = Keywords(folder)
        self.vectors = vectors
        self.lock = threading.Lock()
        for passage_id, tags, vector in rows:
            self.vectors.add(passage_id, tags.split(), np.frombuffer(vector, np.float32))


class EmbeddedIndex:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._dimensions = dimensions
        self._database = Database(folder / "vectors.db", _MIGRATIONS)
        self._shards: dict[str, _Shard] = {}
        self._writers: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def add(self, organisation: str, entries: Sequence[Entry]) -> None:
        await self._write(organisation, [entry.passage_id for entry in entries], entries)

    async def remove(self, organisation: str, passage_ids: Sequence[str]) -> None:
        await self._write(organisation, passage_ids, [])

    async def erase(self, organisation: str) -> None:
        async with self._writing(organisation):
            await self._keywords(organisation, Keywords.rewrite)
            await self._database.scrub()

    async def drop(self, organisation: str) -> None:
        def delete(connection: sqlite3.Connection) -> None:
            connection.execute("DELETE FROM vectors WHERE organisation = ?", (organisation,))
            shutil.rmtree(self._keywords_folder(organisation))
            del self._shards[organisation]

        async with self._writing(organisation):
            await self._database.transact(delete)
        await self._database.scrub()

    async def count(self, organisation: str) -> int:
        if organisation not in self._shards and not self._keywords_folder(organisation).exists():
            return 0
        shard = await self._shard(organisation)
        return min(len(shard.vectors), len(shard.keywords))

    async def passage_ids(self, organisation: str) -> set[str]:
        by_vector = await self._vectors(organisation, Vectors.passage_ids)
        by_keyword = await self._keywords(organisation, Keywords.passage_ids)
        await self.remove(organisation, list(by_vector ^ by_keyword))  # Half of a cut-off write.
        return by_vector & by_keyword

    async def vectors(self, organisation: str, passage_ids: Sequence[str]) -> dict[str, Vector]:
        return await self._vectors(organisation, lambda v: v.copies(passage_ids))

    @in_span
    async def nearest(self, scope: Scope, vector: Vector, limit: int) -> Scored:
        return await self._vectors(scope.organisation, lambda v: v.nearest(scope, vector, limit))

    @in_span
    async def similarities(
        self, organisation: str, passage_ids: Sequence[str], vector: Vector
    ) -> list[float]:
        return await self._vectors(organisation, lambda v: v.similarities(passage_ids, vector))

    @in_span
    async def matching(
        self, scope: Scope, terms: Sequence[str], limit: int, phrases: Sequence[list[str]] = ()
    ) -> Scored:
        return await self._keywords(
            scope.organisation, lambda k: k.matching(scope, terms, limit, phrases)
        )

    @in_span
    async def about(
        self, scope: Scope, subjects: Sequence[str], terms: Sequence[str], limit: int
    ) -> dict[str, list[str]]:
        return await self._keywords(
            scope.organisation, lambda k: k.about(scope, subjects, terms, limit)
        )

    @in_span
    async def rarity(
        self, organisation: str, terms: Sequence[str], clearance: Clearance | None = None
    ) -> dict[str, float]:
        return await self._keywords(organisation, lambda k: k.rarity(terms, clearance))

    async def check(self) -> None:
        pass

    def close(self) -> None:
        self._database.close()

    async def _write(
        self, organisation: str, removed: Sequence[str], added: Sequence[Entry]
    ) -> None:
        def store(connection: sqlite3.Connection) -> None:
            connection.executemany(
                "DELETE FROM vectors WHERE organisation = ? AND passage_id = ?",
                [(organisation, passage_id) for passage_id in removed],
            )
            connection.executemany(
                "INSERT INTO vectors VALUES (?, ?, ?, ?)",
                [(organisation, e.passage_id, " ".join(e.tags), e.vector.tobytes()) for e in added],
            )

        def remember(vectors: Vectors) -> None:
            vectors.remove(removed)
            for entry in added:
                vectors.add(entry.passage_id, entry.tags, entry.vector)

        if not removed:
            return
        async with self._writing(organisation):
            await self._keywords(organisation, lambda k: k.write(removed, added))
            await self._database.transact(store)
            await self._vectors(organisation, remember)

    @asynccontextmanager
    async def _writing(self, organisation: str) -> AsyncIterator[None]:
        async with self._writers[organisation]:
            await self._shard(organisation)
            try:
                yield
            except ValueError as error:  # How tantivy reports a full disk.
                raise Unavailable(f"The keyword index cannot be written: {error}.") from error

    async def _keywords(self, organisation: str, work: Callable[[Keywords], T]) -> T:
        return await asyncio.to_thread(work, (await self._shard(organisation)).keywords)

    async def _vectors(self, organisation: str, work: Callable[[Vectors], T]) -> T:
        shard = await self._shard(organisation)

        def locked() -> T:
            with shard.lock:
                return work(shard.vectors)

        return await asyncio.to_thread(locked)

    async def _shard(self, organisation: str) -> _Shard:
        def load(connection: sqlite3.Connection) -> None:
            if organisation not in self._shards:
                own, name = "FROM vectors WHERE organisation = ?", (organisation,)
                (count,) = connection.execute(f"SELECT count(*) {own}", name).fetchone()
                rows = connection.execute(f"SELECT passage_id, tags, vector {own}", name)
                folder = self._keywords_folder(organisation)
                self._shards[organisation] = _Shard(folder, Vectors(self._dimensions, count), rows)

        while (shard := self._shards.get(organisation)) is None:
            await self._database.transact(load)
        return shard

    def _keywords_folder(self, organisation: str) -> Path:
        """In hex, since names that differ in case are one folder on some systems."""
        return self._folder / "keywords" / organisation.encode().hex()
