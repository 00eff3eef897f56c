"""Who may write an unfinished run: the worker that holds its latest attempt, and no one else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ponder.calls import Call
from ponder.conventions.runs import UNFINISHED
from ponder.errors import Overloaded
from ponder.settings import Settings
from ponder.shares import Asker
from ponder.v1.events_pb2 import Event
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Question
from ponder_orchestration.runs.store.columns import changing_columns, overwriting
from ponder_orchestration.runs.store.database import Batch, Database, Row, marks

_RUN = "organisation = ? AND id = ? AND NOT ended"
_HELD = f"{_RUN} AND attempt = ? AND held_until_us IS NOT NULL"
_FORGET_QUESTION = "UPDATE agentic_search_logs SET question = ? WHERE organisation = ? AND id = ?"
_LAPSE = "CASE WHEN held_until_us IS NULL THEN 0 ELSE 1 END"  # One that was handed back is none.
_NO_LIMIT = 2**31 - 1


class LeaseLost(Exception):
    """The run is another worker's now, or it has ended, or it was deleted."""


@dataclass(frozen=True)
class Lease:
    """One attempt at a run, and the run as that attempt found it."""

    organisation: str
    run: Run
    question: Question
    traceparent: str = ""
    attempt: int = 1  # 0: no worker has had it yet
    last_sequence: int = 1
    lapses: int = 0  # how many leases on it have expired
    cancel_requested: bool = False
    # The asker's, which decide what the run may read on whichever replica has it.
    role: str = "read"
    groups: tuple[str, ...] = ()

    @property
    def asker(self) -> Asker:
        return Asker(self.organisation, self.run.user)

    @property
    def call(self) -> Call:
        return Call(*self.asker, self.role, self.run.search.run_id, groups=self.groups)

    @property
    def key(self) -> tuple[str, str]:
        return self.organisation, self.run.search.run_id


class FreeRun(NamedTuple):
    asker: Asker
    id: str

    @property
    def key(self) -> tuple[str, str]:
        return self.asker.organisation, self.id


