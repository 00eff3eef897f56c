"""A store in PostgreSQL: a schema with versioned migrations, and transactions that have a deadline
and see one organisation's rows."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import asyncpg

from ponder.errors import FailedPrecondition, InvalidInput, PonderError, Unavailable
from ponder.settings import Settings

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Connection = asyncpg.pool.PoolConnectionProxy

log = logging.getLogger(__name__)

# For work whose time grows with the store, such as a migration.
LONG_SECONDS = 3600.0
UNCONFINED = (
    "The role in PONDER_DATABASE_URL is a superuser or has BYPASSRLS, so row-level security does "
    "not keep organisations apart. Connect as an ordinary role that owns the database."
)
_IDLE_SECONDS = 30.0
# The server ends a session within half a minute of losing the machine that holds it.
_KEEPALIVE = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}
# SQLSTATE classes: connection, rolled back, out of resources, shut down or cancelled, system.
_PASSING = ("08", "40", "53", "57", "58", "25006", "25P03", "55P03")
# Wrong credentials, no such database, no privilege.
_MISCONFIGURED = ("28", "3D", "42501")
# Each lasts for the transaction only. The timeouts free the locks of a replica that has frozen.
_BIND = """
    SELECT set_config('search_path', $1, true),
        set_config('ponder.organisation', $2, true),
        set_config('ponder.every_organisation', $3, true),
        set_config('statement_timeout', $4, true),
        set_config('idle_in_transaction_session_timeout', $5, true)
"""


def confined(*tables: str, open_to_upkeep: bool = True) -> str:
    """SQL for a migration: even the owner sees only the bound organisation's rows in these.

    Unless they are `open_to_upkeep`, a transaction across organisations sees none.
    """
    visible = "organisation = nullif(current_setting('ponder.organisation', true), '')"
    if open_to_upkeep:
        visible += " OR current_setting('ponder.every_organisation', true) = 'on'"
    return "".join(
        f"""
        ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY own_rows ON {table} USING ({visible});
        """
        for table in tables
    )


class Postgres:
    """The schema `ponder_<store>`. Its format version is the number of migrations applied."""

    def __init__(self, settings: Settings, store: str) -> None:
        assert settings.ponder_database_url is not None
        self._url = settings.ponder_database_url
        self._schema = f"ponder_{store}"
        self._seconds = settings.ponder_store_timeout_ms / 1000
        self._pool = asyncpg.create_pool(
            self._url.get_secret_value(),
            min_size=0,
            max_size=settings.ponder_database_connections,
            reset=_nothing_to_reset,
            server_settings={"application_name": self._schema},
        )

    @classmethod
    async def open(cls, settings: Settings, store: str, migrations: Sequence[str]) -> Self:
        """Connect, and bring the schema up to date. Replicas that start together take turns."""
        database = await cls.unmigrated(settings, store)
        try:
            if await database.is_unconfined():
                log.warning(UNCONFINED)
            await database._migrate(migrations)
        except BaseException:
            database.close()
            raise
        return database

    @classmethod
    async def unmigrated(cls, settings: Settings, store: str) -> Self:
        """For looking at a store without changing it."""
        database = cls(settings, store)
        await database._pool
        return database

    async def session(self) -> "Session":
        async with _explaining(self._seconds):
            connection = await asyncpg.connect(
                self._url.get_secret_value(),
                server_settings={"application_name": self._schema, **_KEEPALIVE},
            )
        return Session(connection, self._schema, self._seconds)

    def transaction(
        self, organisation: str, *, seconds: float | None = None
    ) -> AbstractAsyncContextManager[Connection]:
        """Commits as the block ends. Raises Unavailable if PostgreSQL is away or takes too long."""
        return self._transaction(organisation, "off", seconds)

    def across_organisations(
        self, *, seconds: float | None = None
    ) -> AbstractAsyncContextManager[Connection]:
        """A transaction that sees every row: for upkeep, never for a caller's request."""
        return self._transaction("", "on", seconds)

    async def read(self, organisation: str, sql: str, *values: object) -> list[asyncpg.Record]:
        async with self.transaction(organisation) as db:
            return await db.fetch(sql, *values)

    async def check(self) -> None:
        """Raises unless PostgreSQL answers."""
        await self.read("", "SELECT 1")

    async def is_unconfined(self) -> bool:
        sql = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"
        return bool((await self.read("", sql))[0][0])

    async def format_version(self, readable: int) -> int:
        """0 for a store that is yet to be made. Raises FailedPrecondition for one too new."""
        async with self.transaction("") as db:
            return await self._format_version(db, readable)

    def close(self) -> None:
        self._pool.terminate()

    async def _format_version(self, db: Connection, readable: int) -> int:
        sql = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'"
        if not await db.fetchval(sql, self._schema):
            return 0
        version: int = await db.fetchval(f"SELECT version FROM {self._schema}.format")
        if version > readable:
            raise FailedPrecondition(
                f"The schema {self._schema} in PostgreSQL has format version {version}, and this "
                f"Ponder reads up to {readable}. Upgrade Ponder; the schema was left as it is."
            )
        return version

    async def _migrate(self, migrations: Sequence[str]) -> None:
        async with self.across_organisations(seconds=LONG_SECONDS) as db:
            await lock(db, "migrations")
            version = await self._format_version(db, len(migrations))
            if version == 0:
                await db.execute(
                    f"CREATE SCHEMA IF NOT EXISTS {self._schema};"
                    "CREATE TABLE IF NOT EXISTS format AS SELECT 0 AS version"
                )
            for script in migrations[version:]:
                await db.execute(script)
                await db.execute("UPDATE format SET version = version + 1")

    @asynccontextmanager
    async def _transaction(
        self, organisation: str, every_organisation: str, seconds: float | None
    ) -> AsyncIterator[Connection]:
        seconds = seconds or self._seconds
        limits = (str(round(each * 1000)) for each in (seconds, min(seconds, _IDLE_SECONDS)))
        async with _explaining(seconds), AsyncExitStack() as exits:
            async with asyncio.timeout(self._seconds):  # However long the work may take.
                db = await exits.enter_async_context(self._connection())
                await db.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
                await db.execute(_BIND, self._schema, organisation, every_organisation, *limits)
            try:
                yield db
            except (PonderError, asyncpg.IntegrityConstraintViolationError):
                await db.execute("ROLLBACK")
                raise
            await db.execute("COMMIT")

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Connection]:
        try:
            db = await self._pool.acquire()
        except ValueError:  # Its message may quote the password.
            raise FailedPrecondition(
                "PONDER_DATABASE_URL cannot be read. Percent-encode its password, and check "
                "its options."
            ) from None
        try:
            yield db
        finally:
            _drop_if_busy(db)
            await self._pool.release(db)


