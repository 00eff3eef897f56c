"""The catalogue in one SQLite file, which one process owns."""

import json
import re
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from sqlite3 import Connection

from ponder.databases.sqlite import Database
from ponder_retrieval.catalogue.sql import SqlCatalogue, T, Work
from ponder_retrieval.catalogue.sqlite_schema import MIGRATIONS
from ponder_retrieval.catalogue.transaction import Row, Transaction, bound

_CLOCK = "lease_clock()"


class SqliteCatalogue(SqlCatalogue):
    """Leases run on the monotonic clock, so that a laptop that sleeps loses none."""

    def __init__(self, path: Path, lease_seconds: float) -> None:
        super().__init__(lease_seconds)
        self._database = Database(path, MIGRATIONS)

    async def scrub(self) -> None:
        await self._database.scrub()

    def close(self) -> None:
        self._database.close()

    async def _read(self, organisation: str | None, sql: str, *values: object) -> Sequence[Row]:
        given = bound(organisation, values)
        return await self._database.read(_spelled(sql), *_values(sql, given))

    async def _transact(self, organisation: str | None, work: Work[T]) -> T:
        def run_through(connection: Connection) -> T:
            """No step ever waits, so all of them run in one go on the store's thread."""
            try:
                next(work(_Transaction(organisation, connection)).__await__())
            except StopIteration as finished:
                result: T = finished.value
                return result
            raise AssertionError("A step of a transaction waited for something else.")

        return await self._database.transact(run_through)


class _Transaction(Transaction):
    def __init__(self, organisation: str | None, connection: Connection) -> None:
        super().__init__(organisation)
        self._connection = connection

    async def _run(self, sql: str, values: list[object]) -> Sequence[Row]:
        return self._connection.execute(_spelled(sql), _values(sql, values)).fetchall()

    async def _run_each(self, sql: str, rows: Iterable[list[object]]) -> None:
        self._connection.executemany(_spelled(sql), (_values(sql, row) for row in rows))


@cache
def _spelled(sql: str) -> str:
    """The clock becomes one more value, after the others."""
    last = max(map(int, re.findall(r"\$(\d+)", sql)), default=0)
    sql = re.sub(r"= ANY\((\$\d+)\)", r"IN (SELECT value FROM json_each(\1))", sql)
    return sql.replace(_CLOCK, f"${last + 1}").replace("$", "?")


def _values(sql: str, values: list[object]) -> list[object]:
    plain = [json.dumps(value) if isinstance(value, list) else value for value in values]
    return [*plain, time.monotonic()] if _CLOCK in sql else plain
