"""Ranks the queries that fit a question, and runs the likeliest."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ponder.conventions.scores import sigmoid
from ponder_retrieval.querying.candidates import Candidate, candidates_of
from ponder_retrieval.querying.clauses import Features
from ponder_retrieval.querying.engine import Result, result_of
from ponder_retrieval.querying.features import Featurer, kind_of
from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.ranker import Floats, Ranker

_MOST_TABLES, _BEHIND = 3, 1.2
_MOST_RUN, _ROWS_TO_RUN_OVER = 16, 1_500_000
_NEGLIGIBLE = math.log(0.01)
# Of a reading's features, those that say whether it is right, and not only better than another.
_LACKS = """value left, column left, column left surely, unknown, unknown head, unknown name,
    unknown value, unknown by a value, unknown by a column, unknown by a part, unknown noun,
    unknown verb, unexplained share, unexplained head, unexplained noun, unexplained head noun,
    least explained, least explained noun, stray, misfit, amount left, spelt left, period left,
    text part, text initials, text loose, text inflected, shown head lost,
    measured head lost, shown wrong kind, plain show answers its equal"""
_OTHERS = """cue unable, cue difference, cue same, cue not, cue than, cue or, cue each, cue after,
    cue before, cue over, cue under, cue only, cue distinct, cue empty, asks whether, asks who,
    asks when, asks how long, words used, conditions 0, weakest, promise, text whole,
    figure, table behind, shown named, shown head, shown label, shown likeness, shown whole,
    shown wanted, shown kin, shown outnamed, measured named, measured whole, measured kin,
    order named, order whole, group named, group whole, group head, count rows 0, show rows 1,
    shown hops, table asked for, unable is a column's"""
_SIGNS = [[name.strip() for name in names.split(",")] for names in (_LACKS, _OTHERS)]
_TERSE = 9  # In words.


class Weighed(NamedTuple):
    """The likeliest of the readings that give one answer, by its place, and their chance."""

    place: int
    share: float


class Outline(NamedTuple):
    """What the trust in a reading also goes by."""

    kind: str
    words: int
    is_tied: bool
    answers: int


@dataclass
class Reading:
    candidate: Candidate
    features: Features
    result: Result
    tables: Sequence[Links]  # All that the question was linked to.
    chance: float = 0
    # The likeliest that gives another answer, if it comes close.
    rival: "Reading | None" = None


def described(tables: Sequence[Links]) -> tuple[list[Candidate], list[Features]]:
    best = sorted(tables, key=lambda links: -links.fit)[:_MOST_TABLES]
    candidates, features = list[Candidate](), list[Features]()
    for links in (each for each in best if each.fit >= best[0].fit - _BEHIND):
        own = list(candidates_of(links))
        candidates += own
        features += map(Featurer(links, best[0].fit), own)
    return candidates, features


def best_reading(tables: Sequence[Links], ranker: Ranker) -> Reading | None:
    candidates, features = described(tables)
    if not candidates:
        return None
    scores, results = ranker.scores(features), dict[int, Result]()

    def answer_at(place: int) -> Hashable:
        if result := result_of(candidates[place].query):
            results[place] = result
        return result and answer_of(result)

    rows = max(candidate.query.view.row_count for candidate in candidates)
    weighed = weigh(scores, answer_at, max(3, min(_MOST_RUN, _ROWS_TO_RUN_OVER // (rows + 1))))
    if not weighed:
        return None
    first, *others = (
        Reading(candidates[at], features[at], results[at], tables) for at, _ in weighed
    )
    outline = outline_of(first.candidate, first.result)
    if not _lacks_a_reason(first.candidate):
        first.chance = chance_by(ranker.trust, signs_of(weighed, first.features, outline))
    if others and 2 * weighed[1].share > weighed[0].share:
        first.rival = others[0]
    return first


def _lacks_a_reason(candidate: Candidate) -> bool:
    """A table says why only in a column of reasons."""
    links, shown = candidate.links, candidate.query.value
    return links.question.asks == "why" and not (shown and links.mentions[shown].wanted > 0.5)


def answer_of(result: Result) -> Hashable:
    return round(result.number, 6) if result.number is not None else frozenset(result.answers)


def weigh(
    scores: Floats, answer_at: Callable[[int], Hashable], most: int = _MOST_RUN
) -> list[Weighed]:
    """Readings that agree count together. One that gives nothing counts against them all."""
    shares: dict[Hashable, Weighed] = {}
    order = np.argsort(-scores)
    total, best, tried = 0.0, None, 0
    for place in map(int, order):
        if tried == most or (best is not None and scores[place] - best < _NEGLIGIBLE):
            break
        tried += 1
        share = math.exp(scores[place] - scores[order[0]])
        if (answer := answer_at(place)) is None:
            total += share / 4
            continue
        total, best = total + share, scores[place] if best is None else best
        first, before = shares.get(answer, (place, 0.0))
        shares[answer] = Weighed(first, before + share)
    total += float(np.exp(scores[order[tried:]] - scores[order[0]]).sum())
    return sorted(
        (Weighed(at, share / total) for at, share in shares.values()), key=lambda w: -w.share
    )


def signs_of(
    weighed: Sequence[Weighed], features: Mapping[str, float], outline: Outline
) -> Features:
    share = min(max(weighed[0].share, 0.02), 0.99)
    lacks, others = ({name: features[name] for name in own if name in features} for own in _SIGNS)
    # A long question has words to spare. In a terse one, each is meant.
    terseness = min(1, _TERSE / max(outline.words, 1)) ** 2
    return {
        **others,
        **lacks,
        **{f"terse, {name}": value * terseness for name, value in lacks.items()},
        **{"bias": 1, "odds": math.log(share / (1 - share)), "share": share, "terse": terseness},
        "lead": share - (weighed[1].share if weighed[1:] else 0),
        outline.kind: 1,
        "tied": outline.is_tied,
        "several": outline.answers > 1,
        "many": outline.answers > 10 and "conditions 0" in features,
    }


def chance_by(trust: Mapping[str, float], signs: Mapping[str, float]) -> float:
    """None at all for a short question that names a value which the table does not have."""
    if signs.get("terse, stray", 0) >= 1:
        return 0
    return sigmoid(sum(trust.get(name, 0) * value for name, value in signs.items()))


def outline_of(candidate: Candidate, result: Result) -> Outline:
    query, words = candidate.query, len(candidate.links.question.words)
    answers = 1 if query.is_breakdown else len(result.answers)
    return Outline(kind_of(query), words, result.is_tied, answers)
