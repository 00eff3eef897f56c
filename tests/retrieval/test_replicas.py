"""Two retrieval services on one catalogue in PostgreSQL and one index."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, closing
from types import SimpleNamespace

import numpy as np
import pytest

from ponder.errors import FailedPrecondition, Unavailable
from ponder.v1 import retrieval_pb2 as pb
from ponder_retrieval import service
from ponder_retrieval.catalogue import IndexRecord
from ponder_retrieval.catalogue.jobs import INTERRUPTED
from ponder_retrieval.catalogue.postgres import PostgresCatalogue
from ponder_retrieval.catalogue.presence import Presence
from ponder_retrieval.index import Entry
from ponder_retrieval.index.homes import Folder
from ponder_retrieval.stores import Stores
from tests.support.retrieval import Gate, WatchedEmbedder, open_retrieval, statuses
from tests.support.waiting import until
from tests.support.weaviate import scaled_stores

RED, GREY, OWL = "The fox is red.", "The fox is grey.", "The owl is brown."


@pytest.fixture(params=["weaviate", "one folder"])
async def stores(request, database_url, tmp_path, monkeypatch, models):
    """Settings. Where there is no Weaviate, replicas in one process can share an embedded index."""
    if request.param == "weaviate":
        with scaled_stores(database_url) as settings:
            yield settings
        return
    folder = Folder(tmp_path / "shared")
    index = await folder.open(IndexRecord("any", (await models.embedder()).dimensions))
    close, index.close = index.close, lambda: None

    async def lend(_):
        return index

    @asynccontextmanager
    async def open_stores(settings):
        catalogue = await PostgresCatalogue.open(
            settings, settings.ponder_ingestion_lease_ms / 1000
        )
        with closing(catalogue), closing(Presence(catalogue.database, alone=False)) as presence:
            home = SimpleNamespace(open=lend, discard_others=folder.discard_others)
            yield Stores(catalogue, home, settings.ponder_data / "reindexing", presence)

    monkeypatch.setattr(service, "open_stores", open_stores)
    yield {"ponder_database_url": database_url}
    close()


@pytest.fixture
async def replica(stores, models, tmp_path):
    @asynccontextmanager
    async def replica(**settings):
        embedder = WatchedEmbedder(await models.embedder())
        async with open_retrieval(tmp_path, models, embedder, **stores | settings) as opened:
            yield opened

    return replica


@asynccontextmanager
async def pair(replica, **settings):
    async with AsyncExitStack() as opened:
        yield [await opened.enter_async_context(replica(**settings)) for _ in range(2)]


def hold_switch(retrieval):
    """Its next write stops when its passages are in the index, and are not yet current."""
    gate, catalogue = Gate(), retrieval.library.catalogue
    switch = catalogue.switch

    async def held(*arguments):
        await gate()
        return await switch(*arguments)

    catalogue.switch = held
    return gate


async def indexed(retrieval):
    return await retrieval.library.index.count("acme")


async def test_each_sees_what_the_other_writes_and_writes_at_once_leave_one_version(replica):
    async with pair(replica) as (one, other):
        await one.put(fox=RED)
        assert (await other.library.index.rarity("acme", ["owl"]))["owl"] == 1
        await one.put(owl=OWL)
        assert (await other.library.index.rarity("acme", ["owl"]))["owl"] < 1
        assert await other.put(fox=RED) == ["unchanged"]

        texts = [f"The fox is {age} years old." for age in range(6)]
        await asyncio.gather(*((one, other)[n % 2].put(fox=text) for n, text in enumerate(texts)))
        await other.delete("owl", purge=True)
        [found] = await one.found()
        assert found in texts and await other.found() == [found]
        assert await indexed(one) == 1


async def test_a_job_on_one_is_seen_and_overruled_from_another_that_starts_meanwhile(replica):
    async with replica() as one:
        gate = hold_switch(one)
        job = await one.send({"fox.txt": RED, "owl.txt": OWL}, background=True)
        await gate.reached.wait()
        async with replica() as other:
            await other.library.repair()
            assert await indexed(other) == 2
            assert (await other.search()).degraded == ["index:incomplete"]
            await other.delete("fox.txt")
            gate.open()
            assert statuses(await other.job(job)) == ["deleted", "added"]
            assert (await other.found(), await indexed(other)) == ([OWL], 1)


async def test_what_a_stalled_replica_left_is_cleared_and_it_cannot_finish_later(replica):
    async with replica(upkeep_ms=600) as other:
        await other.put(fox=RED)
        async with replica() as stalled:
            gate = hold_switch(stalled)
            job = await stalled.send({"fox": GREY, "owl.txt": OWL}, background=True)
            await gate.reached.wait()
            stalled.library.catalogue.lease_seconds = 0
            await stalled.library.catalogue.save_job("acme", job)

            assert (await other.job(job)).error == INTERRUPTED
            await until(lambda: indexed(other), 1)
            gate.open()
        assert (await other.found(), (await other.search()).degraded) == ([RED], [])


async def test_one_replica_refills_the_index_while_the_others_say_so(replica):
    async with pair(replica, upkeep_ms=600) as replicas:
        one, other = replicas
        await one.put(fox=RED, owl=OWL)
        gate, index = Gate(), one.library.index
        for each in replicas:
            each.library.embedder.gate, each.library.embedder.embedded = gate, []
        await index.drop("acme")
        await gate.reached.wait()
        assert (await other.search()).degraded == ["index:incomplete"]
        gate.open()
        await until(other.found, [RED, OWL])
        assert sorted(len(each.library.embedder.embedded) for each in replicas) == [0, 2]

        vector = np.ones(one.library.embedder.dimensions, np.float32)
        await index.add("acme", [Entry("written too late", ["fox"], [], False, [], vector)])
        await until(lambda: indexed(other), 2)


async def test_erasing_an_organisation_outlasts_its_job_on_another_replica(
    replica, postgres, database_url
):
    erase = pb.RetrievalServiceDeleteOrganisationRequest()
    async with pair(replica) as (one, other):
        await one.put(fox=RED, gone=GREY)
        await one.delete("gone")
        gate = hold_switch(one)
        sending = asyncio.create_task(one.put(owl=OWL))
        await gate.reached.wait()
        erasing = asyncio.create_task(other.service.DeleteOrganisation(erase, None))
        await until(other.library.catalogue.organisations, [])
        gate.open()

        with pytest.raises(FailedPrecondition, match="erased"):
            await sending
        assert (await erasing).documents == 1
        assert await indexed(one) == 0
        assert "acme" not in postgres.dump(database_url, "--data-only")
        assert (await one.service.DeleteOrganisation(erase, None)).documents == 0
        assert await one.put(fox=RED) == ["added"]


async def test_both_are_unready_without_postgresql_and_recover(replica, postgres):
    async with pair(replica) as replicas:
        await replicas[0].put(fox=RED)
        with postgres.down():
            for each in replicas:
                for attempt in (each.service.check_stores, each.search):
                    with pytest.raises(Unavailable, match="PostgreSQL"):
                        await attempt()
        for each in replicas:
            await each.service.check_stores()
            assert await each.found() == [RED]
