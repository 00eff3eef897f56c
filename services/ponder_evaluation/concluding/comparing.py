"""Decides a comparison where the evidence does, and otherwise gives no verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ponder.text import STOP_WORDS, sentences, stem, terms, words
from ponder.v1 import plan_pb2 as pb
from ponder_evaluation.quantities import HOMELANDS, Date, amount_in, dates_in, homelands_in

_BRACKETED = re.compile(r"\(([^()]*\d{3,4}[^()]*)\)")
_DENIAL = re.compile(r"\b(?:not|no|never|neither|cannot)\b|n['’]t\b")
# Claims that finding their words does not prove.
_BEYOND_WORDS = re.compile(rf"{_DENIAL.pattern}|\b(?:more|most|less|fewer|than|still|\w+est)\b")
_LIGHT = set(terms("type kind located considered include famous known example based"))


@dataclass(frozen=True)
class Side:
    name: str
    question: str  # What was asked of it.
    answer: str  # Empty where the reader found none.
    sure: bool  # That the answer is right; otherwise only the passage is.
    text: str  # Its best passage.


def decide(criterion: pb.Criterion.ValueType, sides: Sequence[Side]) -> str | None:
    """The winning side's name, yes or no, or what the sides share."""
    pairs = list(combinations(sides, 2))
    match criterion:
        case pb.CRITERION_SAME | pb.CRITERION_DIFFERENT:
            same = [_is_same(*pair) for pair in pairs]
            return None if None in same else _yes(all(same) == (criterion == pb.CRITERION_SAME))
        case pb.CRITERION_COMMON:
            shared = {_shared(sides[0], other) for other in sides[1:]}
            return shared.pop() if len(shared) == 1 else None
        case pb.CRITERION_BOTH:
            # A passage that is silent on a claim does not deny it, so this never says no.
            claims = map(_borne_out, sides)
            return "yes" if all(claim and all(claim.values()) for claim in claims) else None
    for side in sides:
        if all(_beats(criterion, side, other) for other in sides if other is not side):
            return side.name
    return None


def _beats(criterion: pb.Criterion.ValueType, side: Side, other: Side) -> bool | None:
    if criterion in (pb.CRITERION_LATER, pb.CRITERION_SHORTER, pb.CRITERION_LESS):
        side, other = other, side
    match criterion:
        case pb.CRITERION_EARLIER | pb.CRITERION_LATER:
            mine, theirs = _date(side), _date(other)
            return mine.before(theirs) if mine and theirs else None
        case pb.CRITERION_LONGER | pb.CRITERION_SHORTER:
            return _exceeds(_duration(side), _duration(other))
        case pb.CRITERION_MORE | pb.CRITERION_LESS:
            return _is_more(side, other)
    return _fits_better(side, other)


def _fits_better(side: Side, other: Side) -> bool:
    mine, theirs = _borne_out(side), _borne_out(other)
    ahead = sum(mine.values()) - sum(theirs.values())
    return 4 * sum(mine.values()) >= 3 * len(mine) > 0 and 3 * ahead >= len(mine)


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def _exceeds(one: float | None, other: float | None) -> bool | None:
    return None if one is None or other is None or one == other else one > other


def _opening(side: Side) -> str:
    return side.text[: sentences(side.text)[0][1]]


def _life_span(side: Side) -> list[Date]:
    """The dates in brackets after a name: (1815-1852)."""
    bracketed = _BRACKETED.search(side.text, 0, 250)
    return dates_in(bracketed[1]) if bracketed else []


def _date(side: Side) -> Date | None:
    asked = set(words(side.question))
    answered = dates_in(side.answer)
    if asked & {"born", "die"}:
        span = _life_span(side)
        if len(span) == 2 and span[0].before(span[1]):
            return span["die" in asked]
        if len(span) == 1 and "born" in asked and re.search(r"\(\W*born\b", side.text):
            return span[0]
        answered = answered if side.sure else []
        return answered[-1 if "die" in asked else 0] if answered else None
    stated = answered if side.sure else dates_in(_opening(side))
    return stated[0] if stated else None


def _duration(side: Side) -> float | None:
    for dates in (_life_span(side), dates_in(side.answer) if side.sure else []):
        if len(dates) == 2 and dates[0].before(dates[1]):
            return dates[1].in_years - dates[0].in_years
    return None


def _is_more(first: Side, second: Side) -> bool | None:
    one, other = amount_in(first.answer), amount_in(second.answer)
    if not (first.sure and second.sure and one and other):
        return None
    counted = "many" in words(first.question)
    comparable = one.unit == other.unit or (counted and "m" not in (one.unit, other.unit))
    return _exceeds(one.value, other.value) if comparable else None


def _is_same(first: Side, second: Side) -> bool | None:
    if not (first.sure and second.sure):
        return None
    if {"nationality", "country"} & set(words(first.question)):
        one, other = homelands_in(first.answer), homelands_in(second.answer)
        return bool(one & other) if one and other else None
    asked = set(terms(first.question)) & set(terms(second.question))
    one, other = (set(terms(side.answer.partition(",")[0])) - asked for side in (first, second))
    if one and other and (one <= other or other <= one):
        return True
    # Answers that overlap in part, as a city and its state do, settle nothing.
    return None if set(terms(first.answer)) & set(terms(second.answer)) - asked else False


def _shared(first: Side, second: Side) -> str | None:
    """The words of one side's answer that the other's has too."""
    theirs = set(terms(second.answer)) - set(terms(first.question))
    runs = re.findall(r"[^\W_]+|[,;/]", first.answer)
    kept = [
        word if stem(word.lower()) in theirs and word not in STOP_WORDS else "|" for word in runs
    ]
    phrases = [phrase.strip() for phrase in " ".join(kept).split("|") if phrase.strip()]
    return phrases[-1] if phrases else None


def _borne_out(side: Side) -> dict[str, bool]:
    """For each term claimed of a side, whether its passage states it, outside any denial."""
    claim = side.question.replace(side.name, "")
    if _BEYOND_WORDS.search(claim):
        return {}
    stating = [side.text[start:end] for start, end in sentences(side.text)]
    stated = " ".join(sentence for sentence in stating if not _DENIAL.search(sentence))
    held = set(terms(stated))
    if homelands_in(claim) & homelands_in(_opening(side)) & set(HOMELANDS):
        held |= {stem(word.lower()) for word in re.findall(r"[A-Z]\w+", claim)}
    return {term: term in held for term in terms(claim) if term not in _LIGHT}
