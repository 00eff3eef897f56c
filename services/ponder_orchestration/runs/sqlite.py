"""The embedded run store."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from ponder.errors import InvalidInput
from ponder.sqlite import Database
from ponder.v1.analytics_pb2 import GetAnalyticsRequest, GetAnalyticsResponse
from ponder.v1.conversations_pb2 import Conversation, Rewrite
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import (
    ListConversationsRequest,
    ListConversationsResponse,
    ListRunEventsResponse,
    ListRunsRequest,
    ListRunsResponse,
)
from ponder.v1.runs_pb2 import Run
from ponder_orchestration.runs.measures import Measures, measures_of
from ponder_orchestration.runs.sqlite_analytics import aggregate
from ponder_orchestration.runs.store import MAX_REWRITES, UNFINISHED, Unfinished, no_such_run

# `run` and `event` are the protos. The other columns repeat what is searched by or averaged,
# and stand first so that reading them skips the protos' pages.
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
        plan_ms INTEGER,
        rounds INTEGER,
        confidence REAL,
        latency_ms INTEGER,
        refined INTEGER,
        succeeded INTEGER,
        rating INTEGER,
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
    """,
    """
    CREATE TABLE rewrites (
        id INTEGER PRIMARY KEY,  -- rises with time
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        run_id TEXT NOT NULL,
        rewrite BLOB NOT NULL,
        FOREIGN KEY (organisation, run_id) REFERENCES runs ON DELETE CASCADE
    );
    CREATE INDEX rewrites_by_collection ON rewrites (organisation, collection);
    CREATE INDEX rewrites_by_run ON rewrites (organisation, run_id)
    """,
]

_CHANGING = ("intent", "ended", *Measures._fields, "run")
_SAVE = f"""
    INSERT INTO runs (organisation, id, user, conversation_id, created_us, {", ".join(_CHANGING)})
    VALUES (?, ?, ?, ?, ?{", ?" * len(_CHANGING)})
    ON CONFLICT (organisation, id) DO UPDATE
    SET {", ".join(f"{column} = excluded.{column}" for column in _CHANGING)}"""
