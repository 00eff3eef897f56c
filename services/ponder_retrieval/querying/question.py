"""A question's words, with the cues, amounts and periods among them.

A set of its words is a mask, in which word N is bit N.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from ponder.text import STOP_WORDS, WORD, fold, stem
from ponder.text.numerals import CARDINAL, ORDINAL, value_of
from ponder_retrieval.querying.cues import CUES, degree_of, respelt
from ponder_retrieval.querying.periods import Period, periods_in
from ponder_retrieval.tables.numbers import number_in

MAX_WORDS = 48
_SIGNS = {">=": "at least", "<=": "at most", ">": "over", "<": "under", "# of": "number of"}
_SIGN = re.compile("|".join(_SIGNS))
_AMOUNT = re.compile(
    r"(?<![\w.,:])(?P<figure>(?:(?<!\S)-)?(?:\d[\d,.:]*\d|\.?\d+))"
    r"(?P<scale> ?(?:k|m|bn|thousand|million|billion|grand)\b)?"
    r"(?P<ordinal>st|nd|rd|th)?[a-z]{0,3}\b"
    rf"|(?P<cardinal>{CARDINAL}|\bonce\b|\btwice\b)(?P<times> (?:hundred|thousand|million))?"
    rf"|(?P<nth>{ORDINAL})|\ba (?P<one>hundred|thousand|million|billion)"
)
_PERCENT = re.compile(r" ?(?:%|percent)")
_MONEY = re.compile(r"[$£€¥]|dollar|euro|usd")
_SCALES = {"k": "thousand", "m": "million", "grand": "thousand"}
_ASKING = re.compile(
    r"\b(how (?:many|much|long|old)|who(?=s?\b)|whose|when|where|why|which|what|how)s?\b"
    r"|^(?:and |so )?(is|are|was|were|do|does|did|has|have|can)\b"
)


class Amount(NamedTuple):
    mask: int
    value: float
    is_ordinal: bool
    is_spelt: bool
    sign: str  # `$` for any money, `%`, or nothing.


@dataclass
class Question:
    text: str  # Folded, and without apostrophes.
    words: list[str]
    spans: list[tuple[int, int]]
    stems: list[str]
    asks: str = ""  # Its question word, or `whether`.
    cues: dict[str, int] = field(default_factory=dict)  # The words of each.
    amounts: list[Amount] = field(default_factory=list)
    periods: list[tuple[int, Period]] = field(default_factory=list)
    # The words that a reading must account for, and those that name what is asked for.
    content: int = 0
    head: int = 0
    shouted: frozenset[str] = frozenset()  # The words that were typed in capitals.
    # Its links, as they are found: an id may lead to one table from several.
    linked: dict[object, Any] = field(default_factory=dict)

    def cued(self, *names: str) -> int:
        mask = 0
        for name in names:
            mask |= self.cues.get(name, 0)
        return mask

    def mask_of(self, start: int, end: int) -> int:
        return sum(1 << at for at, (a, b) in enumerate(self.spans) if a < end and b > start)

    def said(self, mask: int) -> str:
        return " ".join(self.words[at] for at in places(mask))


def places(mask: int) -> Iterator[int]:
    return (at for at in range(mask.bit_length()) if mask >> at & 1)


def first_of(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def around(mask: int, reach: int) -> int:
    """With the words up to so far on each side."""
    for _ in range(reach):
        mask |= mask << 1 | mask >> 1
    return mask


def gap_between(one: int, other: int) -> int:
    """In words. With either empty, it is far."""
    pairs = (abs(a - b) for a in places(one) for b in places(other))
    return min(pairs, default=MAX_WORDS)


def plain(text: str) -> str:
    return re.sub(r"['’]|(?<=\b[a-z])\.(?=[a-z]\b)", "", fold(text))


def question_of(typed: str, today: date) -> Question:
    text = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", plain(typed))
    text = re.sub(r"(?<=\d)(k?)\+(?!\d)", r"\1 or more", text)
    found = list(WORD.finditer(text))[:MAX_WORDS]
    words = [word[0] for word in found]
    question = Question(text, words, [word.span() for word in found], list(map(stem, words)))
    question.shouted = frozenset(plain(word) for word in WORD.findall(typed) if word.isupper())
    question.periods = [(question.mask_of(*span), each) for span, each in periods_in(text, today)]
    question.amounts = list(_amounts(question))
    _find_cues(question)
    graded = sum(1 << at for at, word in enumerate(words) if degree_of(word) and word not in CUES)
    meant = sum(1 << at for at, word in enumerate(words) if word not in STOP_WORDS)
    question.content = meant & ~(question.cued(*question.cues) & ~graded)
    _find_head(question)
    return question


def _amounts(question: Question) -> Iterator[Amount]:
    for found in _AMOUNT.finditer(question.text):
        scale = (found["scale"] or found["times"] or found["one"] or "").strip()
        times = float(value_of("1", _SCALES.get(scale, scale)))
        spelt = found["cardinal"] or found["nth"] or ("one" if found["one"] else "")
        if spelt:
            value = float(value_of({"once": "one", "twice": "two"}.get(spelt, spelt), ""))
        elif (number := number_in(found["figure"])) and number.whole:
            value = number.value
        else:
            continue
        if mask := question.mask_of(*found.span()):
            near = question.text[max(0, found.start() - 1) : found.end() + 8]
            sign = (
                "%"
                if _PERCENT.match(question.text, found.end())
                else "$" * bool(_MONEY.search(near))
            )
            yield Amount(
                mask, value * times, bool(found["ordinal"] or found["nth"]), bool(spelt), sign
            )


def _find_cues(question: Question) -> None:
    """The longest phrase wins: `at least` asks for no least."""
    at, words = 0, list(map(respelt, question.words))
    while at < len(words):
        phrases = (" ".join(words[at : at + length]) for length in (3, 2, 1))
        phrase = next((phrase for phrase in phrases if phrase in CUES), words[at])
        length = phrase.count(" ") + 1
        numbers_something = phrase == "no" and "".join(words[at + 1 : at + 2]).isdigit()
        for cue in {"frame"} if numbers_something else CUES.get(phrase) or degree_of(phrase):
            question.cues[cue] = question.cued(cue) | ((1 << length) - 1) << at
        at += length


def _find_head(question: Question) -> None:
    """The first run of words with meaning after the question word."""
    asking = _ASKING.search(question.text)
    question.asks = "" if not asking else asking[1] or "whether"
    after = question.mask_of(asking.end() if asking else 0, len(question.text))
    ranking = question.cued("high", "low", "over", "under")
    rest = question.content & after & ~ranking or question.content & ~ranking
    at = first_of(rest) if rest else MAX_WORDS
    question.head = rest & 0b11 << at
