"""One job's work: reads what was sent, skips what is known, and writes the rest in batches."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from ponder.calls import Call
from ponder.conventions.readers import Readers, admits, as_field, readers_of, within
from ponder.conventions.recordings import is_recording
from ponder.folders.credentials import (
    HOLDS_CREDENTIALS,
    holds_credentials,
    is_named_for_credentials,
)
from ponder.threads import in_its_own_thread
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import DATE_SOURCE_CALLER, Document
from ponder.v1.runs_pb2 import (
    RUN_STATUS_COMPLETED,
    RUN_STATUS_FAILED,
    RUN_STATUS_QUEUED,
    RUN_STATUS_RUNNING,
)
from ponder_retrieval.catalogue.records import (
    Arrival,
    Edition,
    File,
    Held,
    NewReaders,
    Switched,
    is_source,
)
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.ingesting.files import FileReading, Origin
from ponder_retrieval.ingesting.transcribing import Ears, Transcription
from ponder_retrieval.ingesting.uploads import SentFile, Upload
from ponder_retrieval.library import Embedded, Library
from ponder_retrieval.library.versions import digest_of, version_of
from ponder_retrieval.reading import NO_WORDS, Read, abilities, checked, failure, skipped
from ponder_retrieval.reading.dating import give_date
from ponder_retrieval.tables.building import tables_of

# A commit for every second or two of embedding: steady progress, and little time spent syncing.
_BATCH_CHARACTERS = 120_000
_BATCH_FILE_BYTES = 32 * 2**20
_NOT_THEIRS = "You may not use this id here. Give it another, or ask an admin."
_A_SOURCES = "A source keeps this document current, so it cannot be replaced. See `ponder sources`."


@dataclass
class _Batch:
    editions: list[Edition] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    outcomes: list[tuple[pb.IngestOutcome, pb.FileProgress]] = field(default_factory=list)
    new_readers: list[NewReaders] = field(default_factory=list)
    characters: int = 0

    def is_full(self) -> bool:
        return (
            self.characters >= _BATCH_CHARACTERS
            or sum(len(each) for file in self.files for each in file.originals.values())
            >= _BATCH_FILE_BYTES
        )


class Ingestion:
    """Keeps `job` up to date. One batch is read while those before it are embedded and written."""

    def __init__(
        self, library: Library, ears: Ears, call: Call, job: pb.Job, upload: Upload
    ) -> None:
        # Of what is durable.
        self.outcomes: list[pb.IngestOutcome] = []
        self._library = library
        self._catalogue = library.catalogue
        self._transcription = Transcription(library, ears, call.organisation, job)
        self._call = call
        self._job = job
        self._upload = upload
        self._readers = readers_of(upload.options)
        self._batch = _Batch()
        self._embedding: set[asyncio.Task[list[Embedded]]] = set()
        self._writing: asyncio.Task[None] | None = None
        self._files_seen: set[str] = set()
        self._versions: dict[str, str] = {}

    async def run(self) -> None:
        upload = self._upload
        try:
            found = await in_its_own_thread(lambda: [checked(d) for d in upload.documents])
            await self._add(found, pb.FileProgress(), Origin())
            for name, progress in zip(await self._place_files(), self._job.files, strict=True):
                with closing(upload.files.popleft()) as sent:
                    await self._add_file(sent, name, progress)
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

    async def _place_files(self) -> list[str]:
        sets_readers, options = self._readers is not None, self._upload.options
        arrivals = [Arrival(f.name, f.fingerprint, sets_readers) for f in self._upload.files]
        if not arrivals:
            return []
        return await self._catalogue.place_files(
            self._call, self._job.id, arrivals, replace=options.replace
        )

    async def _add_file(self, sent: SentFile, name: str, progress: pb.FileProgress) -> None:
        progress.status = RUN_STATUS_RUNNING
        content = await asyncio.to_thread(sent.take_content)
        if name in self._files_seen:  # The very same again.
            return self._report([], progress)
        self._files_seen.add(name)
        if self._upload.options.skip_credentials and await _holds_credentials(sent.name, content):
            return self._report([skipped(sent.name, sent.name, HOLDS_CREDENTIALS)], progress)
        if name != sent.name:
            progress.kept_as = name

        call, collection = self._call, self._job.collection
        is_spoken = is_recording(sent.name)
        digest = "" if is_spoken else await asyncio.to_thread(digest_of, abilities(), content)
        recorded, held = await self._catalogue.file(call.organisation, collection, name)
        if recorded == digest and not held:
            return self._report([skipped(name, sent.name, NO_WORDS)], progress)
        if recorded == digest and self._are_settled(held):
            self._versions.update((each.id, "") for each in held)
            unchanged = [_outcome(each.document, pb.INGEST_STATUS_UNCHANGED) for each in held]
            return self._report(unchanged, progress)

        reading = FileReading(self._catalogue, call, self._job.id, collection, sent, name, held)
        if is_spoken:
            if any(each.fingerprint != sent.fingerprint for each in held):
                await self._flush()  # It is heard now, and what came before need not wait.
                await self._written()
            found = [await reading.read_recording(self._transcription, progress)]
        else:
            found = await reading.read(content)
        for item in found if sent.url else ():
            if isinstance(item, Document):
                item.url = sent.url
        unread = [item for item in found if isinstance(item, pb.IngestOutcome)]
        failures = [item for item in unread if item.status == pb.INGEST_STATUS_FAILED]
        if len(unread) == len(found):
            if held:
                unread[-1].error += " Its earlier version stays indexed."
            elif unread == [skipped(name, sent.name, NO_WORDS)]:  # That was slow to find out.
                self._batch.files.append(File(name, digest, {}, {}))
            return self._report(unread, progress)
        if held and failures and not reading.has_members():
            failures[-1].error += " Until it is mended, the file loses none of its documents."

        origin = await reading.origin(found)
        awaited = reading.awaited(found[0], origin, progress) if is_spoken else None
        versions = await self._add(found, progress, origin)
        all_taken = len(versions) + len(unread) == len(found)
        spared = reading.last_good_versions(failures) if reading.has_members() else {}
        self._batch.files.append(
            File(
                name,
                digest if digest and all_taken and not failures else None,
                spared | versions,
                {key: original for key, original in reading.originals.items() if key in versions},
                fingerprint=sent.fingerprint,
                damaged=not all_taken or bool(failures and not reading.has_members()),
                moved=(origin.moved_from, sent.name) if origin.moved_from else None,
                awaited=awaited if all_taken else None,
            )
        )
        return None

    def _are_settled(self, held: Sequence[Held]) -> bool:
        """Whether the documents of a file that has not changed need nothing else either."""
        if self._readers is not None or self._upload.options.date:
            return False
        return all(
            each.id not in self._versions
            and admits(each.readers, self._call)
            and each.fingerprint
            and (each.owner or not self._call.user)
            and (each.owner == self._call.user or not is_source(self._call.user))
            for each in held
        )

    async def _add(
        self, found: Sequence[Read], progress: pb.FileProgress, origin: Origin
    ) -> dict[str, str]:
        """Gives the documents' versions."""
        self._expect(len(found), progress)
        ids = [item.id for item in found if isinstance(item, Document)]
        known = await self._catalogue.by_id(self._call.organisation, self._job.collection, ids)
        versions: dict[str, str] = {}
        waiting = list(reversed(found))

        def fill_batch() -> list[pb.IngestOutcome]:
            outcomes: list[pb.IngestOutcome] = []
            while waiting and (origin.all_at_once or not outcomes or not self._batch.is_full()):
                item = waiting.pop()
                if isinstance(item, Document):
                    item = self._add_document(item, known.get(item.id), origin)
                if not item.HasField("error"):
                    versions[item.id] = self._versions[item.id]
                outcomes.append(item)
            return outcomes

        while waiting:
            outcomes = await in_its_own_thread(fill_batch)
            self._batch.outcomes += [(outcome, progress) for outcome in outcomes]
            if waiting:
                await self._flush()
        return versions

    def _add_document(
        self, document: Document, held: Held | None, origin: Origin
    ) -> pb.IngestOutcome:
        moved = origin.predecessors.get(document.id)
        before = moved or held
        inherited = before.readers if before else origin.readers
        given = readers_of(document)
        if given is None and not is_source(self._call.user):
            given = self._readers
        document.collection = self._job.collection
        document.ClearField("readers")
        if day := self._given_date(before, origin):
            give_date(document, day)
        version = version_of(document)
        if held and not held.yields_to(self._call, origin.file):
            # Sending one's own again, as after a failure, tells and changes nothing.
            same = held.version == version and given in (None, held.readers)
            is_seen = is_source(held.owner) and admits(held.readers, self._call)
            if not (same and (is_seen or held.owner == key_of(self._call.user))):
                return failure(document.id, document.source, _A_SOURCES if is_seen else _NOT_THEIRS)
        if given is None and not (held and held.version == version):
            given = origin.narrowest.get(document.id)
        if is_source(self._call.user):
            given = self._within_the_sources(given, inherited, before)
        document.MergeFrom(Document(readers=as_field(given)))
        document.passage_count = held.document.passage_count if held else 0
        repeated = document.id in self._versions
        if self._versions.setdefault(document.id, version) != version:
            # Neither may silently erase the other.
            reason = "An earlier document in this upload has the same id. Give it its own."
            return failure(document.id, document.source, reason)
        if repeated or (held and held.version == version):
            if repeated or not held or given in (None, held.readers):
                return _outcome(document, pb.INGEST_STATUS_UNCHANGED)
            self._batch.new_readers.append(NewReaders(document.id, given))
            return _outcome(document, pb.INGEST_STATUS_REPLACED)
        if document.id in origin.spared:
            reason = "Its line may have shifted, so it waits until the file is mended."
            return failure(document.id, document.source, reason)

        edition = replace(
            self._library.edition(document, version),
            file=origin.file,
            readers=inherited if given is None else given,
            succeeds=moved.id if moved else None,
            tables=tables_of(document),
        )
        if before and origin.fingerprint and before.fingerprint == origin.fingerprint:
            document.updated_at.CopyFrom(before.document.updated_at)
        self._batch.editions.append(edition)
        self._batch.characters += len(document.text)
        if before:
            return _outcome(
                document, pb.INGEST_STATUS_MOVED if moved else pb.INGEST_STATUS_REPLACED
            )
        return _outcome(document, pb.INGEST_STATUS_ADDED, origin.renamed.get(document.id))

    def _within_the_sources(
        self, given: Readers, inherited: Readers, before: Held | None
    ) -> Readers:
        """A source's readers only ever narrow a document's, and an edit undoes no later choice."""
        is_kept = given is None and before and before.owner == self._call.user
        if is_kept or self._readers is None:
            return given
        return within(inherited if given is None else given, self._readers)

    def _given_date(self, before: Held | None, origin: Origin) -> str:
        """A file keeps one for as long as its bytes stay the same, even if it moves."""
        if self._upload.options.date or not (before and origin.fingerprint):
            return self._upload.options.date
        is_given = before.document.date_source == DATE_SOURCE_CALLER
        return before.document.date if is_given and before.fingerprint == origin.fingerprint else ""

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
        embedding = asyncio.create_task(
            self._library.embed(self._call.organisation, batch.editions)
        )
        self._embedding.add(embedding)
        await self._written()
        self._writing = asyncio.create_task(self._write(batch, embedding))

    async def _written(self) -> None:
        if self._writing:
            await asyncio.shield(self._writing)

    async def _write(self, batch: _Batch, embedding: asyncio.Task[list[Embedded]]) -> None:
        embedded = await embedding
        self._embedding.discard(embedding)
        left_out = Switched(set(), set())
        if batch.editions or batch.files or batch.new_readers:
            left_out = await self._library.put(
                self._call, self._job.id, batch.editions, embedded, batch.files, batch.new_readers
            )
        for outcome, progress in batch.outcomes:
            if outcome.id in left_out.refused:
                outcome.CopyFrom(failure(outcome.id, outcome.source, _NOT_THEIRS))
            if outcome.id in left_out.deleted and outcome.status != pb.INGEST_STATUS_FAILED:
                outcome.status, outcome.passages = pb.INGEST_STATUS_DELETED, 0
            self.outcomes.append(outcome)
            is_kept = outcome.status not in (pb.INGEST_STATUS_FAILED, pb.INGEST_STATUS_DELETED)
            if is_kept and progress.HasField("transcribed_ms"):
                progress.status = RUN_STATUS_QUEUED
                continue
            self._job.done += 1
            progress.done += 1
            if progress.done == progress.total and progress.status == RUN_STATUS_RUNNING:
                progress.status = RUN_STATUS_COMPLETED


async def _holds_credentials(name: str, content: bytes) -> bool:
    return is_named_for_credentials(name) or await asyncio.to_thread(
        holds_credentials, name, content
    )


def _outcome(
    document: Document, status: pb.IngestStatus.ValueType, renamed_from: str | None = None
) -> pb.IngestOutcome:
    return pb.IngestOutcome(
        id=document.id,
        status=status,
        renamed_from=renamed_from,
        passages=document.passage_count,
        source=document.source or None,
        warnings=document.warnings if document.warnings.values else None,
    )
