"""A SQLite file with versioned migrations, used from the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from ponder.errors import FailedPrecondition, Unavailable

T = TypeVar("T")


class Database:
    """Its format version is the number of migrations applied, kept in `PRAGMA user_version`."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._connection = sqlite3.connect(path, check_same_thread=False)
            self._migrate(migrations)
        except (OSError, sqlite3.DatabaseError) as error:
            raise FailedPrecondition(
                f"Cannot open {path}: {error}. Restore it, or set PONDER_DATA to another folder."
            ) from error
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=path.stem)

    def _migrate(self, migrations: Sequence[str]) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            self._connection.close()
            raise FailedPrecondition(
                f"{self._path} has format version {version}, and this Ponder reads up to "
                f"{len(migrations)}. Upgrade Ponder; the file was left as it is."
            )
        self._connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        )
        for number, script in enumerate(migrations[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;"
            )

    async def transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` off the event loop. Its writes commit together, or not at all."""

        def run() -> T:
            try:
                with self._connection:
                    return work(self._connection)
            except sqlite3.OperationalError as error:
                raise Unavailable(f"The store {self._path.name} failed: {error}.") from error

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()
