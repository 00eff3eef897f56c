"""The words of ordinary English."""

from functools import cache

from spellchecker import SpellChecker


@cache
def dictionary() -> SpellChecker:
    return SpellChecker(distance=1)
