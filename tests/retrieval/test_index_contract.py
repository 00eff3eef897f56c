"""What every index must do."""

import asyncio

import numpy as np
import pytest

from ponder_retrieval.index import Entry, Scope
from ponder_retrieval.index.embedded import EmbeddedIndex

EAST, NORTH = np.eye(2, dtype=np.float32)
ACME = Scope("acme", [])


def entry(passage_id, words, vector=EAST, tags=("all",), subjects=(), opens=False):
    return Entry(passage_id, words.split(), list(subjects), opens, list(tags), vector)


def ids(scored):
    return [passage_id for passage_id, _ in scored]


@pytest.fixture
def open_index(tmp_path):
    opened = []

    def reopen():
        while opened:
            opened.pop().close()
        opened.append(EmbeddedIndex(tmp_path, 2))
        return opened[0]

    yield reopen
    opened.pop().close()


@pytest.fixture
async def index(open_index):
    index = open_index()
    await index.add(
        "acme",
        [
            entry("a", "red fox den", EAST, ["x"], ["fox"]),
            entry("b", "fox red hen", NORTH, ["y"], ["fox"], opens=True),
            entry("c", "blue hen", (EAST + NORTH) / np.float32(2**0.5), ["x", "y"]),
        ],
    )
    return index


async def test_vectors_come_nearest_first(index):
    assert ids(await index.nearest(ACME, EAST, 2)) == ["a", "c"]
    assert await index.similarities("acme", ["b", "a"], NORTH) == [1, 0]


async def test_keywords_may_be_bound_to_a_phrase(index):
    assert set(ids(await index.matching(ACME, ["fox"], 5))) == {"a", "b"}
    assert ids(await index.matching(ACME, ["fox"], 5, [["red", "fox"]])) == ["a"]
    assert await index.matching(ACME, ["*", "fox OR hen", '"'], 5) == []


async def test_subjects_prefer_a_documents_opening(index):
    assert await index.about(ACME, ["fox", "wolf"], [], 1) == {"fox": ["b"]}


@pytest.mark.parametrize(
    ("groups", "expected"),
    [([["x"]], "ac"), ([["x", "y"]], "abc"), ([["x"], ["y"]], "c"), ([[]], ""), ([["z"]], "")],
)
async def test_every_tag_group_must_hold(index, groups, expected):
    scope = Scope("acme", groups)
    assert set(ids(await index.nearest(scope, EAST, 5))) == set(expected)
    assert set(ids(await index.matching(scope, ["fox", "hen"], 5))) == set(expected)


async def test_organisations_share_neither_entries_nor_statistics(index):
    await index.add("Acme", [entry("z", "wolf")])
    assert ids(await index.nearest(Scope("Acme", []), EAST, 5)) == ["z"]
    rarity = await index.rarity("acme", ["wolf", "den", "fox"])
    assert 1 == rarity["wolf"] > rarity["den"] > rarity["fox"] > 0


async def test_replacing_and_removing_outlast_a_restart(index, open_index):
    await index.add("acme", [entry("a", "grey owl", NORTH)])
    await index.remove("acme", ["b"])
    for restarted in (False, True):
        current = open_index() if restarted else index
        assert await current.passage_ids("acme") == {"a", "c"}
        assert await current.matching(ACME, ["fox"], 5) == []
        assert ids(await current.nearest(ACME, NORTH, 1)) == ["a"]


async def test_writes_may_overlap_and_name_what_is_absent(index):
    adding = [index.add("acme", [entry(key, "grey owl")]) for key in "def"]
    await asyncio.gather(*adding, index.remove("acme", ["a", "never there"]))
    assert await index.passage_ids("acme") == set("bcdef")
    assert (await index.count("acme"), await index.count("nobody")) == (5, 0)


@pytest.mark.parametrize("removed", ["a", "abc"])
async def test_erasing_keeps_what_was_not_removed(index, open_index, removed):
    await index.remove("acme", list(removed))
    await index.erase("acme")
    index = open_index()
    kept = set("abc") - set(removed)
    assert await index.passage_ids("acme") == kept
    assert set(ids(await index.matching(Scope("acme", [["y"]]), ["hen"], 5))) == kept
    assert set(ids(await index.matching(ACME, ["hen"], 5, [["red", "hen"]]))) == kept & {"b"}
    assert await index.about(ACME, ["fox"], [], 1) == ({"fox": ["b"]} if kept else {})
    assert (await index.rarity("acme", ["den"]))["den"] == 1
