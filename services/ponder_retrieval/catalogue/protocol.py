"""What every catalogue offers."""

from collections.abc import AsyncIterator, Sequence
from typing import Protocol

from ponder.calls import Call
from ponder.conventions.readers import Readers
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.retrieval_pb2 import GetOriginalResponse, Job
from ponder_retrieval.catalogue.generations import IndexRecord
from ponder_retrieval.catalogue.labels import Labels
from ponder_retrieval.catalogue.occasions import HeldOccasions
from ponder_retrieval.catalogue.recordings import Recordings
from ponder_retrieval.catalogue.records import (
    Arrival,
    Edition,
    File,
    Filed,
    Held,
    NewReaders,
    Revision,
    Switched,
)
from ponder_retrieval.catalogue.sources import HeldSources
from ponder_retrieval.catalogue.tables import HeldTables


class Catalogue(Protocol):
    # A job that is not saved for this long has died, and so has a claim on leftovers.
    lease_seconds: float
    sources: HeldSources

    async def check(self) -> None:
        """Raises if it is out of reach, or if the index that it gave out is no longer in use."""

    async def organisations(self) -> list[str]: ...

    async def collections(self, organisation: str) -> list[Collection]: ...

    async def collections_with_access(self, organisation: str) -> tuple[list[Collection], bool]:
        """And whether any document has readers of its own."""

    async def add_collection(self, organisation: str, name: str) -> None:
        """One that exists stays as it is."""

    async def restricted_parts(self, organisation: str) -> list[tuple[Readers, Collection]]:
        """How much of each collection has each list of readers."""

    async def document(
        self, organisation: str, collection: str, document_id: str
    ) -> Document | None:
        """With its text and its readers."""

    async def documents(
        self, organisation: str, collection: str, owners: Sequence[str], after: str, limit: int
    ) -> list[Held]:
        """In order of id or, unless they are these owners', of public id."""

    async def files(
        self, organisation: str, collection: str, owners: Sequence[str], after: str, limit: int
    ) -> list[tuple[Held, int]]:
        """For so many of these owners' sources, in order: a document with each list of readers,
        and how many there are like it."""

    def original(
        self, organisation: str, collection: str, document_id: str
    ) -> AsyncIterator[GetOriginalResponse]:
        """Its file in parts, or nothing. Raises Unavailable if the file changes meanwhile."""

    async def in_folder(
        self, organisation: str, collection: str, folder: str, limit: int
    ) -> list[Held]:
        """Of the first documents whose ids begin with it, those that are in no folder below."""

    async def by_id(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> dict[str, Held]: ...

    async def by_any_name(
        self, organisation: str, collection: str, names: Sequence[str]
    ) -> dict[str, Held]:
        """By id, by public id, or by either of those from before a move."""

    async def at_path(
        self,
        organisation: str,
        collection: str,
        path: str,
        *,
        below: bool = False,
        former: bool = False,
    ) -> list[Held]:
        """A file's documents, or those that it once had. `below` takes in a folder's files."""

    async def deleted(self, organisation: str, collection: str, name: str | None) -> list[Held]:
        """The deleted documents of this id or public id. With None, one of any that there are."""

    async def predecessors(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> list[Held]:
        """What these documents were before they moved."""

    async def file(
        self, organisation: str, collection: str, name: str
    ) -> tuple[str | None, list[Held]]:
        """A file's digest, if its documents are all as it left them, and those."""

    async def passages(self, organisation: str, ids: Sequence[str]) -> list[Filed]:
        """Those that are current."""

    async def passages_of(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> list[Filed]: ...

    async def neighbours(self, organisation: str, passage: Passage, reach: int) -> list[Passage]:
        """Up to `reach` passages on each side of this one in its document, in order."""

    async def passage_ids(self, organisation: str) -> set[str]: ...

    def tables(self, organisation: str) -> HeldTables: ...

    def occasions(self, organisation: str) -> HeldOccasions: ...

    def labels(self, organisation: str) -> Labels: ...

    def recordings(self, organisation: str) -> Recordings: ...

    async def abandoned_transcriptions(self) -> list[tuple[str, str, str]]:
        """The organisation, collection and id of each dead job that still awaits a recording."""

    async def put_readers(
        self, organisation: str, collection: str, ids: Sequence[str] | None, readers: Readers
    ) -> None:
        """Of these documents, which become mistagged, or with None of a collection, old or new."""

    async def mistagged(self, organisation: str, limit: int) -> list[tuple[str, str, str]]:
        """The collection, id and mark of documents whose entries may have other tags."""

    async def note_tagged(self, organisation: str, marks: Sequence[tuple[str, str, str]]) -> None:
        """Their entries have been written afresh. One that has changed since stays mistagged."""

    async def profiles(self, organisation: str, collections: Sequence[str]) -> list[Profile]:
        """Of those that have one."""

    async def put_profile(self, organisation: str, profile: Profile) -> None: ...

    async def delete_profile(self, organisation: str, collection: str) -> None: ...

    async def start_job(self, organisation: str, job: Job, owner: str) -> None: ...

    async def save_job(self, organisation: str, job: Job) -> None:
        """Renew its lease, or end it. One that has ended, or been forgotten, stays so."""

    async def job(self, organisation: str, job_id: str) -> tuple[Job, str] | None:
        """And its owner. One whose lease has run out has failed as `INTERRUPTED`."""

    async def being_indexed(self, organisation: str) -> set[str]:
        """The collections that have a running job, other than a rereading."""

    async def place_files(
        self, call: Call, job_id: str, arrivals: Sequence[Arrival], *, replace: bool
    ) -> list[str]:
        """The name to keep each under: that of its earlier version, or else one that is free."""

    async def place_lines(
        self, organisation: str, job_id: str, files: Sequence[str], ids: Sequence[str]
    ) -> dict[str, str]:
        """The id to keep each line under. `files` are its file's name and any earlier one."""

    async def reserve(
        self, organisation: str, job_id: str, editions: Sequence[Edition]
    ) -> list[Edition]:
        """Those not deleted since the job began, whose passages may now be put in the index.

        A passage whose id is current, reserved or left over is given a new one. This and `switch`
        raise the job's error if it has been ended from outside.
        """

    async def switch(
        self,
        call: Call,
        job_id: str,
        editions: Sequence[Edition],
        files: Sequence[File],
        new_readers: Sequence[NewReaders] = (),
    ) -> Switched:
        """Make reserved editions current, and drop the documents that these files have lost."""

    async def awaiting_rereading(self) -> list[tuple[str, str, int]]:
        """Each organisation and collection with documents of an earlier `READING`, and how many."""

    async def next_to_reread(
        self, organisation: str, collection: str, limit: int
    ) -> list[Held]: ...

    async def revise(self, organisation: str, job_id: str, revisions: Sequence[Revision]) -> None:
        """Of those that have not changed meanwhile. Their new passages have been reserved."""

    async def delete(self, call: Call, collection: str, names: Sequence[str]) -> bool:
        """Delete documents, and bar them and any files of these names from running jobs.

        False if none exists, or could be on its way in a job that the caller may see.
        """

    async def delete_collection(self, organisation: str, name: str) -> bool:
        """With its sources, and fail its jobs. False if there is none of the three."""

    async def delete_everything(self, organisation: str) -> None:
        """Its jobs fail, and only they and its leftovers remain."""

    async def forget_jobs(self, organisation: str) -> None:
        """Those that have ended."""

    async def untidy(self) -> list[str]:
        """The organisations that may have leftovers, mistagged documents, a dead job or a
        recording that no document needs."""

    async def note_strays(self, organisation: str, passage_ids: Sequence[str]) -> None:
        """These were seen in the index. Any that it does not know become leftovers."""

    async def claim_leftovers(self, organisation: str) -> list[str]:
        """No one else is given them, unless the lease runs out."""

    async def release_leftovers(
        self, organisation: str, passage_ids: Sequence[str], *, removed: bool
    ) -> None:
        """Forget them, or give them back if they are still in the index."""

    async def is_settled(
        self, organisation: str, collection: str | None = None, ids: Sequence[str] | None = None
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
