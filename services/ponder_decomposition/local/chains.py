"""Unnests descriptions: "the mother of the director of X" is two look-ups, the inner one first."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ponder.text import terms
from ponder_decomposition.grammar.english import (
    AUXILIARIES,
    KIN,
    PEOPLE,
    PREPOSITIONS,
    QUESTION_WORDS,
    VERBS,
    any_of,
    is_doer,
    is_entity,
    is_past,
    is_person,
    is_verb,
)
from ponder_decomposition.grammar.masking import NAME
from ponder_decomposition.local.steps import Steps

_CLOSED = any_of(PREPOSITIONS | AUXILIARIES | QUESTION_WORDS | {"the", "a", "an", "that", "and"})
_WORD = rf"(?!{_CLOSED}\b)[\w-]+"
_MODIFIERS = rf"(?:(?:{_WORD}|{NAME}) ){{0,3}}"
_PREPOSITION = any_of(PREPOSITIONS)

_OF_NAME = re.compile(
    rf"the {_MODIFIERS}(?P<head>{_WORD}) (?P<link>of|in|for|behind) "
    rf"(?:the )?(?:{_WORD} ){{0,2}}{NAME}(?: (?:in|from) (?:the (?:{_WORD} )?)?{NAME})?"
    rf"(?! ?'s| and (?:the )?{NAME})"
)
_NAME_AND_ROLE = re.compile(rf"the (?P<owner>(?:\d\S* )?{NAME}) (?P<head>{_WORD})(?! of| {NAME})\b")
_RELATIVE = re.compile(
    rf"\b(?:the|an?|this) (?P<noun>{_MODIFIERS}(?P<head>{_WORD})),? "
    rf"(?P<link>(?:{_PREPOSITION} )?(?:who|whom|whose|which|that|where)) (?P<clause>.+)"
)
_REDUCED = re.compile(
    rf"\b(?:the|an?) (?P<noun>{_MODIFIERS}?(?P<head>{_WORD})) (?P<link>)"
    rf"(?P<clause>(?:\w+ed {_PREPOSITION} |\w+ing (?={NAME})|{NAME} (?={_WORD}|was|is)).+)"
)
# "The author who wrote what novel" holds the question itself, so it cannot be looked up first.
_ASKS_WITHIN = re.compile(
    r"\b(?:what|whom|how (?:many|much))\b|\b(?:for|against|as|\w+ed) which\b|\bin which \w+$"
)
_ASKED_ABOUT = re.compile(
    rf"(?:the|an?|this) (?P<noun>{_MODIFIERS}?(?P<head>{_WORD})),? "
    rf"(?:(?:who|that|which) (?P<finite>.+)|(?P<reduced>(?:\w+ed|born|known) {_PREPOSITION} .+))"
)
# What is left when the description is itself the thing asked for.
_NOTHING_MORE = re.compile(
    rf"(?:(?:who|what|which)(?:'s| is| was| are| were)|name) (?:the (?:full )?name of )?{NAME}"
    rf"(?: called| named)?|{NAME} (?:is|was) (?:who|what)"
)


class _Description(NamedTuple):
    start: int
    end: int
    question: str


def add_chain(text: str, steps: Steps, *, topic: str = "", reserve: int = 0) -> str:
    """Adds the look-ups that `text` needs and then `text` itself, leaving `reserve` steps free."""
    text = _spell_out_kin(text)
    if steps.room > reserve + 1 and (split := _outer_first(text)):
        found = steps.add(split[0], topic=topic)
        return steps.add(_question_first(f"{found} {split[1]}"), topic=topic)
    while steps.room > reserve + 1 and (inner := _innermost(text)):
        found = steps.add(inner.question, topic=topic)
        text = text[: inner.start] + found + text[inner.end :]
    return steps.add(_owner_last(text), topic=topic)


def _outer_first(text: str) -> tuple[str, str] | None:
    """In "X was built by an engineer born in what year", the engineer must be found first."""
    for match in _every(_ASKED_ABOUT, text):
        before, clause = text[: match.start()], match["finite"] or f"was {match['reduced']}"
        words = before.split()
        states = re.search(NAME, before) and QUESTION_WORDS.isdisjoint(words) and _has_verb(words)
        defines = re.search(r"\b(?:is|was|are|were) $", before)
        if (
            states
            and not defines
            and _ASKS_WITHIN.search(clause)
            and is_verb(clause.partition(" ")[0])
        ):
            return f"{before}which {match['noun']}", clause
    return None


def _innermost(text: str) -> _Description | None:
    found = [*_possessions(text), *_relations(text), *_clauses(text)]
    for description in sorted(found, key=lambda d: (-d.start, d.end)):
        rest = f"{text[: description.start]}\uf8ff{text[description.end :]}"
        asks = _ASKS_WITHIN.search(text, description.start, description.end)
        if not asks and len(rest) > 1 and not _NOTHING_MORE.fullmatch(rest.strip(" ,")):
            return description
    return None


def _possessions(text: str) -> Iterator[_Description]:
    for start in re.finditer(rf"{NAME} ?'s? ", text):
        words = re.findall(rf"{_WORD}", text[start.end() :])[:2]
        for count, head in enumerate(words, 1):
            noun = " ".join(words[:count])
            if is_entity(head) and text.startswith(noun, start.end()):
                after = text[start.end() + len(noun) :]
                if not after.startswith(" of ") and _ends_phrase(after):
                    question = f"{_who_or_what(head)} is the {noun} of {start[0][0]}"
                    yield _Description(start.start(), start.end() + len(noun), question)
                break


def _relations(text: str) -> Iterator[_Description]:
    for match in _every(_OF_NAME, text):
        # "The school in Leeds" could be any; "the oldest school in Leeds" is one.
        unique = match["link"] == "of" or re.search(r"est |\bmost ", match[0])
        entity = is_person(match["head"]) or (is_entity(match["head"]) and unique)
        if entity and _ends_phrase(text[match.end() :]):
            yield _Description(*match.span(), f"{_who_or_what(match['head'])} is {match[0]}")
    for match in _every(_NAME_AND_ROLE, text):
        following = text[match.end() :].split()[:1]
        described = {"who", "that", "which", "whose", ","} & {*following, text[match.end() :][:1]}
        named_next = re.match(rf" (?:\w+ )?{NAME}", text[match.end() :]) and not is_verb(
            following[0]
        )
        if is_doer(match["head"]) and not described and not named_next:
            yield _Description(*match.span(), f"who is the {match['head']} of {match['owner']}")


def _ends_phrase(after: str) -> bool:
    """A noun after it would be its real head, as in "X's merger plan"."""
    following = re.match(rf" ({_WORD})", after)
    return not following or is_verb(following[1]) or len(after.split()) == 1


def _clauses(text: str) -> Iterator[_Description]:
    for match in (*_every(_RELATIVE, text), *_every(_REDUCED, text)):
        if not match["link"] and not is_entity(match["head"]):
            continue
        clause = _own_words(text[: match.start()], match["clause"])
        if _has_verb(clause.split()) and (re.search(NAME, clause) or terms(clause)[1:]):
            end = match.start("clause") + len(clause)
            yield _Description(match.start(), end, _ask(match, clause))


def _every(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Matches that overlap too, since descriptions nest."""
    starts = (word.start() for word in re.finditer(r"\b(?:the|an?|this) ", text))
    return filter(None, (pattern.match(text, start) for start in starts))


