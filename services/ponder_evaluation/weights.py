"""The fitted weights. `benchmarks/fit.py` writes weights.json."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

from ponder.scores import sigmoid


@dataclass(frozen=True)
class Weights:
    """Three logistic regressions, each a weight by feature name and a `bias`."""

    answer: Mapping[str, float]  # That an extracted answer comes from the right passage.
    direct: Mapping[str, float]  # That a passage is evidence, by itself.
    chain: Mapping[str, float]  # The same, given the direct scores of the others.

    @classmethod
    def shipped(cls) -> "Weights":
        return cls(**json.loads((files(__package__) / "weights.json").read_bytes()))


def probability(weights: Mapping[str, float], *rows: Mapping[str, float]) -> float:
    total = sum(weights.get(name, 0) * value for row in rows for name, value in row.items())
    return sigmoid(weights["bias"] + total)
