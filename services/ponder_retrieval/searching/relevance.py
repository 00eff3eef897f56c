"""Asks the models about queries and passages, and stands in for them where they cannot read.

The limits that decide evidence in other languages are set by hand, and not fitted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ponder.conventions.scores import REFERENCE_LIST_PENALTY
from ponder.models.embedder import Embedder
from ponder.models.reranker import Reranker
from ponder.providers.failures import note_language
from ponder.text import fold, with_heading
from ponder.text.languages import is_foreign_passage, is_foreign_query
from ponder.text.literals import keyword_evidence, literals
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Hit, Search
from ponder.v1.search_pb2 import Usage
from ponder_retrieval.index import Vector


class Pair(NamedTuple):
    query: str
    passage: Passage
    hit: Hit
    excerpt: str = ""  # What the reranker reads, if not the whole passage.

    @property
    def key(self) -> tuple[str, str]:
        return self.query, self.passage.id


async def query_vectors(embedder: Embedder, queries: Sequence[str], usage: Usage) -> list[Vector]:
    """All zeros for a query that the embedder cannot read, as for one that it failed on."""
    readable = [query for query in queries if embedder.multilingual or not is_foreign_query(query)]
    if len(readable) < len(queries):
        note_language("embedder", "keywords find the passages", usage)
    vectors = dict(zip(readable, await embedder.embed(readable, usage), strict=True))
    return [vectors.get(query, np.zeros(embedder.dimensions, np.float32)) for query in queries]


@dataclass(frozen=True)
class Relevance:
    embedder: Embedder
    reranker: Reranker
    rarity: Mapping[str, float]
    usage: Usage

    async def score(
        self, pairs: Sequence[Pair], *, rerank: bool, earlier: Sequence[Search] = ()
    ) -> None:
        """Gives each hit its relevance: without `rerank`, only those in another language."""
        scores = {
            (search.probe.text, hit.passage_id): hit.relevance
            for search in earlier
            for hit in search.hits
            if hit.HasField("relevance")
        }
        unscored: dict[tuple[str, str], Pair] = {}
        for pair in pairs:
            pair.hit.foreign = self._is_foreign(pair)
            if pair.key in scores:
                continue
            if pair.hit.foreign and not (rerank and self.reranker.multilingual):
                scores[pair.key] = self._stand_in(pair, rerank) - _penalty(pair.passage)
            elif rerank:
                unscored[pair.key] = pair
        shown = [(p.query, p.excerpt or with_heading(p.passage)) for p in unscored.values()]
        logits = await self.reranker.score(shown, self.usage)
        for pair, logit in zip(unscored.values(), logits, strict=True):
            scores[pair.key] = logit - _penalty(pair.passage)
        for pair in pairs:
            if pair.key in scores:
                pair.hit.relevance = scores[pair.key]

    def _is_foreign(self, pair: Pair) -> bool:
        """Only such a model or a literal leads from English to a passage in another language."""
        if is_foreign_query(pair.query):
            return True
        text = pair.passage.text
        bridged = self.embedder.multilingual or self.reranker.multilingual
        if bridged or any(literal.is_in(fold(text)) for literal in literals(pair.query)):
            return is_foreign_passage(text)
        return False

    def _stand_in(self, pair: Pair, rerank: bool) -> float:
        by_meaning = self.embedder.multilingual
        if rerank:
            instead = (
                "keywords and the embedder decide" if by_meaning else "keyword evidence decides"
            )
            note_language("reranker", instead, self.usage)
        covered = keyword_evidence(pair.query, with_heading(pair.passage), self.rarity)
        return _unread_relevance(covered, pair.hit.similarity if by_meaning else 0)


def _unread_relevance(covered: float, similarity: float) -> float:
    """In place of the cross-encoder's logit, for text that it cannot read. It is not fitted.

    Three fifths of the query's words make a passage evidence, as does a cosine of 0.6, or less of
    both.
    """
    by_words, by_meaning = 18 * (covered - 0.6), 24 * (similarity - 0.6)
    return 5.5 + max(by_words, by_meaning + 4 * covered)


def _penalty(passage: Passage) -> float:
    return REFERENCE_LIST_PENALTY * passage.reference_list
