"""Unnests descriptions: "the mother of the director of X" is two look-ups, the inner one first."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ponder.v1.plan_pb2 import ANSWER_TYPE_NAME
from ponder_decomposition.plan.draft import Draft
from ponder_decomposition.words import (
    ARTICLES,
    ASKING,
    AUXILIARIES,
    BE,
    DO,
    PREPOSITIONS,
    SPEAKERS,
    Word,
    Words,
    among,
    bare,
    find,
    keys_of,
    said,
)

_RELATIVE = among("who whom whose which that where")
_LONGEST_NOUN = 4
_KIN = among("father mother parent son daughter child brother sister sibling husband wife spouse")
_SIDE_OF_FAMILY = {"paternal": "father", "maternal": "mother"}


class _Description(NamedTuple):
    start: int
    end: int
    question: Words


def add_chain(words: Words, draft: Draft, *, topic: str = "", reserve: int = 0) -> Word:
    """Adds the look-ups that the words need and then the words, leaving `reserve` steps free."""
    if _can_be_unnested(words):
        words = _kin_spelled_out(words)
        while inner := _innermost(words):
            if draft.room <= reserve + 1:
                draft.is_crowded = True
                break
            found = draft.add(bare(inner.question), ANSWER_TYPE_NAME, topic=topic)
            found = replace(found, owns=words[inner.end - 1].owns)
            words = [*words[: inner.start], found, *words[inner.end :]]
    return draft.add(_owner_last(words), topic=topic)


def is_person(noun: Word) -> bool:
    """A guess, which only chooses between "who" and "what"."""
    return noun.singular in _KIN or noun.singular.endswith(("er", "or", "ist"))


def _can_be_unnested(words: Words) -> bool:
    """Where the asking comes late, grammar misleads more than it helps, and hops do the work."""
    keys, asks = keys_of(words), find(words, ASKING | {"name"})
    # People who speak of themselves describe their own case, which no document names.
    return SPEAKERS.isdisjoint(keys) and AUXILIARIES.isdisjoint(keys[:1]) and (asks or 0) < 3


def _innermost(words: Words) -> _Description | None:
    found = [*_possessions(words), *_relations(words), *_clauses(words)]
    for description in sorted(found, key=lambda each: (-each.start, each.end)):
        rest = [*words[: description.start], *words[description.end :]]
        asked_of_it = any(word.has_meaning and word.key not in ("name", "called") for word in rest)
        # Bare words may only be a heading, unless they open as a description themselves.
        asks = find(rest, ASKING | {"name"}) is not None or keys_of(rest[:1]) == ["the"]
        if asked_of_it and asks:
            return description
    return None


def _asking_for(noun: Words, owner: Words, link: str = "of") -> list[Word]:
    asking = "who" if is_person(noun[-1]) else "what"
    unowned = [replace(word, owns=False) for word in noun]
    return [*said(f"{asking} is the"), *unowned, *said(link), *owner]


def _possessions(words: Words) -> Iterator[_Description]:
    """As in "X's father"."""
    for at, word in enumerate(words):
        end = _noun_end(words, at + 1)
        if word.is_name and word.owns and end > at + 1 and keys_of(words[end : end + 1]) != ["of"]:
            question = _asking_for(words[at + 1 : end], [replace(word, owns=False)])
            yield _Description(at, end, question)


def _relations(words: Words) -> Iterator[_Description]:
    """As in "the director of the film X", or "the database of the service" after another "of"."""
    for at, word in enumerate(words):
        link = _phrase_end(words, at + 1)
        if word.key != "the" or link in (at + 1, len(words)) or not words[link - 1].could_be_noun:
            continue
        noun = words[at + 1 : link]
        # "The school in Leeds" could be any. "The oldest school in Leeds" is one.
        unique = any(part.positive or part.key == "most" for part in noun) or is_person(noun[-1])
        if not (words[link].key == "of" or (words[link].key in ("in", "for") and unique)):
            continue
        start = link + 1 + (keys_of(words[link + 1 : link + 2]) == ["the"])
        end = _owner_end(words, start)
        named = end > start and words[end - 1].is_name
        nested = keys_of(words[at - 1 : at]) == ["of"] and start > link + 1 and end > start
        goes_on = not named and find(words[end : end + 1], _RELATIVE | {"of"}) is not None
        goes_on |= any(w.could_be_noun and not w.verb for w in words[end : end + 1])
        if (named or nested) and not (words[end - 1].owns or goes_on):
            owner = words[link + 1 : end]
            yield _Description(at, end, _asking_for(noun, owner, words[link].key))


def _clauses(words: Words) -> Iterator[_Description]:
    """As in "the team that owns billing", and "the province containing X"."""
    for at, word in enumerate(words):
        if word.key not in ARTICLES or (noun_end := _noun_end(words, at + 1)) == at + 1:
            continue
        noun, rest = words[at + 1 : noun_end], words[noun_end:]
        keys = keys_of(rest[:2])
        fronted = bool(keys[1:]) and keys[0] in PREPOSITIONS and keys[1] in _RELATIVE
        link = 2 if fronted else int(bool(keys) and keys[0] in _RELATIVE)
        reduced = rest[1:] and _is_participle(rest[0]) and (keys[1] in PREPOSITIONS or not keys[1])
        if not link and not (reduced and _has_main_verb(words[:at], rest[1:])):
            continue
        clause = _own_words(words[:at], rest[link:])
        has_verb = any(word.verb or word.key in AUXILIARIES for word in clause)
        if has_verb and sum(w.has_meaning for w in clause) > 1 and find(clause, ["what"]) is None:
            end = noun_end + link + len(clause)
            yield _Description(at, end, _asking_which(noun, rest[:link], clause))


def _asking_which(noun: Words, link: Words, clause: Words) -> list[Word]:
    if not link:
        return [*said("which"), *noun, *said("is"), *clause]
    if len(link) == 1 and link[0].key != "whose" and _is_verb(clause[0]):
        anyone = noun[-1].key in ("person", "one") and len(noun) == 1
        return [*said("who"), *clause] if anyone else [*said("which"), *noun, *clause]
    if link[0].key == "where" and clause[0].is_name and clause[2:] and clause[1].key in BE:
        return [*said("in which"), *noun, clause[1], clause[0], *clause[2:]]
    return [*said("who is the" if is_person(noun[-1]) else "what is the"), *noun, *link, *clause]


def _own_words(before: Words, clause: Words) -> Words:
    """A relative clause runs on until the verb that the main clause is still waiting for."""
    asks_on = find(clause, ("what", "which"), 1)
    if asks_on is not None and find(before, ASKING) is None:
        clause = clause[: asks_on - (clause[asks_on - 1].key in PREPOSITIONS)]
    keys = keys_of(before)
    awaited: Callable[[Word], bool] = _is_finite
    inverted = find(before, BE | DO)
    if _RELATIVE.intersection(keys[1:][-4:]) and not any(map(_is_finite, before[-3:])):
        pass  # It is the subject of an outer clause, whose verb follows.
    elif inverted is not None and keys[inverted] in DO:
        if any(word.verb == word.key and not word.could_be_noun for word in before[inverted:]):
            return clause
        awaited = lambda word: bool(word.key) and word.verb == word.key  # noqa: E731
    elif inverted is not None and keys[:inverted] not in (["who"], ["what"], ["which"]):
        if any(word.is_past for word in before[inverted:]):
            return clause
        awaited = lambda word: word.is_past  # noqa: E731
    elif any(map(_is_verb, before)):
        return clause[:-1] if keys_of(clause[-1:]) in (["called"], ["named"]) else clause
    for at in range(1, len(clause)):
        bound = clause[at - 1].key in AUXILIARIES | ARTICLES | PREPOSITIONS | _RELATIVE | {"and"}
        free = not bound or (clause[at - 1].key in PREPOSITIONS - {"to"} and clause[at].is_past)
        if awaited(clause[at]) and free and any(map(_is_verb, clause[:at])):
            return clause[:at]
    return clause


def _has_main_verb(before: Words, after: Words) -> bool:
    """Otherwise the participle is that verb itself, as in "when was the bridge built by X"."""
    keys = keys_of(before)
    copular = keys[1:2] and keys[0] in ("who", "what") and keys[1] in BE and before[2:]
    return bool(copular or DO.intersection(keys) or any(map(_is_finite, after)))


def _phrase_end(words: Words, start: int) -> int:
    end = start
    while end < min(len(words), start + _LONGEST_NOUN) and words[end].has_meaning:
        end += 1
    return end


def _noun_end(words: Words, start: int) -> int:
    """Of the noun that starts there, with the words that qualify it, but not a verb after it."""
    end = start
    for at in range(start, _phrase_end(words, start)):
        word = words[at]
        verb_like = word.verb and (not word.could_be_noun or word.key.endswith("ing"))
        last = at == len(words) - 1 and DO.intersection(keys_of(words)) and word.verb == word.key
        then_from = word.verb == word.key and keys_of(words[at + 1 :]) in (["from"], ["at"])
        if end > start and (verb_like or last or then_from or word.is_name):
            break
        if word.could_be_noun:
            end = at + 1
        if word.owns:
            break
    return end


def _owner_end(words: Words, start: int) -> int:
    """Up to the name, in "the film X", or else the end of a noun."""
    for at in range(start, min(_phrase_end(words, start), start + 3)):
        if words[at].is_name:
            while words[at + 1 :] and words[at + 1].is_name and not words[at].owns:
                at += 1
            return at + 1
    return _noun_end(words, start)


def _is_participle(word: Word) -> bool:
    return word.is_past or (bool(word.verb) and word.key.endswith("ing"))


def _is_verb(word: Word) -> bool:
    return word.key in AUXILIARIES or word.verb not in ("", word.key) or _is_only_verb(word)


def _is_finite(word: Word) -> bool:
    return word.key in AUXILIARIES or word.is_past or _is_only_verb(word)


def _is_only_verb(word: Word) -> bool:
    return bool(word.verb) and not word.could_be_noun and not word.key.endswith("ing")


def _owner_last(words: Words) -> Words:
    """Readers do better with "the father of X" than with "X's father"."""
    if words[2:] and words[-2].is_name and words[-2].owns and words[-1].key in _KIN:
        return [*words[:-2], *said(f"the {words[-1].key} of"), replace(words[-2], owns=False)]
    return words


def _kin_spelled_out(words: Words) -> Words:
    """A relative as the chain of nearer ones: a grandfather is a parent's father."""
    for at, word in enumerate(words):
        start, end, key = at, at + 1, word.key
        if keys_of(words[end : end + 2]) == ["in", "law"]:
            end, key = end + 2, f"{key}inlaw"
        if not at or not (chain := _nearer_kin(key)):
            continue
        near, far = chain
        if words[at - 1].key in _SIDE_OF_FAMILY and at > 1:
            start, near = at - 1, _SIDE_OF_FAMILY[words[at - 1].key]
        owned = [Word(near, near, owns=True), *said(far)]
        spelled = owned if words[start - 1].owns else said(f"{far} of the {near}")
        return [*words[:start], *spelled, *words[end:]]
    return words


def _nearer_kin(key: str) -> tuple[str, str] | None:
    kin = key.removeprefix("grand").removeprefix("step").removesuffix("inlaw")
    if kin == key or kin not in _KIN:
        return {"uncle": ("parent", "brother"), "aunt": ("parent", "sister")}.get(key)
    younger = kin in ("son", "daughter", "child")
    if key.startswith("grand"):
        return "child" if younger else "parent", kin
    if key.startswith("step"):
        return {"mother": ("father", "wife"), "father": ("mother", "husband")}.get(kin)
    return ("child", "spouse") if younger else ("spouse", kin)
