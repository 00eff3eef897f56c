"""Applies a collection's profile to a text. What it knows of a corpus is all in the profile."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ponder.text import WORD, contains, fold, stem, stems, terms
from ponder.v1.profiles_pb2 import Profile

_KEY = re.compile(r"\{([^{}]+)\}")
_ARTICLE = re.compile(r"\bthe $", re.IGNORECASE)
# What a question may say around a reference, and still ask for nothing but the words there.
_ASKING = frozenset(
    terms(
        "tell show give read quote print recite look up find get open explain describe summarise "
        "summarize summary say said mean meaning text word content full whole please more"
    )
)


@dataclass(frozen=True)
class Reference:
    collection: str
    text: str
    # The metadata that the documents there have, from the widest part to the narrowest.
    place: dict[str, str]


@dataclass(frozen=True)
class Gloss:
    """A stretch of a text, and how the corpus would put it."""

    start: int
    end: int
    said: str
    meant: str
    collection: str


def glossed(text: str, profiles: Sequence[Profile]) -> tuple[str, list[Gloss]]:
    """The text in the corpus's own words, with each change. The longest phrase wins."""
    chosen: list[Gloss] = []
    for gloss in sorted(_glosses(text, profiles), key=lambda gloss: gloss.start - gloss.end):
        if all(gloss.end <= other.start or other.end <= gloss.start for other in chosen):
            chosen.append(gloss)
    changes = sorted((g for g in chosen if g.said != g.meant), key=lambda gloss: gloss.start)
    for gloss in reversed(changes):
        before = text[: gloss.start]
        if not gloss.meant[0].islower():  # A name or a reference takes no article.
            before = _ARTICLE.sub("", before)
        text = before + gloss.meant + text[gloss.end :]
    return text, changes


def other_terms(text: str, profiles: Sequence[Profile]) -> list[str]:
    """Index terms for the other ways in which the corpus says what the text does."""
    said = stems(text)
    entries = [entry.terms for profile in profiles for entry in profile.glossary]
    return terms(" ".join(" ".join(ways[1:]) for ways in entries if contains(said, stems(ways[0]))))


def references_in(text: str, profiles: Sequence[Profile]) -> list[Reference]:
    """Whatever has the form of a reference. Only the library knows whether it is one."""
    found = {}
    for profile in profiles:
        if keys := keys_of(profile):
            for match in _reference_pattern(profile).finditer(text):
                place = {key: part for key, part in zip(keys, match.groups(), strict=True) if part}
                found[profile.collection, match[0]] = Reference(profile.collection, match[0], place)
    return list(found.values())


def only_refers(text: str, profiles: Sequence[Profile]) -> bool:
    """Whether the text asks for some parts of the corpus, and for nothing about them."""
    references = references_in(text, profiles)
    for reference in sorted(references, key=lambda reference: -len(reference.text)):
        text = text.replace(reference.text, " ")
    labels = [label for profile in profiles for label in (*profile.names, *keys_of(profile))]
    return bool(references) and _ASKING.union(terms(" ".join(labels))).issuperset(terms(text))


def keys_of(profile: Profile) -> list[str]:
    return _KEY.findall(profile.reference_format)


def _reference_pattern(profile: Profile) -> re.Pattern[str]:
    """A lone number is no reference, so a format's first two keys are always needed."""
    *leads, tail = (
        r"\s*".join(map(re.escape, literal.split(" ")))
        for literal in _KEY.split(profile.reference_format)[::2]
    )
    # Only the widest part may be a word, such as a book's name. A number may end in a letter.
    number = r"(\d{1,9}[^\W\d_]?)"
    widest = r"([^\W_]{1,40})" if leads[1:] and "." not in leads[1] else number
    levels = [leads[0] + widest, *(lead + number for lead in leads[1:])]
    narrower = "".join(f"(?:{level}" for level in levels[2:]) + ")?" * len(levels[2:])
    body = f"{''.join(levels[:2])}{narrower}(?:{tail})?"
    return re.compile(rf"(?<![\w.]){body}(?!\w|[.:]\d)", re.IGNORECASE)


def _glosses(text: str, profiles: Sequence[Profile]) -> Iterator[Gloss]:
    tokens = list(WORD.finditer(text))
    said = [stem(fold(token[0])) for token in tokens]
    places: dict[str, list[int]] = {}
    for at, word in enumerate(said):
        places.setdefault(word, []).append(at)
    for profile in profiles:
        for phrase, meant in _meanings(profile):
            wanted = stems(phrase)
            for at in places.get(wanted[0], ()):
                if said[at : at + len(wanted)] == wanted:
                    start, end = tokens[at].start(), tokens[at + len(wanted) - 1].end()
                    found = text[start:end]
                    yield Gloss(start, end, found, meant or found, profile.collection)


def _meanings(profile: Profile) -> Iterator[tuple[str, str | None]]:
    """The corpus's own terms stand for themselves, so glossing twice changes nothing more."""
    for entry in profile.glossary:
        yield entry.terms[0], None
    for part in profile.parts:
        yield from ((name, part.reference) for name in part.names)
    for entry in profile.glossary:
        yield from ((phrase, entry.terms[0]) for phrase in entry.phrases)
