"""Sending files and documents to be indexed, a bounded batch at a time."""

import asyncio
import io
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO, TypeVar

from ponder.client.files import Found, document_id
from ponder.client.transport import Client
from ponder.conventions.formats import format_of
from ponder.conventions.readers import Readers, as_field
from ponder.conventions.recordings import belong_together, clock, is_captions, is_recording
from ponder.conventions.runs import raise_if_failed
from ponder.errors import InvalidInput, NotFound, PonderError
from ponder.v1.documents_pb2 import Document
from ponder.v1.files_pb2 import HeldFile
from ponder.v1.http_pb2 import DocumentBatch
from ponder.v1.retrieval_pb2 import FileProgress, IngestOutcome, IngestStatus, Job
from ponder.v1.runs_pb2 import RUN_STATUS_RUNNING

T = TypeVar("T")

BATCH_FILES = 100
BATCH_BYTES = 8 * 2**20  # a larger file goes alone
_CANCELLING_SECONDS = 10
_SLOWNESS = {"picture": 1, "recording": 2}


@dataclass(frozen=True)
class Upload:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    # It was asked for by name, so it is a failure if it is skipped.
    is_named: bool = False


@dataclass(frozen=True)
class Terms:
    """On which files are taken in. `Client.start_ingest` explains them."""

    replace: bool = False
    readers: Readers = None
    moves: Mapping[str, str] = field(default_factory=dict)
    date: str | None = None


@dataclass(frozen=True)
class Progress:
    bytes_done: float
    files_done: int
    under_way: str  # a file's name, or empty
    # If that is being transcribed: how far, as in "12:30 of 45:00".
    transcribed: str = ""


def slowness_of(name: str) -> int:
    """What is slow to read goes last, so that the rest can be asked about meanwhile. That also
    puts captions before their recordings."""
    return _SLOWNESS.get(format_of(name) or "", 0)


def uploads_of(found: Found) -> list[Upload]:
    paths = sorted(found.sizes, key=lambda path: slowness_of(path.name))
    return [
        Upload(document_id(path), found.sizes[path], partial(io.FileIO, path), path in found.named)
        for path in paths
    ]


def failures_of(found: Found) -> list[IngestOutcome]:
    return [_failure(document_id(path), reason) for path, reason in found.problems.items()]


def warnings_of(outcome: IngestOutcome) -> list[str]:
    warnings = [f"{outcome.id}: {warning}" for warning in outcome.warnings.values]
    if outcome.HasField("renamed_from") and outcome.renamed_from == outcome.source:
        warnings.append(f"Another file is at {outcome.source}, so this one is {outcome.id}.")
    return warnings


def name_of(outcome: IngestOutcome) -> str:
    """The file, and the document's id where that is its own."""
    name = outcome.id or outcome.source
    return name if outcome.source in name else f"{outcome.source}, id {name}"


async def upload_files(
    client: Client,
    uploads: Iterable[Upload],
    collection: str,
    terms: Terms,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> AsyncIterator[IngestOutcome]:
    sizes: dict[str, int] = {}
    bytes_done = files_done = 0

    def show(job: Job) -> None:
        reached = sum(sizes.get(file.name, 0) * _share_done(file) for file in job.files)
        done = sum(0 < file.done == file.total for file in job.files)
        file = next((f for f in job.files if f.status == RUN_STATUS_RUNNING), FileProgress())
        times = [file.transcribed_ms, *filter(None, [file.duration_ms])]
        heard = " of ".join(map(clock, times)) if file.HasField("transcribed_ms") else ""
        on_progress(Progress(bytes_done + reached, files_done + done, file.name, heard))

    for batch in _batches(uploads, lambda upload: upload.size):
        sizes = {upload.name: upload.size for upload in batch}
        for outcome in await _index(client, batch, collection, terms, show):
            yield outcome
        bytes_done += sum(upload.size for upload in batch)
        files_done += len(batch)


async def upload_documents(
    client: Client,
    documents: Iterable[Document],
    collection: str,
    readers: Readers,
    date: str | None,
) -> AsyncIterator[IngestOutcome]:
    for batch in _batches(documents, Document.ByteSize):
        job = await client.add_documents(
            DocumentBatch(
                collection=collection, documents=batch, readers=as_field(readers), date=date
            )
        )
        for outcome in job.documents:
            yield outcome


async def drop_files(client: Client, files: Iterable[HeldFile], collection: str) -> int:
    """Counts their documents."""
    dropped = 0
    for file in files:
        with suppress(NotFound):  # By its name, since a folder may have taken the file's place.
            await client.delete_document(file.path, collection)
            dropped += file.document_count
    return dropped


def uncaptioned(uploads: Iterable[Upload], dropped: Iterable[HeldFile]) -> list[Upload]:
    """The recordings whose caption files have been dropped. Sent again, they are transcribed."""
    captions = [file.path for file in dropped if is_captions(file.path)]
    return [each for each in uploads if any(belong_together(each.name, c) for c in captions)]


def _share_done(file: FileProgress) -> float:
    if file.duration_ms and not file.done:
        return min(1, file.transcribed_ms / file.duration_ms)
    return file.done / max(file.total, 1)


def _failure(name: str, reason: str) -> IngestOutcome:
    return IngestOutcome(id=name, status=IngestStatus.INGEST_STATUS_FAILED, error=reason)


def _batches(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for item in items:
        own = size_of(item)
        if batch and (len(batch) == BATCH_FILES or size + own > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += own
    if batch:
        yield batch


async def _index(
    client: Client, batch: list[Upload], collection: str, terms: Terms, show: Callable[[Job], None]
) -> list[IngestOutcome]:
    failures, files = [], []
    with ExitStack() as opened:
        for upload in batch:
            try:
                files.append((upload.name, opened.enter_context(upload.open())))
            except OSError as error:
                failures.append(_failure(upload.name, f"{error.strerror}."))
        if not files:
            return failures
        try:
            job_id = (await client.start_ingest(files, collection, **vars(terms))).id
        except InvalidInput as refusal:  # such as a file too large: other batches may be sound
            return failures + [_failure(name, str(refusal)) for name, _ in files]
    try:
        async for job in client.watch_job(job_id):
            show(job)
    except asyncio.CancelledError:
        # Anything else is soon done, but a transcription could go on for hours.
        if any(is_recording(name) for name, _ in files):
            with suppress(PonderError, TimeoutError):
                await asyncio.wait_for(client.cancel_job(job_id), _CANCELLING_SECONDS)
        raise
    raise_if_failed(job)
    named = {upload.name for upload in batch if upload.is_named}
    for outcome in job.documents:
        if outcome.status == IngestStatus.INGEST_STATUS_SKIPPED and outcome.id in named:
            outcome.status = IngestStatus.INGEST_STATUS_FAILED
    return failures + list(job.documents)
