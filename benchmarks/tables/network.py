"""Trains a network of one hidden layer to put a question's chance on its right readings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

HIDDEN, EPOCHS, BATCH, RATE = 32, 10, 16, 4e-3
DROPOUT, DECAY = 0.25, 0.05

# The features of one question's readings, and which of those are right.
Lesson = tuple[sparse.csr_matrix, np.ndarray]


@dataclass
class Network:
    weights: np.ndarray
    output: np.ndarray

    def scores(self, given: sparse.csr_matrix) -> np.ndarray:
        inner = given @ self.weights
        return np.maximum(inner[:, :-1], 0) @ self.output + inner[:, -1]


def train(lessons: Sequence[Lesson]) -> Network:
    random = np.random.default_rng(0)
    shape = lessons[0][0].shape[1], HIDDEN + 1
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
    def __init__(self, lessons: Sequence[Lesson]) -> None:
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
