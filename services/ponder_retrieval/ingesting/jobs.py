"""Runs ingestions as jobs. Their state is in the catalogue, where any replica can read it."""

import asyncio
import logging
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Protocol

from ponder.calls import Call, acting_as
from ponder.conventions.paths import hide_paths
from ponder.conventions.questions import DEFAULT_COLLECTION, checked_name
from ponder.conventions.runs import as_failure, raise_if_failed
from ponder.errors import NotFound, Overloaded, PonderError, Unavailable
from ponder.shares import Asker, is_within_share
from ponder.turns import taking_turns_as
from ponder.v1.retrieval_pb2 import FileProgress, IngestOutcome, IngestRequest, Job
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_QUEUED, RUN_STATUS_RUNNING, Failure
from ponder_retrieval.catalogue.jobs import CANCELLED, INTERRUPTED, fail
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.ingesting.ingestion import Ingestion
from ponder_retrieval.ingesting.resuming import can_go_on, job_for, revived, shown
from ponder_retrieval.ingesting.transcribing import Ears, Transcription, unheard
from ponder_retrieval.ingesting.uploads import Upload
from ponder_retrieval.library import Library
from ponder_retrieval.library.shelf import Shelf

_MAX_RUNNING = 16
"""The ingestion jobs that run at once, before a sender who has an even share is refused."""
_SAVE_SECONDS = 0.5
_RENEWALS_PER_LEASE = 6

_log = logging.getLogger(__name__)


class Work(Protocol):
    outcomes: list[IngestOutcome]

    async def run(self) -> None: ...


