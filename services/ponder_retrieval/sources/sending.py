"""Gives a source's files to the ordinary ingestion, as the source's own."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence

from ponder.conventions.readers import as_field, readers_of
from ponder.conventions.recordings import is_recording
from ponder.conventions.runs import UNFINISHED, raise_if_failed
from ponder.errors import Cancelled, Overloaded
from ponder.v1.retrieval_pb2 import INGEST_STATUS_ADDED, IngestOptions, IngestOutcome, Job
from ponder.v1.runs_pb2 import RUN_STATUS_CANCELLED, RUN_STATUS_QUEUED
from ponder_retrieval.catalogue.sources import Claim
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.ingesting.uploads import SentFile, Upload

_POLL_SECONDS = 0.2
_BUSY_SECONDS = 2


async def send(
    jobs: Jobs, claim: Claim, files: Sequence[SentFile], *, lasts: bool
) -> dict[str, list[IngestOutcome]]:
    """The outcomes, by the files' names.

    A recording is sent alone. In a process that `lasts`, it is transcribed while the sync goes on.
    """
    source = claim.kept.source
    options = IngestOptions(
        collection=source.collection,
        readers=as_field(readers_of(source)),
        background=lasts and is_recording(files[0].name),
    )
    job = await _started(jobs, claim, Upload(options, files=deque(files)))
    while job.status in UNFINISHED:
        if job.files[0].status == RUN_STATUS_QUEUED and job.files[0].HasField("transcribed_ms"):
            return {files[0].name: [IngestOutcome(status=INGEST_STATUS_ADDED)]}
        await asyncio.sleep(_POLL_SECONDS)
        job = await jobs.get(claim.call, job.id)
    if job.status == RUN_STATUS_CANCELLED:
        raise Cancelled("Its ingestion was cancelled.")
    raise_if_failed(job)
    outcomes = defaultdict(list)
    for outcome in job.documents:
        outcomes[outcome.source].append(outcome)
    return outcomes


async def _started(jobs: Jobs, claim: Claim, upload: Upload) -> Job:
    """Nobody is waiting for a sync, so it can wait for room."""
    while True:
        try:
            return await jobs.take(claim.call, upload)
        except Overloaded:
            if not upload.files:  # It began, and a provider is what is busy.
                raise
            await asyncio.sleep(_BUSY_SECONDS)
