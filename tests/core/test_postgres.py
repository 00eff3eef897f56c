"""What every store in PostgreSQL rests on, against a real server and as an ordinary role."""

import asyncio

import pytest

from ponder.databases.postgres import UNCONFINED, Postgres, confined
from ponder.errors import FailedPrecondition, InvalidInput, NotFound, Unavailable
from ponder.settings import Settings
from tests.support.postgres import PASSWORD

NOTES = ["CREATE TABLE notes (organisation text NOT NULL, note text);" + confined("notes")]
ADD = "INSERT INTO notes VALUES ($1, $2)"


@pytest.fixture
async def connect(database_url):
    opened = []

    async def connect(migrations=NOTES, url=database_url, **settings):
        settings = Settings(ponder_database_url=url, **settings)
        opened.append(await Postgres.open(settings, "notes", migrations))
        return opened[-1]

    yield connect
    for database in opened:
        database.close()


async def notes(database, organisation):
    return [note for (note,) in await database.read(organisation, "SELECT note FROM notes")]


async def test_an_organisation_reads_and_writes_only_its_own_rows(connect, caplog):
    database = await connect(ponder_database_connections=1)
    async with database.across_organisations() as db:
        await db.executemany(ADD, [("acme", "ours"), ("globex", "theirs"), ("", "no one's")])

    assert await notes(database, "acme") == ["ours"]
    assert await notes(database, "") == []
    assert len(await database.read("acme", "DELETE FROM notes RETURNING 1")) == 1
    with pytest.raises(FailedPrecondition, match="row-level security"):
        await database.read("acme", ADD, "globex", "planted")
    assert await notes(database, "globex") == ["theirs"]
    assert UNCONFINED not in caplog.text


async def test_a_role_that_bypasses_the_policies_is_warned_of(
    connect, postgres, database_url, caplog
):
    postgres.sql(f"CREATE ROLE mighty LOGIN BYPASSRLS PASSWORD '{PASSWORD}' IN ROLE ponder")
    await connect(url=database_url.replace("//ponder:", "//mighty:"))
    assert UNCONFINED in caplog.text


async def test_replicas_that_start_together_migrate_once_and_refuse_a_newer_format(connect):
    migrations = [*NOTES, "SELECT pg_sleep(0.05); INSERT INTO notes VALUES ('acme', 'once')"]
    replicas = await asyncio.gather(*(connect(migrations) for _ in range(6)))

    assert await notes(replicas[0], "acme") == ["once"]
    with pytest.raises(FailedPrecondition, match=r"format version 2, .* up to 1"):
        await connect(NOTES)


async def test_a_transaction_that_fails_leaves_nothing(connect):
    database = await connect(ponder_database_connections=1)
    for failure in (NotFound("No."), KeyError()):
        with pytest.raises(type(failure)):
            async with database.transaction("acme") as db:
                await db.execute(ADD, "acme", "lost")
                raise failure
    with pytest.raises(InvalidInput, match="NUL"):
        await database.read("acme", ADD, "acme", "a\0b")
    assert await notes(database, "acme") == []


async def test_an_outage_is_reported_in_time_and_recovered_from(connect, postgres):
    database = await connect()
    await database.read("acme", ADD, "acme", "kept")
    with postgres.frozen(), pytest.raises(Unavailable, match="did not answer in time"):
        async with database.transaction("acme", seconds=0.1):
            pass
    sleeping = asyncio.create_task(database.read("acme", "SELECT pg_sleep(60)"))
    await database.check()
    with postgres.down():
        for attempt in (sleeping, database.check()):
            with pytest.raises(Unavailable, match="PostgreSQL"):
                await attempt
    assert await notes(database, "acme") == ["kept"]


@pytest.mark.parametrize("ending", ["", "?sslmode=hunter2"])
async def test_a_wrong_url_is_explained_without_its_password(connect, database_url, ending):
    with pytest.raises(FailedPrecondition, match="PONDER_DATABASE_URL") as caught:
        await connect(url=database_url.replace(PASSWORD, "hunter2") + ending)
    assert "hunter2" not in str(caught.value)