def _own_words(before: str, clause: str) -> str:
    """A relative clause runs on until the verb that the main clause is still waiting for."""
    clause = re.split(rf",| (?:{_PREPOSITION} )?(?:what|which) (?=\w+(?: \w+)?$)", clause)[0]
    if re.search(rf"\b(?:where|that|which) (?:the (?:\w+ ){{1,3}}{_PREPOSITION} )?$", before[1:]):
        return _up_to(is_verb, clause)  # It is the subject of an outer clause, whose verb follows.
    awaited: Callable[[str], bool]
    inverted = re.search(rf"\b(do|does|did|is|was|are|were) (?:$|the |an? |{NAME})", before)
    if inverted and inverted[1].startswith("d"):
        awaited = VERBS.__contains__
        if any(map(awaited, re.sub(r"\bthe \w+", "", before[inverted.end(1) :]).split())):
            return clause
    elif inverted and not re.fullmatch(r"(?:who|what|which) ", before[: inverted.start()]):
        awaited = is_past
    elif not any(map(is_verb, before.split())):
        awaited = is_verb
    else:
        return re.sub(r" (?:called|named)$", "", clause)
    return _up_to(awaited, clause)


def _up_to(awaited: Callable[[str], bool], clause: str) -> str:
    """The clause up to the first such verb that is not its own."""
    words = clause.split()
    for at in range(1, len(words)):
        bound = words[at - 1] in AUXILIARIES | {"to", "and", "the", "a", "an", "that", "who"}
        if awaited(words[at]) and not bound and _has_verb(words[:at]):
            return " ".join(words[:at])
    return clause


def _has_verb(words: list[str]) -> bool:
    return any(map(is_verb, words)) or "".join(words[:1]).endswith("ing")


def _ask(match: re.Match[str], clause: str) -> str:
    noun, link = match["noun"], match["link"]
    first = clause.partition(" ")[0]
    if link in ("who", "that", "which") and is_verb(first):
        return f"who {clause}" if noun in ("person", "man", "one") else f"which {noun} {clause}"
    if not link and (is_past(first) or first.endswith("ing")):
        return f"which {noun} is {clause}"
    if link == "where" and (plain := re.fullmatch(rf"({NAME}) (is|was|are|were) (.+)", clause)):
        return f"in which {noun} {plain[2]} {plain[1]} {plain[3]}"
    return f"{_who_or_what(match['head'])} is the {noun} {link} {clause}"


def _who_or_what(noun: str) -> str:
    return "who" if is_person(noun) else "what"


def _question_first(text: str) -> str:
    """And with "in what year was X born" than with "X was born in what year"."""
    asked_last = rf"^({NAME}) (was|is) (\w+) ({_PREPOSITION} (?:what|which) .+)"
    return re.sub(asked_last, r"\4 \2 \1 \3", text)


def _owner_last(text: str) -> str:
    """The reader does better with "the father of X" than with "X's father"."""
    return re.sub(rf"({NAME}) ?'s ({any_of(PEOPLE)})$", r"the \2 of \1", text)


def _spell_out_kin(text: str) -> str:
    for pattern, chain in KIN.items():
        if relative := re.search(rf"(?P<lead>'s |the )(?:{pattern})\b", text):
            near, far = re.sub(pattern, chain, relative[0].removeprefix(relative["lead"])).split()
            spelled = (
                f"the {far} of the {near}" if relative["lead"] == "the " else f"'s {near}'s {far}"
            )
            return text[: relative.start()] + spelled + text[relative.end() :]
    return text
