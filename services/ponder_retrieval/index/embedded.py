"""The index on local disk: tantivy for keywords, and vectors that SQLite keeps."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from ponder.databases.sqlite import Database
from ponder.errors import Unavailable
from ponder_retrieval.index import Clearance, Entry, Scope, Scored, Vector
from ponder_retrieval.index.keywords import Keywords
from ponder_retrieval.index.protocol import in_span
from ponder_retrieval.index.slots import MIGRATIONS, SlotTable
from ponder_retrieval.index.vectors import Vectors

T = TypeVar("T")

_REMOVED_AT_ONCE = 20_000


class _Shard(NamedTuple):
    """Each organisation has its own, so that not even term statistics are shared."""

    keywords: Keywords
    vectors: Vectors


class EmbeddedIndex:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._dimensions = dimensions
        self._database = Database(folder / "vectors.db", MIGRATIONS)
        self._shards: dict[str, _Shard] = {}
        self._writers: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._openers: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def add(self, organisation: str, entries: Sequence[Entry]) -> None:
        await self._write(organisation, [entry.passage_id for entry in entries], entries)

    async def remove(self, organisation: str, passage_ids: Sequence[str]) -> None:
        for at in range(0, len(passage_ids), _REMOVED_AT_ONCE):
            await self._write(organisation, passage_ids[at : at + _REMOVED_AT_ONCE], [])

    async def erase(self, organisation: str) -> None:
        async with self._writing(organisation) as shard:
            await asyncio.to_thread(shard.keywords.rewrite)
            await shard.vectors.rebuild()
            await self._database.scrub()

    async def drop(self, organisation: str) -> None:
        async with self._writing(organisation) as shard, self._openers[organisation]:
            del self._shards[organisation]
            await shard.vectors.drop()
            await asyncio.to_thread(shutil.rmtree, self._own("keywords", organisation))
        await self._database.scrub()

    async def count(self, organisation: str) -> int:
        if organisation not in self._shards and not self._own("keywords", organisation).exists():
            return 0
        shard = await self._shard(organisation)
        return min(len(shard.vectors), len(shard.keywords))

    async def passage_ids(self, organisation: str) -> set[str]:
        async with self._writers[organisation]:  # A write under way is half done too.
            by_vector = await SlotTable(self._database, organisation).passage_ids()
            by_keyword = await self._keywords(organisation, Keywords.passage_ids)
        await self.remove(organisation, list(by_vector ^ by_keyword))  # Half of a cut-off write.
        return by_vector & by_keyword

    async def vectors(self, organisation: str, passage_ids: Sequence[str]) -> dict[str, Vector]:
        return await SlotTable(self._database, organisation).named(passage_ids)

    @in_span
    async def nearest(self, scope: Scope, vector: Vector, limit: int) -> Scored:
        return await (await self._shard(scope.organisation)).vectors.nearest(scope, vector, limit)

    @in_span
    async def similarities(
        self, organisation: str, passage_ids: Sequence[str], vector: Vector
    ) -> list[float]:
        held = await self.vectors(organisation, passage_ids)
        return [float(held[key] @ vector) if key in held else 0.0 for key in passage_ids]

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
        async def write() -> None:
            async with self._writing(organisation) as shard:
                await asyncio.to_thread(shard.keywords.write, removed, added)
                await shard.vectors.write(removed, added)

        if removed:
            await asyncio.shield(write())  # Or memory could be left behind the disk.

    @asynccontextmanager
    async def _writing(self, organisation: str) -> AsyncIterator[_Shard]:
        async with self._writers[organisation]:
            shard = await self._shard(organisation)
            try:
                yield shard
            except ValueError as error:  # How tantivy reports a full disk.
                raise Unavailable(f"The keyword index cannot be written: {error}.") from error

    async def _keywords(self, organisation: str, work: Callable[[Keywords], T]) -> T:
        return await asyncio.to_thread(work, (await self._shard(organisation)).keywords)

    async def _shard(self, organisation: str) -> _Shard:
        async with self._openers[organisation]:
            if organisation not in self._shards:
                keywords = await asyncio.to_thread(Keywords, self._own("keywords", organisation))
                table = SlotTable(self._database, organisation)
                vectors = Vectors(table, self._own("quantised", organisation), self._dimensions)
                await vectors.open()
                self._shards[organisation] = _Shard(keywords, vectors)
            return self._shards[organisation]

    def _own(self, kind: str, organisation: str) -> Path:
        """Its folder. In hex, since names that differ in case are one folder on some systems."""
        return self._folder / kind / organisation.encode().hex()
