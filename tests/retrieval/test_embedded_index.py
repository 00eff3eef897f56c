"""What only the index on local disk can show."""

import asyncio
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
import tantivy

from ponder.errors import FailedPrecondition
from ponder_retrieval.index import Entry, Scope
from ponder_retrieval.index.embedded import EmbeddedIndex
from ponder_retrieval.index.vectors import EXACT_UP_TO, Vectors

ACME = Scope("acme", [["t"]])
SECRET = Entry("a", ["zqxjkvw"], ["wvkjxqz"], True, ["t"], np.array([0.123, 0.987], np.float32))
KEPT = Entry("b", ["owl"], [], True, ["t"], np.array([1, 0], np.float32))


async def test_erasing_leaves_no_byte_of_a_removed_entry(tmp_path):
    def traces():
        stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        return [trace in stored for trace in (b"zqxjkvw", b"wvkjxqz", SECRET.vector.tobytes())]

    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        await index.add("acme", [SECRET, KEPT])
        await index.remove("acme", ["a"])
        assert all(traces())
        erasing = asyncio.create_task(index.erase("acme"))
        while not erasing.done():
            assert [key for key, _ in await index.matching(ACME, ["owl"], 5)] == ["b"]
        await erasing
        assert not any(traces())


async def test_a_removal_that_was_cut_off_can_be_made_again(tmp_path):
    manifest = tmp_path / "keywords" / b"acme".hex() / "meta.json"
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        await index.add("acme", [SECRET, KEPT])
        before = manifest.read_bytes()
        await index.remove("acme", ["a"])
    manifest.write_bytes(before)  # A commit writes its other files first, and this one last.
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        assert await index.matching(ACME, SECRET.stems, 5)
        await index.remove("acme", ["a"])
        assert not await index.matching(ACME, SECRET.stems, 5)


async def test_keywords_in_another_layout_count_as_lost(tmp_path):
    folder = tmp_path / "keywords" / b"acme".hex()
    folder.mkdir(parents=True)
    tantivy.Index(tantivy.SchemaBuilder().add_text_field("other").build(), str(folder))
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        await index.add("acme", [KEPT])
        assert await index.count("acme") == 1


async def test_keywords_that_lack_a_file_count_as_lost_and_damaged_ones_are_named(tmp_path):
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        await index.add("acme", [KEPT])
    [terms] = tmp_path.rglob("*.term")
    terms.write_bytes(b"")
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        with pytest.raises(FailedPrecondition, match=f"{terms.parent.name}.* delete that folder"):
            await index.count("acme")
        terms.unlink()
        assert await index.count("acme") == 0
        await index.add("acme", [KEPT])
        assert await index.count("acme") == 1


def test_replaced_vectors_give_their_memory_back():
    vectors, axes = Vectors(1000), np.eye(1000, dtype=np.float32)
    tracemalloc.start()
    for turn in range(10_000):
        vectors.add(str(turn % 7), [f"turn {turn}", str(turn % 7 % 2)], axes[turn % 1000])
        if turn == 20:
            vectors.add("kept", ["1"], axes[500])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2 * axes.nbytes
    odd = dict(vectors.nearest(Scope("acme", [["1"]]), axes[500] + axes[999] / 2, 9))
    assert odd == {"kept": 1, "3": 0.5, "1": 0, "5": 0}


def test_a_large_scope_finds_the_nearest_and_keeps_to_its_filter():
    random = np.random.default_rng(0)
    # Clustered, and all leaning one way, as some embedders' vectors do.
    topics = random.normal(size=(500, 100)) + 3
    matrix = topics[random.integers(500, size=2 * EXACT_UP_TO + 4000)]
    matrix += 0.6 * random.normal(size=matrix.shape)
    matrix = (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype(np.float32)
    vectors, even = Vectors(100), Scope("acme", [["0"]])
    for row, vector in enumerate(matrix):
        vectors.add(str(row), [str(row % 2)], vector)
        if row == len(matrix) - 2000:  # Rows that come after a search must be found too.
            vectors.nearest(even, vector, 1)
    for query in matrix[-10:]:
        exact = 2 * np.argsort(-(matrix[::2] @ query))[:10]
        assert {int(key) for key, _ in vectors.nearest(even, query, 10)} == set(exact)
