"""Finds the stretch of a passage to quote."""

from collections.abc import Mapping

from ponder.scores import coverage
from ponder.text import sentences, terms


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The whole sentences that hold these words."""
    touched = [span for span in sentences(text) if span[0] < end and start < span[1]]
    return touched[0][0], touched[-1][1]


def best_sentence(text: str, asked: str, rarity: Mapping[str, float]) -> tuple[int, int]:
    """The first of those that hold most of what was asked."""
    wanted = terms(asked)
    return max(sentences(text), key=lambda s: coverage(wanted, terms(text[s[0] : s[1]]), rarity))
