"""A dossier, arranged for judging."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from ponder.conventions.scores import (
    REFERENCE_LIST_PENALTY,
    calibrated,
    coverage,
    promise_of,
    sigmoid,
)
from ponder.text import names, terms, with_heading
from ponder.v1 import plan_pb2
from ponder.v1.evidence_pb2 import AnswerSpan, Dossier, Hit, Reading, Search
from ponder.v1.plan_pb2 import SubQuery
from ponder_evaluation.spelling import as_respelled
from ponder_evaluation.structure.entries import stated_value

K = TypeVar("K")

# A rewritten query drops words, which makes any passage on the topic look better.
_REWRITE_DISCOUNT = 2.0
_POLAR = re.compile(
    r"\W*(?:is|are|was|were|do|does|did|has|have|had|can|could|will|should)\b", re.I
)
_EXPLAINS = re.compile(
    r"\W*(?:why\b|when (?:should|to)\b|what do(?:es)? .+ (?:do|mean)\W*$"
    r"|what(?:'s| is| are) (?:an? |the )?(?:\S+ ){0,2}\S+$)",
    re.I,
)


@dataclass
class Lead:
    """What the searches for one query saw of one passage."""

    passage_id: str
    relevance: float = -math.inf
    similarity: float = 0.0
    keyword: float = 0.0
    named: float = 0.0
    covered: float = 0.0
    names_covered: float = 0.0
    in_one_sentence: float = 0.0
    headed: float = 0.0  # How much of its title, or of its section's heading, the query says.
    continues: str = ""
    foreign: bool = False  # The reader cannot read it, so its relevance is all that there is.

    @property
    def promise(self) -> float:
        return promise_of(self)

    @property
    def on_topic(self) -> float:
        """How surely it is about what was asked. Any number of passages may be."""
        if self.foreign:
            return calibrated(self.relevance)
        meaning = 0.3 * self.relevance + 4 * self.similarity
        return sigmoid(meaning + 2.5 * self.covered + 1.5 * self.headed - 2.5)


class Case:
    def __init__(self, dossier: Dossier) -> None:
        self.dossier = dossier
        self.question, self.plan = as_respelled(dossier)
        self.passages = {passage.id: passage for passage in dossier.passages}
        self.rarity: Mapping[str, float] = dict(dossier.term_rarity)
        self.terms = {p.id: set(terms(with_heading(p))) for p in dossier.passages}
        self.readings: dict[tuple[str, str], Reading] = {
            (reading.question, reading.passage_id): reading for reading in dossier.readings
        }
        self._stated: dict[tuple[str, str], AnswerSpan | None] = {}
        self.hops = [s for s in dossier.searches if s.probe.strategy == plan_pb2.STRATEGY_HOP]
        self.sub_queries = {sub_query.id: sub_query for sub_query in self.plan.sub_queries}

    @cached_property
    def leads(self) -> dict[str, list[Lead]]:
        """For each sub-query that has been searched, its passages, the most promising first."""
        searched = {key: self._searches_for(query) for key, query in self.sub_queries.items()}
        return {
            key: self._merged(self.sub_queries[key].text, searches)
            for key, searches in searched.items()
            if searches
        }

    @cached_property
    def whole_leads(self) -> list[Lead]:
        wordings = (self.question, self.dossier.question)
        searches = [s for s in self.dossier.searches if s.probe.text in wordings]
        if len(self.sub_queries) == 1:
            searches += self._searches_for(self.plan.sub_queries[0])
        return self._merged(self.question, [s for s in searches if not s.probe.anchor_id])

    @property
    def has_clues(self) -> bool:
        return self.plan.sub_queries[0].clue

    def stated(self, question: str, passage_id: str) -> AnswerSpan | None:
        """The value that the passage has in an entry for what is asked."""
        if (question, passage_id) not in self._stated:
            self._stated[question, passage_id] = stated_value(self.passages[passage_id], question)
        return self._stated[question, passage_id]

    def document_of(self, passage_id: str) -> tuple[str, str]:
        return self.passages[passage_id].collection, self.passages[passage_id].document_id

    def takes_account(self, sub_query: SubQuery) -> bool:
        """Whether sentences on its topic would answer it."""
        return is_open(sub_query) or (self.is_plain(sub_query) and invites_explanation(sub_query))

    def is_plain(self, sub_query: SubQuery) -> bool:
        """Not a link in a chain, nor a side to compare: those need a phrase."""
        in_chain = sub_query.HasField("dependency") or any(
            other.dependency == sub_query.id for other in self.plan.sub_queries
        )
        return not in_chain and not self.plan.HasField("criterion")

    def rests_on_foreign_text(self, sub_query: SubQuery) -> bool:
        return any(lead.foreign for lead in self.leads.get(sub_query.id, [])[:1])

    def covered(self, text: str, *passage_ids: str) -> float:
        """How much of the text these passages hold between them."""
        held = [self.terms[passage_id] for passage_id in passage_ids]
        present = held[0] if len(held) == 1 else set().union(*held)
        return coverage(terms(text), present, self.rarity)

    def names_covered(self, text: str, *passage_ids: str) -> float:
        """The same for its names alone. Without them, an answer is about something else."""
        named = names_in(text)
        return self.covered(named, *passage_ids) if named else 1.0

    def relevance(self, text: str, hit: Hit) -> float:
        if hit.HasField("relevance"):
            return hit.relevance
        # The caller turned reranking off, so the cheaper signals stand in on the same scale.
        penalty = REFERENCE_LIST_PENALTY * self.passages[hit.passage_id].reference_list
        return 15 * self.covered(text, hit.passage_id) + 9 * hit.similarity - 11 - penalty

    def _searches_for(self, sub_query: SubQuery) -> list[Search]:
        """Since it was last filled in: what was found for an earlier filling no longer counts."""
        own: list[Search] = []
        for search in self.dossier.searches:
            if search.probe.sub_query_id == sub_query.id and not search.probe.anchor_id:
                planned = search.probe.strategy == plan_pb2.STRATEGY_PLANNED
                own = [search] if planned else [*own, search]
        return own

    def _merged(self, text: str, searches: Iterable[Search]) -> list[Lead]:
        leads: dict[str, Lead] = {}
        for search in searches:
            reworded = search.probe.text != text
            shortened = len(terms(search.probe.text)) != len(terms(text))
            for hit in search.hits:
                if hit.passage_id not in self.passages:
                    continue
                lead = leads.setdefault(hit.passage_id, Lead(hit.passage_id))
                relevance = self.relevance(search.probe.text, hit)
                lead.relevance = max(lead.relevance, relevance - _REWRITE_DISCOUNT * shortened)
                lead.similarity = max(lead.similarity, hit.similarity)
                lead.keyword = max(lead.keyword, 0 if reworded else hit.keyword)
                lead.named = max(lead.named, hit.named)
                lead.in_one_sentence = max(lead.in_one_sentence, hit.in_one_sentence)
                lead.foreign |= hit.foreign
                lead.continues = lead.continues or hit.continues
                wording = text if shortened else search.probe.text
                lead.covered = max(lead.covered, self.covered(wording, hit.passage_id))
                named = self.names_covered(wording, hit.passage_id)
                lead.names_covered = max(lead.names_covered, named)
        asked = set(terms(text))
        for key, lead in leads.items():
            headings = (self.passages[key].title, self.passages[key].section.rpartition(" > ")[2])
            lead.headed = max(coverage(terms(heading), asked, {}) for heading in headings)
        return sorted(leads.values(), key=lambda lead: -lead.promise)


def is_open(sub_query: SubQuery) -> bool:
    """Whether it wants an account of something, which no one phrase gives."""
    wants_account = sub_query.intent in (plan_pb2.INTENT_EXPLORATION, plan_pb2.INTENT_HOW_TO)
    return wants_account and not sub_query.clue


def invites_explanation(sub_query: SubQuery) -> bool:
    """A fact that a phrase may not do justice to: a definition, a reason, a yes or a no."""
    return sub_query.intent == plan_pb2.INTENT_SINGLE_FACT and bool(
        is_polar(sub_query.text) or _EXPLAINS.match(sub_query.text)
    )


def is_polar(question: str) -> bool:
    """A question that yes or no would answer."""
    return bool(_POLAR.match(question)) and not re.search(r" (?:or|wh(?:at|o|ich)) ", question)


@lru_cache(maxsize=256)
def names_in(text: str) -> str:
    """A lone word that opens the text is only capitalised for that."""
    found = (text[start:end] for start, end in names(text) if start or " " in text[:end])
    return " ".join(name for name in found if terms(name))


def shares(logits: Mapping[K, float], temperature: float) -> dict[K, float]:
    """Softmax: how each stands against its rivals."""
    top = max(logits.values(), default=0)
    weights = {key: math.exp((logit - top) / temperature) for key, logit in logits.items()}
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}
