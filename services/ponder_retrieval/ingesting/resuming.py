"""What becomes of a job that died while it transcribed, and how such a job is shown."""

import uuid
from collections.abc import Sequence

from ponder.conventions.runs import UNFINISHED
from ponder.v1.retrieval_pb2 import INGEST_STATUS_ADDED, Job
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_QUEUED, RUN_STATUS_RUNNING
from ponder_retrieval.catalogue.jobs import INTERRUPTED
from ponder_retrieval.catalogue.records import Held
from ponder_retrieval.ingesting.transcribing import name_of, unheard


def can_go_on(job: Job) -> bool:
    """Whether it was cut off with nothing left to do but transcribe."""
    all_read = all(file.total or file.status == RUN_STATUS_COMPLETED for file in job.files)
    has_outcomes = len(job.documents) == job.total
    return job.error == INTERRUPTED and all_read and has_outcomes and bool(unheard(job))


def revived(job: Job) -> Job:
    job.status = RUN_STATUS_RUNNING
    job.ClearField("error")
    for file in unheard(job):
        file.status = RUN_STATUS_QUEUED
    return job


def job_for(collection: str, awaited: Sequence[Held]) -> Job:
    """In place of one that cannot go on."""
    job = Job(id=uuid.uuid4().hex, collection=collection, total=len(awaited))
    for held in awaited:
        length = held.document.recording.duration_ms
        job.files.add(name=held.id, total=1, transcribed_ms=0, duration_ms=length or None)
        job.documents.add(id=held.id, source=held.document.source, status=INGEST_STATUS_ADDED)
    return revived(job)


def shown(record: Job) -> Job:
    """Without the outcomes that are only noted so that it can go on."""
    job, waiting = Job(), set(map(name_of, unheard(record)))
    job.CopyFrom(record)
    del job.documents[:]
    if job.status not in UNFINISHED:
        job.documents.extend(each for each in record.documents if each.id not in waiting)
    return job
