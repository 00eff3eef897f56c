"""Which names stand for a speaker: the whole name, the first, the last, or a handle.

A name and a speaker match when they share a key, so that keys can be indexed.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from ponder.text import letters, words
from ponder.v1.documents_pb2 import Passage

# The longest run of a question's words that is tried as a speaker's name.
MOST_NAME_WORDS = 4
# What people add to their name in a call: "(Besu)", "| ECH", "- she/her", "<sam@example.org>".
_ADDITION = re.compile(r"(?<=\S)\s*[(\[<|（]|\s[-–—/@]\s|\s(?=@)")
_HANDLE = re.compile(r"(?<!\w)@([\w.-]+)|([\w.+-]+)@\w")
_DOMAIN = re.compile(r"(?<=\w)@[\w.-]+")
_INNER_CAPITAL = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z])")
_TITLES = frozenset("mr mrs ms miss mx dr prof professor sir dame rev hon cllr jr sr".split())  # noqa: SIM905
_LONGEST = 200


def speakers_of(passage: Passage) -> list[str]:
    """Those who speak in it, in order."""
    named = [block.speaker for block in passage.blocks.values if block.speaker]
    return list(dict.fromkeys(named or (c.speaker for c in passage.cues.values if c.speaker)))


def is_called(speaker: str, name: str) -> bool:
    """Whether someone who gives `name` may mean this speaker."""
    return not keys_of(speaker).isdisjoint(keys_for(name))


@lru_cache(maxsize=4096)
def keys_of(speaker: str) -> frozenset[str]:
    """Of a speaker, as a document names them."""
    own, added = _divided(speaker)
    keys = {*keys_for(speaker), *_parts(own)}
    keys.update(letters(at or mailbox) for at, mailbox in _HANDLE.findall(speaker[:_LONGEST]))
    if names := _names(own):
        keys.add(names[0] + letters(added))
    if len(names) == 1 and not own.istitle() and added.istitle() and " " in added.strip():
        keys.update(_parts(added))  # A handle, and then whose it is.
    return frozenset(filter(None, keys))


def keys_for(name: str) -> frozenset[str]:
    """Of a name that is asked for. "Sam Lee" is not every Sam, nor is "Sam (Legal)"."""
    own, added = _divided(name)
    names = _names(own)
    keys = [letters(name[:_LONGEST]), "".join(names) if names[1:] or not added else ""]
    return frozenset(filter(None, keys))


def _divided(name: str) -> tuple[str, str]:
    """Their own name with its first name first, and what is added to it."""
    own, *added = _ADDITION.split(name[:_LONGEST].strip(), maxsplit=1)
    before, comma, after = _DOMAIN.sub("", own).partition(",")
    if comma and len(before.split()) == 1:
        return f"{after} {before}", "".join(added)
    return before, " ".join(filter(None, [after, *added]))


def _names(own: str) -> list[str]:
    every = list(filter(None, map(letters, own.split())))
    return [name for name in every if name not in _TITLES] or every


def _parts(own: str) -> set[str]:
    """Hyphens, dots and capitals may join a first name to a last one, or be part of either."""
    names = _names(own)
    pieces = [word for word in words(_INNER_CAPITAL.sub(" ", own)) if word not in _TITLES]
    keys = {"".join(names)}
    for each in filter(None, [names, pieces]):
        ends = [each[0], each[-1]]
        keys.update(end for end in ends if not end.isdigit() and (end[1:] or not end.isascii()))
        keys.update(["".join(ends)] if each[1:] else [])
    return keys


def fullest(speakers: Sequence[str]) -> list[str]:
    """Each person once: "Sam Lee", where another meeting has only "Sam"."""
    names = list(dict.fromkeys(speakers))
    return [n for n in names if not any(len(o) > len(n) and is_called(o, n) for o in names)]
