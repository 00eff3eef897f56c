"""One round of the loop's searches, with one batched call to each model."""

import asyncio
import re
from dataclasses import dataclass

from ponder.errors import InvalidInput
from ponder.models import Models
from ponder.scores import coverage
from ponder.text import STOP_WORDS, label, stem, terms, with_heading, words
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Hit, Probe, Search
from ponder.v1.plan_pb2 import STRATEGY_HOP, STRATEGY_RELAX, Thinking
from ponder.v1.retrieval_pb2 import GatherRequest, GatherResponse
from ponder_retrieval.filters import scope_of
from ponder_retrieval.index import Scope, Vector
from ponder_retrieval.library import Library
from ponder_retrieval.links import links_from, named_in, weight_of
from ponder_retrieval.search import candidates

_MAX_PROBES = 64
_MAX_POOL = 100
_MAX_NAMED = 5
_CANDIDATES = 100
_SECTION_REACH = 2
_LEAST_NAMED = 0.25
# The collections that hold these first candidates are the likeliest.
_DECIDING_CANDIDATES = 3


@dataclass
class Gathering:
    library: Library
    models: Models
    organisation: str
    request: GatherRequest

    def __post_init__(self) -> None:
        self._response = GatherResponse()
        self._passages: dict[str, Passage] = {}
        self._seen = {
            (search.probe.text, hit.passage_id): hit
            for search in self.request.earlier
            for hit in search.hits
        }

    async def run(self) -> GatherResponse:
        request, response = self.request, self._response
        if len(request.probes) > _MAX_PROBES or any(
            not 0 < probe.pool <= _MAX_POOL for probe in request.probes
        ):
            raise InvalidInput(f"Send up to {_MAX_PROBES} probes, with pools of 1-{_MAX_POOL}.")
        self._collections = await self.library.collections_for(self.organisation, request.filter)
        anchors = await self.library.catalogue.passages(
            self.organisation, [probe.anchor_id for probe in request.probes]
        )
        for probe in request.probes:
            if probe.anchor_id in anchors:
                probe.text = _left_open(request.question, anchors[probe.anchor_id])
        texts = list(dict.fromkeys(probe.text for probe in request.probes))
        every_term = terms(" ".join([request.question, *texts]))
        response.term_rarity.update(await self.library.index.rarity(self.organisation, every_term))
        embedded = await self.library.embedder.embed(texts, response.usage)
        vectors = dict(zip(texts, embedded, strict=True))

        response.searches.extend(
            await asyncio.gather(
                *(
                    self._hop(probe, anchors.get(probe.anchor_id), vectors[probe.text])
                    if probe.strategy == STRATEGY_HOP
                    else self._look(probe, vectors[probe.text])
                    for probe in request.probes
                )
            )
        )
        if not request.skip_rerank:
            await self._rerank()
        for search in response.searches:
            if search.probe.whole_section and search.hits:
                await self._complete_section(search)
        known = {passage_id for _, passage_id in self._seen}
        response.passages.extend(p for p in self._passages.values() if p.id not in known)
        response.thinking.extend(self._report(search, anchors) for search in response.searches)
        return response

    async def _look(self, probe: Probe, vector: Vector) -> Search:
        search = Search(probe=probe)
        chosen = [name for name in probe.collections.values if name in self._collections]
        scope = self._scope(chosen or self._collections)
        depth = _CANDIDATES if probe.one_per_document else _CANDIDATES // 2
        ranked, named = await asyncio.gather(
            candidates(self.library, scope, probe.text, vector, probe.mode, depth, probe.floor),
            named_in(self.library, scope, probe.text, terms(probe.text)),
        )
        strength = {found.passage.id: found.strength for found in named}
        keyword = {found.passage.id: found.hit.keyword for found in ranked}
        mentioned = [found.passage for found in named if found.strength >= _LEAST_NAMED]
        ordered = [*mentioned[:_MAX_NAMED], *(found.passage for found in ranked)]
        pool = list({passage.id: passage for passage in ordered}.values())

        if not chosen and len(self._collections) > 1:
            chosen = list(dict.fromkeys(p.collection for p in pool[:_DECIDING_CANDIDATES]))
            pool = [passage for passage in pool if passage.collection in chosen]
            search.probe.collections.values.extend(chosen)
            search.other_collections.extend(n for n in self._collections if n not in chosen)
        if probe.one_per_document:
            firsts = {(p.collection, p.document_id): p.id for p in reversed(pool)}
            pool = [passage for passage in pool if passage.id in firsts.values()]
        if probe.strategy == STRATEGY_RELAX:
            pool = [passage for passage in pool if (probe.text, passage.id) not in self._seen]
        pool = pool[: probe.pool + len(mentioned[:_MAX_NAMED]) // 2]

        for passage, similarity in zip(pool, await self._similarities(pool, vector), strict=True):
            self._passages[passage.id] = passage
            search.hits.add(
                passage_id=passage.id,
                similarity=similarity,
                keyword=keyword.get(passage.id, 0.0),
                named=strength.get(passage.id, 0.0),
            )
        return search

    async def _hop(self, probe: Probe, anchor: Passage | None, vector: Vector) -> Search:
        search = Search(probe=probe)
        if anchor is None:  # It was deleted since it was found.
            return search
        wanted = terms(probe.text)
        scope = self._scope(self._collections)
        linked = await links_from(self.library, scope, anchor, self.request.question, wanted)
        similarities = await self._similarities([passage for passage, _ in linked], vector)
        promising = []
        for (passage, link), similarity in zip(linked, similarities, strict=True):
            covered = coverage(wanted, terms(with_heading(passage)), self._response.term_rarity)
            hit = Hit(passage_id=passage.id, similarity=similarity, link=link)
            promising.append((weight_of(link) + covered + similarity, passage, hit))
        for _, passage, hit in sorted(promising, key=lambda item: -item[0])[: probe.pool]:
            self._passages[passage.id] = passage
            search.hits.append(hit)
        return search

    async def _rerank(self) -> None:
        hits = [
            ((search.probe.text, hit.passage_id), hit)
            for search in self._response.searches
            for hit in search.hits
        ]
        scores = {p: hit.relevance for p, hit in self._seen.items() if hit.HasField("relevance")}
        new = list(dict.fromkeys(pair for pair, _ in hits if pair not in scores))
        pairs = [(text, with_heading(self._passages[passage_id])) for text, passage_id in new]
        reranker = await self.models.reranker()
        scores.update(zip(new, await reranker.score(pairs, self._response.usage), strict=True))
        for pair, hit in hits:
            hit.relevance = scores[pair]

    async def _complete_section(self, search: Search) -> None:
        best = max(search.hits, key=lambda hit: (hit.relevance, hit.similarity))
        centre = self._passages[best.passage_id]
        around = await self.library.catalogue.neighbours(self.organisation, centre, _SECTION_REACH)
        found = {hit.passage_id: hit for hit in search.hits}
        for passage in around:
            if passage.section == centre.section:
                self._passages[passage.id] = passage
                hit = found.get(passage.id) or search.hits.add(passage_id=passage.id)
                hit.continues = centre.id

    async def _similarities(self, passages: list[Passage], vector: Vector) -> list[float]:
        ids = [passage.id for passage in passages]
        return await self.library.index.similarities(self.organisation, ids, vector)

    def _scope(self, collections: list[str]) -> Scope:
        return scope_of(self.organisation, self.request.filter, collections)

    def _report(self, search: Search, anchors: dict[str, Passage]) -> Thinking:
        probe, hits = search.probe, search.hits
        count = f"{len(hits)} passage{'s' * (len(hits) != 1)}"
        if probe.anchor_id in anchors:
            followed = ", ".join(list(dict.fromkeys(hit.link.name for hit in hits))[:3])
            text = f"Followed {followed or 'the names'} from {label(anchors[probe.anchor_id])}"
            text += f" to {count}."
        else:
            where = f" in {', '.join(probe.collections.values)}" if probe.collections.values else ""
            text = f"Searched{where} for “{probe.text}”: {count}"
            best = max(hits, key=lambda hit: hit.relevance, default=None)
            text += f", the closest from {label(self._passages[best.passage_id])}." if best else "."
        return Thinking(
            service="retrieval",
            text=text,
            strategy=probe.strategy,
            sub_query_id=probe.sub_query_id or None,
        )


def _left_open(question: str, anchor: Passage) -> str:
    """The question without the words that the anchor already accounts for."""
    held = set(terms(with_heading(anchor)))

    def keep(word: re.Match[str]) -> str:
        meaningful = [part for part in words(word[0]) if part not in STOP_WORDS]
        return "" if meaningful and held.issuperset(map(stem, meaningful)) else word[0]

    rest = " ".join(re.sub(r"\S+", keep, question).split())
    return rest if terms(rest) else question
