"""Arithmetic on scores that several services need to agree on."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

# The rarity of a term that no document has.
UNSEEN = 0.999
# In logits. A list of cited titles has a query's words, and says nothing about them.
REFERENCE_LIST_PENALTY = 6.0
_NAMED_BONUS = 4.0
# The probability that an answer takes to be given at all, and to be given in bold.
LIKELY = 0.45
SURE = 0.85


class _Sighting(Protocol):
    relevance: float
    named: float


def promise_of(sighting: _Sighting) -> float:
    """The cross-encoder's logit, raised for a passage about something that the query names."""
    return sighting.relevance + _NAMED_BONUS * sighting.named


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def calibrated(relevance: float) -> float:
    """The chance that a passage is evidence, knowing only the cross-encoder's logit."""
    return sigmoid(0.45 * relevance - 1.6)


def coverage(wanted: Iterable[str], present: Collection[str], rarity: Mapping[str, float]) -> float:
    """The share of the wanted terms that are present, each weighed by its rarity."""
    weights = {term: rarity.get(term, 0.5) for term in wanted}
    total = sum(weights.values())
    return sum(weight for term, weight in weights.items() if term in present) / (total or 1)
