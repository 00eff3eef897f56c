"""Finds the tables that a question may be about, of those that the caller may read."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import cache

from ponder.conventions.paths import folder_of
from ponder.conventions.readers import admits
from ponder.errors import Unavailable
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.search_pb2 import Filter
from ponder.v1.tables_pb2 import TypedTable
from ponder_retrieval.catalogue.custody import readers_in
from ponder_retrieval.catalogue.tables import HeldTables, Place
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.index import Scope
from ponder_retrieval.library import filters
from ponder_retrieval.library.sheets import SheetKey
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.tables.sheet import Sheet

# In a folder or a collection. One that lies behind so many that are left out is found by its hits.
_MOST_LOOKED_AT = 5000


@dataclass(frozen=True)
class Found:
    # As in a listing, and as this caller is shown it, but with the table's own date.
    document: Document
    held_id: str
    version: str
    table: TypedTable
    # One of the hits lies in it.
    hit: bool


async def tables_for(
    shelf: Shelf, scope: Scope, conditions: Filter, hits: Sequence[Passage], limit: int
) -> list[Found]:
    """Those that the hits lie in, best first, and then other sheets, the nearest first.

    `scope` is that of `conditions`, and the hits are from a search in it.
    """
    tables = _tables(shelf)
    if not (collections := await tables.collections_with_any(scope.collections)):
        return []
    # A hit may show an alias in place of its document's id.
    filed = await shelf.library.catalogue.passages(shelf.organisation, [hit.id for hit in hits])
    current = {each.passage.id: each.passage for each in filed}
    held_hits = [current[hit.id] for hit in hits if hit.id in current]

    search = _Search(shelf, tables, conditions, collections, limit)
    chosen: dict[Place, bool] = {}
    async with aclosing(search.places(held_hits)) as places:
        async for place, hit in places:
            chosen.setdefault(place, hit)
            if len(chosen) >= limit:
                break
    return [
        found
        for found in await _described(shelf, chosen)
        if filters.lets_through(scope.tag_groups, found.document, found.held_id)
    ][:limit]


async def tables_at(shelf: Shelf, collection: str, held_id: str, offset: int) -> list[Found]:
    """Those that span a place in a document's text. The rows of JSON's tables may alternate."""
    places = await _tables(shelf).of_documents(collection, [held_id])
    return await _described(shelf, {p: True for p in places if p.start <= offset < p.end})


async def sheet_of(shelf: Shelf, found: Found) -> Sheet:
    """Raises Unavailable if it has to be opened, and its document has changed meanwhile."""
    place, table = (found.document.collection, found.held_id, found.version), found.table

    async def opening() -> Sheet:
        if (image := await _tables(shelf).image(*place, table)) is None:
            raise Unavailable("The table was replaced or deleted meanwhile. Ask again.")
        return await asyncio.to_thread(Sheet, table, image)

    key = SheetKey(shelf.organisation, *place, table.number, table.SerializeToString())
    return await shelf.library.sheets.get(key, opening)


class _Search:
    def __init__(
        self,
        shelf: Shelf,
        tables: HeldTables,
        conditions: Filter,
        collections: Sequence[str],
        limit: int,
    ) -> None:
        self._shelf, self._tables, self._conditions = shelf, tables, conditions
        self._collections = [name for name in collections if name not in shelf.closed]
        self._limit = max(limit, 1)
        self._passes = _judge(shelf, filters.tag_groups_of(conditions, collections))

    async def places(self, hits: Sequence[Passage]) -> AsyncGenerator[tuple[Place, bool], None]:
        """With whether a hit lies in it. One may come twice."""
        hits = [hit for hit in hits if hit.collection in self._collections]
        own: dict[tuple[str, str], list[Place]] = {}
        for collection in {hit.collection for hit in hits}:
            ids = [hit.document_id for hit in hits if hit.collection == collection]
            for place in await self._of_documents(collection, ids):
                own.setdefault((collection, place.key), []).append(place)
        beside = [own.get((hit.collection, key_of(hit.document_id)), []) for hit in hits]
        for hit, places in zip(hits, beside, strict=True):
            for place in places:
                if place.start < hit.end and hit.start < place.end:
                    yield place, True
        for place in (place for places in beside for place in places if place.is_sheet):
            yield place, False
        folders = dict.fromkeys((hit.collection, folder_of(hit.document_id)) for hit in hits)
        if self._conditions.HasField("document_ids"):
            folders.clear()
        for collection, folder in [*folders, *((name, None) for name in self._collections)]:
            for place in await self._sheets(collection, folder):
                yield place, False

    async def _sheets(self, collection: str, folder: str | None) -> list[Place]:
        if self._conditions.HasField("document_ids"):
            named = await self._shelf.named_by(self._conditions, [collection])
            places = await self._of_documents(collection, [each.id for each in named])
            return [place for place in places if place.is_sheet]
        for count in (self._limit, _MOST_LOOKED_AT):
            places = await self._tables.sheets(collection, folder, count)
            passed = list(filter(self._passes, places))
            if len(passed) >= self._limit or len(places) < count:
                break
        return passed

    async def _of_documents(self, collection: str, ids: Sequence[str]) -> list[Place]:
        return list(filter(self._passes, await self._tables.of_documents(collection, ids)))


def _judge(shelf: Shelf, tag_groups: Sequence[Sequence[str]]) -> Callable[[Place], bool]:
    """By all but its document's id, so that one verdict does for many."""

    @cache
    def passes(collection: str, facets: bytes, readers: bytes | None) -> bool:
        document = Document.FromString(facets)
        document.collection = collection
        is_open = admits(readers_in(readers), shelf.call)
        return is_open and filters.lets_through(tag_groups, document, "")

    return lambda place: passes(place.collection, place.facets, place.readers)


async def _described(shelf: Shelf, hit_by_place: dict[Place, bool]) -> list[Found]:
    """A document may have been replaced since they were chosen, so its readers count afresh."""
    found = []
    for place, (held, table) in (await _tables(shelf).described(hit_by_place)).items():
        if shelf.may_read(place.collection, held):
            held_id, document = held.id, shelf.shown(held.document, held.owner)
            if day := Document.FromString(place.facets).date:
                document.date = day
            found.append(Found(document, held_id, held.version, table, hit_by_place[place]))
    return found


def _tables(shelf: Shelf) -> HeldTables:
    return shelf.library.catalogue.tables(shelf.organisation)
