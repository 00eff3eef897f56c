"""What every index offers, and the scoring and tracing that they share."""

import math
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ponder.telemetry import traced

P = ParamSpec("P")
T = TypeVar("T")
Vector = NDArray[np.float32]
# Passage ids with their scores, the best first.
Scored = list[tuple[str, float]]

# What is added to a BM25 score: for opening a document, and as a share of a phrase's own score.
OPENING_BONUS = 5.0
PHRASE_SHARE = 0.5


@dataclass(frozen=True)
class Entry:
    passage_id: str
    stems: list[str]
    subjects: list[str]
    opens_document: bool
    tags: list[str]
    vector: Vector


@dataclass(frozen=True)
class Clearance:
    """Leaves out the entries with a `closed` tag, and those with `lock` and none of the `keys`."""

    closed: tuple[str, ...]
    lock: str
    keys: tuple[str, ...]

    def passes(self, tags: Sequence[str]) -> bool:
        held = set(tags)
        return held.isdisjoint(self.closed) and not (
            self.lock in held and held.isdisjoint(self.keys)
        )


@dataclass(frozen=True)
class Scope:
    """An organisation's entries that have at least one tag of every group."""

    organisation: str
    tag_groups: Sequence[Sequence[str]]
    # The collections that the tags stand for, whose profiles apply. An index has no use for them.
    collections: Sequence[str] = ()
    clearance: Clearance | None = None

    def passes(self, tags: Sequence[str]) -> bool:
        if any(map(set(tags).isdisjoint, self.tag_groups)):
            return False
        return self.clearance is None or self.clearance.passes(tags)


class Index(Protocol):
    async def add(self, organisation: str, entries: Sequence[Entry]) -> None:
        """Durable when it returns. An entry replaces one with the same id."""

    async def remove(self, organisation: str, passage_ids: Sequence[str]) -> None:
        """Ids that it does not hold are passed over."""

    async def erase(self, organisation: str) -> None:
        """Leave as little on disk of the removed entries as the store allows. It may be slow."""

    async def drop(self, organisation: str) -> None:
        """Leave nothing of the organisation."""

    async def count(self, organisation: str) -> int:
        """Cheap. It may overlook that entries are half written, which `passage_ids` does not."""

    async def passage_ids(self, organisation: str) -> set[str]: ...

    async def vectors(self, organisation: str, passage_ids: Sequence[str]) -> dict[str, Vector]:
        """Of those that it holds, as they were given."""

    async def nearest(self, scope: Scope, vector: Vector, limit: int) -> Scored:
        """By cosine similarity. In a large scope it may miss a few."""

    async def similarities(
        self, organisation: str, passage_ids: Sequence[str], vector: Vector
    ) -> list[float]: ...

    async def matching(
        self, scope: Scope, terms: Sequence[str], limit: int, phrases: Sequence[list[str]] = ()
    ) -> Scored:
        """By BM25. Given `phrases`, an entry must also hold one of them."""

    async def about(
        self, scope: Scope, subjects: Sequence[str], terms: Sequence[str], limit: int
    ) -> dict[str, list[str]]:
        """For each subject that has any, up to `limit` entries, preferring openings and `terms`."""

    async def rarity(
        self, organisation: str, terms: Sequence[str], clearance: Clearance | None = None
    ) -> dict[str, float]:
        """Inverse document frequency, scaled so that a term in no cleared entry has 1."""

    async def check(self) -> None:
        """Raises if it is out of reach."""

    def close(self) -> None: ...


def rarity_of(holders: int, entries: int) -> float:
    """Of a term that so many of the entries hold."""
    return max(0.01, math.log((entries + 1) / (holders + 0.5)) / math.log((entries + 1) / 0.5))


def in_span(query: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Gives a query of an index its own span, so that a trace shows what the index took."""

    @wraps(query)
    async def traced_query(*args: P.args, **kwargs: P.kwargs) -> T:
        with traced(f"index {query.__name__}", {"db.operation.name": query.__name__}):
            return await query(*args, **kwargs)

    return traced_query