_CURSOR = re.compile(r"([0-9]{1,18})-([\w-]+)")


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
            *measures_of(run),
            run.SerializeToString(),
        )
        log = [(organisation, e.run_id, e.sequence, e.SerializeToString()) for e in events]

        def write(db: Connection) -> None:
            db.execute(_SAVE, row)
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
        conditions = _whose_and_when(organisation, request) | _of_listing(request)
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

    async def analytics(
        self, organisation: str, request: GetAnalyticsRequest
    ) -> GetAnalyticsResponse:
        return await aggregate(self._database, _whose_and_when(organisation, request))

    async def conversations(
        self, organisation: str, user: str, request: ListConversationsRequest
    ) -> ListConversationsResponse:
        having: dict[str, tuple[object, ...]] = {"TRUE": ()}
        if request.mine:
            having["max(user = ?)"] = (user,)
        if request.cursor:
            having["(updated_us, conversation_id) < (?, ?)"] = _position(request.cursor)
        sql = f"""
            SELECT conversation_id, count(*), max(created_us) AS updated_us,
                   (SELECT run FROM runs AS own WHERE own.organisation = runs.organisation
                    AND own.conversation_id = runs.conversation_id ORDER BY created_us, id LIMIT 1)
            FROM runs WHERE organisation = ? AND conversation_id IS NOT NULL
            GROUP BY conversation_id HAVING {" AND ".join(having)}
            ORDER BY updated_us DESC, conversation_id DESC LIMIT ?"""
        values = (organisation, *(v for each in having.values() for v in each), request.limit + 1)
        rows = await self._database.transact(lambda db: db.execute(sql, values).fetchall())
        page = ListConversationsResponse(
            conversations=[_conversation(*row) for row in rows[: request.limit]]
        )
        if len(rows) > request.limit:
            last = page.conversations[-1]
            page.next_cursor = f"{last.updated_at.ToMicroseconds()}-{last.id}"
        return page

    async def rate(self, organisation: str, run: Run, rewrites: Sequence[Rewrite]) -> None:
        key = (organisation, run.search.run_id)

        def write(db: Connection) -> None:
            update = "UPDATE runs SET rating = ?, run = ? WHERE organisation = ? AND id = ?"
            values = (measures_of(run).rating, run.SerializeToString(), *key)
            if not db.execute(update, values).rowcount:
                raise no_such_run(run.search.run_id)
            db.execute("DELETE FROM rewrites WHERE organisation = ? AND run_id = ?", key)
            db.executemany(
                "INSERT INTO rewrites (organisation, run_id, collection, rewrite) VALUES (?,?,?,?)",
                [(*key, rewrite.collection, rewrite.SerializeToString()) for rewrite in rewrites],
            )

        await self._database.transact(write)

    async def rewrites(self, organisation: str, collections: Sequence[str]) -> list[Rewrite]:
        rows = await self._query(
            """SELECT rewrite FROM rewrites WHERE organisation = ?
               AND collection IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?""",
            organisation,
            json.dumps(list(collections)),
            MAX_REWRITES,
        )
        newest: dict[tuple[str, str], Rewrite] = {}
        for rewrite in (Rewrite.FromString(record) for (record,) in rows):
            newest.setdefault((rewrite.collection, rewrite.query), rewrite)
        return list(newest.values())

    async def delete_rewrites(self, organisation: str, collection: str) -> None:
        await self._query(
            "DELETE FROM rewrites WHERE organisation = ? AND collection = ?",
            organisation,
            collection,
        )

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

    async def replace(self, organisation: str, run: Run, events: Sequence[Event]) -> None:
        key = (organisation, run.search.run_id)

        def write(db: Connection) -> None:
            update = "UPDATE runs SET run = ? WHERE organisation = ? AND id = ?"
            db.execute(update, (run.SerializeToString(), *key))
            db.executemany(
                "UPDATE events SET event = ? "
                "WHERE organisation = ? AND run_id = ? AND sequence = ?",
                [(event.SerializeToString(), *key, event.sequence) for event in events],
            )
            db.execute("DELETE FROM rewrites WHERE organisation = ? AND run_id = ?", key)

        await self._database.transact(write)

    async def scrub(self) -> None:
        await self._database.scrub()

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


def _whose_and_when(
    organisation: str, request: ListRunsRequest | GetAnalyticsRequest
) -> dict[str, tuple[object, ...]]:
    conditions: dict[str, tuple[object, ...]] = {"organisation = ?": (organisation,)}
    if request.HasField("user"):
        conditions["user = ?"] = (request.user,)
    if request.HasField("since"):
        conditions["created_us >= ?"] = (request.since.ToMicroseconds(),)
    if request.HasField("until"):
        conditions["created_us < ?"] = (request.until.ToMicroseconds(),)
    return conditions


def _of_listing(request: ListRunsRequest) -> dict[str, tuple[object, ...]]:
    conditions: dict[str, tuple[object, ...]] = {}
    if request.intent:
        conditions["intent = ?"] = (request.intent,)
    if request.HasField("conversation_id"):
        conditions["conversation_id = ?"] = (request.conversation_id,)
    if request.cursor:
        conditions["(created_us, id) < (?, ?)"] = _position(request.cursor)
    return conditions


def _position(cursor: str) -> tuple[int, str]:
    if not (parts := _CURSOR.fullmatch(cursor)):
        raise InvalidInput("cursor must be the nextCursor of the page before.", field="cursor")
    return int(parts[1]), parts[2]


def _conversation(key: str, turn_count: int, updated_us: int, first_run: bytes) -> Conversation:
    first = Run.FromString(first_run)
    conversation = Conversation(
        id=key,
        title=first.search.query,
        user=first.user,
        turn_count=turn_count,
        created_at=first.created_at,
    )
    conversation.updated_at.FromMicroseconds(updated_us)
    return conversation
