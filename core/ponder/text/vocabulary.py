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

# To `re`, the vowel signs of Devanagari and its sister scripts are not part of a word.
_SIGNS = "".join(
    sign for sign in map(chr, range(0x900, 0xE00)) if unicodedata.category(sign).startswith("M")
)
WORD = re.compile(rf"[^\W_]+(?:[{_SIGNS}]+[^\W_]*)*")
# Latin accents, then Vedic ones, which may sit on a 1 or a 3 inside a word.
_ACCENTS = re.compile(
    r"[\u0300-\u036f]|[१३]?[\u0951-\u0954]|[\u1cd0-\u1ce8\ua8e0-\ua8f1]"
    rf"|(?<=[{_SIGNS}])[\u200c\u200d]"
)
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def fold(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return plain.translate(str.maketrans("łøđðı", "loddi"))


def words(text: str) -> list[str]:
    return WORD.findall(fold(text))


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
