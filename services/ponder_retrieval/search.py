"""Single-pass search, and the candidates that the loop's searches start from."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from ponder.models import Models
from ponder.profiles import glossed, other_terms
from ponder.scores import calibrated
from ponder.text import stems, terms, with_heading
from ponder.v1 import search_pb2 as pb
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Hit, Probe
from ponder.v1.plan_pb2 import STRATEGY_PLANNED
from ponder.v1.retrieval_pb2 import RetrievalServiceSearchResponse
from ponder_retrieval.filters import among_documents, scope_of
from ponder_retrieval.index import Scope, Scored, Vector
from ponder_retrieval.library import Library
from ponder_retrieval.references import Lookup, References

_RERANKED = 20
_LEG_DEPTH = 50
_FUSION_OFFSET = 20
_BEST_DOCUMENTS = 5


class Candidate(NamedTuple):
    passage: Passage
    hit: Hit


async def search(
    library: Library, models: Models, organisation: str, question: pb.Question
) -> RetrievalServiceSearchResponse:
    response = RetrievalServiceSearchResponse()
    collections = await library.collections_for(organisation, question.filter)
    profiles = await library.catalogue.profiles(organisation, collections)
    query, _ = glossed(question.query, profiles)
    wanted = max(question.limit, _RERANKED) if question.rerank else question.limit
    references = References(library, organisation, question.filter, profiles)
    if lookup := await references.look_up(query, response.usage, max(wanted, _LEG_DEPTH)):
        found, response.look_up = _looked_up(lookup)[:wanted], lookup.exact
    else:
        scope, vector = scope_of(organisation, question.filter, collections), None
        if question.mode != pb.SEARCH_MODE_KEYWORD:
            [vector] = await library.embedder.embed([query], response.usage)
        found = await candidates(library, scope, query, vector, question.mode, wanted)

    if question.rerank and not response.look_up:
        reranker = await models.reranker()
        pairs = [(query, with_heading(passage)) for passage, _ in found]
        logits = await reranker.score(pairs, response.usage)
        for (passage, hit), logit in zip(found, logits, strict=True):
            hit.relevance, passage.score = logit, calibrated(logit)
        found.sort(key=lambda candidate: -candidate.passage.score)
    for passage, hit in found[: question.limit]:
        if passage.score >= question.threshold:
            response.result.results.append(passage)
            response.search.hits.append(hit)
    response.search.probe.CopyFrom(Probe(text=query, mode=question.mode, strategy=STRATEGY_PLANNED))
    response.term_rarity.update(await library.index.rarity(organisation, terms(query)))
    return response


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
    if vector is not None and not vector.any():  # A hosted embedder has failed.
        mode = pb.SEARCH_MODE_KEYWORD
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
        profiles = await library.catalogue.profiles(scope.organisation, scope.collections)
        wanted = [*(terms(text) or stems(text)), *other_terms(text, profiles)]
        matching = await library.index.matching(scope, wanted, depth)
        return [(found, score / matching[0][1]) for found, score in matching]

    similar, matching = await asyncio.gather(by_vector(), by_keyword())
    one_leg = mode in (pb.SEARCH_MODE_STANDARD, pb.SEARCH_MODE_KEYWORD)
    # A few spare, as an ingestion under way may have indexed passages that are not current yet.
    scores = dict((similar or matching if one_leg else _fused(similar, matching))[: limit + 10])
    current = await library.catalogue.passages(scope.organisation, list(scores))
    cosines, keyword = dict(similar), dict(matching)
    found = []
    for passage in [current[key] for key in scores if key in current][:limit]:
        passage.score = scores[passage.id]
        hit = Hit(
            passage_id=passage.id,
            similarity=cosines.get(passage.id, 0.0),
            keyword=keyword.get(passage.id, 0.0),
        )
        found.append(Candidate(passage, hit))
    return found


def _looked_up(lookup: Lookup) -> list[Candidate]:
    """A part that was asked for is certain, and in order. Else its closest passages come first."""
    found = [
        Candidate(p, Hit(passage_id=p.id, similarity=p.score, named=1)) for p in lookup.passages
    ]
    if lookup.exact:
        for passage in lookup.passages:
            passage.score = 1
    return sorted(found, key=lambda candidate: -candidate.passage.score)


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
    for passage, _ in found:
        scores.setdefault(passage.document_id, []).append(passage.score)
    totals = {key: sum(s / 2**at for at, s in enumerate(own)) for key, own in scores.items()}
    return sorted(totals, key=lambda key: -totals[key])[:count]
