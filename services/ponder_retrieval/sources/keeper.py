"""Syncs each source when it is due. Every replica has a keeper, and a lease says which one does."""

import asyncio
import contextvars
import logging
import time
import traceback
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ponder.calls import acting_as
from ponder.errors import FailedPrecondition, PonderError, Unavailable
from ponder.settings import Settings
from ponder.v1.sources_pb2 import SOURCE_KIND_FOLDER
from ponder_retrieval.catalogue.sources import Claim, KeptSource
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.library import Library
from ponder_retrieval.sources import kinds
from ponder_retrieval.sources.connector import Visit, reason_of
from ponder_retrieval.sources.reach import Reach
from ponder_retrieval.sources.sealing import unsealed, without
from ponder_retrieval.sources.syncing import Syncing

if TYPE_CHECKING:
    from ponder_retrieval.sources.watching import Watch

_AT_ONCE_FOR_AN_ORGANISATION = 4
_RETRY_SECONDS = 300

_log = logging.getLogger(__name__)

Key = tuple[str, str]  # an organisation, and a source's id


class Keeper:
    """In a process that does not last, it syncs only what it is asked to, and watches nothing."""

    def __init__(self, settings: Settings, library: Library, jobs: Jobs, *, lasts: bool) -> None:
        self._settings, self._library, self._jobs, self._lasts = settings, library, jobs, lasts
        self._held = library.catalogue.sources
        self._tasks: set[asyncio.Task[None]] = set()
        self._turns: defaultdict[Key, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._queued: set[Key] = set()
        self._room: defaultdict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, _AT_ONCE_FOR_AN_ORGANISATION)
        )
        self._under_way: dict[Key, Syncing] = {}
        self._watches: dict[Key, Watch] = {}
        self._is_closed = False

    def visit_to(self, kept: KeptSource) -> Visit:
        return Visit(kept.source, unsealed(self._settings, kept), self.reach_of(kept))

    def reach_of(self, kept: KeptSource) -> Reach:
        """Replicas have no one machine, and so no owner."""
        is_owners = kept.is_owners and self._settings.ponder_weaviate_url is None
        return Reach(self._settings, kept.organisation, is_owners)

    async def look_around(self) -> None:
        """For syncs that are due or were abandoned, and for folders to start or stop watching."""
        folders = {}
        for kept, is_due in await self._held.everyones():
            if is_due:
                self.wake(kept.organisation, kept.source.id)
            if kept.source.kind == SOURCE_KIND_FOLDER:
                folders[kept.organisation, kept.source.id] = kept
        for key in self._watches.keys() - folders.keys():
            self._watches.pop(key).stop()
        for kept in folders.values():
            self.watch(kept)

    def watch(self, kept: KeptSource) -> None:
        key = kept.organisation, kept.source.id
        if self._lasts and kept.source.kind == SOURCE_KIND_FOLDER and key not in self._watches:
            from ponder_retrieval.sources.watching import Watch

            call_soon = asyncio.get_running_loop().call_soon_threadsafe
            on_change = partial(call_soon, lambda: self._start(self._hurry(*key)))
            self._watches[key] = Watch(Path(kept.source.address), self.reach_of(kept), on_change)

    def wake(self, organisation: str, source_id: str) -> None:
        """Sync it, if it is due by the time that its turn comes."""
        if (organisation, source_id) not in self._queued:
            self._queued.add((organisation, source_id))
            self._start(self._take_a_turn(organisation, source_id))

    async def aclose(self) -> None:
        self._is_closed = True
        for watch in self._watches.values():
            watch.stop()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for watch in self._watches.values():
            await asyncio.to_thread(watch.join)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        """Apart from the request that led to it, and from that request's deadline."""

        def forget(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                cause = None if isinstance(error, PonderError) else error
                _log.warning("A source's sync has to wait. %s", error, exc_info=cause)

        if self._is_closed:
            return work.close()
        self._tasks.add(task := asyncio.create_task(work, context=contextvars.Context()))
        return task.add_done_callback(forget)

    async def _hurry(self, organisation: str, source_id: str) -> None:
        if syncing := self._under_way.get((organisation, source_id)):
            syncing.is_behind = True
        await self._held.make_due(organisation, source_id, drop_missing=False)
        self.wake(organisation, source_id)

    async def _take_a_turn(self, organisation: str, source_id: str) -> None:
        async with self._turns[organisation, source_id], self._room[organisation]:
            self._queued.discard((organisation, source_id))
            seconds = self._library.catalogue.lease_seconds
            if claim := await self._held.claim(organisation, source_id, seconds):
                await self._hold(claim)
                self.wake(organisation, source_id)  # Another replica may have been asked meanwhile.
                pause = claim.kept.source.interval_seconds
                # The next look around would come too late for so short a pause.
                if self._lasts and pause < self._jobs.renewal_seconds:
                    asyncio.get_running_loop().call_later(pause, self.wake, organisation, source_id)

    async def _hold(self, claim: Claim) -> None:
        """Renews the lease for as long as the sync takes, and stops the sync if that is lost."""
        key = claim.kept.organisation, claim.kept.source.id
        syncing = self._under_way[key] = Syncing(
            self._library, self._jobs, claim, lasts=self._lasts
        )
        work = asyncio.create_task(self._sync(claim, syncing))
        try:
            while not (await asyncio.wait([work], timeout=self._jobs.renewal_seconds))[0]:
                with suppress(Unavailable):
                    if not await self._held.renew(claim, self._library.catalogue.lease_seconds):
                        return
        finally:
            del self._under_way[key]
            work.cancel()
            await asyncio.wait([work])
            sync, seconds = syncing.sync, claim.kept.source.interval_seconds
            sync.ended_at.GetCurrentTime()
            due_at = time.time() + (min(seconds, _RETRY_SECONDS) if sync.error else seconds)
            if work.cancelled():
                await self._held.release(claim, None, "", due_at=0)
            else:
                await self._held.release(claim, sync, syncing.mark, due_at)

    async def _sync(self, claim: Claim, syncing: Syncing) -> None:
        try:
            with acting_as(claim.call):
                visit = self.visit_to(claim.kept)
                async with explaining(visit), await kinds.connect(visit) as connector:
                    await syncing.run(connector, visit.credentials)
        except PonderError as error:
            syncing.sync.error = str(error)
            _log.info("The source %s could not be synced. %s", claim.kept.source.id, error)


@asynccontextmanager
async def explaining(visit: Visit) -> AsyncIterator[None]:
    """Each kind's library has errors of its own, and any of them may repeat the credentials."""
    try:
        yield
    except Exception as error:
        _log.debug("%s", without(visit.credentials, traceback.format_exc()))
        cause: BaseException | None = error
        while cause and not isinstance(cause, PonderError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, PonderError) and not isinstance(cause, Unavailable):
            raise type(cause)(without(visit.credentials, str(cause)), field=cause.field) from None
        said = str(cause) if cause else f"The source cannot be read: {reason_of(error)}"
        # It is the source that is out of reach, and a caller must not take that for Ponder.
        raise FailedPrecondition(without(visit.credentials, said)) from None
