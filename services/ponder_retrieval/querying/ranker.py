"""The fitted models: one ranks a question's readings, and one says how far to trust the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

SHIPPED = Path(__file__).with_name("ranker.npz")

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Ranker:
    """A network with one hidden layer, and a logistic regression."""

    embedder: str  # Whose likenesses it was fitted with.
    places: Mapping[str, int]
    # A row for each feature: its weight in each hidden unit, and last in the score itself.
    weights: Floats
    output: Floats
    trust: Mapping[str, float]

    @classmethod
    @cache
    def load(cls) -> Self:
        with np.load(SHIPPED) as stored:
            places = {str(name): at for at, name in enumerate(stored["features"])}
            trust = dict(zip(map(str, stored["doubts"]), map(float, stored["trust"]), strict=True))
            weights, output = (stored[name].astype(np.float32) for name in ("weights", "output"))
            return cls(str(stored["embedder"]), places, weights, output, trust)

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            embedder=self.embedder,
            features=list(self.places),
            weights=self.weights.astype(np.float16),
            output=self.output,
            doubts=list(self.trust),
            trust=list(self.trust.values()),
        )

    def scores(self, readings: Sequence[Mapping[str, float]]) -> Floats:
        given = np.zeros((len(readings), len(self.places)), np.float32)
        for row, features in zip(given, readings, strict=True):
            known = [name for name in features if name in self.places]
            row[[self.places[name] for name in known]] = [features[name] for name in known]
        inner = given @ self.weights
        scores: Floats = np.maximum(inner[:, :-1], 0) @ self.output + inner[:, -1]
        return scores
