"""Matches a query by its letters: identifiers, parts of words, and text that no model reads.

An exact identifier, such as `ERR_CONN_42` or `C++`, comes before passages that only have its parts.
An Indic word is also found inside longer ones, but letters that sandhi has changed are not
restored.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ponder.conventions.scores import UNSEEN
from ponder.text.languages import FUNCTION_WORDS
from ponder.text.scripts import HIRAGANA, INDIC, UNSPACED
from ponder.text.vocabulary import fold, fragments, stem, stems, terms, words

_IDENTIFIER = re.compile(
    r"\w*[a-z\d]_+[a-z\d]\w*|\b(?!(?:mid|pre|post|late|early)-)[a-z]{2,}-\d{3,}\b"
    r"|(?-i:\b[A-Z]{2,})-\d{2,}\b|\b[a-z]+\+\+|\b[a-z]#(?!\w)|(?<![^\s`'\"(])--[a-z][\w-]*\w",
    re.IGNORECASE | re.ASCII,
)
# Asked for by itself, anything that punctuation holds together is one, such as `os.path.join`.
_LONE_TOKEN = re.compile(r"\W*(\w+(?:[-./:]+\w+)+)\W*", re.ASCII)
_MOST_LITERALS = 32
_FUNCTION_STEMS = frozenset(map(stem, FUNCTION_WORDS))
_ENDING = re.compile(f"[{HIRAGANA}]")
_SLIGHT = 0.15


@dataclass(frozen=True)
class Literal:
    """A part of a query that some passages have letter for letter."""

    # Index terms that stand together wherever it does.
    phrase: list[str]
    pattern: re.Pattern[str]

    def is_in(self, folded: str) -> bool:
        return bool(self.pattern.search(folded))


@lru_cache(maxsize=256)
def literals(query: str) -> tuple[Literal, ...]:
    lone = _LONE_TOKEN.fullmatch(query)
    identifiers = dict.fromkeys(map(fold, [lone[1]] if lone else _IDENTIFIER.findall(query)))
    found = [Literal(stems(name), _whole(name)) for name in identifiers]
    wanted = terms(query)
    for word in dict.fromkeys(words(query)):
        if word in wanted and (phrase := fragments(word)):
            found.append(Literal(phrase, re.compile(re.escape(word))))
        elif len(word) > 2 and UNSPACED.match(word) and UNSPACED.match(word[-1]):
            found.append(Literal(stems(word), re.compile(re.escape(word))))
    return tuple(literal for literal in found if literal.phrase)[:_MOST_LITERALS]


def keyword_evidence(query: str, text: str, rarity: Mapping[str, float]) -> float:
    """The share of a query's words that the text has, by rarity, in whatever language."""
    held, folded = set(stems(text)), fold(text)
    weights = {term: _weight(term, rarity.get(term, 0.5)) for term in terms(query)}
    found = [term for term in weights if term in held or (INDIC.match(term) and term in folded)]
    return sum(weights[term] for term in found) / (sum(weights.values()) or 1)


def _whole(name: str) -> re.Pattern[str]:
    end = "" if name.endswith("+") else r"(?!\w)"  # C++17 is C++.
    return re.compile(rf"(?<!\w){re.escape(name)}{end}", re.ASCII)


def _weight(term: str, rarity: float) -> float:
    if INDIC.match(term):  # A long word there is several, run together.
        return rarity * max(1, len(term) / 4)
    # A pair of characters that no document has most likely lies across two words.
    straddles = len(term) == 2 and UNSPACED.match(term) and rarity >= UNSEEN
    grammar = term in _FUNCTION_STEMS or _ENDING.match(term)
    return rarity * (_SLIGHT if straddles or grammar else 1)
