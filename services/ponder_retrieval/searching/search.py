"""Single-pass search."""

from ponder.conventions.scores import calibrated
from ponder.models import Models
from ponder.profiles import glossed
from ponder.text import terms
from ponder.v1 import search_pb2 as pb
from ponder.v1.evidence_pb2 import Hit, Probe
from ponder.v1.plan_pb2 import STRATEGY_PLANNED
from ponder.v1.retrieval_pb2 import RetrievalServiceSearchResponse
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.searching.candidates import LEG_DEPTH, Candidate, best_of, candidates
from ponder_retrieval.searching.references import Lookup, References
from ponder_retrieval.searching.relevance import Pair, Relevance, query_vectors

RERANKED = 20


async def search(
    shelf: Shelf, models: Models, question: pb.Question, *, result_only: bool
) -> RetrievalServiceSearchResponse:
    response = RetrievalServiceSearchResponse()
    collections = shelf.collections_for(question.filter)
    profiles = await shelf.profiles(collections)
    query = glossed(question.query, profiles)[0]
    wanted = max(question.limit, RERANKED) if question.rerank else question.limit
    references = References(shelf, question.filter, profiles)
    if lookup := await references.look_up(query, response.usage, max(wanted, LEG_DEPTH)):
        found, response.look_up = _looked_up(lookup)[:wanted], lookup.exact
    else:
        scope, vector = await shelf.scope(question.filter, collections), None
        if question.mode != pb.SEARCH_MODE_KEYWORD:
            [vector] = await query_vectors(shelf.embedder, [query], response.usage)
        found = await candidates(shelf, scope, query, vector, question.mode, wanted)

    is_judged = question.rerank or not result_only
    rarity = await shelf.rarity(terms(query)) if is_judged else {}
    if is_judged and not response.look_up:
        relevance = Relevance(shelf.embedder, await models.reranker(), rarity, response.usage)
        pairs = [Pair(query, each.passage, each.hit) for each in found]
        await relevance.score(pairs, rerank=question.rerank)
        if question.rerank:
            found = _reranked(found, question.limit)
    for passage, hit, _ in found[: question.limit]:
        if passage.score >= question.threshold:
            response.result.results.append(passage)
            response.search.hits.append(hit)
    response.search.probe.CopyFrom(Probe(text=query, mode=question.mode, strategy=STRATEGY_PLANNED))
    response.term_rarity.update(rarity)
    return response


def _reranked(found: list[Candidate], limit: int) -> list[Candidate]:
    """To the reranker, ERR_CONN_43 is much like ERR_CONN_42, so it may not pass the real one."""
    exact = [calibrated(each.hit.relevance) for each in found if each.exact]
    for each in found:
        each.passage.score = min(calibrated(each.hit.relevance), max(exact, default=1))
    return best_of(found, limit)


def _looked_up(lookup: Lookup) -> list[Candidate]:
    """A part that was asked for is certain, and in order. Else its closest passages come first."""
    found = [
        Candidate(p, Hit(passage_id=p.id, similarity=p.score, named=1)) for p in lookup.passages
    ]
    if lookup.exact:
        for passage in lookup.passages:
            passage.score = 1
    return sorted(found, key=lambda candidate: -candidate.passage.score)
