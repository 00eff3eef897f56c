"""What a running service does for its stores, apart from any request."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from ponder.errors import PonderError
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.ingesting.rereading import reread
from ponder_retrieval.library import Library
from ponder_retrieval.sources.keeper import Keeper
from ponder_retrieval.stores import Stores

_log = logging.getLogger(__name__)


@asynccontextmanager
async def kept_up(
    stores: Stores, library: Library, jobs: Jobs, keeper: Keeper, *, is_replica: bool, lasts: bool
) -> AsyncIterator[None]:
    """Only one replica repairs the stores, and reads documents again after an upgrade.

    Only a process that `lasts` takes up transcriptions and syncs: a command would have to wait.
    """

    async def repair() -> None:
        if await stores.is_ours_to_repair():
            await stores.check(library)
            await library.repair()

    async def read_again() -> None:
        if await stores.is_ours_to_repair():
            await reread(library, jobs)

    if not is_replica:  # One that joins others serves at once, and repairs as it goes.
        await library.repair()
    tasks = [
        asyncio.create_task(_every(stores.catalogue.lease_seconds, repair, from_now=is_replica)),
        asyncio.create_task(_every(stores.catalogue.lease_seconds, read_again, from_now=True)),
        # As often as a job renews its lease, so that its end is recorded before that runs out.
        asyncio.create_task(_every(jobs.renewal_seconds, jobs.record_endings)),
    ]
    if lasts:
        for chore in (jobs.resume, keeper.look_around):
            tasks.append(asyncio.create_task(_every(jobs.renewal_seconds, chore, from_now=True)))
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _every(
    seconds: float, chore: Callable[[], Awaitable[None]], *, from_now: bool = False
) -> None:
    await asyncio.sleep(0 if from_now else seconds)
    while True:
        try:
            await chore()
        except PonderError as error:
            _log.warning("The library's upkeep has to wait. %s", error)
        except Exception:
            _log.exception("The library's upkeep failed")
        await asyncio.sleep(seconds)