class Leases:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._most_runs = settings.ponder_max_runs_per_organisation or _NO_LIMIT
        term_us = settings.ponder_run_lease_ms * 1000
        self._expiry = f"{database.now} + {term_us}"
        self._ageing = f"held_until_us < {database.now} + {term_us * 2 // 3}"
        self._free = f"coalesce(held_until_us, 0) <= {database.now}"

    async def accept(self, lease: Lease, first: Event) -> None:
        """Commit a new run. Raises Overloaded if it is there, or its organisation has too many."""
        run, created_us = lease.run, lease.run.created_at.ToMicroseconds()
        columns = changing_columns(run) | {
            "organisation": lease.organisation,
            "id": run.search.run_id,
            "user_id": run.user,
            "user_role": lease.role,
            "user_groups": "\n".join(lease.groups),
            "conversation_id": run.conversation_id or None,
            "created_us": created_us,
            "query": run.search.query,
            "traceparent": lease.traceparent,
            "question": lease.question.SerializeToString(),
        }
        row = Batch(
            f"""INSERT INTO agentic_search_logs ({", ".join(columns)})
                VALUES ({marks(len(columns))})""",
            [tuple(columns.values())],
        )
        if not await self._database.transact(
            lease.organisation,
            f"""INSERT INTO run_register
                    (organisation, id, asker, created_us, attempt, lapses, held_until_us)
                SELECT ?, ?, ?, ?, ?, ?, {self._expiry if lease.attempt else "NULL"}
                WHERE (SELECT count(*) FROM run_register WHERE organisation = ? AND NOT ended) < ?
                ON CONFLICT DO NOTHING RETURNING id""",
            *(*lease.key, run.user, created_us, lease.attempt, lease.lapses),
            *(lease.organisation, self._most_runs),
            then=[row, _appending(lease, [first])],
            in_turn=self._most_runs != _NO_LIMIT,
        ):
            raise Overloaded(
                f"This organisation already has {self._most_runs} questions running or waiting, "
                "which is its limit (PONDER_MAX_RUNS_PER_ORGANISATION). Ask again shortly."
            )

    async def save(self, lease: Lease, events: Sequence[Event]) -> bool:
        """Commit the run as it is now with the next events of its log, and renew the lease.

        Returns whether a cancel was requested. It may be repeated, if its outcome is in doubt.
        """
        ended = lease.run.status not in UNFINISHED
        writes = [overwriting(lease.organisation, lease.run), _appending(lease, events)]
        if ended and lease.question.history.values:  # It quotes documents, out of a purge's sight.
            writes.append(Batch(_FORGET_QUESTION, [(b"", *lease.key)]))
        rows = await self._database.transact(
            lease.organisation,
            f"""UPDATE run_register SET ended = ?, held_until_us = {self._expiry}
                WHERE {_HELD} RETURNING cancel_requested""",
            *(ended, *lease.key, lease.attempt),
            then=writes,
        )
        return _cancel_requested(rows)

    async def renew(self, lease: Lease) -> bool:
        """Like `save`, with nothing to save. It writes only once the lease has aged."""
        held = (*lease.key, lease.attempt)
        renewal = f"UPDATE run_register SET held_until_us = {self._expiry} WHERE {_HELD}"
        rows = await self._database.transact(
            lease.organisation,
            f"SELECT cancel_requested FROM run_register WHERE {_HELD}",
            *held,
            then=[Batch(f"{renewal} AND {self._ageing}", [held])],
        )
        return _cancel_requested(rows)

    async def hand_back(self, lease: Lease) -> None:
        """Another worker may claim the run at once, and this does not count as a lapse."""
        await self._database.transact(
            lease.organisation,
            f"UPDATE run_register SET held_until_us = NULL WHERE {_HELD}",
            *(*lease.key, lease.attempt),
        )

    async def expire_all(self) -> None:
        await self._database.transact(
            None, "UPDATE run_register SET held_until_us = 0 WHERE NOT ended AND held_until_us > 0"
        )

    async def hopeless(self, most_lapses: int) -> list[tuple[str, str]]:
        """The free runs that were cancelled, or whose next claim would be one lapse too many."""
        rows = await self._database.read(
            None,
            f"""SELECT organisation, id FROM run_register WHERE NOT ended AND {self._free}
                AND (cancel_requested OR lapses + {_LAPSE} > ?)""",
            most_lapses,
        )
        return [(organisation, run_id) for organisation, run_id in rows]

    async def free(self) -> list[FreeRun]:
        """The runs that have no worker, or have lost it, starting with the one whose turn it is.

        That is the oldest of whichever organisation, and then user, has the fewest with a worker
        and, of those, had one claimed longest ago.
        """
        held = f"count(*) FILTER (WHERE NOT {self._free}) OVER"
        claimed = "SELECT max(claimed_us) FROM run_register WHERE organisation = runs.organisation"
        rows = await self._database.read(
            None,
            f"""SELECT organisation, asker, id
                FROM (SELECT organisation, asker, id, created_us, {self._free} AS free,
                             {held} (PARTITION BY organisation) AS of_organisation,
                             {held} (PARTITION BY organisation, asker) AS of_asker
                      FROM run_register WHERE NOT ended) AS runs
                WHERE free
                ORDER BY of_organisation, ({claimed}),
                         of_asker, ({claimed} AND asker = runs.asker), created_us""",
        )
        return [FreeRun(Asker(organisation, user), run_id) for organisation, user, run_id in rows]

    async def claim(self, organisation: str, run_id: str) -> Lease | None:
        """None unless the run is free."""
        rows = await self._database.transact(
            organisation,
            f"""UPDATE run_register SET attempt = attempt + 1, held_until_us = {self._expiry},
                    claimed_us = {self._database.now},
                    lapses = lapses + {_LAPSE}
                WHERE {_RUN} AND {self._free}
                RETURNING attempt, lapses, cancel_requested""",
            *(organisation, run_id),
        )
        left = rows and await self._database.transact(
            organisation,
            """SELECT run, question, traceparent, user_role, user_groups,
                      (SELECT max(sequence) FROM run_events
                       WHERE organisation = logs.organisation AND run_id = logs.id)
               FROM agentic_search_logs AS logs WHERE organisation = ? AND id = ?""",
            *(organisation, run_id),
        )
        if not left:
            return None
        [(attempt, lapses, cancel_requested)] = rows
        [(run, question, traceparent, role, groups, last)] = left
        return Lease(
            organisation,
            Run.FromString(run),
            Question.FromString(question),
            traceparent,
            attempt,
            last,
            lapses,
            bool(cancel_requested),
            role,
            tuple(groups.splitlines()),
        )

    async def request_cancel(self, organisation: str, run_id: str) -> None:
        await self._database.transact(
            organisation,
            f"UPDATE run_register SET cancel_requested = TRUE WHERE {_RUN}",
            *(organisation, run_id),
        )

    async def has_history(self, organisation: str, run_id: str) -> bool:
        """Whether it holds earlier turns that its asker sent. They are kept until it ends."""
        sql = "SELECT question FROM agentic_search_logs WHERE organisation = ? AND id = ?"
        rows = await self._database.transact(organisation, sql, organisation, run_id)
        return any(Question.FromString(question).history.values for (question,) in rows)

    async def unfinished(self, organisation: str) -> list[str]:
        sql = "SELECT id FROM run_register WHERE organisation = ? AND NOT ended"
        return [id for (id,) in await self._database.transact(organisation, sql, organisation)]


def _cancel_requested(held: Sequence[Row]) -> bool:
    if not held:
        raise LeaseLost
    return bool(held[0][0])


def _appending(lease: Lease, events: Sequence[Event]) -> Batch:
    return Batch(
        "INSERT INTO run_events VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
        [(*lease.key, event.sequence, event.SerializeToString()) for event in events],
    )
