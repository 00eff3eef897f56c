"""What a passage is about, and where a text names such things.

Both are reduced to the same keys, so following a name is an exact look-up in any index. A subject
comes from the title, from the section's heading, or from the words that open the document, so
untitled text has subjects too.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ponder.text import STOP_WORDS, fold, names, words
from ponder.v1.documents_pb2 import Passage

_MAX_WORDS, _MAX_PLAIN_WORDS = 12, 4
_ALIAS = 0.8
_LOOSE = 0.6
_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$")
_OPENING = re.compile(
    r"""\W*(.{2,120}?)["”]?\s*(?:\(|\[|:\s|\s[-–—]\s|,\s(?:an?|or|also|[a-z]+ly|known|born)\s"""
    r"|\s(?:is|was|are|were|has|had|refers|means)\s)"
)
_NICKNAME = re.compile(r"""["“]\s*(\w+)\s*["”]""")
_ALSO_KNOWN = re.compile(r"\b(?:known|called|named|abbreviated)(?: \w+){0,4}? ?(?:as|name|to) ")
_WORD = re.compile(r"[^\W_]+")


class Mention(NamedTuple):
    start: int
    end: int
    certainty: float  # That these words are meant as a name, and as the whole of it.


def subjects_of(passage: Passage) -> Mapping[str, float]:
    """Each key, with 1 for the full name and less for another way of saying it."""
    opening = _opening(passage.text) if passage.start < 4 else ""
    others = tuple(_other_names(passage.text)) if opening else ()
    return _subjects(passage.title, passage.section.rpartition(" > ")[2], opening, others)


@lru_cache(maxsize=256)
def _subjects(
    whole_title: str, heading: str, opening: str, others: tuple[str, ...]
) -> Mapping[str, float]:
    """They are the same for most passages of a section."""
    title = _QUALIFIER.sub("", whole_title)
    full = [whole_title, title, heading, "" if title else opening]
    aliases = [opening, title.partition(",")[0], opening.partition(",")[0]]
    aliases += [*_short_forms(opening), *others]
    aliases += [_turned_round(title or opening), *map(_other_number, full)]
    found = {key: _LOOSE for name in (title, opening) for key in _initial_keys(name)}
    found |= {key_of(name): _ALIAS for name in dict.fromkeys(aliases)}
    found |= {key_of(name): 1.0 for name in dict.fromkeys(full)}
    return {key: weight for key, weight in found.items() if _is_usable(key)}


def names_of(passage: Passage) -> list[str]:
    """What its document is called, as that is written."""
    title = _QUALIFIER.sub("", passage.title)
    opening = _opening(passage.text) if passage.start < 4 else ""
    opening = opening.removeprefix("The ")
    found = [passage.title, title, opening, title.partition(",")[0], *_short_forms(opening)]
    return [
        name
        for name in found
        if name.split() and words(name.split()[0]) and words(name.split()[-1])
    ]


def keys_in(text: str) -> list[str]:
    """Of every run of its words, as they are and as an owner's without the apostrophe."""
    said = words(text)
    runs = [
        _key(said[first:last])
        for first in range(len(said))
        for last in range(first + 1, min(first + _MAX_WORDS, len(said)) + 1)
    ]
    return list(
        filter(_is_usable, dict.fromkeys([*runs, *(run.removesuffix("s") for run in runs)]))
    )


def mentions_in(text: str) -> dict[str, Mention]:
    """Every run of words that could be a subject's key."""
    tokens = list(_WORD.finditer(text))
    folded = [fold(token[0]) for token in tokens]
    spans = names(text)
    starts_inside = {at for start, end in spans for at in range(start + 1, end)}
    found: dict[str, Mention] = {}

    def note(key: str, start: int, end: int, certainty: float) -> None:
        if key not in found or found[key].certainty < certainty:
            found[key] = Mention(start, end, certainty)

    ends = [token.end() for token in tokens]
    for first, head in enumerate(tokens):
        capitalised, start = not head[0][0].islower(), head.start()
        if not capitalised and folded[first] in STOP_WORDS:
            continue
        reach = _MAX_WORDS if capitalised else _MAX_PLAIN_WORDS
        for last, end in enumerate(ends[first : first + reach], first):
            key = _key(folded[first : last + 1])
            certainty = 1.0 if capitalised else 0.5 if last > first else 0.25
            if start in starts_inside:
                certainty *= 0.8 if " " in key else 0.5
            if end in starts_inside:
                certainty *= 0.6 if " " in key else 0.4
            note(key, start, end, certainty)
    for start, end in spans:
        for short in _short_forms(text[start:end]):
            note(key_of(short), start, end, _ALIAS)
        for key in _initial_keys(text[start:end]):
            note(key, start, end, _ALIAS)
    return {key: mention for key, mention in found.items() if _is_usable(key)}


def key_of(name: str) -> str:
    return _key(words(name))


def _key(parts: list[str]) -> str:
    return " ".join(parts).removeprefix("the ")


def _is_usable(key: str) -> bool:
    return len(key) > 1 and key not in STOP_WORDS and key.count(" ") < _MAX_WORDS


def _opening(text: str) -> str:
    """The name that a text such as "Ada King (1815-1852) was..." begins with."""
    match = _OPENING.match(text)
    if not match or match[1].count(" ") >= _MAX_WORDS or not names(match[1]):
        return ""
    return match[1]


def _name_parts(name: str) -> list[str]:
    """The words of what may be a person's name, without honours; else none."""
    parts = name.partition(",")[0].split()
    parts = [p for p in parts if p.rstrip(".") not in ("Sir", "Dr", "Jr", "Sr") and p != '"']
    while len(parts) > 2 and parts[-1].isupper():
        parts.pop()
    personal = 2 <= len(parts) <= 5 and not any(part.lower() in STOP_WORDS for part in parts)
    return parts if personal else []


def _short_forms(name: str) -> Iterator[str]:
    """People go by their last name after any other of theirs, or by their first two."""
    if parts := _name_parts(name):
        yield from (f"{given} {parts[-1]}" for given in (*parts[:-1], *_NICKNAME.findall(name)))
        yield " ".join(parts[:2])


def _initial_keys(name: str) -> list[str]:
    """Tom Hale and Thomas Hale meet as "t hale"."""
    parts = _name_parts(name)
    return [key_of(f"{parts[0][0]} {parts[-1]}")] if parts and parts[0][0].isalpha() else []


def _other_number(name: str) -> str:
    """A page on "Proxies" is about a proxy, and one on "Proxy" about proxies."""
    if " " in name or len(name) < 5 or not name.isalpha():
        return ""
    if name.endswith("s"):
        return re.sub(r"ies$", "y", name).removesuffix("s")
    return re.sub(r"(?<![aeiou])y$", "ie", name) + "s"


def _turned_round(name: str) -> str:
    """The University of Leeds is also Leeds University."""
    return re.sub(r"^(?:The )?(\w+) of (?:the )?(.+)", r"\2 \1", name)


def _other_names(text: str) -> Iterator[str]:
    for cue in _ALSO_KNOWN.finditer(text, 0, 250):
        following = text[cue.end() : cue.end() + 80]
        yield from (following[start:end] for start, end in names(following)[:1] if start < 6)
