"""Weaviate as an `Index`."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from ponder.errors import Unavailable
from ponder_retrieval.index import Clearance, Entry, Scope, Scored, Vector
from ponder_retrieval.index.protocol import in_span, rarity_of
from ponder_retrieval.index.weaviate import keywords, schema
from ponder_retrieval.index.weaviate.connection import NoTenant, Weaviate
from ponder_retrieval.index.weaviate.schema import Names
from ponder_retrieval.index.weaviate.statistics import Statistics
from ponder_retrieval.index.weaviate.tenant import Tenant, among, within

T = TypeVar("T")

# Well under Weaviate's limits: 100 MB in a message, and 10,000 objects in a query or a deletion.
_BATCH = 500


class WeaviateIndex:
    def __init__(self, server: Weaviate, names: Names) -> None:
        self._server = server
        self._names = names
        self._statistics = Statistics(server, names.revisions)

    async def add(self, organisation: str, entries: Sequence[Entry]) -> None:
        async with self._writing(organisation) as tenant:
            for batch in _batches(entries):
                objects = await asyncio.to_thread(schema.objects_of, batch)
                async with self._server.asking(slow=True):
                    reply = await tenant.collection.data.insert_many(objects)
                for error in reply.errors.values():  # It raises only if they all fail.
                    raise self._server.explained(error.message)

    async def remove(self, organisation: str, passage_ids: Sequence[str]) -> None:
        with suppress(NoTenant):
            async with self._writing(organisation) as tenant:
                for batch in _batches(passage_ids):
                    async with self._server.asking(slow=True):
                        reply = await tenant.collection.data.delete_many(among(batch))
                    if reply.failed:
                        raise Unavailable(f"Weaviate could not delete {reply.failed} passages.")

    async def erase(self, organisation: str) -> None:
        """Weaviate compacts its files in its own time, and cannot be told to."""

    async def drop(self, organisation: str) -> None:
        async with self._server.asking(slow=True):
            await self._server.client.collections.use(self._names.passages).tenants.remove(
                organisation
            )
        await self._statistics.forget(organisation)

    async def count(self, organisation: str) -> int:
        return await self._tenant(organisation).count()

    async def passage_ids(self, organisation: str) -> set[str]:
        return await self._tenant(organisation).passage_ids()

    async def vectors(self, organisation: str, passage_ids: Sequence[str]) -> dict[str, Vector]:
        found: dict[str, Vector] = {}
        for batch in _batches(passage_ids):
            found |= await self._tenant(organisation).vectors(batch)
        return found

    @in_span
    async def nearest(self, scope: Scope, vector: Vector, limit: int) -> Scored:
        found = await self._tenant(scope.organisation).nearest(within(scope), vector, limit)
        scored = ((each.passage_id, each.score) for each in found)
        return sorted(scored, key=lambda hit: (-hit[1], hit[0]))

    @in_span
    async def similarities(
        self, organisation: str, passage_ids: Sequence[str], vector: Vector
    ) -> list[float]:
        tenant, scores = self._tenant(organisation), dict[str, float]()
        for batch in _batches(passage_ids):
            found = await tenant.nearest([among(batch)], vector, len(batch))
            scores.update((each.passage_id, each.score) for each in found)
        return [scores.get(passage_id, 0.0) for passage_id in passage_ids]

    @in_span
    async def matching(
        self, scope: Scope, terms: Sequence[str], limit: int, phrases: Sequence[list[str]] = ()
    ) -> Scored:
        tenant = self._tenant(scope.organisation)
        if not phrases:
            return keywords.best_first(await tenant.best(within(scope), terms, limit))
        counts = await self._statistics.counts(tenant, [word for each in phrases for word in each])
        return await keywords.with_phrases(tenant, within(scope), terms, phrases, counts, limit)

    @in_span
    async def about(
        self, scope: Scope, subjects: Sequence[str], terms: Sequence[str], limit: int
    ) -> dict[str, list[str]]:
        tenant, distinct = self._tenant(scope.organisation), list(dict.fromkeys(subjects))
        found = await keywords.about(tenant, within(scope), distinct, terms, limit)
        return {subject: found[subject] for subject in distinct if subject in found}

    @in_span
    async def rarity(
        self, organisation: str, terms: Sequence[str], clearance: Clearance | None = None
    ) -> dict[str, float]:
        if not terms:
            return {}
        counts = await self._statistics.counts(self._tenant(organisation), terms, clearance)
        return {term: rarity_of(counts.holders[term], counts.entries) for term in terms}

    async def check(self) -> None:
        """Over both of Weaviate's ports. Collections that have been lost are made again, empty."""
        await schema.create(self._server, self._names)
        await self._statistics.revision("")

    def close(self) -> None:
        """The connection belongs to whoever opened it."""

    def _tenant(self, organisation: str) -> Tenant:
        return Tenant(self._server, self._names.passages, organisation)

    @asynccontextmanager
    async def _writing(self, organisation: str) -> AsyncIterator[Tenant]:
        """A write that is cut off leaves the revision as it was, until it is done again."""
        # Else Weaviate may make up a collection of its own design for the first object.
        await schema.create(self._server, self._names)
        yield self._tenant(organisation)
        await self._statistics.revise(organisation)


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[at : at + _BATCH] for at in range(0, len(items), _BATCH))
