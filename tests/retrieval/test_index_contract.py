"""What every index must do."""

import asyncio
from contextlib import asynccontextmanager

import numpy as np
import pytest

from ponder_retrieval.catalogue import IndexRecord
from ponder_retrieval.index import Clearance, Entry, Scope
from ponder_retrieval.index.homes import Folder
from ponder_retrieval.index.protocol import rarity_of
from tests.support.weaviate import weaviate_home

EAST, NORTH = np.eye(2, dtype=np.float32)
ACME = Scope("acme", [])


def entry(passage_id, words, vector=EAST, tags=("all",), subjects=(), opens=False):
    return Entry(passage_id, words.split(), list(subjects), opens, list(tags), vector)


def ids(scored):
    return [passage_id for passage_id, _ in scored]


@asynccontextmanager
async def embedded(request):
    yield Folder(request.getfixturevalue("tmp_path"))


@asynccontextmanager
async def weaviate(request):
    async with weaviate_home() as home:
        yield home


@pytest.fixture(params=[embedded, weaviate])
async def open_index(request):
    opened = []

    async def reopen():
        while opened:
            opened.pop().close()
        opened.append(await home.open(IndexRecord("any", 2)))
        return opened[0]

    async with request.param(request) as home:
        yield reopen
        opened.pop().close()


@pytest.fixture
async def index(open_index):
    index = await open_index()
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


@pytest.mark.parametrize(
    ("closed", "keys", "expected"),
    [
        ((), (), "abc"),
        ((), ("ada",), "abcde"),
        ((), ("bo", "hr"), "abce"),
        (("y",), ("ada",), "ad"),
    ],
)
async def test_a_clearance_holds_for_every_query_and_for_the_statistics(
    index, closed, keys, expected
):
    await index.rarity("acme", ["owl"], clearance := Clearance(closed, "locked", keys))
    locked = {"d": ["ada"], "e": ["y", "ada", "hr"], "f": []}
    await index.add(
        "acme", [entry(k, "red hen owl", EAST, ["locked", *v], ["fox"]) for k, v in locked.items()]
    )
    scope, seen = Scope("acme", [], clearance=clearance), set(expected)
    assert set(ids(await index.nearest(scope, EAST, len(seen)))) == seen
    assert set(ids(await index.matching(scope, ["red", "hen"], len(seen)))) == seen
    assert set(ids(await index.matching(scope, ["hen"], 9, [["red", "hen"]]))) == seen - {"a", "c"}
    assert set((await index.about(scope, ["fox"], [], 9))["fox"]) == seen - {"c"}
    owls = 3 if seen & set(locked) else 0
    assert await index.rarity("acme", ["owl"], clearance) == {"owl": rarity_of(owls, 6)}


async def test_a_term_is_known_if_one_cleared_entry_among_many_holds_it(index):
    crowd = [entry(f"n{n}", "owl owl hare", tags=["locked"]) for n in range(20)]
    await index.add("acme", [*crowd, entry("z", "a long tale of an owl", tags=["locked", "ada"])])
    rarity = await index.rarity("acme", ["owl", "hare"], Clearance((), "locked", ("ada",)))
    assert rarity == {"owl": rarity_of(21, 24), "hare": 1}


async def test_hidden_entries_that_match_best_crowd_out_nothing(index):
    hidden = [entry(f"h{n}", "fox fox", tags=["locked"]) for n in range(10)]
    await index.add("acme", [*hidden, *(entry(f"o{n}", "owl") for n in range(20))])
    scope = Scope("acme", [], clearance=Clearance((), "locked", ()))
    assert set(ids(await index.matching(scope, ["fox"], 2))) == {"a", "b"}


async def test_vectors_are_given_back(index):
    found = await index.vectors("acme", ["b", "never there"])
    assert {key: vector.tolist() for key, vector in found.items()} == {"b": [0, 1]}


async def test_organisations_share_neither_entries_nor_statistics(index):
    await index.add("Acme", [entry("z", "wolf")])
    assert ids(await index.nearest(Scope("Acme", []), EAST, 5)) == ["z"]
    rarity = await index.rarity("acme", ["wolf", "den", "fox"])
    assert 1 == rarity["wolf"] > rarity["den"] > rarity["fox"] > 0


