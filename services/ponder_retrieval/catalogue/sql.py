"""The catalogue in any SQL database. A subclass says how to reach it."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from ponder.calls import Call
from ponder.conventions.paths import folder_of
from ponder.conventions.readers import Readers, as_field
from ponder.errors import Unavailable
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.retrieval_pb2 import GetOriginalResponse, Job
from ponder.v1.runs_pb2 import RUN_STATUS_RUNNING
from ponder_retrieval.catalogue import custody, generations, jobs, labels, naming
from ponder_retrieval.catalogue import documents as changes
from ponder_retrieval.catalogue.custody import readers_in
from ponder_retrieval.catalogue.generations import GENERATION, PROPERTIES, IndexRecord
from ponder_retrieval.catalogue.jobs import REREADING
from ponder_retrieval.catalogue.occasions import HeldOccasions
from ponder_retrieval.catalogue.recordings import ABANDONED_JOBS, UNSWEPT, Recordings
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
from ponder_retrieval.catalogue.transaction import COLLECTION, Query, Row, Transaction
from ponder_retrieval.reading import READING

T = TypeVar("T")
Work = Callable[[Transaction], Awaitable[T]]


class SqlCatalogue(ABC):
    def __init__(self, lease_seconds: float) -> None:
        self.lease_seconds = lease_seconds
        self.sources = HeldSources(self._read, self._transact)
        self._index: IndexRecord | None = None

    @abstractmethod
    async def _read(self, organisation: str | None, sql: str, *values: object) -> Sequence[Row]:
        """One query, which waits for no write."""

    @abstractmethod
    async def _transact(self, organisation: str | None, work: Work[T]) -> T:
        """While no other transaction of this organisation, or of them all, is under way."""

    async def _write(self, organisation: str, sql: str, *values: object) -> None:
        """One statement that rests on no read, and so need not wait for its turn."""
        await self._transact(organisation, lambda db: db.run(sql, *values))

    async def check(self) -> None:
        self._check_generation(await self._read(None, GENERATION))

    async def complete_migration(self) -> None:
        """Before any other use. Replicas that start together may each call it."""
        for part in (custody, labels):
            for (organisation,) in await self._read(None, part.UNMIGRATED):
                await self._transact(organisation, part.complete_migration)

    async def take_over(self) -> None:
        """End every lease. Only for the store's sole owner, since the last one is then gone."""
        for organisation in await self.untidy():
            await self._transact(organisation, jobs.take_over)

    async def organisations(self) -> list[str]:
        rows = await self._read(None, "SELECT DISTINCT organisation FROM collections ORDER BY 1")
        return [organisation for (organisation,) in rows]

    async def collections(self, organisation: str) -> list[Collection]:
        return (await self.collections_with_access(organisation))[0]

    async def collections_with_access(self, organisation: str) -> tuple[list[Collection], bool]:
        rows = await self._read(
            organisation,
            """SELECT name, documents, passages, readers, EXISTS (
                   SELECT 1 FROM custody WHERE organisation = $1 AND custody.readers IS NOT NULL
               ) FROM collections WHERE organisation = $1 ORDER BY 1""",
        )
        found = [
            Collection(name=n, document_count=d, passage_count=p, readers=as_field(readers_in(r)))
            for n, d, p, r, _ in rows
        ]
        return found, bool(rows and rows[0][4])

    async def add_collection(self, organisation: str, name: str) -> None:
        sql = "INSERT INTO collections VALUES ($1, $2, 0, 0, NULL) ON CONFLICT DO NOTHING"
        await self._write(organisation, sql, name)

    async def restricted_parts(self, organisation: str) -> list[tuple[Readers, Collection]]:
        return await custody.restricted_parts(self._query(organisation))

    async def document(
        self, organisation: str, collection: str, document_id: str
    ) -> Document | None:
        return await custody.whole(self._query(organisation), collection, document_id)

    async def documents(
        self, organisation: str, collection: str, owners: Sequence[str], after: str, limit: int
    ) -> list[Held]:
        return await custody.page(self._query(organisation), collection, owners, after, limit)

    async def files(
        self, organisation: str, collection: str, owners: Sequence[str], after: str, limit: int
    ) -> list[tuple[Held, int]]:
        return await custody.files(self._query(organisation), collection, owners, after, limit)

    async def in_folder(
        self, organisation: str, collection: str, folder: str, limit: int
    ) -> list[Held]:
        query, first = self._query(organisation), "id >= $3 ORDER BY id LIMIT $4"
        found = await custody.held(query, collection, first, folder, limit)
        return [each for each in found if folder_of(each.id) == folder]

    def original(
        self, organisation: str, collection: str, document_id: str
    ) -> AsyncIterator[GetOriginalResponse]:
        return custody.original(self._query(organisation), collection, document_id)

    async def by_id(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> dict[str, Held]:
        return await custody.by_id(self._query(organisation), collection, document_ids)

    async def by_any_name(
        self, organisation: str, collection: str, names: Sequence[str]
    ) -> dict[str, Held]:
        return await custody.by_any_name(self._query(organisation), collection, names)

    async def at_path(
        self,
        organisation: str,
        collection: str,
        path: str,
        *,
        below: bool = False,
        former: bool = False,
    ) -> list[Held]:
        query = self._query(organisation)
        return await custody.at_path(query, collection, path, below=below, former=former)

    async def deleted(self, organisation: str, collection: str, name: str | None) -> list[Held]:
        return await custody.deleted(self._query(organisation), collection, name)

    async def predecessors(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> list[Held]:
        return await custody.predecessors(self._query(organisation), collection, document_ids)

    async def file(
        self, organisation: str, collection: str, name: str
    ) -> tuple[str | None, list[Held]]:
        return await custody.file(self._query(organisation), collection, name)

    async def passages(self, organisation: str, ids: Sequence[str]) -> list[Filed]:
        query, condition = self._query(organisation), "p.id = ANY($2) ORDER BY p.id"
        return await custody.passages(query, condition, list(ids)) if ids else []

    async def passages_of(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> list[Filed]:
        condition = "p.collection = $2 AND document_id = ANY($3) ORDER BY document_id, position"
        query = self._query(organisation)
        return await custody.passages(query, condition, collection, list(document_ids))

    async def neighbours(self, organisation: str, passage: Passage, reach: int) -> list[Passage]:
        rows = await self._read(
            organisation,
            "SELECT other.record FROM passages AS own JOIN passages AS other "
            "USING (organisation, collection, document_id) "
            "WHERE own.organisation = $1 AND own.id = $2 AND other.id != own.id "
            "AND abs(other.position - own.position) <= $3 ORDER BY other.position",
            passage.id,
            reach,
        )
        return [Passage.FromString(record) for (record,) in rows]

    async def passage_ids(self, organisation: str) -> set[str]:
        sql = "SELECT id FROM passages WHERE organisation = $1"
        return set(await self._transact(organisation, lambda db: db.column(sql)))  # It may be slow.

    def tables(self, organisation: str) -> HeldTables:
        return HeldTables(self._query(organisation))

    def occasions(self, organisation: str) -> HeldOccasions:
        return HeldOccasions(self._query(organisation))

    def labels(self, organisation: str) -> labels.Labels:
        return labels.Labels(self._query(organisation))

    def recordings(self, organisation: str) -> Recordings:
        return Recordings(self._query(organisation), partial(self._transact, organisation))

    async def abandoned_transcriptions(self) -> list[tuple[str, str, str]]:
        return [(row[0], row[1], row[2]) for row in await self._read(None, ABANDONED_JOBS)]

    async def put_readers(
        self, organisation: str, collection: str, ids: Sequence[str] | None, readers: Readers
    ) -> None:
        await self._transact(
            organisation, lambda db: custody.put_readers(db, collection, ids, readers)
        )

    async def mistagged(self, organisation: str, limit: int) -> list[tuple[str, str, str]]:
        sql = """SELECT collection, id, mistagged FROM custody
                 WHERE organisation = $1 AND mistagged IS NOT NULL LIMIT $2"""
        return [(row[0], row[1], row[2]) for row in await self._read(organisation, sql, limit)]

    async def note_tagged(self, organisation: str, marks: Sequence[tuple[str, str, str]]) -> None:
        await self._transact(organisation, lambda db: custody.note_tagged(db, marks))

    async def profiles(self, organisation: str, collections: Sequence[str]) -> list[Profile]:
        rows = await self._read(
            organisation,
            "SELECT profile FROM profiles WHERE organisation = $1 AND collection = ANY($2) "
            "ORDER BY collection",
            list(collections),
        )
        return [Profile.FromString(profile) for (profile,) in rows]

    async def put_profile(self, organisation: str, profile: Profile) -> None:
        sql = """INSERT INTO profiles SELECT organisation, name, $3 FROM collections
                 WHERE organisation = $1 AND name = $2 ON CONFLICT (organisation, collection)
                 DO UPDATE SET profile = excluded.profile"""
        row = (profile.collection, profile.SerializeToString())
        await self._transact(organisation, lambda db: db.run(sql, *row))

    async def delete_profile(self, organisation: str, collection: str) -> None:
        await self._write(organisation, f"DELETE FROM profiles WHERE {COLLECTION}", collection)

    async def start_job(self, organisation: str, job: Job, owner: str) -> None:
        row = (job.id, job.collection, self.lease_seconds, job.SerializeToString(), owner)
        await self._write(organisation, jobs.START, *row)

    async def save_job(self, organisation: str, job: Job) -> None:
        record = job.SerializeToString()
        if job.status == RUN_STATUS_RUNNING:
            await self._write(organisation, jobs.SAVE, job.id, self.lease_seconds, record, None)
        else:
            await self._transact(organisation, lambda db: jobs.finish(db, job.id, record))

    async def job(self, organisation: str, job_id: str) -> tuple[Job, str] | None:
        return await jobs.read(self._query(organisation), job_id)

    async def being_indexed(self, organisation: str) -> set[str]:
        rows = await self._read(
            organisation,
            "SELECT collection, id FROM jobs "
            "WHERE ended_at IS NULL AND organisation = $1 AND held_until > lease_clock()",
        )
        return {collection for collection, job_id in rows if not job_id.startswith(REREADING)}

    async def place_files(
        self, call: Call, job_id: str, arrivals: Sequence[Arrival], *, replace: bool
    ) -> list[str]:
        work = partial(naming.place_files, job_id=job_id, call=call, arrivals=arrivals)
        return await self._transact(call.organisation, partial(work, replace=replace))

    async def place_lines(
        self, organisation: str, job_id: str, files: Sequence[str], ids: Sequence[str]
    ) -> dict[str, str]:
        return await self._transact(
            organisation, lambda db: naming.place_lines(db, job_id, files, ids)
        )

    async def reserve(
        self, organisation: str, job_id: str, editions: Sequence[Edition]
    ) -> list[Edition]:
        return await self._for_index(organisation, lambda db: jobs.reserve(db, job_id, editions))

    async def switch(
        self,
        call: Call,
        job_id: str,
        editions: Sequence[Edition],
        files: Sequence[File],
        new_readers: Sequence[NewReaders] = (),
    ) -> Switched:
        return await self._for_index(
            call.organisation,
            lambda db: changes.switch(db, call, job_id, editions, files, new_readers),
        )

    async def awaiting_rereading(self) -> list[tuple[str, str, int]]:
        sql = """SELECT organisation, collection, count(*) FROM custody WHERE reading < $1
                 GROUP BY 1, 2 ORDER BY 3"""
        return [(row[0], row[1], row[2]) for row in await self._read(None, sql, READING)]

    async def next_to_reread(self, organisation: str, collection: str, limit: int) -> list[Held]:
        query = self._query(organisation)
        return await custody.held(query, collection, "reading < $3 LIMIT $4", READING, limit)

    async def revise(self, organisation: str, job_id: str, revisions: Sequence[Revision]) -> None:
        await self._for_index(organisation, lambda db: changes.revise(db, job_id, revisions))

    async def delete(self, call: Call, collection: str, names: Sequence[str]) -> bool:
        return await self._transact(
            call.organisation, lambda db: changes.delete_documents(db, call, collection, names)
        )

    async def delete_collection(self, organisation: str, name: str) -> bool:
        return await self._transact(organisation, lambda db: changes.delete_collection(db, name))

    async def delete_everything(self, organisation: str) -> None:
        await self._transact(organisation, changes.delete_everything)

    async def forget_jobs(self, organisation: str) -> None:
        sql = "DELETE FROM jobs WHERE organisation = $1 AND ended_at IS NOT NULL"
        await self._transact(organisation, lambda db: db.run(sql))

    async def untidy(self) -> list[str]:
        return [row[0] for row in await self._read(None, f"{jobs.UNTIDY} UNION {UNSWEPT}")]

    async def note_strays(self, organisation: str, passage_ids: Sequence[str]) -> None:
        await self._transact(organisation, lambda db: jobs.note_strays(db, passage_ids))

    async def claim_leftovers(self, organisation: str) -> list[str]:
        return await self._for_index(
            organisation, lambda db: jobs.claim_leftovers(db, self.lease_seconds)
        )

    async def release_leftovers(
        self, organisation: str, passage_ids: Sequence[str], *, removed: bool
    ) -> None:
        change = "DELETE FROM unsettled" if removed else "UPDATE unsettled SET held_until = 0"
        sql = f"{change} WHERE job_id IS NULL AND organisation = $1 AND id = ANY($2)"
        await self._transact(organisation, lambda db: db.run(sql, list(passage_ids)))

    async def is_settled(
        self, organisation: str, collection: str | None = None, ids: Sequence[str] | None = None
    ) -> bool:
        return await jobs.is_settled(self._query(organisation), collection, ids)

    async def claim_index(self, wanted: IndexRecord) -> IndexRecord:
        # A replica that joins the others has nothing to write, and so holds up none of them.
        self._index = generations.index_in(await self._read(None, PROPERTIES))
        if not (self._index and self._index.suits(wanted)):
            self._index = await self._transact(None, partial(generations.claim, wanted=wanted))
        return self._index

    async def clear_stage(self) -> None:
        await self._transact(None, lambda db: db.run("DELETE FROM staged"))

    async def stage(self, organisation: str, editions: Sequence[Edition]) -> None:
        await self._transact(
            organisation, lambda db: changes.insert_passages(db, "staged", editions)
        )

    async def adopt_stage(self, index: IndexRecord) -> None:
        async def adopt(db: Transaction) -> None:
            await changes.adopt_stage(db)
            await generations.record(db, index)

        await self._transact(None, adopt)
        self._index = index

    async def _for_index(self, organisation: str, work: Work[T]) -> T:
        """A transaction that goes with a write to the index, which must still be the one in use."""

        async def fenced(db: Transaction) -> T:
            self._check_generation(await db.run_alone(GENERATION))
            return await work(db)

        return await self._transact(organisation, fenced)

    def _check_generation(self, rows: Sequence[Row]) -> None:
        if self._index and rows and int(rows[0][0]) != self._index.generation:
            raise Unavailable(
                "Another process has changed the library's index or its embedder. Restart this "
                "one, with the same settings as that."
            )

    def _query(self, organisation: str) -> Query:
        return partial(self._read, organisation)
