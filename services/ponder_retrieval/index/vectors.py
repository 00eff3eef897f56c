"""One organisation's vectors in memory. A search is exact, unless its scope is large."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ponder_retrieval.index import Clearance, Scope, Scored, Vector
from ponder_retrieval.index.sketches import Sketches

EXACT_UP_TO = 20_000
# Past that, this share of a scope is compared in full, and never fewer than the least.
_SHORTLIST_SHARE = 0.05
_LEAST_SHORTLIST = 5000
_SPARE_ROWS = 1024
_CLEARANCES_KEPT = 64
_BLOCK = 256  # Rows that are copied out together, and still fit the processor's cache.


class Vectors:
    """Not safe across threads: its owner makes one call at a time."""

    def __init__(self, dimensions: int, expected: int = 0) -> None:
        self._matrix = np.zeros((expected, dimensions), np.float32)
        self._live = np.zeros(expected, bool)
        self._sketches: Sketches | None = None
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._tagged: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        # The rows that each lets through, until the next change.
        self._clearances: dict[Clearance, NDArray[np.bool_]] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def passage_ids(self) -> set[str]:
        return set(self._rows)

    def add(self, passage_id: str, tags: Iterable[str], vector: Vector) -> None:
        self.remove([passage_id])
        row = len(self._ids)
        if row == len(self._matrix):
            more = row // 2 + 64
            # Rows that are left as zeros take no memory until they are written.
            grown = np.zeros((row + more, self._matrix.shape[1]), np.float32)
            grown[:row] = self._matrix
            self._matrix, self._live = grown, np.pad(self._live, (0, more))
        self._matrix[row], self._live[row] = vector, True
        self._ids.append(passage_id)
        self._rows[passage_id] = row
        for tag in tags:
            self._tagged[tag].append(row)

    def remove(self, passage_ids: Iterable[str]) -> None:
        self._clearances.clear()
        for passage_id in passage_ids:
            if (row := self._rows.pop(passage_id, None)) is not None:
                self._live[row] = False
        if len(self._ids) > 2 * len(self._rows) + _SPARE_ROWS:
            self._compact()

    def nearest(self, scope: Scope, vector: Vector, limit: int) -> Scored:
        allowed = self._live.copy()
        for tags in scope.tag_groups:
            allowed &= self._having(tags)
        if scope.clearance:
            allowed &= self._cleared(scope.clearance)
        rows = np.flatnonzero(allowed)
        if len(rows) > EXACT_UP_TO:
            shortlist = max(_LEAST_SHORTLIST, int(_SHORTLIST_SHARE * len(rows)), limit)
            rows = self._sketched().closest(rows, vector, shortlist)
        scores = self._cosines(rows, vector)
        best = np.argpartition(-scores, limit)[:limit] if len(rows) > limit else range(len(rows))
        found = [(self._ids[rows[at]], float(scores[at])) for at in best]
        return sorted(found, key=lambda hit: (-hit[1], hit[0]))

    def similarities(self, passage_ids: Sequence[str], vector: Vector) -> list[float]:
        rows = (self._rows.get(passage_id) for passage_id in passage_ids)
        return [0.0 if row is None else float(self._matrix[row] @ vector) for row in rows]

    def copies(self, passage_ids: Sequence[str]) -> dict[str, Vector]:
        return {
            key: self._matrix[self._rows[key]].copy() for key in passage_ids if key in self._rows
        }

    def _having(self, tags: Iterable[str]) -> NDArray[np.bool_]:
        tagged = np.zeros_like(self._live)
        for tag in self._tagged.keys() & tags:
            tagged[np.array(self._tagged[tag])] = True
        return tagged

    def _cleared(self, clearance: Clearance) -> NDArray[np.bool_]:
        if (cleared := self._clearances.get(clearance)) is None:
            if len(self._clearances) == _CLEARANCES_KEPT:
                del self._clearances[next(iter(self._clearances))]
            unlocked = ~self._having([clearance.lock]) | self._having(clearance.keys)
            cleared = self._clearances[clearance] = unlocked & ~self._having(clearance.closed)
        return cleared

    def _compact(self) -> None:
        """Else a server's memory would grow with every file that is replaced."""
        live, moved_to = self._live, np.cumsum(self._live) - 1
        self._ids = [self._ids[row] for row in np.flatnonzero(live)]
        self._rows = {passage_id: row for row, passage_id in enumerate(self._ids)}
        self._matrix, self._live = self._matrix[live], live[live]
        self._sketches = None
        tagged = dict(self._tagged)
        self._tagged.clear()
        for tag, rows in tagged.items():
            if kept := [moved_to[row] for row in rows if live[row]]:
                self._tagged[tag].extend(kept)

    def _cosines(self, rows: NDArray[np.intp], vector: Vector) -> Vector:
        scores = np.empty(len(rows), np.float32)
        for at in range(0, len(rows), _BLOCK):
            # einsum stays on this thread, where BLAS starts a pool that spins against inference.
            block = self._matrix[rows[at : at + _BLOCK]]
            scores[at : at + _BLOCK] = np.einsum("ij,j->i", block, vector)
        return scores

    def _sketched(self) -> Sketches:
        matrix = self._matrix[: len(self._ids)]
        if self._sketches is None or len(matrix) > 2 * self._sketches.centred_on:
            self._sketches = Sketches(matrix)
        self._sketches.extend(matrix)
        return self._sketches
