"""The run store's database in PostgreSQL, which any number of replicas share.

Claiming and retention must see every organisation, so they read `run_register`, which holds no
one's words. Deleting from it cascades to the tables that row-level security guards.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Self

from ponder.databases.postgres import Postgres, confined, lock
from ponder.settings import Settings
from ponder_orchestration.runs.store.database import Batch, Row

# These open to one organisation at a time, and never to upkeep. Retention reaches them through
# their foreign keys, whose cascades pass row-level security without reading a row out.
_WITH_WORDS = ("agentic_search_logs", "run_events", "rewrites")

MIGRATIONS = [
    """
    CREATE TABLE run_register (
        organisation text NOT NULL,
        id text COLLATE "C" NOT NULL,
        created_us bigint NOT NULL,
        attempt integer NOT NULL,
        held_until_us bigint,
        lapses integer NOT NULL DEFAULT 0,
        cancel_requested boolean NOT NULL DEFAULT FALSE,
        ended boolean NOT NULL DEFAULT FALSE,
        PRIMARY KEY (organisation, id)
    );
    CREATE INDEX runs_unfinished ON run_register (organisation, created_us) WHERE NOT ended;
    CREATE INDEX runs_by_age ON run_register (created_us);
    CREATE TABLE agentic_search_logs (
        organisation text NOT NULL,
        id text COLLATE "C" NOT NULL,
        user_id text NOT NULL,
        conversation_id text COLLATE "C",
        created_us bigint NOT NULL,
        created_at timestamptz GENERATED ALWAYS AS (to_timestamp(created_us / 1e6)) STORED,
        status text NOT NULL,
        query text NOT NULL,
        intent text NOT NULL,
        sub_queries jsonb NOT NULL,
        iterations integer,
        results jsonb NOT NULL,
        duration_ms integer,
        confidence double precision,
        reasoning text NOT NULL,
        plan_ms integer,
        refined smallint,
        succeeded smallint,
        rating smallint,
        traceparent text NOT NULL,
        question bytea NOT NULL,
        run bytea NOT NULL,
        PRIMARY KEY (organisation, id),
        FOREIGN KEY (organisation, id) REFERENCES run_register ON DELETE CASCADE
    );
    CREATE INDEX runs_by_time ON agentic_search_logs (organisation, created_us, id);
    CREATE INDEX runs_by_conversation
        ON agentic_search_logs (organisation, conversation_id, created_us, id);
    CREATE TABLE run_events (
        organisation text NOT NULL,
        run_id text COLLATE "C" NOT NULL,
        sequence integer NOT NULL,
        event bytea NOT NULL,
        PRIMARY KEY (organisation, run_id, sequence),
        FOREIGN KEY (organisation, run_id) REFERENCES run_register ON DELETE CASCADE
    );
    CREATE TABLE rewrites (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        organisation text NOT NULL,
        collection text NOT NULL,
        run_id text COLLATE "C" NOT NULL,
        rewrite bytea NOT NULL,
        FOREIGN KEY (organisation, run_id) REFERENCES run_register ON DELETE CASCADE
    );
    CREATE INDEX rewrites_by_collection ON rewrites (organisation, collection);
    CREATE INDEX rewrites_by_run ON rewrites (organisation, run_id);
    """
    + confined("run_register")
    + confined(*_WITH_WORDS, open_to_upkeep=False),
    """
    ALTER TABLE run_register ADD COLUMN asker text NOT NULL DEFAULT '',
        ADD COLUMN claimed_us bigint NOT NULL DEFAULT 0;
    CREATE INDEX claims_by_organisation ON run_register (organisation, claimed_us);
    CREATE INDEX claims_by_asker ON run_register (organisation, asker, claimed_us);
    ALTER TABLE agentic_search_logs ADD COLUMN user_role text NOT NULL DEFAULT 'read',
        ADD COLUMN user_groups text NOT NULL DEFAULT '';
    CREATE INDEX runs_by_user ON agentic_search_logs (organisation, user_id, created_us, id);
    """,
    """
    ALTER TABLE agentic_search_logs ADD COLUMN question_key text COLLATE "C";
    CREATE INDEX runs_by_question ON agentic_search_logs
        (organisation, question_key, created_us, succeeded, rating, user_id, id)
        WHERE question_key IS NOT NULL;
    CREATE INDEX runs_without_keys ON agentic_search_logs (organisation, created_us)
        WHERE question_key IS NULL AND status = 'completed';
    """,
]


class PostgresRuns:
    shared = True
    now = "CAST(extract(epoch FROM statement_timestamp()) * 1e6 AS bigint)"

    def __init__(self, postgres: Postgres) -> None:
        self._postgres = postgres

    @classmethod
    async def open(cls, settings: Settings) -> Self:
        return cls(await Postgres.open(settings, "runs", MIGRATIONS))

    async def transact(
        self,
        organisation: str | None,
        sql: str,
        *values: object,
        then: Sequence[Batch] = (),
        in_turn: bool = False,
    ) -> Sequence[Row]:
        postgres = self._postgres
        async with (
            postgres.across_organisations()
            if organisation is None
            else postgres.transaction(organisation)
        ) as db:
            if in_turn:
                await lock(db, f"turn of {organisation}")
            rows = await db.fetch(_numbered(sql), *_storable(values))
            for batch in then:
                if rows and batch.rows:
                    await db.executemany(_numbered(batch.sql), map(_storable, batch.rows))
        return [tuple(row) for row in rows]

    async def read(self, organisation: str | None, sql: str, *values: object) -> Sequence[Row]:
        return await self.transact(organisation, sql, *values)

    async def scrub(self) -> None:
        """Autovacuum does. Rewriting the tables now would lock every organisation out."""

    def close(self) -> None:
        self._postgres.close()


@lru_cache(maxsize=256)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def _storable(values: Row) -> Row:
    """PostgreSQL's text cannot hold NUL. The protos, which callers get back, keep theirs."""
    return [value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in values]
