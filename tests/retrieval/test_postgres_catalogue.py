"""What only the catalogue in PostgreSQL can show. It is used as an ordinary role throughout."""

import asyncio
from contextlib import closing
from io import BytesIO

import pytest

from ponder.errors import FailedPrecondition
from ponder.settings import Settings
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.sources_pb2 import Source
from ponder.v1.speech_pb2 import Stretch
from ponder_retrieval.catalogue.postgres import PostgresCatalogue
from ponder_retrieval.catalogue.postgres_schema import CONFINED
from ponder_retrieval.catalogue.records import File
from ponder_retrieval.catalogue.sources import KeptSource, KnownFile
from ponder_retrieval.diagnosis import describe_postgres
from ponder_retrieval.reindexing import reindex
from tests.support.catalogue import ADMIN, NOTES, ORG, edition, put, start
from tests.support.retrieval import WatchedEmbedder, open_retrieval

RED, GREY = "The fox is red.", "The fox is grey."


async def test_a_query_that_forgets_the_organisation_reaches_no_other(database_url):
    with closing(
        await PostgresCatalogue.open(Settings(ponder_database_url=database_url), 60)
    ) as store:
        await put(
            store, edition("f"), edition("b"), files=[File("f", "1", {"f": "v1"}, {"f": b"bytes"})]
        )
        await store.put_profile(ORG, Profile(collection=NOTES))
        await store.put_readers(ORG, NOTES, ["f"], ("user:ada",))
        await store.stage(ORG, [edition("f")])
        job = await start(store)
        await store.place_lines(ORG, job.id, ["g"], ["line"])
        await store.recordings(ORG).keep(job.id, NOTES, "sha", BytesIO(b"sound"))
        await store.recordings(ORG).add_heard(job.id, "sha", 0, Stretch())
        awaited = File("a.mp3", None, {"a.mp3": "v1"}, {}, "sha", awaited="new")
        await put(store, edition("a.mp3"), files=[awaited])
        await store.delete(ADMIN, NOTES, ["b"])
        await store.sources.add(KeptSource(ORG, Source(id="s", collection=NOTES)), "place", "ada")
        claim = await store.sources.claim(ORG, "s", 60)
        await store.sources.note_files(claim, "/", [KnownFile("a.md")], [])

        read = store.database.read
        tables = await read(ORG, "SELECT tablename FROM pg_tables WHERE tableowner = current_user")
        assert {name for (name,) in tables} == {*CONFINED, "format", "properties"}
        for table in CONFINED:
            for stranger in ("rival", ""):
                assert await read(stranger, f"SELECT 1 FROM {table}") == []
                assert await read(stranger, f"DELETE FROM {table} RETURNING 1") == []
            assert await read(ORG, f"SELECT 1 FROM {table}"), table
            with pytest.raises(FailedPrecondition, match="row-level security"):
                await read(ORG, f"UPDATE {table} SET organisation = 'rival'")


async def test_replicas_that_start_together_make_one_library(database_url):
    settings = Settings(ponder_database_url=database_url)
    replicas = await asyncio.gather(*(PostgresCatalogue.open(settings, 60) for _ in range(4)))
    assert len({await replica.identity() for replica in replicas}) == 1
    for replica in replicas:
        replica.close()


async def test_an_embedded_index_has_one_process_and_is_never_out_of_date(
    database_url, models, tmp_path
):
    embedder = await models.embedder()
    other = WatchedEmbedder(embedder, name="other", dimensions=96)
    settings = Settings(ponder_data=tmp_path / "there", ponder_database_url=database_url)

    def opened(folder, chosen=embedder):
        return open_retrieval(tmp_path / folder, models, chosen, ponder_database_url=database_url)

    async with opened("here") as library:
        await library.put(fox=RED)
        with pytest.raises(FailedPrecondition, match="Replicas need PONDER_WEAVIATE_URL"):
            await reindex(settings, other, max)
    async with opened("there") as library:
        assert await library.found() == [RED]
        await library.put(fox=GREY)
    async with opened("here") as library:
        assert await library.found() == [GREY]
    assert await reindex(settings, other, max) == 1
    async with opened("there", other) as library:
        assert await library.found() == [GREY]


async def test_the_doctor_objects_to_a_role_that_is_not_confined(database_url, postgres):
    assert "as an ordinary role" in await describe_postgres(
        Settings(ponder_database_url=database_url)
    )
    postgres.sql("CREATE ROLE almighty LOGIN SUPERUSER PASSWORD 'x'")
    mighty = f"postgresql://almighty:x@{database_url.partition('@')[2]}"
    with pytest.raises(FailedPrecondition, match="superuser"):
        await describe_postgres(Settings(ponder_database_url=mighty))


def test_weaviate_without_postgresql_is_refused():
    with pytest.raises(ValueError, match="Set PONDER_DATABASE_URL"):
        Settings(ponder_weaviate_url="http://127.0.0.1:8080")
