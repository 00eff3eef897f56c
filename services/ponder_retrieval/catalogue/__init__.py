"""The record of documents, their passages and the jobs that write them.

Whatever it lacks does not exist. All that replicas must agree on is here, and each method that
writes is one transaction.

A job *reserves* passage ids, puts them in the index, and *switches* to them. An id that may be in
the index, is not current and has no running job is a *leftover*. Only leftovers are ever removed
from the index, so a repair cannot harm a write under way, and has no need to scan.
"""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ponder.errors import FailedPrecondition, Unavailable
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.retrieval_pb2 import GetOriginalResponse, Job
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_FAILED, Failure

JOBS_KEPT_SECONDS = 24 * 3600
PART_BYTES = 2**20

INTERRUPTED = Failure(
    code=Unavailable.code,
    message="The ingestion was cut off. Send it again: what is already indexed will be skipped.",
    retryable=True,
)
ERASED = Failure(
    code=FailedPrecondition.code, message="The organisation was erased during this ingestion."
)


@dataclass(frozen=True)
class Edition:
    """A document as it stands in one version, with its passages."""

    document: Document
    version: str
    passages: list[Passage]
    file: str | None = None


@dataclass(frozen=True)
class File:
    """A file that has been read to its end."""

    name: str
    # None if some of it failed, so that it is read, and reported, again.
    digest: str | None
    # Of every document that it now holds, by id.
    versions: Mapping[str, str]
    # The original of the document whose id is the file's name, if there is one.
    content: bytes


@dataclass(frozen=True)
class IndexRecord:
    """Which index is in use, and what made its vectors. Each reindexing is a new generation."""

    embedder: str
    dimensions: int
    generation: int = 0

    def suits(self, wanted: "IndexRecord") -> bool:
        return (self.embedder, self.dimensions) == (wanted.embedder, wanted.dimensions)

    def followed_by(self, wanted: "IndexRecord") -> "IndexRecord":
        return IndexRecord(wanted.embedder, wanted.dimensions, self.generation + 1)


class Catalogue(Protocol):
    # A job that is not saved for this long has died, and so has a claim on leftovers.
    lease_seconds: float

    async def check(self) -> None:
        """Raises if it is out of reach, or if the index that it gave out is no longer in use."""

    async def organisations(self) -> list[str]: ...

    async def collections(self, organisation: str) -> list[Collection]: ...

    async def document(
        self, organisation: str, collection: str, document_id: str
    ) -> Document | None: ...

    async def documents(
        self, organisation: str, collection: str, after: str, limit: int
    ) -> list[Document]:
        """In order of id, without their text, cues and outline."""

    def original(
        self, organisation: str, collection: str, document_id: str
    ) -> AsyncIterator[GetOriginalResponse]:
        """Its file in parts, or nothing. Raises Unavailable if the file changes meanwhile."""

    async def ids_of_file(
        self, organisation: str, collections: Sequence[str], file_name: str, limit: int
    ) -> list[str]:
        """Of the documents with this file name, in any folder and any ASCII case."""

    async def versions(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> dict[str, tuple[str, int]]:
        """The version and passage count of each of these documents that exists."""

    async def file(
        self, organisation: str, collection: str, name: str
    ) -> tuple[str | None, list[Document]]:
        """A file's digest, if its documents are all as it left them, and those, as in a listing."""

    async def passages(self, organisation: str, ids: Sequence[str]) -> dict[str, Passage]:
        """Those that are current."""

    async def neighbours(self, organisation: str, passage: Passage, reach: int) -> list[Passage]:
        """Up to `reach` passages on each side of this one in its document, in order."""

    async def passage_ids(self, organisation: str) -> dict[str, bool]:
        """Every passage's id, and whether it opens its document."""

    async def profiles(self, organisation: str, collections: Sequence[str]) -> list[Profile]:
        """Of those that have one."""

    async def put_profile(self, organisation: str, profile: Profile) -> None: ...

    async def delete_profile(self, organisation: str, collection: str) -> None: ...

    async def start_job(self, organisation: str, job: Job) -> None: ...

    async def save_job(self, organisation: str, job: Job) -> None:
        """Renew its lease, or end it. One that has ended, or been forgotten, stays so."""

    async def job(self, organisation: str, job_id: str) -> Job | None:
        """One whose lease has run out has failed as `INTERRUPTED`."""

    async def being_indexed(self, organisation: str) -> set[str]:
        """The collections that have a running job."""

    async def reserve(
        self, organisation: str, job_id: str, editions: Sequence[Edition]
    ) -> list[Edition]:
        """Those not deleted since the job began, whose passages may now be put in the index.

        A passage whose id is current, reserved or left over is given a new one. This and `switch`
        raise the job's error if it has been ended from outside.
        """

    async def switch(
        self, organisation: str, job_id: str, editions: Sequence[Edition], files: Sequence[File]
    ) -> set[str]:
        """Make reserved editions current, and drop the documents that these files have lost.

        Gives the ids of the documents that were deleted since the job began, which it leaves out.
        """

    async def delete(self, organisation: str, collection: str, document_id: str | None) -> bool:
        """Delete a document and bar it from running jobs, or with None a collection and its jobs.

        False if it neither exists nor could be on its way in a job.
        """

    async def was_deleted(
        self, organisation: str, collection: str, document_id: str | None
    ) -> bool:
        """Whether this document, or with None any of the collection, has ever been deleted."""

    async def delete_everything(self, organisation: str) -> None:
        """Its jobs fail, and only they and its leftovers remain."""

    async def forget_jobs(self, organisation: str) -> None:
        """Those that have ended."""

    async def untidy(self) -> list[str]:
        """The organisations that may have leftovers, or a job that has died."""

    async def note_strays(self, organisation: str, passage_ids: Sequence[str]) -> None:
        """These were seen in the index. Any that it does not know become leftovers."""

    async def claim_leftovers(self, organisation: str) -> list[str]:
        """No one else is given them, unless the lease runs out."""

    async def release_leftovers(
        self, organisation: str, passage_ids: Sequence[str], *, removed: bool
    ) -> None:
        """Forget them, or give them back if they are still in the index."""

    async def is_settled(
        self, organisation: str, collection: str | None = None, document_id: str | None = None
    ) -> bool:
        """Whether the index holds nothing but what is current, of all that is named."""

    async def scrub(self) -> None:
        """Leave as little on disk of what was deleted as the store allows."""

    async def claim_index(self, wanted: IndexRecord) -> IndexRecord:
        """The index in use. While there are no passages, that becomes one for `wanted`.

        Once another has taken its place, `reserve` and `switch` refuse.
        """

    async def clear_stage(self) -> None: ...

    async def stage(self, organisation: str, editions: Sequence[Edition]) -> None:
        """Keep these passages for the next index. They go if their document changes."""

    async def adopt_stage(self, index: IndexRecord) -> None:
        """Switch to the staged passages and their index. Refuses unless every document has some."""

    def close(self) -> None: ...


def fail(job: Job, failure: Failure) -> None:
    job.status = RUN_STATUS_FAILED
    job.error.CopyFrom(failure)
    for file in job.files:
        if file.status != RUN_STATUS_COMPLETED:
            file.status = RUN_STATUS_FAILED
