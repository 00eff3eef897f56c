"""The catalogue in any SQL database. A subclass says how to reach it."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import asdict
from typing import TypeVar

from ponder.errors import Unavailable
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.retrieval_pb2 import GetOriginalResponse, Job
from ponder.v1.runs_pb2 import RUN_STATUS_RUNNING
from ponder_retrieval.catalogue import INTERRUPTED, Edition, File, IndexRecord, fail, jobs
from ponder_retrieval.catalogue import documents as changes
from ponder_retrieval.catalogue.transaction import COLLECTION, Row, Transaction

T = TypeVar("T")
Work = Callable[[Transaction], Awaitable[T]]

PROPERTIES = "SELECT name, value FROM properties"
SET_PROPERTY = """INSERT INTO properties VALUES ($1, $2) ON CONFLICT (name)
                  DO UPDATE SET value = excluded.value WHERE properties.value != excluded.value"""
_GENERATION = "SELECT value FROM properties WHERE name = 'generation'"


class SqlCatalogue(ABC):
    def __init__(self, lease_seconds: float) -> None:
        self.lease_seconds = lease_seconds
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
        self._check_generation(await self._read(None, _GENERATION))

    async def take_over(self) -> None:
        """End every lease. Only for the store's sole owner, since the last one is then gone."""
        for organisation in await self.untidy():
            await self._transact(organisation, jobs.take_over)

    async def organisations(self) -> list[str]:
        rows = await self._read(None, "SELECT DISTINCT organisation FROM collections ORDER BY 1")
        return [organisation for (organisation,) in rows]

    async def collections(self, organisation: str) -> list[Collection]:
        sql = "SELECT name, documents, passages FROM collections WHERE organisation = $1 ORDER BY 1"
        rows = await self._read(organisation, sql)
        return [Collection(name=n, document_count=d, passage_count=p) for n, d, p in rows]

    async def document(
        self, organisation: str, collection: str, document_id: str
    ) -> Document | None:
        sql = f"SELECT record, content FROM documents WHERE {COLLECTION} AND id = $3"
        rows = await self._read(organisation, sql, collection, document_id)
        return Document.FromString(b"".join(rows[0])) if rows else None

    async def documents(
        self, organisation: str, collection: str, after: str, limit: int
    ) -> list[Document]:
        sql = f"SELECT record FROM documents WHERE {COLLECTION} AND id > $3 ORDER BY id LIMIT $4"
        rows = await self._read(organisation, sql, collection, after, limit)
        return [Document.FromString(record) for (record,) in rows]

    async def ids_of_file(
        self, organisation: str, collections: Sequence[str], file_name: str, limit: int
    ) -> list[str]:
        rows = await self._read(
            organisation,
            "SELECT id FROM documents WHERE organisation = $1 AND collection = ANY($2) AND "
            "lower(substr('/' || id, length(id) + 2 - length($3))) = lower($3) ORDER BY 1 LIMIT $4",
            list(collections),
            f"/{file_name}",
            limit,
        )
        return [document_id for (document_id,) in rows]

    async def original(
        self, organisation: str, collection: str, document_id: str
    ) -> AsyncIterator[GetOriginalResponse]:
        parts = await self._read(
            organisation,
            f"SELECT number, length(content) FROM originals WHERE {COLLECTION} "
            "AND document_id = $3 ORDER BY 1",
            collection,
            document_id,
        )
        size = sum(length for _, length in parts)
        for number, _ in parts:
            sql = "SELECT content FROM originals WHERE organisation = $1 AND number = $2"
            if not (rows := await self._read(organisation, sql, number)):
                raise Unavailable("The file was replaced or deleted meanwhile. Ask for it again.")
            yield GetOriginalResponse(content=rows[0][0], size=size, is_file=True)

    async def versions(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> dict[str, tuple[str, int]]:
        sql = f"SELECT version, record FROM documents WHERE {COLLECTION} AND id = ANY($3)"
        rows = await self._read(organisation, sql, collection, list(document_ids))
        found = ((version, Document.FromString(record)) for version, record in rows)
        return {document.id: (version, document.passage_count) for version, document in found}

    async def file(
        self, organisation: str, collection: str, name: str
    ) -> tuple[str | None, list[Document]]:
        rows = await self._read(
            organisation,
            f"SELECT (SELECT digest FROM files WHERE {COLLECTION} AND name = $3), record "
            f"FROM documents WHERE {COLLECTION} AND file = $3 ORDER BY rowid",
            collection,
            name,
        )
        return rows[0][0] if rows else None, [Document.FromString(record) for _, record in rows]

    async def passages(self, organisation: str, ids: Sequence[str]) -> dict[str, Passage]:
        sql = "SELECT id, record FROM passages WHERE organisation = $1 AND id = ANY($2) ORDER BY 1"
        rows = await self._read(organisation, sql, list(ids)) if ids else []
        return {passage_id: Passage.FromString(record) for passage_id, record in rows}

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

    async def passage_ids(self, organisation: str) -> dict[str, bool]:
        sql = "SELECT id, position = 0 FROM passages WHERE organisation = $1"
        rows = await self._transact(organisation, lambda db: db.run(sql))  # It may take long.
        return {passage_id: bool(opens) for passage_id, opens in rows}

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

    async def start_job(self, organisation: str, job: Job) -> None:
        row = (job.id, job.collection, self.lease_seconds, job.SerializeToString())
        await self._write(organisation, jobs.START, *row)

    async def save_job(self, organisation: str, job: Job) -> None:
        record = job.SerializeToString()
        if job.status == RUN_STATUS_RUNNING:
            await self._write(organisation, jobs.SAVE, job.id, self.lease_seconds, record, None)
        else:
            await self._transact(organisation, lambda db: jobs.finish(db, job.id, record))

    async def job(self, organisation: str, job_id: str) -> Job | None:
        rows = await self._read(
            organisation,
            "SELECT record, ended_at IS NULL AND held_until <= lease_clock() FROM jobs "
            "WHERE organisation = $1 AND id = $2",
            job_id,
        )
        if not rows:
            return None
        job = Job.FromString(rows[0][0])
        if rows[0][1]:
            fail(job, INTERRUPTED)
        return job

    async def being_indexed(self, organisation: str) -> set[str]:
        rows = await self._read(
            organisation,
            "SELECT collection FROM jobs "
            "WHERE ended_at IS NULL AND organisation = $1 AND held_until > lease_clock()",
        )
        return {collection for (collection,) in rows}

    async def reserve(
        self, organisation: str, job_id: str, editions: Sequence[Edition]
    ) -> list[Edition]:
        return await self._for_index(organisation, lambda db: jobs.reserve(db, job_id, editions))

    async def switch(
        self, organisation: str, job_id: str, editions: Sequence[Edition], files: Sequence[File]
    ) -> set[str]:
        return await self._for_index(
            organisation, lambda db: changes.switch(db, job_id, editions, files)
        )

    async def delete(self, organisation: str, collection: str, document_id: str | None) -> bool:
        async def delete(db: Transaction) -> bool:
            if document_id is None:
                return await changes.delete_collection(db, collection)
            return await changes.delete_document(db, collection, document_id)

        return await self._transact(organisation, delete)

    async def was_deleted(
        self, organisation: str, collection: str, document_id: str | None
    ) -> bool:
        return await self._any("deleted", organisation, collection=collection, id=document_id)

    async def delete_everything(self, organisation: str) -> None:
        await self._transact(organisation, changes.delete_everything)

    async def forget_jobs(self, organisation: str) -> None:
        sql = "DELETE FROM jobs WHERE organisation = $1 AND ended_at IS NOT NULL"
        await self._transact(organisation, lambda db: db.run(sql))

    async def untidy(self) -> list[str]:
        return [organisation for (organisation,) in await self._read(None, jobs.UNTIDY)]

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
        self, organisation: str, collection: str | None = None, document_id: str | None = None
    ) -> bool:
        return not await self._any(
            "unsettled", organisation, collection=collection, document_id=document_id
        )

    async def claim_index(self, wanted: IndexRecord) -> IndexRecord:
        async def claim(db: Transaction) -> IndexRecord:
            index = _index_in(await db.run(PROPERTIES)) or wanted
            if not index.suits(wanted) and not await db.run("SELECT 1 FROM passages LIMIT 1"):
                index = index.followed_by(wanted)
            await _record(db, index)
            return index

        # A replica that joins the others has nothing to write, and so holds up none of them.
        self._index = _index_in(await self._read(None, PROPERTIES))
        if not (self._index and self._index.suits(wanted)):
            self._index = await self._transact(None, claim)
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
            await _record(db, index)

        await self._transact(None, adopt)
        self._index = index

    async def _for_index(self, organisation: str, work: Work[T]) -> T:
        """A transaction that goes with a write to the index, which must still be the one in use."""

        async def fenced(db: Transaction) -> T:
            self._check_generation(await db.run_alone(_GENERATION))
            return await work(db)

        return await self._transact(organisation, fenced)

    def _check_generation(self, rows: Sequence[Row]) -> None:
        if self._index and rows and int(rows[0][0]) != self._index.generation:
            raise Unavailable(
                "Another process has changed the library's index or its embedder. Restart this "
                "one, with the same settings as that."
            )

    async def _any(self, table: str, organisation: str, **columns: str | None) -> bool:
        """Whether the table has a row with each of these values that is not None."""
        given = {name: value for name, value in columns.items() if value is not None}
        conditions = "".join(f" AND {name} = ${at}" for at, name in enumerate(given, 2))
        sql = f"SELECT 1 FROM {table} WHERE organisation = $1{conditions} LIMIT 1"
        return bool(await self._read(organisation, sql, *given.values()))


def _index_in(properties: Sequence[Row]) -> IndexRecord | None:
    known = {row[0]: row[1] for row in properties}
    if "embedder" not in known:
        return None
    return IndexRecord(known["embedder"], int(known["dimensions"]), int(known.get("generation", 0)))


async def _record(db: Transaction, index: IndexRecord) -> None:
    await db.run_each(SET_PROPERTY, [(name, str(value)) for name, value in asdict(index).items()])
