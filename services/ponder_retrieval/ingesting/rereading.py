"""After an upgrade, reads the documents that are held again, from the files that were kept.

It goes a few at a time, so that it carries on after a restart and never holds up a purge for long.
"""

import logging
import uuid

from ponder.conventions.runs import raise_if_failed
from ponder.threads import in_the_background
from ponder.v1.documents_pb2 import DATE_SOURCE_CALLER, Document
from ponder.v1.retrieval_pb2 import IngestOutcome, Job
from ponder.v1.runs_pb2 import RUN_STATUS_RUNNING
from ponder_retrieval.catalogue.jobs import REREADING
from ponder_retrieval.catalogue.records import Edition, Held, Revision
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.ingesting.revising import index_changes, revised
from ponder_retrieval.library import Library
from ponder_retrieval.reading import completed, read_original
from ponder_retrieval.reading.dating import give_date, lend_date, message_of
from ponder_retrieval.reading.recording import with_words

_BATCH_DOCUMENTS = 200
_BATCH_CHARACTERS = 120_000
_KEPT_AS_IT_WAS = "Its text is as an earlier release read it."

_log = logging.getLogger(__name__)


async def reread(library: Library, jobs: Jobs) -> None:
    catalogue = library.catalogue
    for organisation, collection, count in await catalogue.awaiting_rereading():
        _log.info("Reading %d documents of %s/%s again.", count, organisation, collection)
        while await catalogue.next_to_reread(organisation, collection, 1):
            job = Job(id=REREADING + uuid.uuid4().hex, collection=collection)
            job.status = RUN_STATUS_RUNNING
            # First, since a deletion keeps its documents only out of the jobs that are running.
            await catalogue.start_job(organisation, job, "")
            await jobs.run(organisation, job, _Batch(library, organisation, job))
            raise_if_failed(job)
            await library.tidy(organisation)


class _Batch:
    def __init__(self, library: Library, organisation: str, job: Job) -> None:
        self.outcomes: list[IngestOutcome] = []
        self._library, self._catalogue = library, library.catalogue
        self._organisation, self._job = organisation, job
        self._place = organisation, job.collection

    async def run(self) -> None:
        revisions: list[Revision] = []
        characters = 0
        for held in await self._catalogue.next_to_reread(*self._place, _BATCH_DOCUMENTS):
            if edition := await self._edition_of(held):
                await index_changes(self._library, self._organisation, self._job, edition)
                revisions.append(Revision(held, edition))
                if (characters := characters + len(edition.document.text)) > _BATCH_CHARACTERS:
                    break
        await self._catalogue.revise(self._organisation, self._job.id, revisions)

    async def _edition_of(self, held: Held) -> Edition | None:
        parts = self._catalogue.original(*self._place, held.id)
        original = b"".join([part.content async for part in parts])
        if (stored := await self._catalogue.document(*self._place, held.id)) is None:
            return None
        messages = await self._catalogue.by_id(*self._place, [*filter(None, [message_of(held.id)])])
        is_recording, heard = stored.HasField("recording"), []
        if is_recording and stored.passage_count:
            recordings = self._catalogue.recordings(self._organisation)
            heard = await recordings.heard(self._job.collection, held.fingerprint or "")

        def read() -> Edition:
            document = with_words(stored, heard) if is_recording else _read_again(stored, original)
            for message in messages.values():
                lend_date(message.document, document)
            return revised(self._library, held, document)

        return await in_the_background(read)


def _read_again(stored: Document, original: bytes) -> Document:
    """One that has no file, or whose file is now refused, keeps its text."""
    for found in read_original(stored.id, stored.source, original) if original else ():
        if isinstance(found, Document) and found.id == stored.id:
            found.MergeFrom(Document(collection=stored.collection, url=stored.url or None))
            if stored.date_source == DATE_SOURCE_CALLER:
                give_date(found, stored.date)
            return found
        if isinstance(found, IngestOutcome) and found.id == stored.id:
            stored.warnings.values[:] = [f"{found.error} {_KEPT_AS_IT_WAS}"]
    stored.outline.ClearField("blocks")
    completed(stored)
    return stored
