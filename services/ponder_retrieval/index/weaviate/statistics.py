"""How many entries hold a term, which Weaviate tells only by counting them.

Counts are remembered under the organisation's *revision*: a random mark, kept in Weaviate, that
every write by any replica replaces.
"""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from weaviate.classes.config import ConsistencyLevel
from weaviate.classes.data import DataObject
from weaviate.classes.query import Filter

from ponder_retrieval.index import Clearance
from ponder_retrieval.index.weaviate.connection import Weaviate
from ponder_retrieval.index.weaviate.schema import SAMPLE_SHARE, key_of, token
from ponder_retrieval.index.weaviate.tenant import Tenant, cleared, holding_any

# In a larger tenant, a term is counted in the smallest sample that shows it often enough.
COUNTED_UP_TO = 8192
OFTEN_ENOUGH = 100
_REMEMBERED = 100_000
_AT_ONCE = 8


@dataclass(frozen=True)
class Counts:
    entries: int
    holders: dict[str, int]


class Statistics:
    def __init__(self, server: Weaviate, collection: str) -> None:
        self._server = server
        self._revisions = server.client.collections.use(collection).with_consistency_level(
            ConsistencyLevel.QUORUM
        )
        # By revision and term. None stands for every entry.
        self._known: OrderedDict[tuple[str, str | None], int] = OrderedDict()

    async def revise(self, organisation: str) -> None:
        mark = DataObject({"revision": secrets.token_hex(8)}, key_of(organisation))
        async with self._server.asking():
            await self._revisions.data.insert_many([mark])

    async def forget(self, organisation: str) -> None:
        async with self._server.asking():
            await self._revisions.data.delete_by_id(key_of(organisation))

    async def revision(self, organisation: str) -> str | None:
        async with self._server.asking():
            mark = await self._revisions.query.fetch_object_by_id(key_of(organisation))
        return str(mark.properties["revision"]) if mark else None

    async def counts(
        self, tenant: Tenant, terms: Sequence[str], clearance: Clearance | None = None
    ) -> Counts:
        """A term that no cleared entry holds has no holders."""
        revision = await self.revision(tenant.organisation) or secrets.token_hex(8)
        if (entries := self._recall(revision, None)) is None:
            entries = self._remember(revision, None, await tenant.count())
        recalled = {term: self._recall(revision, term) if entries else 0 for term in terms}
        holders = {term: count for term, count in recalled.items() if count is not None}
        unknown = list(recalled.keys() - holders.keys())

        async def count_some(total: int) -> None:
            while unknown:
                term = unknown.pop()
                holders[term] = self._remember(revision, term, await _holders(tenant, term, total))

        try:
            await asyncio.gather(*(count_some(entries) for _ in unknown[:_AT_ONCE]))
        finally:
            unknown.clear()  # One that fails stops the others.
        if clearance:
            held = [term for term, count in holders.items() if count]
            seen = (self._is_in_sight(tenant, revision, term, clearance) for term in held)
            for term, in_sight in zip(held, await asyncio.gather(*seen), strict=True):
                holders[term] *= in_sight
        return Counts(entries, holders)

    async def _is_in_sight(
        self, tenant: Tenant, revision: str, term: str, clearance: Clearance
    ) -> int:
        view = revision + token(repr(clearance))
        if (found := self._recall(view, term)) is None:
            some = await tenant.some([holding_any("stems", [term]), *cleared(clearance)], 1)
            found = self._remember(view, term, len(some))
        return found

    def _recall(self, revision: str, term: str | None) -> int | None:
        if (count := self._known.get((revision, term))) is not None:
            self._known.move_to_end((revision, term))
        return count

    def _remember(self, revision: str, term: str | None, count: int) -> int:
        self._known[revision, term] = count
        if len(self._known) > _REMEMBERED:
            self._known.popitem(last=False)
        return count


async def _holders(tenant: Tenant, term: str, entries: int) -> int:
    holding, smallest = holding_any("stems", [term]), 0
    while entries * SAMPLE_SHARE**smallest > COUNTED_UP_TO:
        smallest += 1
    for sample in range(smallest, 0, -1):
        seen = await tenant.count([holding, Filter.by_property("samples").equal(str(sample))])
        if seen >= OFTEN_ENOUGH:
            return min(entries, round(seen / SAMPLE_SHARE**sample))
    return await tenant.count([holding])
