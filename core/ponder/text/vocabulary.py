"""Cuts text into words, and reduces them to the terms that are indexed and compared."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both
    but by can could did do does during each for from had has have he her hers him his how i if in
    into is it its me my of on onto or our out s she should so some such t than that the their them
    then there these they this those to until us was we were what when where whether which while who
    whom whose why will with would you your""".split()  # noqa: SIM905
)

_WORD = re.compile(r"[^\W_]+")
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def fold(text: str) -> str:
    """Without case and Latin accents."""
    if text.isascii():
        return text.lower()
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return plain.translate(str.maketrans("łøđðı", "loddi"))


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def terms(text: str) -> list[str]:
    """The stems that carry meaning, each once, in order."""
    return list(dict.fromkeys(stem(word) for word in words(text) if word not in STOP_WORDS))


def contains(haystack: list[str], needle: list[str]) -> bool:
    """Whether the words of `needle` stand together in `haystack`."""
    return bool(needle) and f" {' '.join(needle)} " in f" {' '.join(haystack)} "
