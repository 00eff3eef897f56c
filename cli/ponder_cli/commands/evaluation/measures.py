"""The measures of one question, each from 0 to 1. Pure, so that benchmarks can share them."""

import math
import re
import string
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)


def distinct(documents: Iterable[str]) -> list[str]:
    """A ranking of documents, from the documents of ranked passages."""
    return list(dict.fromkeys(documents))


def recall(ranking: Sequence[str], gold: Collection[str], k: int) -> float:
    """The share of the gold documents among the first k."""
    return len(set(ranking[:k]) & set(gold)) / len(gold)


def complete(ranking: Sequence[str], gold: Collection[str], k: int) -> float:
    """1 if every gold document is among the first k."""
    return float(recall(ranking, gold, k) == 1)


def ndcg(ranking: Sequence[str], grades: Mapping[str, float], k: int) -> float:
    """With the grade itself as the gain, as trec_eval and BEIR have it."""

    def discounted(gains: Iterable[float]) -> float:
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))

    best = discounted(sorted(grades.values(), reverse=True)[:k])
    return discounted(grades.get(document, 0) for document in ranking[:k]) / best


def answer_f1(given: str | None, answers: Iterable[str]) -> float:
    """SQuAD's token F1, against the best of the answers. Giving none scores 0."""
    if given is None:
        return 0.0
    return max(_f1(_tokens(given), _tokens(answer)) for answer in answers)


def exact_match(given: str | None, answers: Iterable[str]) -> float:
    return float(given is not None and _tokens(given) in map(_tokens, answers))


def percentile(values: Sequence[float], share: float) -> float:
    """By nearest rank, so that it is a value that was seen."""
    return sorted(values)[max(0, math.ceil(share * len(values)) - 1)]


def _tokens(text: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_WITHOUT_PUNCTUATION)).split()


def _f1(given: list[str], wanted: list[str]) -> float:
    if not given or not wanted:
        return float(given == wanted)
    shared = (Counter(given) & Counter(wanted)).total()
    return 2 * shared / (len(given) + len(wanted))
