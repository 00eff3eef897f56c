"""Compares the vector indexes that the embedded one could rest on, on stand-in vectors.

    pip install faiss-cpu lancedb usearch
    python -m benchmarks.scale.indexes FOLDER... [--size 50000] [--only NAME...]

Each gives its best 100 for each of the sets' queries, and recall is the share of the ten nearest
that are among them, since Ponder then compares those in full. The filter lets a random tenth
through. Times are processor time, for all threads. `sketches` is what Ponder had at first.

sqlite-vec is left out: it needs a Python that can load SQLite's extensions, and not all can.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.scale.documents import Sources, StandIns

_SHORTLIST, _QUERIES, _BLOCK = 100, 50, 20_000


def sketches(matrix, folder):
    centre = matrix.mean(axis=0)
    words = np.packbits(matrix > centre, axis=1).view(np.uint64).T.copy()

    def search(query, mask):
        own, rows = np.packbits(query > centre).view(np.uint64), np.flatnonzero(mask)
        differences = np.zeros(len(matrix), np.uint16)
        for theirs, word in zip(words, own, strict=True):
            differences += np.bitwise_count(theirs ^ word)
        differences, count = differences[rows], max(5000, len(rows) // 20)
        rows = rows[differences <= np.searchsorted(np.bincount(differences).cumsum(), count)]
        blocks = (matrix[rows[at : at + 256]] for at in range(0, len(rows), 256))
        scores = np.concatenate([np.einsum("ij,j->i", block, query) for block in blocks])
        return rows[np.argpartition(-scores, _SHORTLIST)[:_SHORTLIST]]

    return search, words.nbytes + matrix.nbytes


def turbovec(matrix, folder, bits=4):
    from turbovec import TurboQuantIndex

    index = TurboQuantIndex(matrix.shape[1], bits)
    for at in range(0, len(matrix), _BLOCK):
        index.add(matrix[at : at + _BLOCK])
    return lambda q, mask: index.search(q[None], _SHORTLIST, mask=mask)[1][0], len(index.to_bytes())


def faiss(matrix, folder, kind):
    import faiss

    faiss.omp_set_num_threads(1)
    lists = int(len(matrix) ** 0.5)
    index = faiss.index_factory(matrix.shape[1], kind.format(lists), faiss.METRIC_INNER_PRODUCT)
    index.train(matrix[: 40 * lists])
    index.add(matrix)

    def search(query, mask):
        bits = np.packbits(mask, bitorder="little")
        chosen = None if mask.all() else faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        given = faiss.SearchParameters(sel=chosen)
        if "IVF" in kind:
            given = faiss.SearchParametersIVF(sel=chosen, nprobe=lists // 5)
        return index.search(query[None], _SHORTLIST, params=given)[1][0]

    return search, len(faiss.serialize_index(index))


def usearch(matrix, folder):
    from usearch.index import Index

    index = Index(ndim=matrix.shape[1], metric="cos", dtype="i8", expansion_search=256)
    index.add(np.arange(len(matrix)), matrix, threads=1)

    def search(query, mask):
        """From Python it takes no filter, so it is asked for more."""
        found = index.search(query, int(_SHORTLIST / mask.mean()), threads=1).keys
        return found[mask[found]]

    return search, index.serialized_length


def lancedb(matrix, folder):
    import lancedb
    import pyarrow

    vectors = pyarrow.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
    rows = {"row": np.arange(len(matrix)), "passes": _filter(len(matrix)), "vector": vectors}
    table = lancedb.connect(folder).create_table("vectors", pyarrow.table(rows))
    lists = int(len(matrix) ** 0.5)
    table.create_index(metric="dot", index_type="IVF_RQ", num_partitions=lists, sample_rate=40)
    table.create_scalar_index("passes", index_type="BITMAP")

    def search(query, mask):
        asked = table.search(query).distance_type("dot").nprobes(lists // 5).limit(_SHORTLIST)
        asked = asked if mask.all() else asked.where("passes = true")
        return asked.select(["row", "_distance"]).to_arrow()["row"].to_numpy()

    return search, sum(file.stat().st_size for file in folder.rglob("_indices/*/*"))


CANDIDATES = {
    "sketches": sketches,
    "turbovec-2": lambda *given: turbovec(*given, bits=2),
    "turbovec-4": turbovec,
    "faiss-rabitq": lambda *given: faiss(*given, "RaBitQfs"),
    "faiss-ivf-rabitq": lambda *given: faiss(*given, "IVF{},RaBitQfs"),
    "faiss-sq4": lambda *given: faiss(*given, "SQ4"),
    "usearch": usearch,
    "lancedb": lancedb,
}


def _filter(size):
    return np.random.default_rng(0).random(size) < 0.1


def compare(sources: Sources, size: int, names: list[str]) -> None:
    stand_ins, queries = StandIns(sources.vectors), sources.query_vectors[:_QUERIES]
    rows = np.random.default_rng(0).integers(len(sources.vectors), size=size)
    matrix = np.vstack([stand_ins.near(rows[at : at + _BLOCK]) for at in range(0, size, _BLOCK)])
    scores, masks = queries @ matrix.T, (np.ones(size, bool), _filter(size))
    nearest = [[np.argpartition(np.where(m, -s, 1), 10)[:10] for s in scores] for m in masks]
    print("| Index | Bytes each | Build, µs each | Search, ms | Recall | Filtered, ms | Recall |")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            search, held = CANDIDATES[name](matrix, Path(folder))
            cells = [name, round(held / size), round(1e6 * (time.process_time() - started) / size)]
            for mask, truth in zip(masks, nearest, strict=True):
                search(queries[0], mask)
                started = time.process_time()
                found = [search(query, mask) for query in queries]
                cells.append(f"{1000 * (time.process_time() - started) / len(queries):.2f}")
                shares = (np.isin(*pair).mean() for pair in zip(truth, found, strict=True))
                cells.append(f"{mean(shares):.3f}")
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="in BEIR layout")
    parser.add_argument("--size", type=int, default=50_000, help="in vectors")
    parser.add_argument("--only", nargs="+", choices=CANDIDATES, default=list(CANDIDATES))
    options = parser.parse_args()
    compare(asyncio.run(Sources.read(options.folders)), options.size, options.only)


if __name__ == "__main__":
    main()
