"""A SQLite file with versioned migrations, used from the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from ponder.errors import FailedPrecondition, Unavailable

T = TypeVar("T")

_BUSY_SECONDS = 30
# The log grows to the largest transaction, and would otherwise stay that size.
_LOG_BYTES_KEPT = 16 * 2**20
_COLUMNS = "SELECT own.name, c.name FROM sqlite_master AS own, pragma_table_info(own.name) AS c"


class Database:
    """Its format version is the number of migrations applied, kept in `PRAGMA user_version`."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._refuse_if_newer(len(migrations))
            if not path.exists():
                path.touch(0o600)  # SQLite gives its log the file's own mode.
            self._connection = sqlite3.connect(path, _BUSY_SECONDS, check_same_thread=False)
            self._migrate(migrations)
            self._reader = sqlite3.connect(path, _BUSY_SECONDS, check_same_thread=False)
        except (OSError, sqlite3.DatabaseError) as error:
            advice = _advice(error) or " Restore it, or set PONDER_DATA to another folder."
            raise FailedPrecondition(f"Cannot open {path}: {error}.{advice}") from error
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=path.stem)
        self._reading_thread = ThreadPoolExecutor(1, thread_name_prefix=f"{path.stem}-reader")

    def _refuse_if_newer(self, readable: int) -> None:
        if not self._path.exists():
            return
        # A connection that may write folds a log that was left behind into the file as it closes.
        mode = "ro" if Path(f"{self._path}-wal").exists() else "rw"
        uri = f"{self._path.absolute().as_uri()}?mode={mode}"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > readable:
            raise FailedPrecondition(
                f"{self._path} has format version {version}, and this Ponder reads up to "
                f"{readable}. Upgrade Ponder; the file was left as it is."
            )

    def _migrate(self, migrations: Sequence[str]) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        self._connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            f"PRAGMA journal_size_limit = {_LOG_BYTES_KEPT};"
        )
        for number, script in enumerate(migrations[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;"
            )

    async def transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` off the event loop. Its writes commit together, or not at all."""

        def whole(connection: sqlite3.Connection) -> T:
            # Left to itself, sqlite3 begins at the first write, after the reads that it rests on.
            connection.execute("BEGIN IMMEDIATE")
            return work(connection)

        return await self._run(self._thread, self._connection, whole)

    async def read(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """The rows of one query, which waits for no write."""
        return await self._run(
            self._reading_thread, self._reader, lambda db: db.execute(sql, values).fetchall()
        )

    async def scrub(self) -> None:
        """Leave no byte of a deleted row in the file or its log. This rewrites the whole file.

        `secure_delete` would be cheaper, but misses the stale copies that moving a row leaves.
        """

        def rewrite(connection: sqlite3.Connection) -> None:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise Unavailable(f"Another program is reading {self._path.name}. Close it.")

        await self._run(self._thread, self._connection, rewrite)

    def close(self) -> None:
        self._reading_thread.shutdown()
        self._thread.shutdown()
        self._reader.close()
        self._connection.close()

    async def _run(
        self,
        thread: ThreadPoolExecutor,
        connection: sqlite3.Connection,
        work: Callable[[sqlite3.Connection], T],
    ) -> T:
        def run() -> T:
            try:
                with connection:
                    return work(connection)
            except sqlite3.OperationalError as error:
                raise Unavailable(
                    f"The store {self._path.name} failed: {error}.{_advice(error)}"
                ) from error

        return await asyncio.get_running_loop().run_in_executor(thread, run)


def has_other_tables(path: Path, migrations: Sequence[str]) -> bool:
    """Than these migrations give its format version, as one that an unreleased build wrote may."""
    with (
        suppress(sqlite3.DatabaseError),  # It is missing, or opening it will say what is wrong.
        closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as stored,
        closing(sqlite3.connect(":memory:")) as made,
    ):
        stored.execute("BEGIN")  # Another process may be migrating it.
        (version,) = stored.execute("PRAGMA user_version").fetchone()
        made.executescript(";".join(migrations[:version]))
        held, expected = (set(each.execute(_COLUMNS)) for each in (stored, made))
        return version <= len(migrations) and held != expected
    return False


def _advice(error: Exception) -> str:
    kind = getattr(error, "sqlite_errorname", "")
    on_disk = kind.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
    return " Make room on the disk that holds PONDER_DATA, and try again." if on_disk else ""
