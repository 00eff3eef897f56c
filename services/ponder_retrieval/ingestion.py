"""Ingestion as jobs, whose progress can be read while they run."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterable, Iterator
from dataclasses import dataclass, field

from ponder.errors import InvalidInput, NotFound, Overloaded, PonderError
from ponder.questions import DEFAULT_COLLECTION, checked_name
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2 import IngestOptions, IngestOutcome, IngestRequest, Job
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_FAILED, RUN_STATUS_RUNNING, Failure
from ponder_retrieval.library import Library
from ponder_retrieval.reading import Read, checked, failure, read_file

MAX_UPLOAD_BYTES = 512 * 2**20
_MAX_RUNNING_JOBS = 16
_KEEP_ENDED_SECONDS = 3600
# A commit for every few seconds of embedding: steady progress, and little time spent syncing.
_BATCH_CHARACTERS = 60_000

_log = logging.getLogger(__name__)


@dataclass
class Upload:
    options: IngestOptions = field(default_factory=IngestOptions)
    documents: list[Document] = field(default_factory=list)
    files: list[tuple[str, bytearray]] = field(default_factory=list)

    @classmethod
    async def receive(cls, parts: AsyncIterable[IngestRequest]) -> "Upload":
        upload, size = cls(), 0
        async for part in parts:
            size += part.ByteSize()
            if size > MAX_UPLOAD_BYTES:
                raise InvalidInput(
                    f"The upload is over {MAX_UPLOAD_BYTES >> 20} MiB. Send it in smaller parts."
                )
            match part.WhichOneof("part"):
                case "options":
                    upload.options = part.options
                case "document":
                    upload.documents.append(part.document)
                case "file_name":
                    upload.files.append((part.file_name, bytearray()))
                case "file_content" if upload.files:
                    upload.files[-1][1].extend(part.file_content)
                case _:
                    raise InvalidInput("Send a file's name before its content.", field="file_name")
        if not upload.documents and not upload.files:
            raise InvalidInput("Send at least one document or file.", field="documents")
        return upload

    def read(self) -> list[Read]:
        found = [checked(document) for document in self.documents]
        for name, content in self.files:
            found += read_file(name, bytes(content))
        return list(_without_clashes(found))


class Jobs:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._jobs: dict[tuple[str, str], Job] = {}
        self._running: set[asyncio.Task[None]] = set()

    async def ingest(self, organisation: str, parts: AsyncIterable[IngestRequest]) -> Job:
        if len(self._running) >= _MAX_RUNNING_JOBS:
            raise Overloaded("Too many ingestions are running. Try again when one has ended.")
        upload = await Upload.receive(parts)
        collection = checked_name(upload.options.collection or DEFAULT_COLLECTION, "collection")
        job = Job(id=uuid.uuid4().hex, collection=collection, status=RUN_STATUS_RUNNING)
        if not upload.options.background:
            await self._index(organisation, upload, job)
            return job
        self._jobs[organisation, job.id] = job
        task = asyncio.create_task(self._index_in_background(organisation, upload, job))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return job

    def get(self, organisation: str, job_id: str) -> Job:
        if (organisation, job_id) not in self._jobs:
            raise NotFound(
                f"There is no job {job_id!r}. Jobs are forgotten an hour after they end, and at a "
                "restart; send the documents again, and those that are indexed will be skipped."
            )
        return self._jobs[organisation, job_id]

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _index(self, organisation: str, upload: Upload, job: Job) -> None:
        found = await asyncio.to_thread(upload.read)
        job.total = len(found)
        outcomes: list[IngestOutcome] = []
        try:
            for batch in _batches(found):
                documents = [item for item in batch if isinstance(item, Document)]
                stored = iter(await self._library.put(organisation, job.collection, documents))
                outcomes += [next(stored) if isinstance(i, Document) else i for i in batch]
                job.done = len(outcomes)
        finally:
            job.documents.extend(outcomes)
        job.status = RUN_STATUS_COMPLETED

    async def _index_in_background(self, organisation: str, upload: Upload, job: Job) -> None:
        try:
            await self._index(organisation, upload, job)
        except Exception as error:
            if not isinstance(error, PonderError):
                _log.exception("An ingestion failed")
                error = PonderError("The ingestion failed. The server's log has the cause.")
            job.status = RUN_STATUS_FAILED
            job.error.CopyFrom(
                Failure(code=error.code, message=str(error), retryable=error.retryable)
            )
        asyncio.get_running_loop().call_later(
            _KEEP_ENDED_SECONDS, self._jobs.pop, (organisation, job.id)
        )


def _without_clashes(found: list[Read]) -> Iterator[Read]:
    """Two different documents with one id are a mistake: neither may silently erase the other."""
    seen: dict[str, Document] = {}
    for item in found:
        if not isinstance(item, Document) or seen.setdefault(item.id, item) is item:
            yield item
        elif seen[item.id] != item:
            reason = "An earlier document in this upload has the same id. Give it its own."
            yield failure(item.id, item.source, reason)


def _batches(found: list[Read]) -> Iterator[list[Read]]:
    batch: list[Read] = []
    size = 0
    for item in found:
        batch.append(item)
        size += item.ByteSize()
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
