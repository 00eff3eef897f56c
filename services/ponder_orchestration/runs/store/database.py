"""What the run store needs of a database. Its SQL is the same in SQLite and PostgreSQL."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

Row = Sequence[Any]


class Batch(NamedTuple):
    """A statement, to be run once with each row of values."""

    sql: str
    rows: Sequence[Row]


class Database(Protocol):
    """Its tables are `run_register`, `agentic_search_logs`, `run_events` and `rewrites`.

    Deleting from the register deletes from the rest. It holds no one's words, and is the only
    table that may be used with None for an organisation, which means all of them.
    """

    # Whether other processes use it too.
    shared: bool
    # SQL for the time in microseconds. Leases go by this clock, so replicas' need not agree.
    now: str

    async def transact(
        self,
        organisation: str | None,
        sql: str,
        *values: object,
        then: Sequence[Batch] = (),
        in_turn: bool = False,
    ) -> Sequence[Row]:
        """The rows of `sql`. If there are any, `then` commits with it.

        An organisation's transactions that are `in_turn` never overlap.
        """

    async def read(self, organisation: str | None, sql: str, *values: object) -> Sequence[Row]:
        """The rows of a query that must neither wait for writes nor hold them up."""

    async def scrub(self) -> None:
        """Rid its files of what was deleted or replaced."""

    def close(self) -> None: ...


def marks(count: int) -> str:
    return ", ".join("?" * count)
