"""Answers "which formats are there?" with the list or the table that gives them.

The reader would pick one of its items, or nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ponder.conventions.scores import coverage
from ponder.text import STOP_WORDS, heading_of, nearest_heading, stem, terms, words
from ponder.v1.documents_pb2 import Passage
from ponder.v1.plan_pb2 import INTENT_SINGLE_FACT, SubQuery
from ponder_evaluation.case import Case, Lead
from ponder_evaluation.judging.extraction import extracts
from ponder_evaluation.structure.units import Unit, header_of, section_of, units_of

_ASKS_WHICH = re.compile(r"\W*(?:what|which) (?:are (?:all )?(?:the )?)?(.+)", re.I)
_PLURAL = re.compile(r"[a-z]+[^isu]s")
_ENUMERATES = re.compile(r",| and ")
_POINTS_AHEAD = re.compile(r"\b(?:these|following)\b", re.I)
_ITEM = re.compile(r"^ *(?:[-*+|]|\d+[.)]) ", re.M)
_OPENING_WORDS = 10
_GAP_CHARACTERS = 8
_PHRASE_WORDS = 3
# A list further down than this is not the one that its heading names.
_OPENING_UNITS = 2
_LEAST_ON_TOPIC = 0.7
_LEAST_COVERED = 0.5
_SURE_MARGIN = 3.0


@dataclass(frozen=True)
class Enumeration:
    passage_id: str
    on_topic: float
    units: list[Unit]  # What introduces it, if anything does, and its items.


def enumeration_for(case: Case, sub_query: SubQuery) -> Enumeration | None:
    phrase = _plural_asked_for(sub_query.text)
    if not (phrase and sub_query.intent == INTENT_SINGLE_FACT and case.is_plain(sub_query)):
        return None
    sections: dict[tuple[str, ...], list[Lead]] = {}
    for lead in case.leads[sub_query.id]:
        sections.setdefault(section_of(case.passages[lead.passage_id]), []).append(lead)
    merits: list[tuple[float, Enumeration]] = []
    for leads in sections.values():
        # A table has few of a question's words, and its section's prose has the rest.
        closest = max(leads, key=lambda lead: lead.on_topic)
        if closest.on_topic < _LEAST_ON_TOPIC or closest.covered < _LEAST_COVERED:
            continue
        passages = sorted((case.passages[lead.passage_id] for lead in leads), key=lambda p: p.start)
        heading = heading_of(passages[0].title, passages[0].section)
        for units in _lists_of(phrase[-1], passages):
            said = {*terms(f"{heading} {'' if units[0].is_item else units[0].text}"), phrase[-1]}
            if said.issuperset(phrase):
                covered = coverage(terms(sub_query.text), said, case.rarity)
                found = Enumeration(units[0].passage.id, closest.on_topic, units)
                merits.append((10 * covered + closest.relevance / 2, found))
    if not merits or _is_in_one_sentence(case, sub_query, phrase[-1]):
        return None
    return max(merits, key=lambda pair: pair[0])[1]


def _is_in_one_sentence(case: Case, sub_query: SubQuery, noun: str) -> bool:
    """Whether the reader has found them all, as in "JSON, XML and CSV"."""
    return any(
        span.margin > _SURE_MARGIN
        and _ENUMERATES.search(span.text)
        and noun not in terms(span.text)
        for span in [extract.span for extract in extracts(case, sub_query)[:1]]
    )


def _plural_asked_for(question: str) -> list[str]:
    """The stems of "file formats" in "which file formats can it read?"."""
    asked = _ASKS_WHICH.match(question)
    said = words(asked[1])[:_PHRASE_WORDS] if asked else []
    for at, word in enumerate(said):
        if word in STOP_WORDS:
            break
        if _is_plural(word):
            return [stem(each) for each in said[: at + 1]]
    return []


def _lists_of(noun: str, passages: list[Passage]) -> Iterator[list[Unit]]:
    """Those that the heading, the words that lead in, or the first column call by this noun."""
    if not any(_ITEM.search(passage.text) for passage in passages):
        return
    units = [unit for passage in passages for unit in units_of(passage)]
    headed = terms(nearest_heading(passages[0]))[-1:] == [noun]
    for first, end in _runs_of_items(units):
        item = units[first]
        opening = [u for u in units[:first][-1:] if _touch(u, item) and _announces(u.text)]
        names = [stem(word) for u in opening for word in words(u.text) if _is_plural(word)][:1]
        if item.is_row:
            names += terms(re.split(r"[|:]", header_of(item) or item.text)[1])[-1:]
        if noun in names or (headed and first <= _OPENING_UNITS):
            yield [*opening, *units[first:end]]


def _runs_of_items(units: list[Unit]) -> Iterator[tuple[int, int]]:
    """Of two or more, each with any further sentences of its own."""
    end = 0
    for first, unit in enumerate(units):
        if unit.is_item and first >= end:
            end = first + 1
            while end < len(units) and _goes_on(units[end - 1], units[end]):
                end += 1
            if sum(unit.is_item for unit in units[first:end]) > 1:
                yield first, end


def _goes_on(unit: Unit, following: Unit) -> bool:
    return unit.runs_into(following) or (following.is_item and _touch(unit, following))


def _touch(unit: Unit, following: Unit) -> bool:
    """Whether no passage is missing between them."""
    return following.passage.start - unit.passage.end <= _GAP_CHARACTERS


def _announces(sentence: str) -> bool:
    """A long one that ends in a colon may have moved on from the things that it began with."""
    brief = sentence.endswith(":") and len(words(sentence)) <= _OPENING_WORDS
    return brief or bool(_POINTS_AHEAD.search(sentence))


def _is_plural(word: str) -> bool:
    return word not in STOP_WORDS and bool(_PLURAL.fullmatch(word))
