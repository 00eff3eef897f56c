"""Vectors in memory, by slot, which say whose are worth reading from the disk for a query.

Neither kind is told of a removal: its caller masks the slot, until another vector is put there.
Neither is safe across threads.

Of the indexes in `benchmarks.scale.indexes`, turbovec alone is small, finds all that exact search
does, takes any filter, replaces a vector in place and saves only what has changed.
"""

from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from turbovec import TurboQuantIndex

from ponder_retrieval.index import Vector
from ponder_retrieval.index.slots import Mask, Slots

_BLOCK = 256  # Rows that are copied out together, and still fit the processor's cache.
_BITS = 2
# Quantised scores are rough, so for each that is wanted, those just short of it are read too.
_READ_FOR_EACH, _SPARE = 2, 50


class Exact:
    def __init__(self, dimensions: int, expected: int) -> None:
        self._matrix = np.zeros((expected, dimensions), np.float32)
        # Of each slot, since a library that was once large has few of them in use.
        self._rows = np.empty(0, np.int32)
        self._used = 0

    def __len__(self) -> int:
        return len(self._rows)

    def put(self, slots: Slots, vectors: Vector) -> None:
        more = max(0, slots.max() + 1 - len(self))
        self._rows = np.pad(self._rows, (0, more), constant_values=-1)
        new = slots[self._rows[slots] < 0]
        self._rows[new] = self._used + np.arange(len(new))
        self._used += len(new)
        if self._used > len(self._matrix):
            # Rows that are left as zeros take no memory until they are written.
            grown = np.zeros((self._used * 3 // 2, self._matrix.shape[1]), np.float32)
            grown[: len(self._matrix)] = self._matrix
            self._matrix = grown
        self._matrix[self._rows[slots]] = vectors

    def closest(self, allowed: Mask, vector: Vector, limit: int) -> Slots:
        slots = np.flatnonzero(allowed & (self._rows >= 0))
        if len(slots) <= limit:
            return slots
        rows = self._rows[slots]
        blocks = (self._matrix[rows[at : at + _BLOCK]] for at in range(0, len(rows), _BLOCK))
        scores = np.concatenate([cosines(block, vector) for block in blocks])
        return slots[np.argpartition(-scores, limit)[:limit]]


class Quantised:
    """Two bits for each dimension, in turbovec, which reads them all for each query."""

    def __init__(self, codes: TurboQuantIndex) -> None:
        self._codes = codes

    @classmethod
    def fitted_to(cls, sample: Vector) -> Self:
        """An empty one. Some embedders' vectors all lean one way, which would waste the bits."""
        prepared = _prepared(sample)
        codes = TurboQuantIndex(prepared.shape[1], _BITS)
        with suppress(ValueError):  # They are all the same.
            codes.calibrate(prepared)
        return cls(codes)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged, or is of another version of turbovec."""
        try:
            return cls(TurboQuantIndex.load(str(path)))
        except (OSError, ValueError):
            return None

    def __len__(self) -> int:
        return len(self._codes)

    def save(self, path: Path) -> None:
        """Writes only what has changed. After a kill, the file has all of that or none."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._codes.sync(str(path))

    def put(self, slots: Slots, vectors: Vector) -> None:
        vectors, first = _prepared(vectors), len(self)
        is_new = slots >= first
        for slot, vector in zip(slots[~is_new], vectors[~is_new], strict=True):
            self._codes.add(vector[None])
            self._codes.swap_remove(int(slot))  # The last one takes its place.
        for start in range(first, slots.max() + 1, 16 * _BLOCK):
            size = min(16 * _BLOCK, slots.max() + 1 - start)
            block, own = np.zeros((size, vectors.shape[1]), np.float32), slots - start
            inside = (own >= 0) & (own < size)
            block[own[inside]] = vectors[inside]
            self._codes.add(block)

    def closest(self, allowed: Mask, vector: Vector, limit: int) -> Slots:
        count, limit = np.count_nonzero(allowed), _READ_FOR_EACH * limit + _SPARE
        if count <= limit:
            return np.flatnonzero(allowed)
        mask = None if count == len(self) else allowed
        return np.asarray(self._codes.search(_prepared(vector[None]), limit, mask=mask)[1][0])


def cosines(vectors: Vector, vector: Vector) -> Vector:
    """On this thread, where BLAS would start a pool that spins against inference."""
    return np.asarray(np.einsum("ij,j->i", vectors, vector))


def _prepared(vectors: Vector) -> Vector:
    """turbovec takes only finite numbers, in multiples of eight."""
    padded = np.pad(vectors.astype(np.float32), ((0, 0), (0, -vectors.shape[1] % 8)))
    return np.nan_to_num(padded, copy=False, posinf=0, neginf=0)
