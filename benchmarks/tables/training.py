"""Fits the order of a question's readings, and then how far to trust the first."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.tables.examples import Example
from benchmarks.tables.network import Network, train
from ponder_retrieval.querying.clauses import Features
from ponder_retrieval.querying.readings import signs_of, weigh

# A feature that fewer tables' right readings have says more of those than of English.
LEAST_TABLES = 4
EVERYDAY_WEIGHT = 2


class Judged(NamedTuple):
    """What is known of a question's best reading. With none, it has no signs."""

    example: Example
    signs: Features
    is_right: bool


class Lessons:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = [each for each in examples if _right(each).any()]
        seen = {
            (each.features.names[at], each.origin)
            for each in self._examples
            for at in set(each.features.matrix[_right(each)].indices)
        }
        tables = Counter(name for name, _ in seen)
        kept = sorted(name for name in tables if tables[name] >= LEAST_TABLES)
        self.places = {name: at for at, name in enumerate(kept)}

    def network_without(self, fold: int | None) -> Network:
        lessons = []
        for each in (each for each in self._examples if each.fold != fold):
            runs = np.array([outcome.answer is not None for outcome in each.outcomes])
            lesson = self._matrix(each)[runs], _right(each)[runs]
            lessons += [lesson] * (EVERYDAY_WEIGHT if each.is_everyday else 1)
        return train(lessons)

    def judged(self, example: Example, network: Network) -> Judged:
        outcomes = example.outcomes
        scores = network.scores(self._matrix(example))
        if not (weighed := weigh(scores, lambda place: outcomes[place].answer)):
            return Judged(example, {}, False)
        at = weighed[0].place
        signs = signs_of(weighed, example.features.of(at), outcomes[at].outline)
        return Judged(example, signs, outcomes[at].is_right)

    def _matrix(self, example: Example) -> sparse.csr_matrix:
        own = example.features.matrix.tocoo()
        columns = np.array([self.places.get(n, -1) for n in example.features.names], int)[own.col]
        kept, shape = columns >= 0, (own.shape[0], len(self.places))
        return sparse.csr_matrix((own.data[kept], (own.row[kept], columns[kept])), shape)


def trust_in(judged: Sequence[Judged]) -> Features:
    read, vectors = [each for each in judged if each.signs], DictVectorizer()
    given = vectors.fit_transform([{n: float(v) for n, v in each.signs.items()} for each in read])
    # Only everyday sets ask for what is not there.
    weights = [2 * EVERYDAY_WEIGHT if each.example.is_everyday else 1 for each in read]
    model = LogisticRegression(C=0.3, fit_intercept=False, max_iter=500)
    model.fit(given, [each.is_right for each in read], weights)
    return dict(zip(vectors.feature_names_, map(float, model.coef_[0]), strict=True))


def _right(example: Example) -> np.ndarray:
    return np.array([outcome.is_right for outcome in example.outcomes], bool)