class Jobs:
    def __init__(self, library: Library, ears: Ears) -> None:
        self._library = library
        self._ears = ears
        self._catalogue = library.catalogue
        self.renewal_seconds = library.catalogue.lease_seconds / _RENEWALS_PER_LEASE
        self._running: dict[str, asyncio.Task[None]] = {}
        # Of those that hold their uploads. One that only transcribes leaves its place to another.
        self._senders: dict[str, Asker] = {}
        self._cancelled: set[str] = set()
        self._starting = asyncio.Lock()
        # Those whose end the catalogue could not record, as on a full disk.
        self._unrecorded: dict[tuple[str, str], Job] = {}

    async def ingest(self, call: Call, parts: AsyncIterable[IngestRequest]) -> Job:
        self._check_room(Asker(call.organisation, call.user))
        return await self.take(call, await Upload.receive(parts))

    async def take(self, call: Call, upload: Upload) -> Job:
        sender = Asker(call.organisation, call.user)
        job = Job(
            id=uuid.uuid4().hex,
            collection=checked_name(upload.options.collection or DEFAULT_COLLECTION, "collection"),
            status=RUN_STATUS_RUNNING,
            files=[FileProgress(name=file.name, status=RUN_STATUS_QUEUED) for file in upload.files],
        )
        ingestion = Ingestion(self._library, self._ears, call, job, upload)
        (await Shelf.open(self._library, call)).require_open(job.collection)
        await self.record_endings()
        async with self._starting:
            self._check_room(sender)  # Again, since a slow upload holds no place.
            await self._catalogue.start_job(call.organisation, job, call.user)
            self._senders[job.id] = sender
            task = self._launch(call.organisation, job, ingestion)
        if not upload.options.background:
            await task
            if job.error != CANCELLED:
                raise_if_failed(job)
        return shown(job)

    async def get(self, call: Call, job_id: str) -> Job:
        if found := await self._catalogue.job(call.organisation, job_id):
            record, owner = Job(), found[1]
            record.CopyFrom(self._unrecorded.get((call.organisation, job_id), found[0]))
            recordings = self._catalogue.recordings(call.organisation)
            if can_go_on(record) and await recordings.awaited_by(job_id, record.collection):
                revived(record)  # It soon will be.
            job = shown(record)
            if owner == key_of(call.user):
                return job
            if call.role == "admin":
                hide_paths(job)
                return job
        raise NotFound(
            f"There is no job {job_id[:80]!r}. Jobs are forgotten a day after they end; send the "
            "documents again, and those that are indexed will be skipped."
        )

    async def cancel(self, call: Call, job_id: str) -> Job:
        """One that runs in another replica stops at its next write."""
        await self.get(call, job_id)
        await self._catalogue.recordings(call.organisation).cancel(job_id)
        if task := self._running.get(job_id):
            self._cancelled.add(job_id)
            task.cancel()
            await asyncio.wait([task])
        await self._library.tidy(call.organisation)
        return await self.get(call, job_id)

    async def resume(self) -> None:
        """Take up the transcriptions of jobs that have died."""
        for organisation, collection, dead in await self._catalogue.abandoned_transcriptions():
            if dead in self._running:
                continue
            recordings = self._catalogue.recordings(organisation)
            job, owner = await self._catalogue.job(organisation, dead) or (Job(), "")
            if not can_go_on(job):
                job = job_for(collection, await recordings.awaited_by(dead, collection))
            if await recordings.take_up(dead, revived(job), owner, self._catalogue.lease_seconds):
                self._launch(organisation, job, None)

    async def record_endings(self) -> None:
        """Try again with those that the catalogue could not take."""
        for (organisation, _), job in list(self._unrecorded.items()):
            await self._record_ending(organisation, job)

    async def close(self, grace_seconds: float) -> None:
        uploading = [self._running[job_id] for job_id in self._senders]
        if uploading and grace_seconds:
            await asyncio.wait(uploading, timeout=grace_seconds)
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def _launch(self, organisation: str, job: Job, work: Work | None) -> asyncio.Task[None]:
        def forget(_: object) -> None:
            del self._running[job.id]
            self._senders.pop(job.id, None)
            self._cancelled.discard(job.id)

        with taking_turns_as(self._senders.get(job.id, Asker(organisation, "")), job.id):
            task = self._running[job.id] = asyncio.create_task(self.run(organisation, job, work))
        task.add_done_callback(forget)
        return task

    def _check_room(self, sender: Asker) -> None:
        running = Counter(self._senders.values())
        if running.total() >= _MAX_RUNNING and not is_within_share(sender, running, _MAX_RUNNING):
            raise Overloaded(
                "Too many ingestions are running, and you have your share of them. Try again when "
                "one has ended."
            )

    async def run(self, organisation: str, job: Job, work: Work | None) -> None:
        """Holds the lease of a job that has been started, and records how it ends."""
        saving = asyncio.create_task(self._keep_saving(organisation, job))
        failure: Failure | None = INTERRUPTED
        try:
            try:
                if work:
                    await work.run()
            finally:
                job.documents.extend(work.outcomes if work else [])
            self._senders.pop(job.id, None)
            if unheard(job):
                await self._catalogue.save_job(organisation, job)
            with acting_as(Call(organisation)):  # Without the upload's deadline.
                await Transcription(self._library, self._ears, organisation, job).run()
            failure = None
        except asyncio.CancelledError:
            if job.id not in self._cancelled:
                if unheard(job):
                    with suppress(Unavailable):
                        await self._catalogue.recordings(organisation).excuse(job.id)
                raise
            failure = CANCELLED
        except Exception as error:
            failure = _failure(error)
        finally:
            saving.cancel()
            job.status = RUN_STATUS_COMPLETED
            if failure:
                fail(job, failure)
            await self._record_ending(organisation, job)
            if failure:
                await self._library.tidy(organisation)

    async def _keep_saving(self, organisation: str, job: Job) -> None:
        """As it moves, and to show that it is alive."""
        saved, saved_at = job.SerializeToString(), time.monotonic()
        while True:
            await asyncio.sleep(min(_SAVE_SECONDS, self.renewal_seconds))
            state, now = job.SerializeToString(), time.monotonic()
            if state != saved or now > saved_at + self.renewal_seconds:
                with suppress(Unavailable):
                    await self._catalogue.save_job(organisation, job)
                    saved, saved_at = state, now

    async def _record_ending(self, organisation: str, job: Job) -> None:
        try:
            await asyncio.shield(self._catalogue.save_job(organisation, job))
        except Unavailable:
            self._unrecorded[organisation, job.id] = job
        else:
            self._unrecorded.pop((organisation, job.id), None)


def _failure(error: Exception) -> Failure:
    if not isinstance(error, PonderError):
        _log.error("An ingestion failed", exc_info=error)
        error = PonderError("The ingestion failed. The server's log has the cause.")
    return as_failure(error)
