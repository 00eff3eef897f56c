"""One organisation's vectors in memory, searched exactly."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ponder_retrieval.index import Scope, Scored, Vector


class Vectors:
    """Not safe across threads: its owner makes one call at a time."""

    def __init__(self, dimensions: int) -> None:
        self._matrix = np.zeros((0, dimensions), np.float32)
        self._live = np.zeros(0, bool)
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._tagged: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))

    def passage_ids(self) -> set[str]:
        return set(self._rows)

    def add(self, passage_id: str, tags: Iterable[str], vector: Vector) -> None:
        self.remove([passage_id])
        row = len(self._ids)
        if row == len(self._matrix):
            more = row // 2 + 64
            self._matrix = np.pad(self._matrix, ((0, more), (0, 0)))
            self._live = np.pad(self._live, (0, more))
        self._matrix[row], self._live[row] = vector, True
        self._ids.append(passage_id)
        self._rows[passage_id] = row
        for tag in tags:
            self._tagged[tag].append(row)

    def remove(self, passage_ids: Iterable[str]) -> None:
        for passage_id in passage_ids:
            if (row := self._rows.pop(passage_id, None)) is not None:
                self._live[row] = False

    def nearest(self, scope: Scope, vector: Vector, limit: int) -> Scored:
        allowed = self._live.copy()
        for tags in scope.tag_groups:
            tagged = np.zeros_like(allowed)
            for tag in self._tagged.keys() & tags:
                tagged[np.array(self._tagged[tag])] = True
            allowed &= tagged
        rows = np.flatnonzero(allowed)
        # einsum stays on this thread, where BLAS would start a pool that spins against inference.
        scores = np.einsum("ij,j->i", self._matrix[: len(self._ids)], vector)[rows]
        best = np.argpartition(-scores, limit)[:limit] if len(rows) > limit else range(len(rows))
        found = [(self._ids[rows[at]], float(scores[at])) for at in best]
        return sorted(found, key=lambda hit: (-hit[1], hit[0]))

    def similarities(self, passage_ids: Sequence[str], vector: Vector) -> list[float]:
        rows = (self._rows.get(passage_id) for passage_id in passage_ids)
        return [0.0 if row is None else float(self._matrix[row] @ vector) for row in rows]
