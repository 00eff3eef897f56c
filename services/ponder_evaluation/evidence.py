"""What a run has gathered, arranged for judging."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ponder.conventions.scores import REFERENCE_LIST_PENALTY, UNSEEN, coverage, promise_of
from ponder.conventions.steps import ends_of, has_clues
from ponder.text import letters, nearest_heading, terms, with_heading
from ponder.text.speech import as_meant
from ponder.v1 import plan_pb2
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Gathered, Hit, Proof, Reading, Search
from ponder.v1.plan_pb2 import SubQuery
from ponder_evaluation.quotes.units import Unit, sections_by_passage

K = TypeVar("K")


@dataclass
class Match:
    """What the searches for one query saw of one passage."""

    passage_id: str
    wording: str  # The query, with any words that the search added to find it.
    question: str  # The same less any synonyms, which would lead readers to a neighbouring one.
    relevance: float = -math.inf
    similarity: float = 0.0
    keyword: float = 0.0
    named: float = 0.0
    covered: float = 0.0
    names_covered: float = 0.0
    in_one_sentence: float = 0.0
    headed: float = 0.0  # How much of its title, or of its section's heading, the query says.
    reranked: bool = False
    foreign: bool = False  # The reader cannot read it, so its relevance is all that there is.

    @property
    def promise(self) -> float:
        return promise_of(self)


class Evidence:
    def __init__(self, gathered: Gathered) -> None:
        self.gathered = gathered
        self.question, self.plan = gathered.question, gathered.plan
        self.passages = {passage.id: passage for passage in gathered.passages}
        self.rarity: Mapping[str, float] = dict(gathered.term_rarity)
        self.misheard: Mapping[str, str] = dict(gathered.vocabulary.misheard)
        self.of_meetings = gathered.vocabulary.of_meetings
        self.terms = {
            p.id: set(terms(as_meant(with_heading(p), self.misheard))) for p in gathered.passages
        }
        self.hops = [s for s in gathered.searches if s.probe.strategy == plan_pb2.STRATEGY_HOP]
        self.sub_queries = {sub_query.id: sub_query for sub_query in self.plan.sub_queries}
        self.ends = ends_of(self.plan)
        self.readings = {(r.question, r.text_id): r for r in gathered.readings}
        asked = letters(" ".join(step.text for step in self.plan.sub_queries))
        self.unknown = [word for word in gathered.vocabulary.unknown if word in asked]
        self._sections = sections_by_passage(gathered.passages, self.misheard)
        self._names: dict[str, str] = {}
        self._covered: dict[tuple[str, ...], float] = {}

    @cached_property
    def matches(self) -> dict[str, list[Match]]:
        """For each sub-query that has been searched, its passages, the most promising first."""
        searched = {key: self._searches_for(query) for key, query in self.sub_queries.items()}
        return {
            key: self._merged(self.sub_queries[key].text, searches)
            for key, searches in searched.items()
            if searches
        }

    @property
    def searched(self) -> list[SubQuery]:
        return [self.sub_queries[key] for key in self.matches]

    @cached_property
    def whole_matches(self) -> list[Match]:
        searches = [s for s in self.gathered.searches if not s.probe.sub_query_id]
        searches = searches or self.gathered.searches[:1]
        if len(self.sub_queries) == 1:
            searches += self._searches_for(self.plan.sub_queries[0])
        return self._merged(self.question, [s for s in searches if not s.probe.anchor_id])

    @property
    def has_clues(self) -> bool:
        return has_clues(self.plan)

    def reading(self, question: str, text: str) -> Reading:
        """What the models have made of a text so far, for them to add to."""
        key = question, hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
        if key not in self.readings:
            self.readings[key] = Reading(question=question, text_id=key[1])
        return self.readings[key]

    def units_of(self, passage_id: str) -> list[Unit]:
        units = self._sections[passage_id].units
        return [unit for unit in units if passage_id == unit.passage_ids[0]] or [
            unit for unit in units if passage_id in unit.passage_ids
        ]

    def closest_unit(self, passage_id: str, text: str) -> Unit | None:
        """The first of those that hold most of the text's words."""
        units = self.units_of(passage_id)
        return max(units, key=lambda u: coverage(terms(text), u.terms, self.rarity), default=None)

    def closest_proof(self, unit: Unit, text: str) -> Proof:
        """The same, of one unit's blocks."""

        def held(proof: Proof) -> float:
            words = self.passages[proof.passage_id].text[proof.start : proof.end]
            return coverage(terms(text), terms(words), self.rarity)

        return max(unit.proofs(), key=held)

    def document_of(self, passage_id: str) -> tuple[str, str]:
        return self.passages[passage_id].collection, self.passages[passage_id].document_id

    def needs_phrase(self, step: SubQuery) -> bool:
        """Whether it is a link in a chain or a side to compare, which quotes would not settle."""
        linked = step.HasField("dependency") or step not in self.ends
        return not step.clue and (linked or self.plan.HasField("criterion"))

    def passages_for(self, step: SubQuery) -> list[Passage]:
        """Those that its searches found, with their neighbours."""
        found = (hit.passage_id for search in self._searches_for(step) for hit in search.hits)
        return [self.passages[key] for key in dict.fromkeys(found) if key in self.passages]

    def was_sampled(self, step: SubQuery) -> bool:
        return any(search.sampled for search in self._searches_for(step))

    def was_refined(self, step: SubQuery) -> bool:
        return len(self._searches_for(step)) > 1

    def is_foreign(self, step: SubQuery) -> bool:
        return any(match.foreign for match in self.matches.get(step.id, [])[:1])

    def unseen(self, text: str) -> float:
        """The share of its words that no document has."""
        wanted, heard = terms(text), terms(" ".join(self.misheard.values()))
        unseen = [t for t in wanted if self.rarity.get(t, 0) >= UNSEEN and t not in heard]
        return len(unseen) / (len(wanted) or 1)

    def names_in(self, text: str) -> str:
        """The corpus's names, the words that it does not know, and the answers put in its place."""
        if text not in self._names:
            own = next((s for s in self.plan.sub_queries if s.text == text and s.template), None)
            found = [term for term in text.split() if own and term not in own.template.split()]
            known = (*self.gathered.vocabulary.names, *self.unknown)
            found += [name for name in known if letters(name) in letters(text)]
            self._names[text] = " ".join(found)
        return self._names[text]

    def covered(self, text: str, *passage_ids: str) -> float:
        """How much of the text these passages hold between them."""
        if (key := (text, *passage_ids)) not in self._covered:
            held = [self.terms[passage_id] for passage_id in passage_ids]
            present = held[0] if len(held) == 1 else set().union(*held)
            self._covered[key] = coverage(terms(text), present, self.rarity)
        return self._covered[key]

    def names_covered(self, text: str, *passage_ids: str) -> float:
        """The same for its names alone. Without them, an answer is about something else."""
        named = self.names_in(text)
        return self.covered(named, *passage_ids) if terms(named) else 1.0

    def relevance(self, text: str, hit: Hit) -> float:
        if hit.HasField("relevance"):
            return hit.relevance
        # The caller turned reranking off, so the cheaper signals stand in on the same scale.
        penalty = REFERENCE_LIST_PENALTY * self.passages[hit.passage_id].reference_list
        return 15 * self.covered(text, hit.passage_id) + 9 * hit.similarity - 11 - penalty

    def _searches_for(self, sub_query: SubQuery) -> list[Search]:
        """Since it was last filled in: what was found for an earlier filling no longer counts."""
        own: list[Search] = []
        for search in self.gathered.searches:
            if search.probe.sub_query_id == sub_query.id and not search.probe.anchor_id:
                planned = search.probe.strategy == plan_pb2.STRATEGY_PLANNED
                own = [search] if planned else [*own, search]
        return own

    def _merged(self, text: str, searches: Iterable[Search]) -> list[Match]:
        found: dict[str, Match] = {}
        asked = set(terms(text))
        for search in searches:
            # Other words in place of its own may make another question. Added ones do not.
            wording = search.probe.text if asked < set(terms(search.probe.text)) else text
            question = text if search.probe.reword else wording
            for hit in search.hits:
                if hit.passage_id not in self.passages or hit.continues:
                    continue
                match = found.setdefault(hit.passage_id, Match(hit.passage_id, wording, question))
                relevance = self.relevance(search.probe.text, hit)
                if relevance > match.relevance:
                    match.relevance, match.wording, match.question = relevance, wording, question
                    match.reranked = hit.HasField("relevance") and wording == search.probe.text
                match.similarity = max(match.similarity, hit.similarity)
                match.keyword = max(match.keyword, hit.keyword)
                match.named = max(match.named, hit.named)
                match.in_one_sentence = max(match.in_one_sentence, hit.in_one_sentence)
                match.foreign |= hit.foreign
        for key, match in found.items():
            headings = (self.passages[key].title, nearest_heading(self.passages[key].section))
            match.headed = max(coverage(terms(heading), asked, {}) for heading in headings)
            match.covered = self.covered(text, key)
            match.names_covered = self.names_covered(text, key)
        return sorted(found.values(), key=lambda match: -match.promise)


def shares(logits: Mapping[K, float], temperature: float) -> dict[K, float]:
    """Softmax: how each stands against its rivals."""
    top = max(logits.values(), default=0)
    weights = {key: math.exp((logit - top) / temperature) for key, logit in logits.items()}
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}
