"""Cuts text into words, and reduces them to the terms that are indexed and compared."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

from ponder.text.scripts import HAN, INDIC, ONE_SCRIPT, SIGNS, UNSPACED, characters_and_pairs, pairs

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both
    but by can could did do does during each for from had has have he her hers him his how i if in
    into is it its me my of on onto or our out s she should so some such t than that the their them
    then there these they this those to until us was we were what when where whether which while who
    whom whose why will with would you your""".split()  # noqa: SIM905
)

# What only asks or joins in Chinese, Japanese, Korean and Hindi.
_ASKING = re.compile(
    "[为為]?什[么麼]|怎[么麼][样樣]?|如何|哪[里裡儿兒个個些]?|多[少长長高大久远遠]|[请請][问問]|[谁誰吗嗎呢]"
    "|[でま]すか|でしたか|ましたか|について|いつ|どこ|だれ|なぜ|どの|どれ|何(?![\u4e00-\u9fff])"
    "|무엇|어디|언제|누구|누가|얼마|입니까|인가요"
)
_PARTICLES = frozenset(
    """的 是 在 了 有 和 与 與 之 被 何 का की के को में से पर ने और है हैं था थी थे क्या कौन कब कहाँ कहां क्यों कैसे
    किस किसने कितना कितनी कितने""".split()  # noqa: SIM905
)
_HAN = re.compile(f"[{HAN}]")

WORD = re.compile(rf"[^\W_]+(?:[\u0300-\u036f{SIGNS}]+[^\W_]*)*")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^a-z]*")
_LATIN = re.compile(r"[\x00-\u02ff\u1e00-\u218f]*")  # With its punctuation and signs.
_ASCII_WORD = re.compile("[a-z0-9]+")
# Latin accents, Hebrew and Arabic vowel points, then Vedic accents, which may sit on a 1 or a 3.
_ACCENTS = re.compile(
    r"[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]"
    r"|[१३]?[\u0951-\u0954]|[\u1cd0-\u1ce8\ua8e0-\ua8f1]"
    rf"|(?<=[{SIGNS}])[\u200c\u200d]"
)
_PLAIN_LETTERS = str.maketrans({**dict(zip("łøđðı", "loddi", strict=True)), "æ": "ae", "œ": "oe"})
_FRAGMENT = "~"
_LONGEST_REMEMBERED = 2000
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def fold(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    # Most texts have only a few such characters, and a mark on an ASCII letter is only dropped.
    return _BEYOND_ASCII.sub(lambda run: _folded(run[0]), text.casefold())


def _folded(run: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", run))
    return unicodedata.normalize("NFC", plain).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else WORD.findall(fold(text))


def letters(text: str) -> str:
    """What stays the same however a name is spaced, hyphenated or capitalised."""
    return "".join(words(text))


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def stems(text: str) -> list[str]:
    """One for each word, and for a script without spaces, each character and each pair."""
    if _is_latin(text):
        return list(map(stem, words(text)))
    if not UNSPACED.search(folded := fold(text)):
        return list(map(stem, WORD.findall(folded)))
    return [
        piece
        for run in _runs(folded)
        for piece in (characters_and_pairs(run) if UNSPACED.match(run) else [stem(run)])
    ]


def terms(text: str) -> list[str]:
    """The stems that carry meaning, each once, in order."""
    return list(_recent_terms(text) if len(text) <= _LONGEST_REMEMBERED else _terms(text))


def _terms(text: str) -> dict[str, None]:
    if _is_latin(text):
        return dict.fromkeys([stem(word) for word in words(text) if word not in STOP_WORDS])
    found: list[str] = []
    for run in _runs(_ASKING.sub(" ", fold(text))):
        if run in STOP_WORDS or run in _PARTICLES:
            continue
        if not UNSPACED.match(run):
            found.append(stem(run))
        elif _HAN.match(run):  # Only there is a character a word, and not just a sound.
            found += [piece for piece in characters_and_pairs(run) if piece not in _PARTICLES]
        else:
            found += pairs(run)
    return dict.fromkeys(found)


# A run asks for those of its question and its passages some thousand times.
_recent_terms = lru_cache(maxsize=1024)(_terms)


def fragments(word: str) -> list[str]:
    """Index terms by which a word of an Indic script is found inside a longer one."""
    return [_FRAGMENT + pair for pair in pairs(word)] if INDIC.match(word) else []


def index_terms(text: str) -> list[str]:
    """Its stems, then its words' fragments, each word's set apart from the next one's."""
    found = stems(text)
    if text.isascii() or not INDIC.search(" ".join(found)):
        return found
    apart = ([*pieces, _FRAGMENT] for pieces in map(fragments, found) if pieces)
    return found + [piece for pieces in apart for piece in pieces]


def _is_latin(text: str) -> bool:
    return text.isascii() or bool(_LATIN.fullmatch(text))


def _runs(folded: str) -> list[str]:
    found = WORD.findall(folded)
    if not UNSPACED.search(folded):
        return found
    return [run for word in found for run in ONE_SCRIPT.findall(word)]


def contains(haystack: list[str], needle: list[str]) -> bool:
    """Whether the words of `needle` stand together in `haystack`."""
    if not needle or needle[0] not in haystack:
        return False
    return f" {' '.join(needle)} " in f" {' '.join(haystack)} "
