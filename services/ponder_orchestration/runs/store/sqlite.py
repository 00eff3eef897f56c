"""The embedded run store's database."""

from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from ponder.databases.sqlite import Database
from ponder_orchestration.runs.store.database import Batch, Row

# Small columns stand first, so that reading them skips the pages of the large ones.
MIGRATIONS = [
    """
    CREATE TABLE run_register (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        created_us INTEGER NOT NULL,
        attempt INTEGER NOT NULL,
        held_until_us INTEGER,
        lapses INTEGER NOT NULL DEFAULT 0,
        cancel_requested INTEGER NOT NULL DEFAULT FALSE,
        ended INTEGER NOT NULL DEFAULT FALSE,
        PRIMARY KEY (organisation, id)
    ) WITHOUT ROWID;
    CREATE INDEX runs_unfinished ON run_register (organisation, created_us) WHERE NOT ended;
    CREATE TABLE agentic_search_logs (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        user_id TEXT NOT NULL,
        conversation_id TEXT,
        created_us INTEGER NOT NULL,
        status TEXT NOT NULL,
        intent TEXT NOT NULL,
        plan_ms INTEGER,
        iterations INTEGER,
        confidence REAL,
        duration_ms INTEGER,
        refined INTEGER,
        succeeded INTEGER,
        rating INTEGER,
        query TEXT NOT NULL,
        sub_queries TEXT NOT NULL,
        results TEXT NOT NULL,
        reasoning TEXT NOT NULL,
        traceparent TEXT NOT NULL,
        question BLOB NOT NULL,
        run BLOB NOT NULL,
        PRIMARY KEY (organisation, id),
        FOREIGN KEY (organisation, id) REFERENCES run_register ON DELETE CASCADE
    );
    CREATE INDEX runs_by_time ON agentic_search_logs (organisation, created_us, id);
    CREATE INDEX runs_by_conversation
        ON agentic_search_logs (organisation, conversation_id, created_us, id);
    CREATE TABLE run_events (
        organisation TEXT NOT NULL,
        run_id TEXT NOT NULL,
        sequence INTEGER NOT NULL,
        event BLOB NOT NULL,
        PRIMARY KEY (organisation, run_id, sequence),
        FOREIGN KEY (organisation, run_id) REFERENCES run_register ON DELETE CASCADE
    );
    CREATE TABLE rewrites (
        id INTEGER PRIMARY KEY,  -- rises with time
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        run_id TEXT NOT NULL,
        rewrite BLOB NOT NULL,
        FOREIGN KEY (organisation, run_id) REFERENCES run_register ON DELETE CASCADE
    );
    CREATE INDEX rewrites_by_collection ON rewrites (organisation, collection);
    CREATE INDEX rewrites_by_run ON rewrites (organisation, run_id)
    """,
    """
    ALTER TABLE run_register ADD COLUMN asker TEXT NOT NULL DEFAULT '';
    ALTER TABLE run_register ADD COLUMN claimed_us INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX claims_by_organisation ON run_register (organisation, claimed_us);
    CREATE INDEX claims_by_asker ON run_register (organisation, asker, claimed_us);
    ALTER TABLE agentic_search_logs ADD COLUMN user_role TEXT NOT NULL DEFAULT 'read';
    ALTER TABLE agentic_search_logs ADD COLUMN user_groups TEXT NOT NULL DEFAULT '';
    CREATE INDEX runs_by_user ON agentic_search_logs (organisation, user_id, created_us, id)
    """,
    """
    ALTER TABLE agentic_search_logs ADD COLUMN question_key TEXT;
    CREATE INDEX runs_by_question ON agentic_search_logs
        (organisation, question_key, created_us, succeeded, rating, user_id, id)
        WHERE question_key IS NOT NULL;
    CREATE INDEX runs_without_keys ON agentic_search_logs (organisation, created_us)
        WHERE question_key IS NULL AND status = 'completed'
    """,
]


class SqliteRuns:
    shared = False
    now = "CAST((julianday('now') - julianday('1970-01-01')) * 86400e6 AS INTEGER)"

    def __init__(self, path: Path) -> None:
        self._file = Database(path, MIGRATIONS)

    async def transact(
        self,
        organisation: str | None,
        sql: str,
        *values: object,
        then: Sequence[Batch] = (),
        in_turn: bool = False,  # They all are.
    ) -> Sequence[Row]:
        def work(db: Connection) -> Sequence[Row]:
            if rows := db.execute(sql, values).fetchall():
                for batch in then:
                    db.executemany(*batch)
            return rows

        return await self._file.transact(work)

    async def read(self, organisation: str | None, sql: str, *values: object) -> Sequence[Row]:
        return await self._file.read(sql, *values)

    async def scrub(self) -> None:
        await self._file.scrub()

    def close(self) -> None:
        self._file.close()
