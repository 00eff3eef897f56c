"""The fitted weights. `benchmarks/fit.py` writes weights.json."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

from ponder.conventions.scores import sigmoid


@dataclass(frozen=True)
class Weights:
    """Logistic regressions, each a weight by feature name and a `bias`."""

    answer: Mapping[str, float]  # That an extracted answer is right.
    direct: Mapping[str, float]  # That a passage is evidence, by itself.
    pair: Mapping[str, float]  # That an anchor and a passage that it led to both are.
    chain: Mapping[str, float]  # That a passage is evidence, given those two.
    clues: Mapping[str, float]  # That a document is evidence for a long question.

    @classmethod
    def shipped(cls) -> "Weights":
        return cls(**json.loads((files(__package__) / "weights.json").read_bytes()))


def probability(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    total = sum(weights.get(name, 0) * value for name, value in features.items())
    return sigmoid(weights["bias"] + total)
