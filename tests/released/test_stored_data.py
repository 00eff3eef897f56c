"""What a release stored opens in this one, whole, and is then as if this one had made it."""

import asyncio
import json
import re

import numpy as np
import pytest

from ponder.settings import Settings
from ponder.text import with_heading
from ponder.v1.search_pb2 import Usage
from ponder_orchestration.runs.store import open_store
from ponder_retrieval.catalogue import IndexRecord
from ponder_retrieval.stores import open_stores
from tests.released import sample, team
from tests.released.sample import EMBEDDED, each_release
from tests.support import harbour
from tests.support.http import events
from tests.support.waiting import wait_until

NEEDS_A_MIGRATION = "A released migration was edited. Leave it as it was, and add another."
NEEDS_A_NEW_INDEX = "Old indexes no longer fit. Raise the index's format version, and empty it."
REWORDED = {"0.1.0": "manager, supervisor", "0.2.0": "manager"}


def check_the_library(http, get):
    sizes = {c["name"]: (c["documentCount"], c["passageCount"]) for c in get("collections")}
    assert sizes == {"default": (1, 1), "calls": (1, 1)}
    [listed] = http.get("/api/documents?search=MANAGER&order=title").json()["documents"]
    assert listed["id"] == "manager"
    note = http.get("/api/documents/manager").json()
    assert {name: note[name] for name in sample.NOTE} == sample.NOTE
    assert http.get("/api/documents/call.vtt/file?collection=calls").text == sample.CALL
    profile = http.get("/api/collections/calls/profile").json()
    assert {name: profile[name] for name in sample.PROFILE} == sample.PROFILE
    for mode in ("keyword", "standard"):
        asked = {"query": "dredging", "mode": mode, "collections": ["calls"]}
        [found] = http.post("/api/search", json=asked).json()["results"]
        assert (found["speaker"], found["startMs"]) == ("Bo Ek", 845_000)
    # It is read again in the background, and can then be filtered by speaker.
    asked["speakers"] = ["bo"]
    wait_until(lambda: http.post("/api/search", json=asked).json()["count"], "its speakers")
    assert sample.send_documents(http) == ["unchanged"] * 2


def check_the_history(release, http, get):
    follow_up, first = (http.get(f"/api/runs/{run['runId']}").json() for run in get("runs"))
    assert (first["query"], follow_up["query"]) == (harbour.QUESTION, sample.FOLLOW_UP)
    assert {name: first["feedback"][name] for name in sample.FEEDBACK} == sample.FEEDBACK
    for run in (first, follow_up):
        assert (run["status"], run["user"]) == ("completed", "ada")
        [citation] = run["answer"]["citations"]
        assert citation["quote"] == sample.NOTE["text"][citation["start"] : citation["end"]]
        numbers, kinds, data = zip(*events(http, f"/api/runs/{run['runId']}/events"), strict=True)
        assert list(map(int, numbers)) == list(range(1, len(numbers) + 1))
        assert (kinds[0], kinds[-1]) == ("run", "done")
        assert data[kinds.index("answer")]["text"] == run["answer"]["text"]
        assert "Varga" in http.get(f"/api/runs/{run['runId']}/export?format=md").text
    [conversation] = get("conversations")
    assert conversation["id"] == first["conversationId"] == follow_up["conversationId"]
    [rewrite] = get("collections/default/rewrites")
    assert rewrite["query"] == harbour.QUESTION
    assert rewrite["rewritten"] == f"Who is the boss ({REWORDED[release.name]}) of the harbour?"
    overall = http.get("/api/analytics").json()["overall"]
    assert (overall["count"], overall["rating"]) == (2, 5)

    asked = {"query": "What is her job?", "conversationId": conversation["id"]}
    assert "Varga" in http.post("/api/chat", json=asked).json()["standaloneQuery"]
    # It was deleted before the upgrade, and the first run had seen it.
    assert http.delete("/api/documents/gate?purge=true").status_code == 204


def check_everything(release, data, **settings):
    with sample.serving(data, **settings) as server, server.http(sample.KEY) as http:

        def get(path):
            return http.get(f"/api/{path}").raise_for_status().json()[path.rpartition("/")[2]]

        check_the_library(http, get)
        check_the_history(release, http, get)
        if release in team.RELEASES:
            team.check(server)
        assert server.stop() == 0
        assert "Traceback" not in server.output, server.output


async def open_and_close(**settings):
    """Makes the stores, or migrates them."""
    async with open_store(chosen := Settings(**settings)), open_stores(chosen) as stores:
        (await stores.home.open(IndexRecord("any", 1))).close()


def tables_of(path):
    definitions = sample.query(path, "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
    return sorted(" ".join(re.sub("--.*", "", sql).split()) for (sql,) in definitions)


@each_release
def test_its_embedded_stores_are_read_whole(release, tmp_path):
    sample.restore_embedded(release, data := tmp_path / "data")
    check_everything(release, data)


@each_release
def test_its_postgresql_is_read_whole(release, tmp_path, database_url):
    sample.restore_postgres(release, database_url)
    check_everything(release, tmp_path / "data", PONDER_DATABASE_URL=database_url)


@team.each_release
async def test_a_sources_credentials_still_open(release, tmp_path):
    sample.restore_embedded(release, tmp_path)
    assert await team.stored_login(tmp_path) == team.LOGIN


@each_release
async def test_migrated_embedded_stores_have_the_tables_of_new_ones(release, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    sample.restore_embedded(release, old)
    for data in (old, new):
        await open_and_close(ponder_data=data)
    for path in EMBEDDED.values():
        assert tables_of(old / path) == tables_of(new / path), NEEDS_A_MIGRATION


@each_release
async def test_a_migrated_postgresql_has_the_tables_of_a_new_one(release, tmp_path, postgres):
    old, new = postgres.new_database(), postgres.new_database()
    await asyncio.to_thread(sample.restore_postgres, release, old)
    for url in (old, new):
        await open_and_close(ponder_data=tmp_path, ponder_database_url=url)
    schemas = [sample.statements(postgres, url, "--schema-only") for url in (old, new)]
    assert schemas[0] == schemas[1], NEEDS_A_MIGRATION


@each_release
async def test_an_index_that_is_kept_holds_what_a_new_one_would(release, tmp_path, models):
    """It is derived, so it may be emptied instead. But kept, it must not go quietly stale."""
    sample.restore_embedded(release, tmp_path)
    await open_and_close(ponder_data=tmp_path)
    kept = dict(
        sample.query(tmp_path / EMBEDDED["vectors"], "SELECT passage_id, vector FROM vectors")
    )
    if not kept:
        pytest.skip("A migration empties this release's index.")

    released = json.loads((release / "keywords.json").read_text())
    for name, (*terms, tags) in sample.keyword_entries(tmp_path).items():
        # It gains tags when it is read again, and is searched by those that it has until then.
        assert terms == released[name][:2] and {*tags} >= {*released[name][2]}, NEEDS_A_NEW_INDEX
    passages = sample.stored_passages(tmp_path)
    fresh = await (await models.embedder()).embed(list(map(with_heading, passages)), Usage())
    for passage, vector in zip(passages, fresh, strict=True):
        # Processors round differently.
        assert vector @ np.frombuffer(kept[passage.id], np.float32) > 0.97, NEEDS_A_NEW_INDEX
