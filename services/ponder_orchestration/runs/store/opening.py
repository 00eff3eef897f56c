"""Opens the run store that the settings choose."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from ponder.settings import Settings
from ponder_orchestration.runs.store.database import Database
from ponder_orchestration.runs.store.records import RunStore
from ponder_orchestration.runs.store.sqlite import SqliteRuns


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[RunStore]:
    with closing(await _open_database(settings)) as database:
        yield RunStore(database, settings)


async def _open_database(settings: Settings) -> Database:
    if settings.ponder_database_url is None:
        return SqliteRuns(settings.ponder_data / "runs.sqlite")
    from ponder_orchestration.runs.store.postgres import PostgresRuns

    return await PostgresRuns.open(settings)
