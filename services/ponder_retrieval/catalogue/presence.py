"""Which processes are using a catalogue in PostgreSQL.

Each holds locks on a connection of its own, so they end when it does, however it ends.
"""

import asyncio
from contextlib import suppress

from ponder.databases.postgres import Postgres, Session
from ponder.errors import FailedPrecondition, Unavailable

_ALONE = (
    "Another process is using the library in PONDER_DATABASE_URL. Replicas need "
    "PONDER_WEAVIATE_URL, and a reindexing needs the library to itself: stop the other first."
)
_TOGETHER = (
    "The library in PONDER_DATABASE_URL is held by `ponder reindex`, or by a server without "
    "PONDER_WEAVIATE_URL. Wait for it, or stop it."
)
# PostgreSQL takes a moment to notice that the last holder has gone.
_ATTEMPTS, _PAUSE_SECONDS = 10, 0.05


class Presence:
    def __init__(self, database: Postgres, *, alone: bool) -> None:
        self._database = database
        self._alone = alone
        self._session: Session | None = None
        self._turn = asyncio.Lock()

    async def keep(self) -> None:
        """Take its place, or take it again after an outage. Raises if another is in the way."""
        await self._holds("library", shared=not self._alone)

    async def leads(self) -> bool:
        """True for one replica at a time."""
        return await self._holds("upkeep", shared=False)

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None

    async def _holds(self, name: str, *, shared: bool) -> bool:
        async with self._turn:
            if self._session:
                with suppress(Unavailable):
                    return await self._session.try_lock(name, shared=shared)
            self.close()
            self._session = await self._join()
            return await self._session.try_lock(name, shared=shared)

    async def _join(self) -> Session:
        session = await self._database.session()
        try:
            for _ in range(_ATTEMPTS):
                if await session.try_lock("library", shared=not self._alone):
                    return session
                await asyncio.sleep(_PAUSE_SECONDS)
            raise FailedPrecondition(_ALONE if self._alone else _TOGETHER)
        except BaseException:
            session.close()
            raise
