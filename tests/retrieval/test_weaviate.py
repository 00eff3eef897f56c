"""What only the index in Weaviate can show. These run when PONDER_WEAVIATE_URL is set."""

import asyncio
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import pytest

from ponder.errors import FailedPrecondition, Unavailable
from ponder.settings import Settings
from ponder_retrieval.catalogue import IndexRecord
from ponder_retrieval.index import Entry
from ponder_retrieval.index.protocol import rarity_of
from ponder_retrieval.reindexing import reindex
from tests.support.processes import Server, run_ponder
from tests.support.relay import Relay
from tests.support.retrieval import Gate, WatchedEmbedder, open_retrieval, statuses
from tests.support.waiting import until, wait_until
from tests.support.weaviate import (
    GIVEN,
    collections_of,
    scaled_stores,
    weaviate_client,
    weaviate_home,
)

RED = "The fox is red."
RECORD, EAST = IndexRecord("any", 2), np.array([1, 0], np.float32)
PACKAGE = "ponder_retrieval.index.weaviate"

pytestmark = pytest.mark.skipif(
    "PONDER_WEAVIATE_URL" not in GIVEN, reason="PONDER_WEAVIATE_URL is not set."
)


@pytest.fixture
def stores(database_url):
    with scaled_stores(database_url) as settings:
        yield settings


@pytest.fixture
def variables(stores):
    return {name.upper(): value for name, value in stores.items()}


@pytest.fixture
async def opened(stores, models, tmp_path):
    real = await models.embedder()
    return lambda embedder=real, **settings: open_retrieval(
        tmp_path, models, embedder, **stores | settings
    )


async def held(library):
    with weaviate_client() as client:
        return collections_of(client, await library.library.catalogue.identity())


