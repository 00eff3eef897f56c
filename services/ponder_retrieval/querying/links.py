"""Links a question's words to a table's columns and cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, partial

import numpy as np

from ponder.text import STOP_WORDS, stem, terms
from ponder.text.dictionary import dictionary
from ponder_retrieval.index import Vector
from ponder_retrieval.querying.cues import KIN, MONEY, denied_by
from ponder_retrieval.querying.fields import Field, spoken
from ponder_retrieval.querying.question import Question, places
from ponder_retrieval.querying.values import Named, lexicon_of, named_in, shared_start
from ponder_retrieval.querying.views import View

# By text. Empty with an embedder that the ranker was not fitted for.
Meanings = Mapping[str, Vector]

_WANTED = {
    "who": "person name",
    "whose": "person name",
    "when": "date",
    "where": "location",
    "why": "reason",
    "how much": "amount price",
    "how long": "duration",
    "how old": "age",
}
_FEW_VALUES, _SAMPLE_VALUES, _WIDEST_VALUE = 16, 4, 30
# Cosines, from what unrelated words reach to what a synonym does.
_UNRELATED, _SYNONYM = 0.28, 0.62
_CLOSE = 0.3


@dataclass
class Mention:
    """How far the question speaks of a column."""

    spelt: int  # The words that are in its name, or in its description.
    share: float  # Of its name's words.
    described: float
    kin: int  # The words that people use for one of its name's.
    strengths: list[float]  # Of each word as a name for it, 0-1, by spelling or by meaning.
    likeness: float  # To the whole question.
    wanted: float  # To what the question word asks for.

    @cached_property
    def mask(self) -> int:
        return sum(1 << at for at, strength in enumerate(self.strengths) if strength > _CLOSE)

    def strength(self, among: int) -> float:
        return max((self.strengths[at] for at in places(among & self.mask)), default=0)


def texts_of_question(question: Question) -> list[str]:
    """Those whose meanings are needed."""
    pairs = [question.said(0b11 << at) for at in places(question.content & question.content >> 1)]
    words = [question.words[at] for at in places(question.content)]
    return [question.text, _WANTED.get(question.asks, ""), *pairs, *words]


def texts_of_view(view: View) -> Iterator[str]:
    yield spoken(view.source.name)
    for field in view.fields:
        yield from (field.said, field.description, *_examples(field))


def _examples(field: Field) -> list[str]:
    if field.flavour != "text" or field.column.width > _WIDEST_VALUE:
        return []
    return field.values[: _FEW_VALUES if field.column.distinct <= _FEW_VALUES else _SAMPLE_VALUES]


class Links:
    def __init__(self, question: Question, view: View, meanings: Meanings) -> None:
        self.question, self.view, self._meanings = question, view, meanings
        self._meant = list(places(question.content))
        self.mentions = {field: self._mention(field) for field in view.fields}
        self.mentions[view.place] = Mention(0, 0, 0, 0, [0.0] * len(question.words), 0, 0)
        self.titled = sum(1 << at for at, own in enumerate(question.stems) if own in view.stems)
        self.about = self._strengths([spoken(view.source.name)])
        # For each word that is like a column's values and is none of them: how like, and which.
        self.misfits: dict[int, tuple[float, Field]] = {}
        self.values = self._values()

    @cached_property
    def valued(self) -> list[float]:
        """For each word, how surely it is some cell's."""
        strengths = [0.0] * len(self.question.words)
        for named in (each for found in self.values.values() for each in found):
            for at in places(named.mask):
                strengths[at] = max(strengths[at], sureness(named))
        return strengths

    @cached_property
    def columned(self) -> list[float]:
        """For each word, how surely it is some column's."""
        return list(
            map(max, zip(*(each.strengths for each in self.mentions.values()), strict=True))
        )

    @cached_property
    def wholly_valued(self) -> list[int]:
        return [
            each.mask for found in self.values.values() for each in found if each.how == "whole"
        ]

    @cached_property
    def fit(self) -> float:
        """How much of the question this table could account for."""
        return (
            sum(
                max(self.valued[at], self.columned[at], self.about[at])
                + 0.3 * (self.titled >> at & 1)
                for at in self._meant
            )
            + 0.01 * self.view.source.is_hit
        )

    def _mention(self, field: Field) -> Mention:
        linked, key = self.question.linked, (field.said, field.description, field.sign)
        if key not in linked:
            linked[key] = self._new_mention(field)
        mention: Mention = linked[key]
        return mention

    def _named(self, field: Field, strangers: int) -> list[Named]:
        linked, key = self.question.linked, (field.source, field.at, strangers)
        if key not in linked:
            linked[key] = named_in(field, self.question, strangers)
        return list(linked[key])

    def _new_mention(self, field: Field) -> Mention:
        question, names = self.question, [field.said, field.description]
        strengths, spelt, share = self._strengths(names), 0, 0.0
        head = field.stems[-1] if field.stems else "?"
        is_headed = any(map(partial(_alike, head), question.words, question.stems))
        for own in field.stems:
            alike = list(map(partial(_alike, own), question.words, question.stems))
            share += max(alike, default=0) / len(field.stems)
            spelt |= sum(1 << at for at, likeness in enumerate(alike) if likeness)
            # `unit price` is a price, and no unit.
            weight = 1 if is_headed or own == head else 0.6
            strengths = [max(had, weight * new) for had, new in zip(strengths, alike, strict=True)]
        told = set(terms(field.description))
        described = [at for at in self._meant if question.stems[at] in told]
        relatives = {word for kin in KIN if kin.intersection(field.stems) for word in kin}
        relatives |= MONEY if field.sign == "$" else set()
        kin = [at for at in self._meant if question.stems[at] in relatives]
        for found, strength in ((described, 0.8), (kin, 0.55)):
            for at in found:
                strengths[at] = max(strengths[at], strength)
        likeness, wanted = (
            max(self._cosine(text, name) for name in names)
            for text in (question.text, _WANTED.get(question.asks, ""))
        )
        return Mention(
            spelt | sum(1 << at for at in described),
            max(share, len(described) / (len(told) + 1)),
            len(described) / (len(told) + 1) ** 0.5,
            sum(1 << at for at in kin),
            *(strengths, likeness, wanted),
        )

    def _strengths(self, names: Sequence[str]) -> list[float]:
        """By meaning alone. Two words may say together what neither does alone."""
        question, strengths = self.question, [0.0] * len(self.question.words)
        for mask in (mask << at for at in self._meant for mask in (1, 0b11)):
            if mask & question.content == mask and not question.said(mask)[0].isdigit():
                cosine = max(self._cosine(question.said(mask), name) for name in names)
                strength = min((cosine - _UNRELATED) / (_SYNONYM - _UNRELATED), 1) * 0.9
                for at in places(mask):
                    strengths[at] = max(strengths[at], strength * (1 if mask == 1 << at else 0.5))
        return strengths

    def _values(self) -> dict[Field, list[Named]]:
        question = self.question
        fields = [
            f for f in self.view.fields if f.at is not None and f.flavour in ("text", "mixed")
        ]
        known = self.titled
        for field, mention in self.mentions.items():
            known |= sum(
                1 << at for at in places(mention.spelt) if question.stems[at] in field.stems
            )
        for holders in (lexicon_of(field).holders for field in fields):
            known |= sum(1 << at for at, own in enumerate(question.stems) if own in holders)
        strangers = question.content & ~known
        found = {field: self._named(field, strangers) for field in fields}
        for named in (each for own in found.values() for each in own if each.how != "initials"):
            strangers &= ~named.mask
        for field in fields:
            self._note_misfits(field, strangers)
        return {field: named for field, named in found.items() if named}

    def _note_misfits(self, field: Field, strangers: int) -> None:
        """Meaning never links a value: `marketing` is as like `Sales` as a synonym would be."""
        examples = _examples(field)
        for at in places(strangers) if examples[1:] else ():
            cosines = sorted(self._cosine(self.question.words[at], value) for value in examples)
            likeness = sum(cosines[-2:]) / 2
            if likeness > self.misfits.get(at, (_UNRELATED, field))[0]:
                self.misfits[at] = likeness, field

    def _cosine(self, one: str, other: str) -> float:
        known = self._meanings
        return float(np.dot(known[one], known[other])) if one in known and other in known else 0


