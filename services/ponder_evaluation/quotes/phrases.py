"""Ties what a reader or a language model says to exact words of the source."""

import re

from ponder.models.reader import UNWRITTEN
from ponder.text import STOP_WORDS, stems, terms, words

_LOOSE_ENDS = " \n(\"“”'*`_,:;"


def as_written(phrase: str, text: str) -> str:
    """The whole words of the text that say the phrase, whatever its case and spacing, or none."""
    bare = phrase.strip(_LOOSE_ENDS)
    if bare.count(".") == 1 and len(bare.rpartition(" ")[2]) > 4:  # Not that of "Jr."
        bare = bare.removesuffix(".")
    if bare.count("(") != bare.count(")"):
        bare = bare.partition("(")[0].partition(")")[0].strip(_LOOSE_ENDS)
    pieces = (r"\S{1,6}?" if mark == UNWRITTEN else re.escape(mark) for mark in bare if mark != " ")
    pattern = r"\s*".join(pieces)
    found = pattern and re.search(
        rf"(?<![a-z\d])(?<!\d[,.]){pattern}(?![a-z\d\u00c0-\u024f]|[,.]\d)", text, re.I
    )
    return found[0] if found else ""


def is_news(phrase: str, question: str) -> bool:
    """An answer cannot just say the question's words again, unless it was offered as a choice."""
    said = set(words(phrase)) - STOP_WORDS
    offered = "or" in words(question)
    return bool(said) and (offered or not set(stems(question)).issuperset(terms(phrase)))


def agreement(one: str, other: str) -> float:
    """How much of the shorter phrase the longer one has."""
    first, second = set(terms(one)), set(terms(other))
    return len(first & second) / (min(len(first), len(second)) or 1)
