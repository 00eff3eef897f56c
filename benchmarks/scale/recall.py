"""The ten nearest passages by exact search, and what stand-ins have in common with real vectors."""

import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.scale.documents import Sources, StandIns, facets_of, number_of
from benchmarks.scale.tasks import Limit
from ponder.models.encoder import Floats
from ponder_retrieval.index import Entry, Scope
from ponder_retrieval.index.embedded import EmbeddedIndex

_BLOCK = 20_000
_NEIGHBOURS = 100


class ExactSearch:
    """Over the stored vectors. Which pass a filter is worked out from the documents' ids."""

    def __init__(self, data: Path, queries: Floats) -> None:
        self._ids, scores = [], []
        with closing(sqlite3.connect(data / "library/index/vectors.db")) as index:
            rows = index.execute("SELECT passage_id, vector FROM vectors")
            while block := rows.fetchmany(_BLOCK):
                self._ids += [passage_id for passage_id, _ in block]
                vectors = np.frombuffer(b"".join(vector for _, vector in block), np.float32)
                scores.append(queries @ vectors.reshape(len(block), -1).T)
        self._scores = np.hstack(scores)
        self._catalogue = data / "library/catalogue.db"

    def best(self, query: int, limit: Limit) -> set[str]:
        sql = "SELECT document_id FROM passages WHERE organisation = 'default' AND id = ?"
        found, scores = set(), self._scores[query]
        with closing(sqlite3.connect(self._catalogue)) as catalogue:
            for row in _descending(scores):
                [(document_id,)] = catalogue.execute(sql, [self._ids[row]])
                if limit.passes(facets_of(number_of(document_id))):
                    found.add(self._ids[row])
                    if len(found) == 10:
                        break
        return found


def _descending(scores: Floats):
    """Sorting them all is slow, and the first few are nearly always enough."""
    done = 0
    while done < len(scores):
        count = min(len(scores), max(1000, 30 * done))
        best = np.argpartition(-scores, count - 1)[:count]
        yield from best[np.argsort(-scores[best])][done:]
        done = count


async def compare_with_real(sources: Sources, queries: Floats) -> None:
    """Each set is just large enough to be quantised."""
    real = sources.vectors
    rows = np.random.default_rng(0).integers(len(real), size=len(real))
    print("\n| Vectors | Best cosine | Tenth | Intrinsic dimension | Recall |")
    for name, matrix in (("Real", real), ("Stand-ins", StandIns(real).near(rows))):
        scores = queries @ matrix.T
        best = -np.sort(-scores)[:, :_NEIGHBOURS]
        # Levina and Bickel's estimate, around the queries.
        distances = np.sqrt(2 - 2 * best)
        dimension = 1 / np.log(distances[:, -1:] / distances[:, :-1]).mean()
        found = await _nearest(matrix, queries)
        recall = np.mean([s[f] >= b[9] - 1e-6 for s, f, b in zip(scores, found, best, strict=True)])
        cells = f"{best[:, 0].mean():.2f} | {best[:, 9].mean():.2f} | {dimension:.0f}"
        print(f"| {name}, {len(matrix):,} | {cells} | {recall:.3f} |", flush=True)


async def _nearest(matrix: Floats, queries: Floats) -> Sequence[list[int]]:
    entries = [Entry(str(row), [], [], False, [], vector) for row, vector in enumerate(matrix)]
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(EmbeddedIndex(Path(folder), matrix.shape[1])) as index,
    ):
        await index.add("any", entries)
        found = [await index.nearest(Scope("any", []), query, 10) for query in queries]
    return [[int(row) for row, _ in hits] for hits in found]
