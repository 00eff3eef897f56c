"""One round of the loop's searches, with one batched call to each model."""

import asyncio
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ponder.conventions.scores import coverage
from ponder.conventions.speakers import is_called, speakers_of
from ponder.errors import InvalidInput
from ponder.models import Models
from ponder.text import STOP_WORDS, heading_of, label, sentences, stem, terms, with_heading, words
from ponder.text.speech import as_meant
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Hit, Link, Probe, Search
from ponder.v1.gathering_pb2 import GatherRequest, GatherResponse
from ponder.v1.plan_pb2 import STRATEGY_HOP, STRATEGY_RELAX, Thinking
from ponder.v1.search_pb2 import SEARCH_MODE_STANDARD, Filter
from ponder_retrieval.gathering.links import links_from, named_in, weight_of
from ponder_retrieval.gathering.rewording import reworded
from ponder_retrieval.index import Scope, Vector
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.searching.candidates import Candidate, candidates
from ponder_retrieval.searching.relevance import Pair, Relevance, query_vectors

_MAX_PROBES = 64
_MAX_POOL = 100
_MAX_NAMED = 5
_UNLINKED = 3
_SHORT_SENTENCE = 120
_CANDIDATES = 60
_SECTION_REACH, _SECTIONS_BROUGHT = 2, 4
_DISCUSSION_REACH, _DISCUSSIONS_BROUGHT = 4, 8
_REWORDED_FROM = 20
_MOST_READ = 1000
_LEAST_NAMED = 0.25
_FILTERS = ("document_ids", "after", "before", "speakers")
# The collections that hold these first candidates are the likeliest.
_DECIDING_CANDIDATES = 3


