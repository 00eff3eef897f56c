"""The queries that Weaviate is asked about one organisation. One with no tenant has no entries."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from weaviate.classes.config import ConsistencyLevel
from weaviate.classes.query import Filter, FilterReturn, MetadataQuery

from ponder_retrieval.index import Clearance, Scope, Vector
from ponder_retrieval.index.weaviate.connection import NoTenant, Weaviate
from ponder_retrieval.index.weaviate.schema import key_of, tokens

Conditions = Sequence[FilterReturn]

K1 = 1.2  # BM25's, in both indexes.
_PAGE = 2000


@dataclass(frozen=True)
class Found:
    passage_id: str
    score: float
    properties: dict[str, Any]


class Tenant:
    def __init__(self, server: Weaviate, collection: str, organisation: str) -> None:
        self.organisation = organisation
        self._server = server
        # In a cluster, any replica of Ponder must see what any other has written.
        whole = server.client.collections.use(collection)
        self.collection = whole.with_tenant(organisation).with_consistency_level(
            ConsistencyLevel.QUORUM
        )

    async def count(self, conditions: Conditions = ()) -> int:
        """With conditions, Weaviate reads every entry that it counts."""
        reply = await self._ask(self.collection.aggregate.over_all(filters=_all(conditions)))
        return reply.total_count or 0 if reply else 0

    async def some(self, conditions: Conditions, limit: int, *properties: str) -> list[Found]:
        query = self.collection.query.fetch_objects(
            filters=_all(conditions),
            limit=limit,
            return_properties=["passage", "added", *properties],
        )
        return [_found(each, 0) for each in await self._objects(query)]

    async def best(
        self, conditions: Conditions, terms: Sequence[str], limit: int, *properties: str
    ) -> list[Found]:
        """By BM25, on the embedded index's scale."""
        if not terms:
            return []
        query = self.collection.query.bm25(
            " ".join(tokens(terms)),
            query_properties=["stems"],
            filters=_all(conditions),
            limit=limit,
            return_properties=["passage", "added", *properties],
            return_metadata=MetadataQuery(score=True),
        )
        return [_found(each, each.metadata.score * (K1 + 1)) for each in await self._objects(query)]

    async def nearest(self, conditions: Conditions, vector: Vector, limit: int) -> list[Found]:
        query = self.collection.query.near_vector(
            vector.tolist(),
            filters=_all(conditions),
            limit=limit,
            return_properties=["passage"],
            return_metadata=MetadataQuery(distance=True),
        )
        return [_found(each, -(each.metadata.distance or 0)) for each in await self._objects(query)]

    async def vectors(self, passage_ids: Sequence[str]) -> dict[str, Vector]:
        query = self.collection.query.fetch_objects(
            filters=among(passage_ids),
            limit=len(passage_ids),
            include_vector=True,
            return_properties=["passage"],
        )
        return {
            each.properties["passage"]: np.array(each.vector["default"], np.float32)
            for each in await self._objects(query)
        }

    async def passage_ids(self) -> set[str]:
        found, after = set[str](), None
        while page := await self._objects(
            self.collection.query.fetch_objects(
                limit=_PAGE, after=after, return_properties=["passage"]
            )
        ):
            found.update(each.properties["passage"] for each in page)
            after = page[-1].uuid
        return found

    async def _objects(self, query: Awaitable[Any]) -> list[Any]:
        reply = await self._ask(query)
        return list(reply.objects) if reply else []

    async def _ask(self, query: Awaitable[Any]) -> Any:
        try:
            async with self._server.asking():
                return await query
        except NoTenant:
            return None


def within(scope: Scope) -> list[FilterReturn]:
    return [*(holding_any("tags", group) for group in scope.tag_groups), *cleared(scope.clearance)]


def cleared(clearance: Clearance | None) -> list[FilterReturn]:
    if clearance is None:
        return []
    lock, *closed = map(
        Filter.by_property("tags").not_equal, tokens([clearance.lock, *clearance.closed])
    )
    return [lock | holding_any("tags", clearance.keys), *closed]


def holding_any(name: str, terms: Sequence[str]) -> FilterReturn:
    """Weaviate refuses an empty list, so that becomes a token that nothing holds."""
    return Filter.by_property(name).contains_any(tokens(terms) or ["none"])


def among(passage_ids: Sequence[str]) -> FilterReturn:
    return Filter.by_id().contains_any([key_of(passage_id) for passage_id in passage_ids])


def _all(conditions: Conditions) -> FilterReturn | None:
    return Filter.all_of(list(conditions)) if conditions else None


def _found(each: Any, score: float) -> Found:
    return Found(each.properties["passage"], score, each.properties)
