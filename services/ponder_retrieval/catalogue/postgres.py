"""The catalogue in PostgreSQL, which any number of replicas share.

Documents are listed by code point, whatever the locale, as they are in SQLite.
"""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Self, cast
from weakref import WeakValueDictionary

from ponder.databases.postgres import LONG_SECONDS, Connection, Postgres, lock
from ponder.settings import Settings
from ponder_retrieval.catalogue.generations import PROPERTIES, SET_PROPERTY
from ponder_retrieval.catalogue.postgres_schema import MIGRATIONS
from ponder_retrieval.catalogue.sql import SqlCatalogue, T, Work
from ponder_retrieval.catalogue.transaction import Row, Transaction, bound

STORE = "catalogue"
# Replacing a large file, or deleting a collection, is one transaction.
_WRITE_SECONDS = 600.0


class PostgresCatalogue(SqlCatalogue):
    """Leases run on the server's clock, so those of the replicas need not agree."""

    def __init__(self, database: Postgres, lease_seconds: float) -> None:
        super().__init__(lease_seconds)
        self.database = database
        # Or one organisation's writers, waiting for its lock, could take every connection.
        self._queues: WeakValueDictionary[str | None, asyncio.Lock] = WeakValueDictionary()

    @classmethod
    async def open(cls, settings: Settings, lease_seconds: float) -> Self:
        return cls(await Postgres.open(settings, STORE, MIGRATIONS), lease_seconds)

    async def identity(self) -> str:
        return str((await self._properties())["library"])

    async def house_index(self, home: str) -> None:
        """Say where the index is kept. One that was last kept elsewhere starts a new generation,
        since whatever is left of it here has missed changes."""

        async def move(db: Transaction) -> None:
            await db.run(
                """UPDATE properties SET value = value::integer + 1 WHERE name = 'generation'
                   AND $1 != (SELECT value FROM properties WHERE name = 'home')""",
                home,
            )
            await db.run(SET_PROPERTY, "home", home)

        if (await self._properties()).get("home") != home:
            await self._transact(None, move)

    async def scrub(self) -> None:
        """Left to autovacuum: VACUUM FULL would shut every organisation out while it ran."""

    def close(self) -> None:
        self.database.close()

    async def _properties(self) -> dict[str, str]:
        return {row[0]: row[1] for row in await self._read(None, PROPERTIES)}

    async def _read(self, organisation: str | None, sql: str, *values: object) -> Sequence[Row]:
        async with self._begin(organisation) as connection:
            return cast(Sequence[Row], await connection.fetch(sql, *bound(organisation, values)))

    async def _write(self, organisation: str, sql: str, *values: object) -> None:
        await self._read(organisation, sql, *values)

    async def _transact(self, organisation: str | None, work: Work[T]) -> T:
        seconds = LONG_SECONDS if organisation is None else _WRITE_SECONDS
        queue = self._queues.setdefault(organisation, asyncio.Lock())
        async with queue, self._begin(organisation, seconds) as connection:
            await lock(connection, "every organisation", shared=organisation is not None)
            if organisation is not None:
                await lock(connection, f"organisation {organisation}")
            return await work(_Transaction(organisation, connection))

    def _begin(
        self, organisation: str | None, seconds: float | None = None
    ) -> AbstractAsyncContextManager[Connection]:
        if organisation is None:
            return self.database.across_organisations(seconds=seconds)
        return self.database.transaction(organisation, seconds=seconds)


class _Transaction(Transaction):
    def __init__(self, organisation: str | None, connection: Connection) -> None:
        super().__init__(organisation)
        self._connection = connection

    async def _run(self, sql: str, values: list[object]) -> Sequence[Row]:
        return cast(Sequence[Row], await self._connection.fetch(sql, *values))

    async def _run_each(self, sql: str, rows: Iterable[list[object]]) -> None:
        await self._connection.executemany(sql, rows)
