"""Single-pass search, and the candidates that the loop's searches start from."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ponder.models import Models
from ponder.scores import calibrated
from ponder.text import stems, terms, with_heading
from ponder.v1 import search_pb2 as pb
from ponder.v1.documents_pb2 import Passage
from ponder_retrieval.filters import among_documents, scope_of
from ponder_retrieval.index import Scope, Scored, Vector
from ponder_retrieval.library import Library

_RERANKED = 20
_LEG_DEPTH = 50
_FUSION_OFFSET = 20
_BEST_DOCUMENTS = 5


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    score: float
    keyword: float  # BM25, as a share of the best


async def search(
    library: Library, models: Models, organisation: str, question: pb.Question, usage: pb.Usage
) -> list[Passage]:
    collections = await library.collections_for(organisation, question.filter)
    scope = scope_of(organisation, question.filter, collections)
    vector = None
    if question.mode != pb.SEARCH_MODE_KEYWORD:
        [vector] = await library.embedder.embed([question.query], usage)
    wanted = max(question.limit, _RERANKED) if question.rerank else question.limit
    found = await candidates(library, scope, question.query, vector, question.mode, wanted)

    scores = [candidate.score for candidate in found]
    if question.rerank:
        pairs = [(question.query, with_heading(candidate.passage)) for candidate in found]
        scores = list(map(calibrated, await (await models.reranker()).score(pairs, usage)))
    for candidate, score in zip(found, scores, strict=True):
        candidate.passage.score = score
    ranked = sorted((candidate.passage for candidate in found), key=lambda p: -p.score)
    return [passage for passage in ranked if passage.score >= question.threshold][: question.limit]


async def candidates(
    library: Library,
    scope: Scope,
    text: str,
    vector: Vector | None,
    mode: pb.SearchMode.ValueType,
    limit: int,
    floor: float = -1.0,
) -> list[Candidate]:
    """The best current passages. `floor` is the least similarity at which a vector match counts."""
    if mode == pb.SEARCH_MODE_HIERARCHICAL:
        broad = await candidates(library, scope, text, vector, pb.SEARCH_MODE_HYBRID, 100, floor)
        scope = among_documents(scope, _best_documents(broad, max(_BEST_DOCUMENTS, limit // 2)))
    depth = max(_LEG_DEPTH, limit)

    async def by_vector() -> Scored:
        if vector is None or mode == pb.SEARCH_MODE_KEYWORD:
            return []
        nearest = await library.index.nearest(scope, vector, depth)
        return [(found, max(0.0, cosine)) for found, cosine in nearest if cosine >= floor]

    async def by_keyword() -> Scored:
        if mode == pb.SEARCH_MODE_STANDARD:
            return []
        matching = await library.index.matching(scope, terms(text) or stems(text), depth)
        return [(found, score / matching[0][1]) for found, score in matching]

    similar, matching = await asyncio.gather(by_vector(), by_keyword())
    ranked = {pb.SEARCH_MODE_STANDARD: similar, pb.SEARCH_MODE_KEYWORD: matching}.get(
        mode
    ) or _fused(similar, matching)
    # A few spare, as an ingestion under way may have indexed passages that are not current yet.
    ranked = ranked[: limit + 10]
    passages = await library.catalogue.passages(scope.organisation, [found for found, _ in ranked])
    keyword = dict(matching)
    return [
        Candidate(passages[found], score, keyword.get(found, 0.0))
        for found, score in ranked
        if found in passages
    ][:limit]


def _fused(*legs: Scored) -> Scored:
    """Reciprocal rank fusion, scaled so that coming first in every leg scores 1."""
    totals: dict[str, float] = {}
    for leg in legs:
        for rank, (found, _) in enumerate(leg):
            share = _FUSION_OFFSET / (_FUSION_OFFSET + rank) / len(legs)
            totals[found] = totals.get(found, 0.0) + share
    return sorted(totals.items(), key=lambda hit: -hit[1])


def _best_documents(found: Sequence[Candidate], count: int) -> list[str]:
    """A document scores by its passages, each counting half as much as the one before."""
    scores: dict[str, list[float]] = {}
    for candidate in found:
        scores.setdefault(candidate.passage.document_id, []).append(candidate.score)
    totals = {key: sum(s / 2**at for at, s in enumerate(own)) for key, own in scores.items()}
    return sorted(totals, key=lambda key: -totals[key])[:count]