async def test_replacing_and_removing_outlast_a_restart(index, open_index):
    await index.add("acme", [entry("a", "grey owl", NORTH)])
    await index.remove("acme", ["b"])
    for restarted in (False, True):
        current = await open_index() if restarted else index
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
    index = await open_index()
    kept = set("abc") - set(removed)
    assert await index.passage_ids("acme") == kept
    assert set(ids(await index.matching(Scope("acme", [["y"]]), ["hen"], 5))) == kept
    assert set(ids(await index.matching(ACME, ["hen"], 5, [["red", "hen"]]))) == kept & {"b"}
    assert await index.about(ACME, ["fox"], [], 1) == ({"fox": ["b"]} if kept else {})
    assert (await index.rarity("acme", ["den"]))["den"] == 1


async def test_an_organisation_that_has_nothing_finds_nothing(index):
    await index.add("gone", [entry("z", "fox", subjects=["fox"])])
    assert (await index.rarity("gone", ["fox"]))["fox"] < 1
    for name in ("gone", "never"):
        await index.drop(name)
        await index.remove(name, ["a"])
        scope = Scope(name, [["all"]])
        assert await index.nearest(scope, EAST, 5) == await index.matching(scope, ["fox"], 5) == []
        assert await index.about(scope, ["fox"], ["fox"], 1) == {}
        assert await index.similarities(name, ["a"], EAST) == [0]
        assert await index.rarity(name, ["fox"]) == {"fox": 1}
        assert await index.passage_ids(name) == set()
    await index.add("gone", [entry("y", "owl")])
    assert (await index.count("gone"), await index.count("acme")) == (1, 3)


async def test_terms_and_tags_are_taken_as_they_are(index):
    await index.add("acme", [entry("d", "the 東京 ~अग c++ Fox", EAST, ["doc-1-2"], ["a b"])])
    for term in ("the", "東京", "~अग", "c++", "Fox"):
        assert ids(await index.matching(ACME, [term], 5)) == ["d"]
    assert await index.matching(ACME, ["東", "c", "अग"], 5) == []
    assert await index.matching(ACME, [], 5) == []
    assert await index.nearest(Scope("acme", [["doc-1"]]), EAST, 5) == []
    assert await index.about(ACME, ["a", "b", "a b"], [], 5) == {"a b": ["d"]}


async def test_a_vector_of_zeros_is_like_nothing_and_still_keeps_to_a_filter(index):
    await index.add("acme", [entry("d", "owl", EAST * 0, ["x"])])
    assert await index.similarities("acme", ["d"], EAST) == [0]
    found = await index.nearest(Scope("acme", [["x"]]), EAST * 0, 5)
    assert found == [("a", 0), ("c", 0), ("d", 0)]


async def test_a_phrase_must_be_whole_and_a_rare_one_is_not_crowded_out(index):
    crowd = [entry(f"n{n}", "new york harbour harbour") for n in range(150)]
    apart = entry("apart", "old grey harbour grey mare")
    await index.add("acme", [*crowd, apart, entry("rare", "old grey mare by a harbour")])
    phrases = [["new", "york"], ["old", "grey", "mare"], ["unheard", "of"]]
    assert ids(await index.matching(ACME, ["harbour"], 1, phrases)) == ["rare"]
    assert ids(await index.matching(ACME, ["harbour"], 5, phrases[1:])) == ["rare"]
    assert await index.matching(ACME, ["fox"], 5, phrases) == []


async def test_a_subject_with_many_entries_hides_neither_its_best_nor_another(index):
    crowd = [entry(f"n{n}", "chapter", subjects=["saga"]) for n in range(250)]
    first = entry("first", "chapter", subjects=["saga"], opens=True)
    apt, hare = entry("apt", "dragon", subjects=["saga"]), entry("h", "x", subjects=["hare"])
    await index.add("acme", [*crowd, first, apt, hare])
    found = await index.about(ACME, ["hare", "saga", "wolf"], ["dragon"], 2)
    assert (found.pop("hare"), set(found.pop("saga")), found) == (["h"], {"first", "apt"}, {})


async def test_statistics_follow_every_write(index):
    assert (await index.rarity("acme", ["owl"]))["owl"] == 1
    await index.add("acme", [entry("a", "owl owl")])
    assert (await index.rarity("acme", ["owl"]))["owl"] < 1


async def test_entries_that_match_equally_come_in_the_order_that_they_were_added(index):
    await index.add("acme", [entry(key, "grey owl", subjects=["owl"]) for key in "zmqde"])
    assert ids(await index.matching(ACME, ["owl"], 9)) == list("zmqde")
    assert ids(await index.matching(ACME, ["owl"], 9, [["grey", "owl"]])) == list("zmqde")
    assert await index.about(ACME, ["owl"], [], 2) == {"owl": ["z", "m"]}
