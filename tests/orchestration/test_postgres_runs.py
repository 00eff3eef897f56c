"""What PostgreSQL itself guarantees of the run store, asked as the ordinary role that owns it."""

import asyncio
import json
from contextlib import closing

import asyncpg
import pytest

from ponder.databases.postgres import Postgres
from ponder.settings import Settings
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.events_pb2 import Event
from ponder.v1.runs_pb2 import Feedback
from ponder_orchestration.runs.store import open_store
from ponder_orchestration.runs.store.postgres import MIGRATIONS
from tests.support.runs import COMPLETED, RUNNING, put, run_named

TABLES = {"run_register", "agentic_search_logs", "run_events", "rewrites"}


@pytest.fixture
def backend():
    return "postgres"


@pytest.fixture
async def database(settings):
    with closing(await Postgres.open(settings(), "runs", MIGRATIONS)) as database:
        yield database


async def seen(transaction):
    async with transaction as db:
        return {
            (t, row[0]) for t in TABLES for row in await db.fetch(f"SELECT organisation FROM {t}")
        }


async def test_a_query_with_no_condition_sees_one_organisation_and_upkeep_sees_no_words(
    store, database
):
    for organisation in ("acme", "other"):
        await put(store, run_named("a"), organisation=organisation)
        await store.rate(organisation, run_named("a"), Feedback(rating=5), [Rewrite()])
    assert not await database.is_unconfined()
    tables = await database.read("", "SELECT tablename FROM pg_tables WHERE tableowner = user")
    assert {name for (name,) in tables} == TABLES | {"format"}

    assert await seen(database.transaction("acme")) == {(table, "acme") for table in TABLES}
    assert await seen(database.transaction("")) == set()
    everyone = {("run_register", "acme"), ("run_register", "other")}
    assert await seen(database.across_organisations()) == everyone
    with pytest.raises(Exception, match="row-level security"):
        await database.read("acme", "INSERT INTO run_events VALUES ('other', 'a', 2, '')")


async def test_retention_leaves_no_row_behind(store, postgres, runs_database):
    await put(store, run_named("a"))
    await store.rate("acme", run_named("a"), Feedback(rating=5), [Rewrite()])
    count = "SELECT " + " + ".join(f"(SELECT count(*) FROM ponder_runs.{t})" for t in TABLES)
    assert postgres.sql(count, runs_database) == "4"
    await store.delete_older_than(1)
    assert postgres.sql(count, runs_database) == "0"


async def test_a_status_never_commits_without_its_events(store, database):
    lease = await put(store, run_named("a", status=RUNNING))
    lease.run.status = COMPLETED
    await database.read("", "ALTER TABLE run_events ADD CONSTRAINT few CHECK (sequence < 3)")
    with pytest.raises(asyncpg.CheckViolationError):
        await store.leases.save(lease, [Event(sequence=2), Event(sequence=3)])
    await database.read("", "ALTER TABLE run_events DROP CONSTRAINT few")
    log = await store.events("acme", "a", 0)
    assert (len(log.events), log.ended, (await store.get("acme", "a")).status) == (
        1,
        False,
        RUNNING,
    )


async def test_a_run_can_be_read_with_sql(store, database):
    plan = {"intent": "INTENT_COMPARISON", "sub_queries": [{"text": "age of A"}]}
    run = run_named("a", 86400, user="ada", plan=plan)
    run.search.query, run.search.timings.total_ms = "Which is older?", 380
    run.search.results.add(document_id="doc", score=0.5)
    summary = run.search.agentic
    summary.iterations, summary.confidence, summary.reasoning = 2, 0.9, "A, then B."
    await put(store, run)
    [(*plain, results)] = await database.read(
        "acme",
        """SELECT user_id, query, intent, sub_queries->0->>'text', iterations, duration_ms,
                  confidence, reasoning, extract(epoch FROM created_at), results
           FROM agentic_search_logs""",
    )
    assert plain[:4] == ["ada", "Which is older?", "comparison", "age of A"]
    assert plain[4:] == [2, 380, 0.9, "A, then B.", 86400]
    assert [(each["documentId"], each["score"]) for each in json.loads(results)] == [("doc", 0.5)]


async def test_replicas_may_start_together_on_an_empty_database(database_url):
    async def start(run_id):
        async with open_store(Settings(ponder_database_url=database_url)) as store:
            await put(store, run_named(run_id))
            return (await store.get("acme", run_id)).search.run_id

    assert await asyncio.gather(*map(start, "abcd")) == list("abcd")