def sureness(named: Named) -> float:
    by_way = {"whole": 1, "piece": 0.9, "initials": 0.35}
    return by_way.get(named.how, 0.4 + 0.5 * named.share) * (0.8 if named.loose else 1)


def _alike(own: str, word: str, said: str) -> float:
    """Of a stem of a column's name, and a question's word with its stem."""
    if said == own:
        return 1
    if word in STOP_WORDS or not own.isalpha():
        return 0
    if (opposite := denied_by(word)) and stem(opposite) == own:
        return 0.9
    is_made_up = own not in dictionary()
    if is_made_up and len(own) > 7 and len(said) > 3 and said in own:  # As in `sugarpercent`.
        return 0.85
    if word[0] != own[0]:
        return 0
    shared, shorter = shared_start(said, own), min(len(said), len(own))
    if shared >= max(3, shorter) or shared >= max(5, shorter - 1):
        return 0.8
    if word not in dictionary():
        if len(word) > 4 and SequenceMatcher(None, said, own).ratio() >= 0.75:
            return 0.9
        return 0.7 * _abbreviates(word, own)
    return 0.6 * ((is_made_up or len(own) < 3) and _abbreviates(own, word))


def _abbreviates(short: str, word: str) -> bool:
    rest = iter(word)
    return len(short) <= min(4, len(word) - 1) and all(letter in rest for letter in short)
