"""Looks up the parts of a corpus that a text refers to, where other text is searched for."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ponder.models import Models
from ponder.profiles import keys_of, only_refers, references_in
from ponder.text import terms
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Hit
from ponder.v1.gathering_pb2 import GatherRequest, GatherResponse
from ponder.v1.plan_pb2 import STRATEGY_PLANNED, Thinking
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.search_pb2 import Filter, Usage
from ponder_retrieval.library.filters import at_place
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.searching.relevance import Pair, Relevance

_MAX_REFERENCES = 8
# Of a part that is longer, a question gets the passages that are closest to it.
_MAX_PASSAGES = 24


@dataclass(frozen=True)
class Lookup:
    # In the corpus's order, each scored by its similarity to the text.
    passages: list[Passage]
    references: list[str]
    # The text asks for these passages and for nothing else, so they are its whole answer.
    exact: bool


@dataclass(frozen=True)
class References:
    """The caller's filter holds for a reference as it does for any search."""

    shelf: Shelf
    conditions: Filter
    profiles: Sequence[Profile]

    async def look_up(self, text: str, usage: Usage, limit: int = _MAX_PASSAGES) -> Lookup | None:
        """None if the text is to be searched for: "10.5 per cent" only looks like a reference."""
        references = references_in(text, self.profiles)[:_MAX_REFERENCES]
        if not references:
            return None
        [vector] = await self.shelf.embedder.embed([text], usage)
        passages: dict[str, Passage] = {}
        for reference in references:
            scope = await self.shelf.scope(self.conditions, [reference.collection])
            nearest = await self.shelf.index.nearest(
                at_place(scope, reference.place), vector, limit
            )
            similarity = dict(nearest)
            found = await self.shelf.passages(list(similarity))
            for passage in sorted(found.values(), key=self._position):
                passage.score = max(0.0, similarity[passage.id])
                _label(passage, reference.text)
                passages[passage.id] = passage
        exact = only_refers(text, self.profiles)
        written = list(dict.fromkeys(reference.text for reference in references))
        return Lookup(list(passages.values()), written, exact) if passages or exact else None

    async def gather(self, request: GatherRequest, models: Models) -> dict[int, GatherResponse]:
        """By position, a response for each probe that can be looked up.

        Only a planned one is: if the part does not hold the answer, refinements search everything.
        """
        responses = {}
        for at, probe in enumerate(request.probes):
            response, began = GatherResponse(), time.monotonic()
            planned = probe.strategy == STRATEGY_PLANNED
            if not (planned and (found := await self.look_up(probe.text, response.usage))):
                continue
            asked = terms(f"{request.question} {probe.text}")
            rarity = await self.shelf.rarity(asked)
            pairs = [
                Pair(
                    probe.text,
                    passage,
                    Hit(passage_id=passage.id, similarity=passage.score, named=1),
                )
                for passage in found.passages
            ]
            if not found.exact:
                embedder, reranker = self.shelf.embedder, await models.reranker()
                await Relevance(embedder, reranker, rarity, response.usage).score(
                    pairs, rerank=not request.skip_rerank, earlier=request.earlier
                )
            search = response.searches.add(probe=probe, hits=[pair.hit for pair in pairs])
            search.duration_ms = round((time.monotonic() - began) * 1000)
            response.passages.extend(found.passages)
            response.term_rarity.update(rarity)
            response.thinking.append(_report(found, probe.sub_query_id))
            responses[at] = response
        return responses

    def _position(self, passage: Passage) -> tuple[object, ...]:
        [profile] = [each for each in self.profiles if each.collection == passage.collection]
        metadata = dict(passage.metadata.items())
        written = [str(metadata.get(key, "")).removesuffix(".0") for key in keys_of(profile)]
        return [(len(part), part) for part in written], passage.document_id, passage.start


def _label(passage: Passage, reference: str) -> None:
    """Only its metadata may say where it is, and a judge would then find that missing from it."""
    if reference not in f"{passage.title} {passage.section}":
        passage.section = " > ".join(filter(None, [reference, passage.section]))


def _report(found: Lookup, sub_query_id: str) -> Thinking:
    count = len(found.passages)
    outcome = f"{count} passage{'s' * (count != 1)}" if count else "nothing is there"
    if count >= _MAX_PASSAGES:
        outcome += ", which may not be all of it"
    return Thinking(
        service="retrieval",
        text=f"Looked up {' and '.join(found.references)} directly: {outcome}.",
        strategy=STRATEGY_PLANNED,
        sub_query_id=sub_query_id or None,
    )
