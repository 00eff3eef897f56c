"""Reading runs, and changing those that have ended."""

import re
from collections.abc import Awaitable, Callable, Sequence

from ponder.codec import word_for
from ponder.conventions.listings import sought_words
from ponder.errors import InvalidInput, NotFound
from ponder.settings import Settings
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
from ponder.v1.plan_pb2 import Intent
from ponder.v1.runs_pb2 import Feedback, Review, Run
from ponder_orchestration.runs.store.analytics import aggregate
from ponder_orchestration.runs.store.columns import overwriting
from ponder_orchestration.runs.store.database import Batch, Database, marks
from ponder_orchestration.runs.store.days import zone_named
from ponder_orchestration.runs.store.leases import Leases
from ponder_orchestration.runs.store.outcomes import Outcomes
from ponder_orchestration.runs.store.searching import first_matching

MAX_REWRITES = 500
# Runs in one transaction, so that deleting many holds no one up for long.
DELETED_AT_ONCE = 200

_CURSOR = re.compile(r"([0-9]{1,18})-([\w-]+)")
# Locks the run until the transaction ends, and finds nothing if it has changed or been deleted.
_TOUCH_IF_STILL = """UPDATE run_register SET ended = ended WHERE (organisation, id) IN (
    SELECT organisation, id FROM agentic_search_logs WHERE organisation = ? AND id = ? AND run = ?
) RETURNING id"""
_REMEMBER_REWRITE = (
    "INSERT INTO rewrites (organisation, run_id, collection, rewrite) VALUES (?, ?, ?, ?)"
)
_FORGET_REWRITES = "DELETE FROM rewrites WHERE organisation = ? AND run_id = ?"
_FORGET_REWRITE = "DELETE FROM rewrites WHERE organisation = ? AND id = ?"
_REWRITES = "SELECT id, rewrite FROM rewrites WHERE organisation = ? AND run_id = ?"
_OVERWRITE_EVENT = (
    "UPDATE run_events SET event = ? WHERE organisation = ? AND run_id = ? AND sequence = ?"
)

_Conditions = dict[str, tuple[object, ...]]
_Listing = ListRunsRequest | ListConversationsRequest


