"""What only the index on local disk can show."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import tantivy

from ponder.errors import FailedPrecondition
from ponder_retrieval.index import Clearance, Entry, Scope, keywords, vectors
from ponder_retrieval.index.embedded import EmbeddedIndex
from ponder_retrieval.index.shortlists import Quantised
from ponder_retrieval.index.slots import MIGRATIONS, SlotTable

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


def cloud(count, seed=0):
    """Clustered, and all leaning one way, as some embedders' vectors do."""
    topics, random = (
        np.random.default_rng(0).normal(size=(50, 100)) + 3,
        np.random.default_rng(seed),
    )
    matrix = topics[random.integers(50, size=count)] + 0.6 * random.normal(size=(count, 100))
    return (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype(np.float32)


def entries(matrix, first=0):
    """Each has the tag of its number's last digit, and every third is locked."""
    return [
        Entry(str(n), ["owl"] * (1 + n % 7), [], False, [str(n % 10), *["lock"] * (n % 3 == 0)], v)
        for n, v in enumerate(matrix, first)
    ]


async def check_nearest(index, held, queries):
    cleared = Clearance(("9",), "lock", ("1", "2"))
    for groups, clearance in ([], None), ([list("02468")], None), ([["7"]], None), ([], cleared):
        scope = Scope("acme", groups, clearance=clearance)
        passing = [each for each in held if scope.passes(each.tags)]
        for query in queries:
            exact = np.argsort(-np.array([each.vector for each in passing]) @ query)[:10]
            found = await index.nearest(scope, query, 10)
            assert {key for key, _ in found} == {passing[at].passage_id for at in exact}


def quantised_in(folder):
    return [path.read_bytes() for path in folder.glob("quantised/*/*")]


@pytest.fixture
def large_at_500(monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 500)
    monkeypatch.setattr(vectors, "_MOST_UNSAVED", 100)
    monkeypatch.setattr(keywords, "_LARGE", 500)


async def test_a_large_library_finds_the_nearest_through_changes_and_restarts(
    tmp_path, large_at_500, monkeypatch
):
    """Closing writes nothing, so each restart is as after a kill."""
    held = entries(cloud(1200))
    with closing(EmbeddedIndex(tmp_path, 100)) as index:
        await index.add("acme", held[:500])
        assert not quantised_in(tmp_path)
        await index.add("acme", held[500:])
        await check_nearest(index, held, cloud(3, seed=1))
    monkeypatch.setattr(Quantised, "fitted_to", None)  # Nothing from here on builds it afresh.
    # Too few to save, of which some take the slots of those removed; then enough.
    for first, removed, added, saves in (2000, 20, 40, False), (3000, 150, 70, True):
        before, new = quantised_in(tmp_path), entries(cloud(added, seed=first), first)
        queries = [new[0].vector, new[-1].vector, held[0].vector]
        with closing(EmbeddedIndex(tmp_path, 100)) as index:
            await check_nearest(index, held, queries[:1])
            await index.remove("acme", [each.passage_id for each in held[:removed]])
            await index.add("acme", new)
            await check_nearest(index, held := held[removed:] + new, queries)
        assert (quantised_in(tmp_path) != before) == saves
        with closing(EmbeddedIndex(tmp_path, 100)) as index:
            await check_nearest(index, held, queries)
            assert await index.count("acme") == len(held)


@pytest.mark.parametrize("harm", ["lost", "cut short", "unwritable"])
async def test_quantised_vectors_are_made_again_from_the_stored_ones(tmp_path, large_at_500, harm):
    with closing(EmbeddedIndex(tmp_path, 100)) as index:
        await index.add("acme", held := entries(cloud(600)))
    [file] = tmp_path.glob("quantised/*/*")
    file.write_bytes(file.read_bytes()[:5000])
    if harm != "cut short":
        shutil.rmtree(tmp_path / "quantised")
    if harm == "unwritable":
        (tmp_path / "quantised").symlink_to("nowhere")
    with closing(EmbeddedIndex(tmp_path, 100)) as index:
        await check_nearest(index, held, cloud(1, seed=1))


async def test_erasing_leaves_no_trace_among_the_quantised_vectors(tmp_path, large_at_500):
    """Two libraries that differed only in what was erased end up with the same bytes."""
    held, files = entries(cloud(600)), []
    for seed in (1, 2):
        folder, secret = tmp_path / str(seed), entries(cloud(1, seed), 600)
        with closing(EmbeddedIndex(folder, 100)) as index:
            await index.add("acme", [*held[:300], *secret, *held[300:]])
            await index.remove("acme", ["600"])
            before = Quantised.load(next(folder.glob("quantised/*/*")))._codes.to_bytes()
            await index.erase("acme")
            [file] = folder.glob("quantised/*/*")
            files.append((before, Quantised.load(file)._codes.to_bytes(), file.stat().st_size))
            await check_nearest(index, held, [secret[0].vector])
            await index.drop("acme")
        assert not quantised_in(folder)
        assert b"acme" not in (folder / "vectors.db").read_bytes()
    assert files[0][0] != files[1][0] and files[0][1:] == files[1][1:]


async def test_replaced_entries_leave_no_slots_or_tags_behind(tmp_path):
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        for turn in range(4):
            await index.add("acme", [replace(KEPT, passage_id=str(turn), tags=[f"turn{turn}"])])
            await index.remove("acme", [str(turn - 1)])
    with closing(sqlite3.connect(tmp_path / "vectors.db")) as stored:
        assert stored.execute("SELECT slot FROM vectors").fetchall() == [(1,)]
        assert stored.execute("SELECT tag FROM tagged").fetchall() == [("",), ("turn3",)]


async def test_a_slot_that_is_taken_again_during_a_search_keeps_to_the_filter(
    tmp_path, monkeypatch
):
    read = SlotTable.at

    async def after_a_write(table, slots):
        await index.remove("acme", ["b"])
        await index.add("acme", [replace(SECRET, tags=["other"])])
        return await read(table, slots)

    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        await index.add("acme", [KEPT])
        monkeypatch.setattr(SlotTable, "at", after_a_write)
        assert await index.nearest(ACME, KEPT.vector, 5) == []


async def test_an_entry_that_is_written_afresh_during_a_search_is_found(tmp_path, monkeypatch):
    read = SlotTable.at

    async def after_a_write(table, slots):
        await index.add("acme", [replace(KEPT, tags=["t", "more"])])
        return await read(table, slots)

    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        await index.add("acme", [SECRET, KEPT])
        await index.remove("acme", ["a"])
        monkeypatch.setattr(SlotTable, "at", after_a_write)
        assert await index.nearest(ACME, KEPT.vector, 5) == [("b", 1)]


async def test_a_write_that_is_cancelled_once_it_is_stored_is_counted(tmp_path, monkeypatch):
    write = SlotTable.write

    async def then_cancelled(*given, **options):
        written = await write(*given, **options)
        adding.cancel()
        await asyncio.sleep(0)
        return written

    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        monkeypatch.setattr(SlotTable, "write", then_cancelled)
        await asyncio.wait([adding := asyncio.create_task(index.add("acme", [SECRET, KEPT]))])
        await index.remove("acme", ["a"])
        assert await index.count("acme") == 1
        assert await index.nearest(ACME, KEPT.vector, 5) == [("b", 1)]


async def test_the_first_format_opens_with_every_vector_and_tag(tmp_path, large_at_500):
    held = entries(cloud(700))
    rows = [
        (name, each.passage_id, " ".join(each.tags), each.vector.tobytes())
        for each in held
        for name in ("acme", "other")[: 1 + int(each.passage_id) % 2]
    ]
    with closing(sqlite3.connect(tmp_path / "vectors.db")) as old, old:
        old.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
        old.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", rows)
    with closing(EmbeddedIndex(tmp_path, 100)) as index:
        await check_nearest(index, held, cloud(2, seed=1))
        await index.remove("acme", [each.passage_id for each in held[:64]])
        await check_nearest(index, held[64:], [held[0].vector, held[63].vector])
        assert len(await index.nearest(Scope("other", []), held[0].vector, 999)) == 350


async def test_keywords_in_a_large_library_keep_to_a_broad_filter(tmp_path, large_at_500):
    """The best matches of all lack the tag, so looking at those first is not enough."""
    crowd = [replace(KEPT, passage_id=f"c{n}", stems=["fox"] * 3, tags=["c"]) for n in range(50)]
    rest = [replace(KEPT, passage_id=str(n), stems=["fox", "owl"]) for n in range(500)]
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        await index.add("acme", [*crowd, *rest])
        for terms, limit in (["fox"], 3), (["fox"], 20), (["fox", "owl"], 3):
            found = await index.matching(ACME, terms, limit)
            assert [key for key, _ in found] == list(map(str, range(limit)))


async def test_a_repair_does_not_take_a_write_under_way_for_one_that_was_cut_off(
    tmp_path, monkeypatch
):
    write, half_done = SlotTable.write, asyncio.Event()

    async def slowly(*args, **kwargs):
        half_done.set()
        await asyncio.sleep(0.1)
        return await write(*args, **kwargs)

    monkeypatch.setattr(SlotTable, "write", slowly)
    with closing(EmbeddedIndex(tmp_path, 2)) as index:
        adding = asyncio.create_task(index.add("acme", [KEPT]))
        await half_done.wait()
        await index.passage_ids("acme")
        await adding
        assert await index.passage_ids("acme") == {"b"}
