"""A bit for each dimension of each vector, which finds the few that are worth comparing in full."""

import numpy as np
from numpy.typing import NDArray

from ponder_retrieval.index import Vector

_BLOCK = 8192


class Sketches:
    """Of the first rows of a matrix that only grows."""

    def __init__(self, matrix: Vector) -> None:
        # What all vectors share says nothing of any one, and would fix most of their signs.
        self._centre = matrix.mean(axis=0)
        self.centred_on = len(matrix)
        self._words = self._sketch(matrix[:0])

    def extend(self, matrix: Vector) -> None:
        starts = range(self._words.shape[1], len(matrix), _BLOCK)
        if new := [self._sketch(matrix[at : at + _BLOCK]) for at in starts]:
            self._words = np.ascontiguousarray(np.hstack([self._words, *new]))

    def closest(self, rows: NDArray[np.intp], vector: Vector, count: int) -> NDArray[np.intp]:
        """About `count` of these rows, in order: those whose signs differ least from its own."""
        differences = np.zeros(self._words.shape[1], np.uint16)
        for theirs, own in zip(self._words, self._sketch(vector[None]), strict=True):
            differences += np.bitwise_count(theirs ^ own)
        differences = differences[rows]
        return rows[differences <= np.searchsorted(np.bincount(differences).cumsum(), count)]

    def _sketch(self, vectors: Vector) -> NDArray[np.uint64]:
        """A column for each vector, so that one pass reads the same word of them all."""
        signs = np.pad(vectors > self._centre, ((0, 0), (0, -len(self._centre) % 64)))
        return np.packbits(signs, axis=1).view(np.uint64).T
