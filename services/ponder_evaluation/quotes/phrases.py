"""Ties what a reader or a language model says to exact words of the source."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from ponder.models.reader import UNWRITTEN
from ponder.text import STOP_WORDS, letters, stems, terms, words

_LOOSE_ENDS = " \n(\"“”'*`_,:;"
# A place inside a word of the Latin alphabet, or inside a number.
_LETTER = r"[\da-zA-Z\u00c0-\u024f]"
_CUT = re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d)[,.]\d|(?<=\d[,.])\d")


@lru_cache(maxsize=4096)
def as_written(phrase: str, text: str) -> str:
    """The whole words of the text that say the phrase, whatever its case and spacing, or none."""
    bare = phrase.strip(_LOOSE_ENDS)
    if bare.count(".") == 1 and len(bare.rpartition(" ")[2]) > 4:  # Not that of "Jr."
        bare = bare.removesuffix(".")
    if bare.count("(") != bare.count(")"):
        bare = bare.partition("(")[0].partition(")")[0].strip(_LOOSE_ENDS)
    if not bare or (UNWRITTEN not in bare and letters(bare) not in letters(text)):
        return ""
    pieces = (
        r"[^\x00-\x7f]{1,6}" if mark == UNWRITTEN else re.escape(mark)
        for mark in bare
        if mark != " "
    )
    found = re.finditer(r"\s*".join(pieces), text, re.IGNORECASE)
    whole = (each for each in found if not any(_CUT.match(text, at) for at in each.span()))
    return next((each[0] for each in whole), "")


def is_news(phrase: str, question: str) -> bool:
    """It cannot echo the question, unless as one of its choices, or be a figure for "where"."""
    said, asked = set(words(phrase)) - STOP_WORDS, words(question)
    if asked[:1] in (["where"], ["who"]) and not any(map(str.isalpha, phrase)):
        return False
    new = set(terms(phrase)) - set(stems(question))
    adds = any(term[0].isdigit() for term in new) or 3 * len(new) > len(terms(phrase))
    return bool(said) and ("or" in asked or adds)


def agreement(one: str, other: str) -> float:
    """How much of the shorter phrase the longer one has."""
    first, second = set(terms(one)), set(terms(other))
    return len(first & second) / (min(len(first), len(second)) or 1)


def in_common(phrases: Sequence[str]) -> str:
    """The last run of words in the first phrase that all the others have too."""
    shared = set.intersection(*(set(terms(phrase)) for phrase in phrases))
    runs = (
        " ".join(run)
        for part in phrases[0].split(",")
        for kept, run in groupby(part.split(), lambda word: set() < set(terms(word)) <= shared)
        if kept
    )
    return ["", *runs][-1]
