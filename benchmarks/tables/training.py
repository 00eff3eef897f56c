"""Fits the ranker to put a question's chance on the readings that give its answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ponder_retrieval.querying.readings import signs_of, weigh

if TYPE_CHECKING:
    from benchmarks.tables.examples import Example

HIDDEN, EPOCHS, BATCH, RATE = 32, 10, 16, 4e-3
DROPOUT, DECAY = 0.25, 0.05
LEAST_TABLES = (
    4  # A feature that fewer tables' right readings have says more of those than of English.
)
EVERYDAY_WEIGHT = 2


@dataclass
class Network:
    weights: np.ndarray
    output: np.ndarray

    def scores(self, given: sparse.csr_matrix) -> np.ndarray:
        inner = given @ self.weights
        return np.maximum(inner[:, :-1], 0) @ self.output + inner[:, -1]

    @classmethod
    def mean_of(cls, networks: Sequence["Network"]) -> "Network":
        direct = np.mean([each.weights[:, -1:] for each in networks], axis=0)
        weights = np.hstack([*(each.weights[:, :-1] for each in networks), direct])
        return cls(weights, np.concatenate([each.output for each in networks]) / len(networks))


def feature_places(examples: Sequence["Example"]) -> dict[str, int]:
    seen = {
        (name, example.origin)
        for example in examples
        for features, outcome in zip(example.features, example.outcomes, strict=True)
        if outcome.is_right
        for name in features
    }
    tables = Counter(name for name, _ in seen)
    return {n: at for at, n in enumerate(sorted(n for n in tables if tables[n] >= LEAST_TABLES))}


def matrix_of(example: "Example", places: dict[str, int]) -> sparse.csr_matrix:
    rows = [
        [(places[n], v) for n, v in each.items() if v and n in places] for each in example.features
    ]
    ends = np.cumsum([0, *map(len, rows)])
    columns, values = zip(*(pair for row in rows for pair in row), strict=True)
    return sparse.csr_matrix(
        (np.array(values, np.float32), columns, ends), (len(rows), len(places))
    )


def train(
    examples: Sequence["Example"], matrices: Sequence[sparse.csr_matrix], seed: int
) -> Network:
    random = np.random.default_rng(seed)
    lessons = []
    for example, matrix in zip(examples, matrices, strict=True):
        runs = np.array([outcome.answer is not None for outcome in example.outcomes])
        right = np.array([outcome.is_right for outcome in example.outcomes])[runs]
        if right.any():
            lessons += [(matrix[runs], right)] * (EVERYDAY_WEIGHT if example.is_everyday else 1)
    shape = matrices[0].shape[1], HIDDEN + 1
    network = Network(*(random.normal(0, 0.05, s).astype(np.float32) for s in (shape, HIDDEN)))
    order = random.permutation(len(lessons))
    batches = [
        _Batch([lessons[n] for n in order[at : at + BATCH]]) for at in range(0, len(order), BATCH)
    ]
    adam = _Adam([network.weights, network.output], EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for at in random.permutation(len(batches)):
            adam.step(batches[at].gradients(network, random))
    return network


class _Batch:
    def __init__(self, lessons: Sequence[tuple[sparse.csr_matrix, np.ndarray]]) -> None:
        self.given = sparse.vstack([matrix for matrix, _ in lessons], "csr")
        self.right = np.concatenate([right for _, right in lessons])
        self.sizes = [len(right) for _, right in lessons]
        self.starts = np.cumsum([0, *self.sizes[:-1]])

    def gradients(self, network: Network, random: np.random.Generator) -> list[np.ndarray]:
        """Whole features are dropped, or readings that differ by chance would seem to differ."""
        kept = (random.random((len(network.weights), 1)) > DROPOUT).astype(np.float32) / (
            1 - DROPOUT
        )
        inner = self.given @ (network.weights * kept)
        hidden = np.maximum(inner[:, :-1], 0)
        scores = hidden @ network.output + inner[:, -1]
        error = (self._shares(scores) - self._shares(np.where(self.right, scores, -1e4))) / BATCH
        inner[:, :-1], inner[:, -1] = np.outer(error, network.output) * (hidden > 0), error
        return [(self.given.T @ inner) * kept, error @ hidden]

    def _shares(self, scores: np.ndarray) -> np.ndarray:
        powers = np.exp(scores - np.maximum.reduceat(scores, self.starts).repeat(self.sizes))
        return powers / np.add.reduceat(powers, self.starts).repeat(self.sizes)


class _Adam:
    def __init__(self, parameters: list[np.ndarray], steps: int) -> None:
        self._parameters, self._steps, self._taken = parameters, steps, 0
        self._moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]

    def step(self, gradients: list[np.ndarray]) -> None:
        self._taken += 1
        rate = RATE * min(self._taken / 30, 1.5 * (1 - self._taken / self._steps), 1)
        for value, gradient, (mean, square) in zip(
            self._parameters, gradients, self._moments, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            value -= rate * (mean / (np.sqrt(square) + 1e-3) + DECAY * value)


def judged(example: "Example", scores: np.ndarray) -> tuple[dict[str, float], int] | None:
    """The signs of its best reading, and that reading's place."""
    if not (weighed := weigh(scores, lambda place: example.outcomes[place].answer)):
        return None
    at = weighed[0].place
    return signs_of(weighed, example.features[at], example.outcomes[at].outline), at


def trust_in(
    signs: Sequence[dict[str, float]], right: Sequence[bool], everyday: Sequence[bool]
) -> dict[str, float]:
    vectors = DictVectorizer()
    given = vectors.fit_transform([{n: float(v) for n, v in each.items()} for each in signs])
    weights = np.where(everyday, 2 * EVERYDAY_WEIGHT, 1)
    fitted = LogisticRegression(C=0.3, fit_intercept=False, max_iter=500).fit(given, right, weights)
    return dict(zip(vectors.feature_names_, map(float, fitted.coef_[0]), strict=True))