class RunStore:
    """Reading a run that the organisation does not have raises NotFound."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self.shared = database.shared
        self.leases = Leases(database, settings)
        self.outcomes = Outcomes(database)

    async def get(self, organisation: str, run_id: str) -> Run:
        return Run.FromString(await self._stored(organisation, run_id))

    async def _stored(self, organisation: str, run_id: str) -> bytes:
        sql = "SELECT run FROM agentic_search_logs WHERE organisation = ? AND id = ?"
        if not (rows := await self._database.transact(organisation, sql, organisation, run_id)):
            raise no_such_run(run_id)
        return bytes(rows[0][0])

    async def events(self, organisation: str, run_id: str, after: int) -> ListRunEventsResponse:
        rows = await self._database.transact(
            organisation,
            """SELECT ended, event FROM run_register AS runs LEFT JOIN run_events AS log
                   ON log.organisation = runs.organisation AND run_id = id AND sequence > ?
               WHERE runs.organisation = ? AND id = ? ORDER BY sequence""",
            *(after, organisation, run_id),
        )
        if not rows:
            raise no_such_run(run_id)
        events = [Event.FromString(event) for _, event in rows if event is not None]
        return ListRunEventsResponse(events=events, ended=bool(rows[0][0]))

    async def history(self, organisation: str, request: ListRunsRequest) -> ListRunsResponse:
        """One page of `request.limit` runs."""
        conditions = _whose_and_when(organisation, request) | _of_listing(request)
        order = _order(request, "created_us", "id")
        if request.search:
            condition, values = _joined(conditions)
            sql = f"SELECT id, query FROM agentic_search_logs WHERE {condition} ORDER BY {order}"
            conditions |= await self._matching(organisation, request, "id", sql, values)
        condition, values = _joined(conditions)
        rows = await self._database.transact(
            organisation,
            f"SELECT run FROM agentic_search_logs WHERE {condition} ORDER BY {order} LIMIT ?",
            *(*values, request.limit + 1),
        )
        page = ListRunsResponse(runs=[Run.FromString(run) for (run,) in rows[: request.limit]])
        if len(rows) > request.limit:
            last = page.runs[-1]
            page.next_cursor = f"{last.created_at.ToMicroseconds()}-{last.search.run_id}"
        return page

    async def analytics(
        self, organisation: str, request: GetAnalyticsRequest
    ) -> GetAnalyticsResponse:
        """Of the runs that have ended, without loading one."""
        chosen = _joined(_whose_and_when(organisation, request))
        return await aggregate(self._database, organisation, *chosen, zone_named(request.time_zone))

    async def conversations(
        self, organisation: str, user: str | None, request: ListConversationsRequest
    ) -> ListConversationsResponse:
        """One page of `request.limit` of the user's, or of everyone's, without their turns."""
        whose, owner = _joined(_whose(organisation, user))
        having = _beyond(request, "max(created_us), max(id)")
        order = _order(request, "updated_us", "greatest_id")
        if request.search:
            condition, values = _joined(_beyond(request, "updated_us, greatest_id"))
            sql = f"""SELECT greatest_id, query FROM (
                          SELECT query, max(created_us) OVER own AS updated_us,
                                 max(id) OVER own AS greatest_id
                          FROM agentic_search_logs WHERE {whose} AND conversation_id IS NOT NULL
                          WINDOW own AS (PARTITION BY conversation_id, user_id)
                      ) AS turns WHERE {condition} ORDER BY {order}"""
            having |= await self._matching(organisation, request, "max(id)", sql, owner + values)
        condition, values = _joined(having)
        rows = await self._database.transact(
            organisation,
            f"""SELECT greatest_id, turns, updated_us,
                       (SELECT run FROM agentic_search_logs WHERE organisation = ?
                        AND conversation_id = page.conversation_id AND user_id = page.user_id
                        ORDER BY created_us, id LIMIT 1)
                FROM (SELECT conversation_id, user_id, count(*) AS turns,
                             max(created_us) AS updated_us, max(id) AS greatest_id
                      FROM agentic_search_logs WHERE {whose} AND conversation_id IS NOT NULL
                      GROUP BY conversation_id, user_id HAVING {condition}
                      ORDER BY {order} LIMIT ?) AS page
                ORDER BY {order}""",
            *(organisation, *owner, *values, request.limit + 1),
        )
        page = ListConversationsResponse(
            conversations=[_conversation(*row[1:]) for row in rows[: request.limit]]
        )
        if len(rows) > request.limit:
            greatest_id, _, updated_us, _ = rows[request.limit - 1]
            page.next_cursor = f"{updated_us}-{greatest_id}"
        return page

    async def _matching(
        self, organisation: str, request: _Listing, key: str, sql: str, values: Sequence[object]
    ) -> _Conditions:
        """That `key` is of a page's worth of those whose questions, which `sql` lists, match."""
        sought = sought_words(request.search)
        rows = await self._database.read(organisation, sql, *values)
        keys = await first_matching(rows, sought, request.limit + 1)
        return {f"{key} IN ({marks(len(keys)) or 'NULL'})": tuple(keys)}

    async def rate(
        self, organisation: str, run: Run, feedback: Feedback, rewrites: Sequence[Rewrite]
    ) -> None:
        """Commit the asker's rating of an ended run, and these in place of its earlier rewrites.

        If it was purged since `run` was read, only the rating is kept.
        """
        key = (organisation, run.search.run_id)

        async def change(stored: Run) -> list[Batch]:
            stored.feedback.CopyFrom(feedback)
            kept = rewrites if stored.consulted == run.consulted else []
            rows = [(*key, one.collection, one.SerializeToString()) for one in kept]
            return [Batch(_FORGET_REWRITES, [key]), Batch(_REMEMBER_REWRITE, rows)]

        await self._amend(*key, change)

    async def review(self, organisation: str, run_id: str, review: Review) -> None:
        """Commit the rating of someone other than the asker, in place of their own last one."""

        async def change(stored: Run) -> list[Batch]:
            others = [each for each in stored.reviews if each.user != review.user]
            stored.ClearField("reviews")
            stored.reviews.extend([*others, review])
            return []

        await self._amend(organisation, run_id, change)

    async def rewrites(
        self, organisation: str, user: str | None, collections: Sequence[str]
    ) -> list[Rewrite]:
        """Of the user's or everyone's newest `MAX_REWRITES`, each one's newest for each query.

        One goes when its run does.
        """
        whose, owner = _joined(_whose(organisation, user))
        rows = await self._database.transact(
            organisation,
            f"""SELECT user_id, rewrite FROM rewrites
                JOIN (SELECT id AS run_id, user_id FROM agentic_search_logs WHERE {whose}) AS runs
                    USING (run_id)
                WHERE organisation = ? AND collection IN ({marks(len(collections)) or "NULL"})
                ORDER BY id DESC LIMIT ?""",
            *(*owner, organisation, *collections, MAX_REWRITES),
        )
        newest: dict[tuple[str, str, str], Rewrite] = {}
        for asker, record in rows:
            rewrite = Rewrite.FromString(record)
            newest.setdefault((asker, rewrite.collection, rewrite.query), rewrite)
        return list(newest.values())

    async def delete_rewrites(self, organisation: str, user: str | None, collection: str) -> None:
        """The user's, or everyone's."""
        whose, owner = _joined(_whose(organisation, user))
        await self._database.transact(
            organisation,
            f"""DELETE FROM rewrites WHERE organisation = ? AND collection = ?
                AND run_id IN (SELECT id FROM agentic_search_logs WHERE {whose})""",
            *(organisation, collection, *owner),
        )

    async def erase_words(
        self, organisation: str, run_id: str, erase: Callable[[Run, Sequence[Event]], None]
    ) -> None:
        """Overwrite a run at rest and its log with what `erase` leaves of them, and forget the
        rewrites that have lost their words or a source."""
        key = (organisation, run_id)

        async def change(run: Run) -> list[Batch]:
            events = (await self.events(*key, after=0)).events
            erase(run, events)
            log = [(event.SerializeToString(), *key, event.sequence) for event in events]
            searched, stale = {step.query for step in run.iterations}, []
            for number, record in await self._database.transact(organisation, _REWRITES, *key):
                rewrite = Rewrite.FromString(record)
                named = all(trace.document in run.consulted for trace in rewrite.provenance.traces)
                if not (named and searched >= {rewrite.query, rewrite.rewritten}):
                    stale.append((organisation, number))
            return [Batch(_OVERWRITE_EVENT, log), Batch(_FORGET_REWRITE, stale)]

        await self._amend(*key, change)

    async def delete(self, organisation: str, run_id: str) -> None:
        sql = "DELETE FROM run_register WHERE organisation = ? AND id = ?"
        await self._database.transact(organisation, sql, organisation, run_id)

    async def delete_organisation(self, organisation: str) -> int:
        """Returns how many runs it had."""
        return await self._delete_all(organisation, "organisation = ?", organisation)

    async def delete_older_than(self, seconds: float) -> int:
        """Every organisation's runs that have ended. Returns how many."""
        condition = f"ended AND created_us < {self._database.now} - ?"
        return await self._delete_all(None, condition, round(seconds * 10**6))

    async def scrub(self) -> None:
        await self._database.scrub()

    async def check(self) -> None:
        """Raises unless the database answers."""
        await self._database.read(None, "SELECT 1")

    async def _amend(
        self, organisation: str, run_id: str, change: Callable[[Run], Awaitable[list[Batch]]]
    ) -> None:
        """Commit the run as `change` leaves it, with the writes that it returns. If another change
        comes between, it starts again from that."""
        committed = False
        while not committed:
            stored = await self._stored(organisation, run_id)
            writes = await change(run := Run.FromString(stored))
            committed = bool(
                await self._database.transact(
                    organisation,
                    _TOUCH_IF_STILL,
                    *(organisation, run_id, stored),
                    then=[overwriting(organisation, run), *writes],
                    in_turn=True,
                )
            )

    async def _delete_all(self, organisation: str | None, condition: str, value: object) -> int:
        sql = f"""DELETE FROM run_register WHERE (organisation, id) IN
                      (SELECT organisation, id FROM run_register WHERE {condition} LIMIT ?)
                  RETURNING id"""
        deleted = 0
        while rows := await self._database.transact(organisation, sql, value, DELETED_AT_ONCE):
            deleted += len(rows)
        return deleted


