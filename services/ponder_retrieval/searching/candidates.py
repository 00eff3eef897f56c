"""The best passages for a text in each mode, before any model has read them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ponder.profiles import other_terms
from ponder.text import fold, stems, terms, with_heading
from ponder.text.literals import Literal, literals
from ponder.v1 import search_pb2 as pb
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Hit
from ponder_retrieval.index import Scope, Scored, Vector
from ponder_retrieval.library.shelf import Shelf

LEG_DEPTH = 50
_FUSION_OFFSET = 20
# An ingestion under way may have indexed passages that are not current yet.
_SPARE = 10
_SURVEYED = 100
_LEAST_DOCUMENTS = 5
_REFERENCE_LIST_SHARE = 0.5


class Candidate(NamedTuple):
    passage: Passage
    hit: Hit
    exact: bool = False  # It has one of the text's literals, such as an identifier.

    @property
    def document(self) -> tuple[str, str]:
        return self.passage.collection, self.passage.document_id


async def candidates(
    shelf: Shelf,
    scope: Scope,
    text: str,
    vector: Vector | None,
    mode: pb.SearchMode.ValueType,
    limit: int,
    floor: float = -1.0,
) -> list[Candidate]:
    """The best current passages. `floor` is the least similarity at which a vector match counts."""
    # All zeros: the embedder failed, or cannot read the text.
    if mode == pb.SEARCH_MODE_KEYWORD or (vector is not None and not vector.any()):
        vector = None
    by_keyword = mode != pb.SEARCH_MODE_STANDARD or vector is None
    finder = _Finder(shelf, text if by_keyword else None, vector, floor)
    if mode == pb.SEARCH_MODE_HIERARCHICAL:
        return best_of(await finder.in_best_documents(scope, limit), limit)
    return best_of(await finder.find(scope, limit), limit)


def best_of(found: Sequence[Candidate], limit: int) -> list[Candidate]:
    """By score, and then reference lists go last, with scores that keep to that order."""
    best = sorted(found, key=lambda each: (-each.passage.score, not each.exact))[:limit]
    best.sort(key=lambda each: each.passage.reference_list)
    for above, below in pairwise(best):
        below.passage.score = min(below.passage.score, above.passage.score)
    return best


@dataclass(frozen=True)
class _Finder:
    """Searches by each of the two that it is given."""

    shelf: Shelf
    text: str | None
    vector: Vector | None
    floor: float

    async def find(self, scope: Scope, limit: int) -> list[Candidate]:
        depth, sought = max(LEG_DEPTH, limit), literals(self.text or "")
        similar, (literal, matching) = await asyncio.gather(
            self._by_vector(scope, depth), self._by_keyword(scope, sought, depth)
        )
        both = self.text is not None and self.vector is not None
        scores = dict(_fused(similar, matching) if both else similar or matching)
        wanted = dict.fromkeys([*list(scores)[: limit + _SPARE], *literal])
        current = await self.shelf.passages(list(wanted))
        cosines, keyword = dict(similar), dict(matching)
        found = []
        for passage in (current[key] for key in wanted if key in current):
            key = passage.id
            hit = Hit(passage_id=key, similarity=cosines.get(key, 0), keyword=keyword.get(key, 0))
            passage.score = scores[key] * (_REFERENCE_LIST_SHARE if passage.reference_list else 1)
            found.append(Candidate(passage, hit, key in literal and _has_any(passage, sought)))
        return _exact_first(found)

    async def in_best_documents(self, scope: Scope, limit: int) -> list[Candidate]:
        """A passage scores half by itself and half by its document."""
        documents = _best_documents(await self.find(scope, _SURVEYED), limit)
        narrowed = await self.shelf.among(scope, [document_id for _, document_id in documents])
        # Another collection may have a document of the same id.
        found = [each for each in await self.find(narrowed, limit) if each.document in documents]
        for each in found:
            each.passage.score = (each.passage.score + documents[each.document]) / 2
        return _exact_first(found)

    async def _by_vector(self, scope: Scope, depth: int) -> Scored:
        if self.vector is None:
            return []
        nearest = await self.shelf.index.nearest(scope, self.vector, depth)
        return [(key, max(0.0, cosine)) for key, cosine in nearest if cosine >= self.floor]

    async def _by_keyword(
        self, scope: Scope, sought: Sequence[Literal], depth: int
    ) -> tuple[dict[str, float], Scored]:
        """The matches that may have a literal; then all matches, with those first."""
        if self.text is None:
            return {}, []
        index = self.shelf.index
        profiles = await self.shelf.profiles(scope.collections)
        wanted = [*(terms(self.text) or stems(self.text)), *other_terms(self.text, profiles)]
        literal: dict[str, float] = {}
        if phrases := [each.phrase for each in sought]:
            pieces = dict.fromkeys([*wanted, *(piece for phrase in phrases for piece in phrase)])
            literal = dict(await index.matching(scope, list(pieces), depth, phrases))
        loose = await index.matching(scope, wanted, depth)
        matching = [*literal.items(), *(hit for hit in loose if hit[0] not in literal)]
        best = max((score for _, score in matching), default=1)
        return literal, [(key, score / best) for key, score in matching]


def _has_any(passage: Passage, sought: Sequence[Literal]) -> bool:
    folded = fold(with_heading(passage))
    return any(literal.is_in(folded) for literal in sought)


def _exact_first(found: list[Candidate]) -> list[Candidate]:
    """If any is exact, those take the upper half of the scale and the rest the lower."""
    if any(each.exact for each in found):
        for each in found:
            each.passage.score = (each.passage.score + each.exact) / 2
    return found


def _fused(*legs: Scored) -> Scored:
    """Reciprocal rank fusion, scaled so that coming first in every leg scores 1."""
    totals: dict[str, float] = {}
    for leg in legs:
        for rank, (found, _) in enumerate(leg):
            share = _FUSION_OFFSET / (_FUSION_OFFSET + rank) / len(legs)
            totals[found] = totals.get(found, 0.0) + share
    return sorted(totals.items(), key=lambda hit: -hit[1])


def _best_documents(found: Sequence[Candidate], passages: int) -> dict[tuple[str, str], float]:
    """Enough of them to give so many passages, each with its score as a share of the best.

    A document scores by its passages, each counting half as much as the one before.
    """
    scores: dict[tuple[str, str], list[float]] = {}
    for each in best_of(found, len(found)):
        scores.setdefault(each.document, []).append(each.passage.score)
    totals = {key: sum(s / 2**at for at, s in enumerate(own)) for key, own in scores.items()}
    exact = {each.document for each in found if each.exact}
    best, chosen = max(totals.values(), default=0) or 1, dict[tuple[str, str], float]()
    for key in sorted(totals, key=lambda key: (key not in exact, -totals[key])):
        if len(chosen) >= _LEAST_DOCUMENTS and passages <= 0:
            break
        chosen[key] = totals[key] / best
        passages -= len(scores[key])
    return chosen
