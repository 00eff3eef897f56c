"""The part of an organisation's library that one caller may read. Every read goes through one.

The index is asked only for what the caller may read, so that nothing hidden takes a place in a
ranking. The catalogue then has the last word on each passage, since the index may lag behind it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from ponder.calls import Call
from ponder.conventions.paths import alias_of, is_absolute, public_id
from ponder.conventions.questions import ALL_COLLECTIONS, DEFAULT_COLLECTION
from ponder.conventions.readers import admits, readers_of
from ponder.errors import FailedPrecondition, NotFound, PermissionDenied
from ponder.models.embedder import Embedder
from ponder.text import fold
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.catalogue.records import ANY_SOURCE, Held, is_source
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.index import Clearance, Index, Scope
from ponder_retrieval.library import Library, filters

Shown = TypeVar("Shown", Document, Passage)


@dataclass(frozen=True)
class Shelf:
    library: Library
    call: Call
    # Those that the caller may read, with the counts of all that they hold.
    collections: list[Collection]
    # The names of those with a running job, and of those that are closed to the caller.
    arriving: set[str]
    closed: set[str]
    clearance: Clearance | None

    @classmethod
    async def open(cls, library: Library, call: Call) -> Self:
        # Read first, or a job that ends between the two readings would be in neither.
        arriving = await library.catalogue.being_indexed(call.organisation)
        every, restricts = await library.catalogue.collections_with_access(call.organisation)
        closed = {each.name for each in every if not admits(readers_of(each), call)}
        sees_all = call.role == "admin" or not (closed or restricts)
        clearance = None if sees_all else filters.clearance_of(call.principals, closed)
        readable = [each for each in every if each.name not in closed]
        return cls(library, call, readable, arriving - closed, closed, clearance)

    @property
    def organisation(self) -> str:
        return self.call.organisation

    @property
    def index(self) -> Index:
        return self.library.index

    @property
    def embedder(self) -> Embedder:
        return self.library.embedder

    @property
    def owners(self) -> list[str]:
        """Those whose paths the caller sees. An admin also sees nobody's, and every source's."""
        return [key_of(self.call.user), *(["", ANY_SOURCE] if self.call.role == "admin" else [])]

    def _sees_paths_of(self, owner: str) -> bool:
        return (ANY_SOURCE if is_source(owner) else owner) in self.owners

    def collections_for(self, conditions: Filter) -> list[str]:
        """The collections that a filter names. Raises if one is unknown, or nothing is indexed."""
        if not self.arriving and not any(each.document_count for each in self.collections):
            raise FailedPrecondition(
                "The library is empty. Add documents with `ponder ingest PATH` or "
                "POST /api/documents."
            )
        names = sorted(self.arriving | {collection.name for collection in self.collections})
        wanted = _named_by(conditions)
        for name in wanted:
            if name not in (*names, ALL_COLLECTIONS):
                raise NotFound(
                    f"There is no collection named '{name}'. Choose from {', '.join(names[:20])}, "
                    "or '*' for all.",
                    field="collections",
                )
        return names if ALL_COLLECTIONS in wanted else wanted

    def require_open(self, collection: str) -> None:
        """For what would make the collection if it were not there."""
        if collection in self.closed:
            raise PermissionDenied(
                f"You may not use the collection name '{collection}'. Choose another, or ask an "
                "admin.",
                field="collection",
            )

    async def is_incomplete(self, conditions: Filter) -> bool:
        """Whether a collection that the filter names is being added to, or the index refilled."""
        wanted = _named_by(conditions)
        if any(ALL_COLLECTIONS in wanted or name in wanted for name in self.arriving):
            return True
        return await self.library.surplus(self.organisation) < 0

    async def profiles(self, collections: Sequence[str]) -> list[Profile]:
        readable = [name for name in collections if name not in self.closed]
        return await self.library.catalogue.profiles(self.organisation, readable)

    async def scope(self, conditions: Filter, collections: Sequence[str]) -> Scope:
        groups = filters.tag_groups_of(conditions, collections)
        if conditions.HasField("document_ids"):
            named = await self.named_by(conditions, collections)
            groups.append(filters.document_tags(each.id for each in named))
        return Scope(self.organisation, groups, collections, self.clearance)

    async def named_by(self, conditions: Filter, collections: Sequence[str]) -> list[Held]:
        """A filter's documents. A name that is no id in any of its collections is a path's end."""
        names = conditions.document_ids.values
        every = self.collections_for(conditions) if conditions.collections.values else collections
        found = {collection: await self.find(collection, names) for collection in every}
        unknown = set(names).difference(*found.values())
        exact = [each for name in collections for each in found.get(name, {}).values()]
        return exact + (await self.called(collections, list(unknown)) if unknown else [])

    async def unknown_names(self, conditions: Filter) -> list[str]:
        """Those of a filter's document ids that stand for nothing that the caller may read."""
        names = list(dict.fromkeys(conditions.document_ids.values))
        if not names:
            return []
        collections = self.collections_for(conditions)
        for collection in collections:
            found = await self.find(collection, names)
            names = [name for name in names if name not in found]
        paths = [_as_path(self.id_of(each)) for each in await self.called(collections, names)]
        return [name for name in names if not any(p.endswith(_as_path(name)) for p in paths)]

    async def called(self, collections: Sequence[str], names: Sequence[str]) -> list[Held]:
        """Those whose paths, as the caller sees them, end in one of these."""
        ends = tuple(map(_as_path, names))
        return [
            each
            for each in await self.library.catalogue.labels(self.organisation).called(
                collections, names
            )
            if self.may_read(each.document.collection, each)
            and _as_path(self.id_of(each)).endswith(ends)
        ]

    async def among(self, scope: Scope, names: Sequence[str]) -> Scope:
        """Narrowed to documents, by any name that the caller may know them by."""
        ids = [
            each.id
            for collection in scope.collections
            for each in (await self.find(collection, names)).values()
        ]
        return replace(scope, tag_groups=[*scope.tag_groups, filters.document_tags(ids)])

    async def some_in(self, scope: Scope, limit: int) -> list[str]:
        """Passage ids. Past the limit, those that a meaningless vector finds, from all through."""
        anywhere = np.ones(self.embedder.dimensions, np.float32)
        return [key for key, _ in await self.index.nearest(scope, anywhere, limit)]

    async def rarity(self, terms: Sequence[str]) -> dict[str, float]:
        return await self.index.rarity(self.organisation, terms, self.clearance)

    async def passages(self, ids: Sequence[str]) -> dict[str, Passage]:
        """Those that are current, and the caller's to read."""
        return {
            each.passage.id: self.shown(each.passage, each.owner)
            for each in await self.library.catalogue.passages(self.organisation, ids)
            if each.passage.collection not in self.closed and admits(each.readers, self.call)
        }

    async def neighbours(self, passage: Passage, reach: int) -> list[Passage]:
        """Of a passage that `passages` gave."""
        around = await self.library.catalogue.neighbours(self.organisation, passage, reach)
        for other in around:
            other.MergeFrom(Passage(document_id=passage.document_id, source=passage.source or None))
        return around

    async def find(self, collection: str, names: Sequence[str]) -> dict[str, Held]:
        """The documents that these names stand for, of those that the caller may read."""
        catalogue, key = self.library.catalogue, (self.organisation, collection)
        found = await catalogue.by_any_name(*key, names)
        for name, other in list(found.items()):
            # Where two people have a file at one path, it is to each the name of their own.
            if is_absolute(name) and other.owner != key_of(self.call.user):
                for each in await catalogue.at_path(*key, name):
                    if each.owner == key_of(self.call.user) and each.file == key_of(each.id):
                        found[name] = each
        return {name: each for name, each in found.items() if self.may_read(collection, each)}

    def may_read(self, collection: str, held: Held) -> bool:
        return collection not in self.closed and admits(held.readers, self.call)

    def id_of(self, held: Held) -> str:
        return held.id if self._sees_paths_of(held.owner) else held.public_id

    def shown(self, record: Shown, owner: str) -> Shown:
        """Changed in place, if it has someone else's path."""
        if not self._sees_paths_of(owner) and is_absolute(record.source):
            field = "id" if isinstance(record, Document) else "document_id"
            setattr(record, field, public_id(getattr(record, field), record.source))
            record.source = alias_of(record.source)
        return record


def no_document(collection: str, document_id: str) -> NotFound:
    return NotFound(f"Collection '{collection}' has no document with the id {document_id!r}.")


def _named_by(conditions: Filter) -> list[str]:
    if not conditions.HasField("collections"):
        return [DEFAULT_COLLECTION]
    return list(dict.fromkeys(conditions.collections.values))


def _as_path(name: str) -> str:
    return "/" + fold(name).replace("\\", "/")