@dataclass
class Gathering:
    shelf: Shelf
    models: Models
    collections: list[str]
    request: GatherRequest

    def __post_init__(self) -> None:
        self._response = GatherResponse()
        self._passages: dict[str, Passage] = {}
        self._excerpts: dict[tuple[str, str], str] = {}
        self._seen = {
            (search.probe.text, hit.passage_id)
            for search in self.request.earlier
            for hit in search.hits
            if not hit.continues
        }

    async def run(self) -> GatherResponse:
        request, response = self.request, self._response
        if len(request.probes) > _MAX_PROBES or any(
            not 0 < probe.pool <= _MAX_POOL for probe in request.probes
        ):
            raise InvalidInput(f"Send up to {_MAX_PROBES} probes, with pools of 1-{_MAX_POOL}.")
        anchors = await self.shelf.passages([probe.anchor_id for probe in request.probes])
        for probe in request.probes:
            if probe.anchor_id in anchors:
                probe.text = _left_open(request.question, anchors[probe.anchor_id])
            elif probe.reword:
                probe.text = await self._reworded(probe)
        texts = list(dict.fromkeys(probe.text for probe in request.probes))
        every_term = terms(" ".join([request.question, *texts]))
        embedded, rarity = await asyncio.gather(
            query_vectors(self.shelf.embedder, texts, response.usage),
            self.shelf.rarity(every_term),
        )
        response.term_rarity.update(rarity)
        vectors = dict(zip(texts, embedded, strict=True))

        finding = (self._find(probe, anchors, vectors[probe.text]) for probe in request.probes)
        response.searches.extend(await asyncio.gather(*finding))
        await self._score()
        response.thinking.extend(self._report(search, anchors) for search in response.searches)
        for search in response.searches:
            if not (search.probe.anchor_id or search.probe.one_per_document or search.probe.whole):
                await self._bring_neighbours(search)
        known = {hit.passage_id for search in request.earlier for hit in search.hits}
        response.passages.extend(p for p in self._passages.values() if p.id not in known)
        return response

    async def _find(self, probe: Probe, anchors: Mapping[str, Passage], vector: Vector) -> Search:
        began = time.monotonic()
        if probe.strategy == STRATEGY_HOP:
            search = await self._hop(probe, anchors.get(probe.anchor_id), vector)
        else:
            search = await self._look(probe, vector)
        search.duration_ms = round((time.monotonic() - began) * 1000)
        return search

    async def _look(self, probe: Probe, vector: Vector) -> Search:
        search = Search(probe=probe)
        chosen = [name for name in probe.collections.values if name in self.collections]
        scope = await self._scope_of(probe, chosen or self.collections)
        if probe.whole:
            return await self._everything(search, scope)
        sought = " ".join([probe.text, *_other_spellings(probe)])
        ranked, named = await asyncio.gather(
            candidates(self.shelf, scope, sought, vector, probe.mode, _CANDIDATES, probe.floor),
            named_in(self.shelf, scope, probe.text, terms(probe.text)),
        )
        if probe.by_date:
            ranked = _with_each_date(ranked, probe.pool)
        if probe.one_per_document:
            ranked, named = self._by_document(probe, ranked), []
        strength = {found.passage.id: found.strength for found in named}
        hits = {found.passage.id: found.hit for found in ranked}
        mentioned = [found.passage for found in named if found.strength >= _LEAST_NAMED]
        ordered = [*mentioned[:_MAX_NAMED], *(found.passage for found in ranked)]
        pool = list({passage.id: passage for passage in ordered}.values())

        if not chosen and len(self.collections) > 1:
            chosen = list(dict.fromkeys(p.collection for p in pool[:_DECIDING_CANDIDATES]))
            pool = [passage for passage in pool if passage.collection in chosen]
            search.probe.collections.values.extend(chosen)
            search.other_collections.extend(n for n in self.collections if n not in chosen)
        if probe.strategy == STRATEGY_RELAX:
            pool = [passage for passage in pool if (probe.text, passage.id) not in self._seen]
        pool = pool[: probe.pool + len(mentioned[:_MAX_NAMED]) // 2]

        for passage, similarity in zip(pool, await self._similarities(pool, vector), strict=True):
            self._passages[passage.id] = passage
            hit = hits.get(passage.id) or Hit(passage_id=passage.id)
            hit.similarity, hit.named = max(hit.similarity, similarity), strength.get(passage.id, 0)
            search.hits.append(hit)
        return search

    async def _everything(self, search: Search, scope: Scope) -> Search:
        ids = await self.shelf.some_in(scope, _MOST_READ + 1)
        search.sampled = len(ids) > _MOST_READ
        found = await self.shelf.passages(ids[:_MOST_READ])
        for passage in sorted(found.values(), key=lambda p: (p.document_id, p.start)):
            self._passages[passage.id] = passage
            search.hits.add(passage_id=passage.id)
        return search

    def _by_document(self, probe: Probe, ranked: list[Candidate]) -> list[Candidate]:
        """For each document, its passage with the best sentence and its best signals."""
        wanted, rarity = terms(probe.text), dict(self._response.term_rarity)
        documents: dict[tuple[str, str], list[Candidate]] = {}
        for found in ranked:
            excerpt, found.hit.in_one_sentence = _best_excerpt(found.passage, wanted, rarity)
            self._excerpts[probe.text, found.passage.id] = excerpt
            documents.setdefault(found.document, []).append(found)
        chosen = []
        for own in documents.values():
            best = max(own, key=lambda found: found.hit.in_one_sentence + found.passage.score / 4)
            best.hit.keyword = max(found.hit.keyword for found in own)
            best.hit.similarity = max(found.hit.similarity for found in own)
            chosen.append((own[0].passage.score + 2 * best.hit.in_one_sentence, best))
        return [best for _, best in sorted(chosen, key=lambda pair: -pair[0])]

    async def _hop(self, probe: Probe, anchor: Passage | None, vector: Vector) -> Search:
        search = Search(probe=probe)
        if anchor is None:  # It was deleted since it was found.
            return search
        wanted = terms(probe.text)
        scope = await self._scope(self.collections)
        linked, direct = await asyncio.gather(
            links_from(self.shelf, scope, anchor, self.request.question, wanted),
            # What is left open may also be found on its own, where no name leads to it.
            candidates(self.shelf, scope, probe.text, vector, probe.mode, _UNLINKED),
        )
        reached = {anchor.id, *(passage.id for passage, _ in linked)}
        linked += [(each.passage, Link()) for each in direct if each.passage.id not in reached]
        similarities = await self._similarities([passage for passage, _ in linked], vector)
        promising = []
        for (passage, link), similarity in zip(linked, similarities, strict=True):
            covered = coverage(wanted, terms(with_heading(passage)), self._response.term_rarity)
            hit = Hit(passage_id=passage.id, similarity=similarity, link=link)
            promising.append((weight_of(link) + covered + similarity, passage, hit))
        promising.sort(key=lambda item: (item[1].reference_list, -item[0]))
        for _, passage, hit in promising[: probe.pool]:
            self._passages[passage.id] = passage
            search.hits.append(hit)
        return search

    async def _score(self) -> None:
        request, response = self.request, self._response
        pairs = [
            Pair(search.probe.text, self._passages[hit.passage_id], hit, self._shown(search, hit))
            for search in response.searches
            for hit in search.hits
            if not search.probe.whole
        ]
        embedder, reranker = self.shelf.embedder, await self.models.reranker()
        relevance = Relevance(embedder, reranker, response.term_rarity, response.usage)
        began = time.monotonic()
        await relevance.score(pairs, rerank=not request.skip_rerank, earlier=request.earlier)
        each_ms = (time.monotonic() - began) * 1000 / max(len(pairs), 1)
        for search in response.searches:
            search.duration_ms += 0 if search.probe.whole else int(each_ms * len(search.hits))

    def _shown(self, search: Search, hit: Hit) -> str:
        """What the reranker reads, if it is not the passage as it stands."""
        excerpt = self._excerpts.get((search.probe.text, hit.passage_id), "")
        if not search.probe.misheard:
            return excerpt
        return as_meant(
            excerpt or with_heading(self._passages[hit.passage_id]), search.probe.misheard
        )

    async def _bring_neighbours(self, search: Search) -> None:
        """A list may be cut from its lead-in, and a rule from its exception."""
        best = sorted(search.hits, key=lambda hit: (-hit.relevance, -hit.similarity))
        count, reach = _SECTIONS_BROUGHT, _SECTION_REACH if search.probe.whole_section else 1
        if search.probe.whole_discussion:
            count, reach = _DISCUSSIONS_BROUGHT, _DISCUSSION_REACH
        centres = [self._passages[hit.passage_id] for hit in best[:count]]
        found = {hit.passage_id for hit in search.hits}
        around = (self.shelf.neighbours(centre, reach) for centre in centres)
        for centre, neighbours in zip(centres, await asyncio.gather(*around), strict=True):
            for passage in neighbours:
                if self._continues(centre, passage, search.probe) and passage.id not in found:
                    found.add(passage.id)
                    self._passages[passage.id] = passage
                    search.hits.add(passage_id=passage.id, continues=centre.id)

    def _continues(self, centre: Passage, passage: Passage, probe: Probe) -> bool:
        """One document may hold several days and speakers, and the filter holds here too."""
        names, speakers = self.request.filter.speakers.values, speakers_of(passage)
        is_wanted = not names or any(is_called(who, name) for who in speakers for name in names)
        # A topic's conclusion may have a heading of its own.
        is_below = probe.whole_discussion and passage.section.startswith(centre.section)
        return (
            is_wanted
            and passage.date == centre.date
            and (is_below or passage.section == centre.section)
        )

    async def _reworded(self, probe: Probe) -> str:
        embedder, usage = self.shelf.embedder, self._response.usage
        [vector] = await query_vectors(embedder, [probe.text], usage)
        scope, mode = await self._scope(self.collections), SEARCH_MODE_STANDARD
        nearby = await candidates(self.shelf, scope, probe.text, vector, mode, _REWORDED_FROM)
        passages = [found.passage for found in nearby]
        return await reworded(probe.text, probe.reword, passages, embedder, usage)

    async def _similarities(self, passages: list[Passage], vector: Vector) -> list[float]:
        ids = [passage.id for passage in passages]
        return await self.shelf.index.similarities(self.shelf.organisation, ids, vector)

    async def _scope(self, collections: list[str]) -> Scope:
        return await self.shelf.scope(self.request.filter, collections)

    async def _scope_of(self, probe: Probe, collections: list[str]) -> Scope:
        """The probe's own filter narrows the caller's."""
        scope = await self._scope(collections)
        own = Filter(**{f.name: value for f, value in probe.ListFields() if f.name in _FILTERS})
        if own.ListFields():
            narrowed = await self.shelf.scope(own, collections)
            scope = replace(scope, tag_groups=[*scope.tag_groups, *narrowed.tag_groups])
        return scope

    def _report(self, search: Search, anchors: dict[str, Passage]) -> Thinking:
        probe, hits = search.probe, search.hits
        count = f"{len(hits)} passage{'s' * (len(hits) != 1)}"
        if probe.anchor_id in anchors:
            followed = ", ".join(
                list(dict.fromkeys(hit.link.name for hit in hits if hit.link.name))[:3]
            )
            text = f"Followed {followed or 'the names'} from {label(anchors[probe.anchor_id])}"
            text += f" to {count}."
        elif probe.whole:
            text = f"Read {count}, from all through." if search.sampled else f"Read {count}."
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


def _other_spellings(probe: Probe) -> list[str]:
    asked = words(probe.text)
    return sorted(way for way, meant in probe.misheard.items() if meant in asked)


def _with_each_date(ranked: list[Candidate], pool: int) -> list[Candidate]:
    """The last third of the pool goes to the best of each date that has no place yet."""
    kept = ranked[: pool - pool // 3]
    best = {found.passage.date: found for found in reversed(ranked)}
    late = [best[day] for day in sorted(best.keys() - {f.passage.date for f in kept}, reverse=True)]
    return list({found.passage.id: found for found in (*kept, *late, *ranked)}.values())


def _best_excerpt(
    passage: Passage, wanted: list[str], rarity: Mapping[str, float]
) -> tuple[str, float]:
    """Its sentence that holds most of what is wanted, as a model should see it, and how much."""
    heading = heading_of(passage.title, passage.section)
    headed = terms(heading)
    said = [passage.text[start:end] for start, end in sentences(passage.text)]
    covered = [coverage(wanted, {*headed, *terms(sentence)}, rarity) for sentence in said]
    at = covered.index(max(covered))
    excerpt = " ".join(said[at : at + 1 + (len(said[at]) < _SHORT_SENTENCE)])
    return f"{heading}: {excerpt}" if heading else excerpt, covered[at]


def _left_open(question: str, anchor: Passage) -> str:
    """The question without the words that the anchor already accounts for."""
    held = set(terms(with_heading(anchor)))

    def keep(word: re.Match[str]) -> str:
        meaningful = [part for part in words(word[0]) if part not in STOP_WORDS]
        return "" if meaningful and held.issuperset(map(stem, meaningful)) else word[0]

    rest = " ".join(re.sub(r"\S+", keep, question).split())
    return rest if terms(rest) else question
