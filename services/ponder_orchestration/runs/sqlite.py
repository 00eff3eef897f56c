"""The embedded run store."""

import re
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from ponder.errors import InvalidInput
from ponder.sqlite import Database
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListRunEventsResponse, ListRunsRequest, ListRunsResponse
from ponder.v1.runs_pb2 import Run
from ponder_orchestration.runs.store import UNFINISHED, Unfinished, no_such_run

# `run` and `event` are the protos. The other columns repeat what is searched by.
MIGRATIONS = [
    """
    CREATE TABLE runs (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        user TEXT NOT NULL,
        conversation_id TEXT,
        created_us INTEGER NOT NULL,
        intent INTEGER NOT NULL,
        ended INTEGER NOT NULL,
        cancel_requested INTEGER NOT NULL DEFAULT 0,
        run BLOB NOT NULL,
        PRIMARY KEY (organisation, id)
    );
    CREATE INDEX runs_by_time ON runs (organisation, created_us, id);
    CREATE INDEX runs_by_conversation ON runs (organisation, conversation_id, created_us, id);
    CREATE INDEX runs_unfinished ON runs (ended) WHERE ended = 0;
    CREATE TABLE events (
        organisation TEXT NOT NULL,
        run_id TEXT NOT NULL,
        sequence INTEGER NOT NULL,
        event BLOB NOT NULL,
        PRIMARY KEY (organisation, run_id, sequence),
        FOREIGN KEY (organisation, run_id) REFERENCES runs ON DELETE CASCADE
    )
    """
]

_CURSOR = re.compile(r"([0-9]{1,18})-(\w+)")


class SqliteRunStore:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, MIGRATIONS)

    def close(self) -> None:
        self._database.close()

    async def save(self, organisation: str, run: Run, events: Sequence[Event]) -> None:
        # Serialised here and not on the store's thread, because the loop goes on changing `run`.
        row = (
            organisation,
            run.search.run_id,
            run.user,
            run.conversation_id or None,
            run.created_at.ToMicroseconds(),
            run.plan.intent,
            run.status not in UNFINISHED,
            run.SerializeToString(),
        )
        log = [(organisation, e.run_id, e.sequence, e.SerializeToString()) for e in events]

        def write(db: Connection) -> None:
            db.execute(
                """INSERT INTO runs
                   (organisation, id, user, conversation_id, created_us, intent, ended, run)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT (organisation, id) DO UPDATE
                   SET intent = excluded.intent, ended = excluded.ended, run = excluded.run""",
                row,
            )
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", log)

        await self._database.transact(write)

    async def get(self, organisation: str, run_id: str) -> Run:
        rows = await self._query(
            "SELECT run FROM runs WHERE organisation = ? AND id = ?", organisation, run_id
        )
        if not rows:
            raise no_such_run(run_id)
        return Run.FromString(rows[0][0])

    async def events(self, organisation: str, run_id: str, after: int) -> ListRunEventsResponse:
        def read(db: Connection) -> ListRunEventsResponse:
            key = (organisation, run_id)
            run = db.execute(
                "SELECT ended FROM runs WHERE organisation = ? AND id = ?", key
            ).fetchone()
            if run is None:
                raise no_such_run(run_id)
            rows = db.execute(
                """SELECT event FROM events WHERE organisation = ? AND run_id = ? AND sequence > ?
                   ORDER BY sequence""",
                (*key, after),
            )
            events = [Event.FromString(event) for (event,) in rows]
            return ListRunEventsResponse(events=events, ended=bool(run[0]))

        return await self._database.transact(read)

    async def history(self, organisation: str, request: ListRunsRequest) -> ListRunsResponse:
        conditions = {"organisation = ?": (organisation,), **_conditions(request)}
        rows = await self._query(
            f"""SELECT run FROM runs WHERE {" AND ".join(conditions)}
                ORDER BY created_us DESC, id DESC LIMIT ?""",
            *(value for values in conditions.values() for value in values),
            request.limit + 1,
        )
        page = ListRunsResponse(runs=[Run.FromString(run) for (run,) in rows[: request.limit]])
        if len(rows) > request.limit:
            last = page.runs[-1]
            page.next_cursor = f"{last.created_at.ToMicroseconds()}-{last.search.run_id}"
        return page

    async def request_cancel(self, organisation: str, run_id: str) -> None:
        await self._query(
            "UPDATE runs SET cancel_requested = 1 WHERE organisation = ? AND id = ? AND ended = 0",
            organisation,
            run_id,
        )

    async def delete(self, organisation: str, run_id: str) -> None:
        await self._query(
            "DELETE FROM runs WHERE organisation = ? AND id = ?", organisation, run_id
        )

    async def unfinished(self) -> list[Unfinished]:
        def read(db: Connection) -> list[Unfinished]:
            rows = db.execute(
                """SELECT organisation, run, cancel_requested,
                          (SELECT max(sequence) FROM events
                           WHERE organisation = runs.organisation AND run_id = runs.id)
                   FROM runs WHERE ended = 0"""
            )
            return [
                Unfinished(organisation, Run.FromString(run), last or 0, bool(cancel_requested))
                for organisation, run, cancel_requested, last in rows
            ]

        return await self._database.transact(read)

    async def _query(self, sql: str, *values: object) -> list[tuple[bytes]]:
        return await self._database.transact(lambda db: db.execute(sql, values).fetchall())


def _conditions(request: ListRunsRequest) -> dict[str, tuple[object, ...]]:
    conditions: dict[str, tuple[object, ...]] = {}
    if request.HasField("user"):
        conditions["user = ?"] = (request.user,)
    if request.intent:
        conditions["intent = ?"] = (request.intent,)
    if request.HasField("conversation_id"):
        conditions["conversation_id = ?"] = (request.conversation_id,)
    if request.HasField("since"):
        conditions["created_us >= ?"] = (request.since.ToMicroseconds(),)
    if request.HasField("until"):
        conditions["created_us < ?"] = (request.until.ToMicroseconds(),)
    if request.cursor:
        if not (cursor := _CURSOR.fullmatch(request.cursor)):
            raise InvalidInput("cursor must be the nextCursor of the page before.", field="cursor")
        conditions["(created_us, id) < (?, ?)"] = (int(cursor[1]), cursor[2])
    return conditions