def no_such_run(run_id: str) -> NotFound:
    return NotFound(f"There is no run {run_id[:80]!r}. It may have been deleted.", field="runId")


def _joined(conditions: _Conditions) -> tuple[str, list[object]]:
    return " AND ".join(conditions), [value for each in conditions.values() for value in each]


def _whose(organisation: str, user: str | None) -> _Conditions:
    everyone: _Conditions = {"organisation = ?": (organisation,)}
    return everyone if user is None else everyone | {"user_id = ?": (user,)}


def _whose_and_when(
    organisation: str, request: ListRunsRequest | GetAnalyticsRequest
) -> _Conditions:
    conditions = _whose(organisation, request.user if request.HasField("user") else None)
    if request.HasField("since"):
        conditions["created_us >= ?"] = (request.since.ToMicroseconds(),)
    if request.HasField("until"):
        conditions["created_us < ?"] = (request.until.ToMicroseconds(),)
    return conditions


def _of_listing(request: ListRunsRequest) -> _Conditions:
    conditions = _beyond(request, "created_us, id")
    if request.intent:
        conditions["intent = ?"] = (word_for(Intent, request.intent) or str(request.intent),)
    if request.HasField("conversation_id"):
        conditions["conversation_id = ?"] = (request.conversation_id,)
    return conditions


def _order(request: _Listing, *columns: str) -> str:
    return ", ".join(f"{column} {'ASC' if request.oldest_first else 'DESC'}" for column in columns)


def _beyond(request: _Listing, columns: str) -> _Conditions:
    if not request.cursor:
        return {"TRUE": ()}
    return {f"({columns}) {'>' if request.oldest_first else '<'} (?, ?)": _position(request.cursor)}


def _position(cursor: str) -> tuple[int, str]:
    if not (parts := _CURSOR.fullmatch(cursor)):
        raise InvalidInput("cursor must be the nextCursor of the page before.", field="cursor")
    return int(parts[1]), parts[2]


def _conversation(turn_count: int, updated_us: int, first_run: bytes) -> Conversation:
    first = Run.FromString(first_run)
    conversation = Conversation(
        id=first.conversation_id,
        title=first.search.query,
        user=first.user,
        turn_count=turn_count,
        created_at=first.created_at,
    )
    conversation.updated_at.FromMicroseconds(updated_us)
    return conversation
