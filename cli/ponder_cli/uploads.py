"""Sending files to be indexed, a bounded batch at a time, behind one progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from ponder.client import Client
from ponder.conventions.formats import path_of
from ponder.errors import InvalidInput, error_with_code
from ponder.v1.retrieval_pb2 import IngestOutcome, IngestStatus, Job
from ponder.v1.runs_pb2 import RUN_STATUS_RUNNING
from ponder_cli.terminal import counted, printable, progress_bar

BATCH_FILES = 100
BATCH_BYTES = 8 * 2**20  # a larger file goes alone
_NAME_WIDTH = 24


@dataclass(frozen=True)
class Upload:
    name: str
    size: int
    open: Callable[[], IO[bytes]]


async def upload_all(
    client: Client,
    uploads: Sequence[Upload],
    collection: str,
    on_outcome: Callable[[IngestOutcome], None],
) -> None:
    with progress_bar() as bar:
        task = bar.add_task("Indexing", total=sum(file.size for file in uploads), detail="")
        sizes = {upload.name: upload.size for upload in uploads}
        bytes_done = files_done = 0

        def show(job: Job) -> None:
            under_way = [file.name for file in job.files if file.status == RUN_STATUS_RUNNING]
            done = files_done + sum(0 < file.done == file.total for file in job.files)
            reached = sum(sizes.get(f.name, 0) * f.done / max(f.total, 1) for f in job.files)
            name = printable(path_of(under_way[0]).name)[:_NAME_WIDTH] if under_way else ""
            detail = f"{done:,} of {counted(len(uploads), 'file')}  {name}"
            bar.update(task, completed=bytes_done + reached, detail=detail)

        for batch in _batches(uploads):
            for outcome in await _index(client, batch, collection, show):
                on_outcome(outcome)
            bytes_done += sum(file.size for file in batch)
            files_done += len(batch)


def failure(name: str, reason: str) -> IngestOutcome:
    return IngestOutcome(id=name, status=IngestStatus.INGEST_STATUS_FAILED, error=reason)


def _batches(uploads: Sequence[Upload]) -> Iterator[list[Upload]]:
    batch: list[Upload] = []
    for upload in uploads:
        size = sum(file.size for file in batch) + upload.size
        if batch and (len(batch) == BATCH_FILES or size > BATCH_BYTES):
            yield batch
            batch = []
        batch.append(upload)
    if batch:
        yield batch


async def _index(
    client: Client, batch: list[Upload], collection: str, show: Callable[[Job], None]
) -> list[IngestOutcome]:
    failures, files = [], []
    with ExitStack() as opened:
        for upload in batch:
            try:
                files.append((upload.name, opened.enter_context(upload.open())))
            except OSError as error:
                failures.append(failure(upload.name, f"{error.strerror}."))
        if not files:
            return failures
        try:
            job_id = (await client.start_ingest(files, collection)).id
        except InvalidInput as refusal:  # such as a file too large: other batches may be sound
            return failures + [failure(name, str(refusal)) for name, _ in files]
    async for job in client.watch_job(job_id):
        show(job)
    if job.HasField("error"):
        raise error_with_code(job.error.code, job.error.message)
    return failures + list(job.documents)
