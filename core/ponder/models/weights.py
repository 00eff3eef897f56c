"""Reads safetensors a tensor at a time, so that converting a large model takes little memory."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open


class Weights:
    """Those in one file, or in the shards that an index lists."""

    def __init__(self, path: Path) -> None:
        import ml_dtypes  # noqa: F401  It teaches numpy bfloat16, and is slow to load.

        if path.suffix == ".json":
            shards = json.loads(path.read_bytes())["weight_map"]
            self._files = {name: path.with_name(shard) for name, shard in shards.items()}
            if lost := [file.name for file in self._files.values() if not file.exists()]:
                raise ValueError(f"{lost[0]} is missing")
        elif path.suffix == ".safetensors":
            with safe_open(path, "np") as opened:
                self._files = dict.fromkeys(opened.keys(), path)
        else:
            raise ValueError("a model that writes needs safetensors")

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        # Opened for each, or the pages of the whole file would stay in memory.
        with safe_open(self._files[name], "np") as opened:
            return np.asarray(opened.get_tensor(name), np.float32)


def set_int8(layer: Any, matrices: Sequence[NDArray[np.float32]]) -> None:
    """Gives a CTranslate2 layer these weights, one under another, with a scale for each row."""
    matrix = np.concatenate(matrices)
    layer.weight_scale = 127 / np.maximum(np.abs(matrix).max(axis=1), 1e-9)
    layer.weight = np.rint(matrix * layer.weight_scale[:, None]).astype(np.int8)