class Session:
    """A connection apart from the pool, whose locks last for as long as it does."""

    def __init__(self, connection: "asyncpg.Connection[Any]", schema: str, seconds: float) -> None:
        self._connection = connection
        self._schema = schema
        self._seconds = seconds
        self._held: set[str] = set()

    async def try_lock(self, name: str, *, shared: bool = False) -> bool:
        """Whether it holds the lock now. Raises Unavailable, for good, if the session is lost."""
        function = "pg_try_advisory_lock_shared" if shared else "pg_try_advisory_lock"
        sql = f"SELECT CASE WHEN $2 THEN true ELSE {function}(hashtextextended($1, 0)) END"
        async with _explaining(self._seconds):
            if await self._connection.fetchval(sql, f"{self._schema} {name}", name in self._held):
                self._held.add(name)
        return name in self._held

    def close(self) -> None:
        self._connection.terminate()


async def lock(db: Connection, name: str, *, shared: bool = False) -> None:
    """Wait for a lock of this store that lasts until the transaction ends."""
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    key = "hashtextextended(current_setting('search_path') || ' ' || $1, 0)"
    await db.execute(f"SELECT {function}({key})", name)


def _drop_if_busy(db: Connection) -> None:
    """Asking a server to cancel or roll back would hang for as long as the server does."""
    try:
        task = asyncio.current_task()
        if db.is_in_transaction() or (task and task.cancelling()):
            db.terminate()
    except asyncpg.InterfaceError:
        pass  # It was lost, and the pool has taken it back.


async def _nothing_to_reset(_: Any) -> None:
    pass


@asynccontextmanager
async def _explaining(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        if (explained := _explained(error)) is None:
            raise
        raise explained from None


def _explained(error: Exception) -> PonderError | None:
    """None for a fault of Ponder's own."""
    state = getattr(error, "sqlstate", None) or ""
    reason = str(error).partition("\n")[0].rstrip(".")
    if isinstance(error, TimeoutError):
        return Unavailable("PostgreSQL did not answer in time. Check it, and PONDER_DATABASE_URL.")
    if isinstance(error, asyncpg.CharacterNotInRepertoireError):
        return InvalidInput("A name or an id cannot hold the character NUL.")
    if state.startswith(_MISCONFIGURED):
        return FailedPrecondition(
            f"PostgreSQL refused: {reason}. Check PONDER_DATABASE_URL and its role."
        )
    if isinstance(error, OSError | asyncpg.InterfaceError) and not isinstance(error, ValueError):
        return Unavailable("PostgreSQL cannot be reached. Check it, and PONDER_DATABASE_URL.")
    return Unavailable(f"PostgreSQL failed: {reason}.") if state.startswith(_PASSING) else None