async def test_a_large_tenants_statistics_come_close_from_samples(monkeypatch):
    monkeypatch.setattr(f"{PACKAGE}.statistics.COUNTED_UP_TO", 100)
    monkeypatch.setattr(f"{PACKAGE}.statistics.OFTEN_ENOUGH", 30)
    terms = {"all": 1, "half": 2, "rare": 500}
    entries = [
        Entry(str(n), [term for term, step in terms.items() if n % step == 0], [], False, [], EAST)
        for n in range(2500)
    ]
    async with weaviate_home() as home:
        index = await home.open(RECORD)
        await index.add("acme", entries)
        rarity = await index.rarity("acme", list(terms))
        assert len(await index.passage_ids("acme")) == 2500
    exact = {term: rarity_of(2500 // step, 2500) for term, step in terms.items()}
    assert rarity == pytest.approx(exact, abs=0.03)
    assert rarity["rare"] == exact["rare"] and rarity["half"] != exact["half"]


async def test_a_newer_format_is_refused_and_an_older_one_is_filled_again(opened, monkeypatch):
    async with opened() as library:
        await library.put(fox=RED)
    with monkeypatch.context() as newer:
        newer.setattr(f"{PACKAGE}.schema.FORMAT", 2)
        async with opened() as library:
            await until(library.found, [RED])
            assert ["_v2_" in name for name in await held(library)] == [True, True]
    with pytest.raises(FailedPrecondition, match="format version 2"):
        async with opened():
            pass


async def test_a_tenant_holds_no_word_and_goes_with_its_organisation(opened):
    async with opened() as library:
        await library.put(fox="The fox is called Zqxwvut.")
        passages, revisions = await held(library)
        with weaviate_client() as client:
            collection = client.collections.use(passages)
            [stored] = collection.with_tenant("acme").query.fetch_objects().objects
            assert "zqxwvut" not in str(stored.properties).lower()
            await library.library.delete_organisation("acme")
            assert collection.tenants.get() == {}
            assert client.collections.use(revisions).query.fetch_objects().objects == []


async def test_collections_that_are_lost_come_back_without_a_restart(opened):
    async with opened(upkeep_ms=600) as library:
        await library.put(fox=RED)
        with weaviate_client() as client:
            client.collections.delete(await held(library))
        await until(library.found, [RED])


async def test_an_outage_is_reported_in_time_and_recovered_from(opened):
    http = urlsplit(GIVEN["PONDER_WEAVIATE_URL"])
    if http.scheme != "http":
        pytest.skip("A certificate would not name the relay.")
    grpc = GIVEN.get("PONDER_WEAVIATE_GRPC_URL", f"http://{http.hostname}:50051")
    with Relay(grpc) as relay:
        async with opened(
            ponder_weaviate_grpc_url=relay.url, ponder_store_timeout_ms=1500
        ) as library:
            await library.put(fox=RED)
            with relay.down():
                for attempt in (library.service.check_stores, library.search):
                    with pytest.raises(Unavailable, match="Weaviate"):
                        await attempt()
            await until(library.service.check_stores, None)
            assert await library.found() == [RED]


async def test_a_wrong_key_is_named_and_not_shown(opened):
    if "PONDER_WEAVIATE_API_KEY" not in GIVEN:
        pytest.skip("This Weaviate asks for no key.")
    for key in ("hunter2", None):
        with pytest.raises(FailedPrecondition, match="PONDER_WEAVIATE_API_KEY") as caught:
            async with opened(ponder_weaviate_api_key=key):
                pass
        assert "hunter2" not in str(caught.value)


async def test_a_reindexing_waits_for_every_replica_to_stop(opened, stores, models, tmp_path):
    other = WatchedEmbedder(await models.embedder(), name="other", dimensions=96)
    settings = Settings(ponder_data=tmp_path, **stores)
    async with opened() as library:
        await library.put(fox=RED)
        with pytest.raises(FailedPrecondition, match="stop the other"):
            await reindex(settings, other, max)

    other.gate = Gate()
    reindexing = asyncio.create_task(reindex(settings, other, max))
    await other.gate.reached.wait()
    with pytest.raises(FailedPrecondition, match="held by `ponder reindex`"):
        async with opened():
            pass
    other.gate.open()
    assert await reindexing == 1
    async with opened(other) as library:
        assert await library.found() == [RED]
        assert ["_g1_" in name for name in await held(library)] == [True, True]


async def test_a_replica_that_is_stopped_finishes_its_job(opened, models):
    slow = WatchedEmbedder(await models.embedder(), gate=Gate())
    async with opened(slow) as library:
        job = await library.send({"fox.txt": RED}, background=True)
        await slow.gate.reached.wait()
        asyncio.get_running_loop().call_later(0.2, slow.gate.open)
    async with opened() as library:
        assert statuses(await library.job(job)) == ["added"]


def test_a_replica_that_is_killed_loses_nothing_that_it_acknowledged(variables, tmp_path):
    many = [{"id": f"n{n}", "text": f"Note {n}. " + "The heron waits. " * 60} for n in range(900)]
    with ExitStack() as running:
        servers = [
            running.enter_context(
                Server(tmp_path / name, **variables, PONDER_INGESTION_LEASE_MS=4000)
            )
            for name in "ab"
        ]
        doomed, survivor = (running.enter_context(each.http()) for each in servers)
        doomed.post("/api/documents", json={"documents": [{"id": "fox", "text": RED}]})
        job = doomed.post(
            "/api/documents", json={"documents": many}, headers={"Prefer": "respond-async"}
        ).headers["Location"]
        done = wait_until(lambda: survivor.get(job).json()["done"], "the first batch")
        servers[0].kill()

        wait_until(lambda: survivor.get(job).json()["status"] == "failed", "the lease to run out")
        found = survivor.post("/api/search", json={"query": "red fox", "mode": "hybrid"}).json()
        assert (found["results"][0]["documentId"], found["degraded"]) == ("fox", [])
        again = survivor.post("/api/documents", json={"documents": many[:done]}).json()
        assert {outcome["status"] for outcome in again["documents"]} == {"unchanged"}


def test_the_doctor_checks_both_stores(variables, tmp_path):
    examined = run_ponder(tmp_path / "data", "doctor", **variables)
    assert examined.returncode == 0, examined.stdout + examined.stderr
    assert "✓ PostgreSQL" in examined.stdout and "✓ Weaviate" in examined.stdout
