"""One job's work: reads what was sent, skips what is known, and writes the rest in batches."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version

from ponder.conventions.formats import why_too_large
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_FAILED, RUN_STATUS_RUNNING
from ponder_retrieval.catalogue import Edition, File
from ponder_retrieval.ingesting.uploads import SentFile, Upload
from ponder_retrieval.library import Embedded, Library
from ponder_retrieval.reading import Read, checked, failure, read_file

# A commit for every second or two of embedding: steady progress, and little time spent syncing.
_BATCH_CHARACTERS = 120_000
_BATCH_FILE_BYTES = 32 * 2**20
# Another release may read the same bytes better.
_RELEASE = version("ponder").encode()


@dataclass
class _Batch:
    editions: list[Edition] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    outcomes: list[tuple[pb.IngestOutcome, pb.FileProgress]] = field(default_factory=list)
    characters: int = 0

    def is_full(self) -> bool:
        return (
            self.characters >= _BATCH_CHARACTERS
            or sum(len(file.content) for file in self.files) >= _BATCH_FILE_BYTES
        )


class Ingestion:
    """Keeps `job` up to date. One batch is read while those before it are embedded and written."""

    def __init__(self, library: Library, organisation: str, job: pb.Job) -> None:
        # Of what is durable.
        self.outcomes: list[pb.IngestOutcome] = []
        self._library = library
        self._organisation = organisation
        self._job = job
        self._batch = _Batch()
        self._embedding: set[asyncio.Task[list[Embedded]]] = set()
        self._writing: asyncio.Task[None] | None = None
        self._file_digests: dict[str, str] = {}
        self._versions: dict[str, str] = {}

    async def run(self, upload: Upload) -> None:
        try:
            found = await asyncio.to_thread(lambda: [checked(d) for d in upload.documents])
            await self._add(found, pb.FileProgress(), whole=False)
            for progress in self._job.files:
                await self._add_file(upload.files.popleft(), progress)
                if self._batch.is_full():
                    await self._flush()
            await self._flush()
            await self._written()
        finally:
            for embedding in self._embedding:
                embedding.cancel()
            await asyncio.gather(*self._embedding, return_exceptions=True)
            # A write that outlived its job could add entries that nothing would ever remove.
            if self._writing:
                await asyncio.gather(self._written(), return_exceptions=True)

    async def _add_file(self, sent: SentFile, progress: pb.FileProgress) -> None:
        name, progress.status = sent.name, RUN_STATUS_RUNNING
        content = await asyncio.to_thread(sent.take_content)
        digest = await asyncio.to_thread(_digest, _RELEASE, content)
        if name in self._file_digests:
            again = self._file_digests[name] == digest
            reason = "An earlier file in this upload has the same name. Name each with its folder."
            return self._report([] if again else [failure(name, name, reason)], progress)
        self._file_digests[name] = digest

        catalogue = self._library.catalogue
        recorded, held = await catalogue.file(self._organisation, self._job.collection, name)
        if recorded == digest and not any(document.id in self._versions for document in held):
            self._versions.update((document.id, "") for document in held)
            return self._report([_outcome(d, pb.INGEST_STATUS_UNCHANGED) for d in held], progress)

        found: list[Read] = [failure(name, name, why_too_large(sent.size) or "")]
        if not why_too_large(sent.size):
            found = await asyncio.to_thread(lambda: list(read_file(name, content)))
        if not any(isinstance(item, Document) for item in found):
            failures = [item for item in found if isinstance(item, pb.IngestOutcome)]
            if held and failures:
                failures[-1].error += " Its earlier version stays indexed."
            return self._report(failures, progress)

        versions = await self._add(found, progress, whole=bool(held))
        sound, original = len(versions) == len(found), content if name in versions else b""
        self._batch.files.append(File(name, digest if sound else None, versions, original))
        return None

    async def _add(
        self, found: Sequence[Read], progress: pb.FileProgress, *, whole: bool
    ) -> dict[str, str]:
        """Gives the documents' versions. `whole` keeps them in one batch, to replace a file."""
        self._expect(len(found), progress)
        ids = [item.id for item in found if isinstance(item, Document)]
        known = await self._library.catalogue.versions(
            self._organisation, self._job.collection, ids
        )
        versions: dict[str, str] = {}
        waiting = list(reversed(found))

        def fill_batch() -> list[pb.IngestOutcome]:
            outcomes: list[pb.IngestOutcome] = []
            while waiting and (whole or not outcomes or not self._batch.is_full()):
                item = waiting.pop()
                if isinstance(item, Document):
                    item = self._add_document(item, progress.name or None, known)
                if item.status != pb.INGEST_STATUS_FAILED:
                    versions[item.id] = self._versions[item.id]
                outcomes.append(item)
            return outcomes

        while waiting:
            outcomes = await asyncio.to_thread(fill_batch)
            self._batch.outcomes += [(outcome, progress) for outcome in outcomes]
            if waiting:
                await self._flush()
        return versions

    def _add_document(
        self, document: Document, file: str | None, known: dict[str, tuple[str, int]]
    ) -> pb.IngestOutcome:
        document.collection = self._job.collection
        version = _digest(document.SerializeToString(deterministic=True))
        held, document.passage_count = known.get(document.id, ("", 0))
        repeated = document.id in self._versions
        if self._versions.setdefault(document.id, version) != version:
            # Neither may silently erase the other.
            reason = "An earlier document in this upload has the same id. Give it its own."
            return failure(document.id, document.source, reason)
        if repeated or held == version:
            return _outcome(document, pb.INGEST_STATUS_UNCHANGED)
        self._batch.editions.append(self._library.edition(document, version, file))
        self._batch.characters += len(document.text)
        return _outcome(document, pb.INGEST_STATUS_REPLACED if held else pb.INGEST_STATUS_ADDED)

    def _expect(self, documents: int, progress: pb.FileProgress) -> None:
        progress.total = documents
        self._job.total += documents

    def _report(self, outcomes: Sequence[pb.IngestOutcome], progress: pb.FileProgress) -> None:
        """Of a file that needs no write."""
        self._expect(len(outcomes), progress)
        self._batch.outcomes += [(outcome, progress) for outcome in outcomes]
        failed = any(outcome.status == pb.INGEST_STATUS_FAILED for outcome in outcomes)
        progress.status = RUN_STATUS_FAILED if failed else RUN_STATUS_COMPLETED

    async def _flush(self) -> None:
        batch, self._batch = self._batch, _Batch()
        # Queued before the last batch is done, so that the embedder is never left idle.
        embedding = asyncio.create_task(self._library.embed(batch.editions))
        self._embedding.add(embedding)
        await self._written()
        self._writing = asyncio.create_task(self._write(batch, embedding))

    async def _written(self) -> None:
        if self._writing:
            await asyncio.shield(self._writing)

    async def _write(self, batch: _Batch, embedding: asyncio.Task[list[Embedded]]) -> None:
        embedded = await embedding
        self._embedding.discard(embedding)
        deleted: set[str] = set()
        if batch.editions or batch.files:
            deleted = await self._library.put(
                self._organisation, self._job.id, batch.editions, embedded, batch.files
            )
        for outcome, progress in batch.outcomes:
            if outcome.id in deleted and outcome.status != pb.INGEST_STATUS_FAILED:
                outcome.status, outcome.passages = pb.INGEST_STATUS_DELETED, 0
            self.outcomes.append(outcome)
            progress.done += 1
            if progress.done == progress.total and progress.status == RUN_STATUS_RUNNING:
                progress.status = RUN_STATUS_COMPLETED
        self._job.done = len(self.outcomes)


def _outcome(document: Document, status: pb.IngestStatus.ValueType) -> pb.IngestOutcome:
    return pb.IngestOutcome(
        id=document.id,
        status=status,
        passages=document.passage_count,
        source=document.source or None,
        warnings=document.warnings if document.warnings.values else None,
    )


def _digest(*contents: bytes) -> str:
    digest = hashlib.blake2b(digest_size=12)
    for content in contents:
        digest.update(content)
    return digest.hexdigest()
