"""The catalogue in one SQLite file, which one process owns."""

import json
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict
from pathlib import Path
from sqlite3 import Connection

from ponder.errors import Unavailable
from ponder.sqlite import Database
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.retrieval_pb2 import GetOriginalResponse, Job
from ponder_retrieval.catalogue import INTERRUPTED, LEASE_SECONDS, Edition, File, IndexRecord, fail
from ponder_retrieval.catalogue import sqlite_documents as changes
from ponder_retrieval.catalogue import sqlite_jobs as jobs
from ponder_retrieval.catalogue.sqlite_schema import DOCUMENT, LISTED, MIGRATIONS, OF_DOCUMENT


class SqliteCatalogue:
    """Leases run on the monotonic clock, so that a laptop that sleeps loses none."""

    def __init__(self, path: Path, lease_seconds: float = LEASE_SECONDS) -> None:
        self._database = Database(path, MIGRATIONS)
        self._read, self._transact = self._database.read, self._database.transact
        self._lease_seconds = lease_seconds

    async def take_over(self) -> None:
        """End the leases of the file's last owner, which is gone."""

        def end_leases(db: Connection) -> None:
            jobs.end(db, INTERRUPTED, "TRUE")
            db.execute("UPDATE unsettled SET job_id = NULL, held_until = 0")

        await self._transact(end_leases)

    async def organisations(self) -> list[str]:
        return [row[0] for row in await self._read("SELECT DISTINCT organisation FROM collections")]

    async def collections(self, organisation: str) -> list[Collection]:
        rows = await self._read(
            "SELECT name, documents, passages FROM collections WHERE organisation = ? ORDER BY 1",
            organisation,
        )
        return [Collection(name=n, document_count=d, passage_count=p) for n, d, p in rows]

    async def document(
        self, organisation: str, collection: str, document_id: str
    ) -> Document | None:
        sql = f"SELECT record, content FROM documents WHERE {DOCUMENT}"
        rows = await self._read(sql, organisation, collection, document_id)
        return Document.FromString(b"".join(rows[0])) if rows else None

    async def documents(
        self, organisation: str, collection: str, after: str, limit: int
    ) -> list[Document]:
        rows = await self._read(
            "SELECT record FROM documents WHERE organisation = ? AND collection = ? AND id > ? "
            "ORDER BY id LIMIT ?",
            organisation,
            collection,
            after,
            limit,
        )
        return [Document.FromString(record) for (record,) in rows]

    async def original(
        self, organisation: str, collection: str, document_id: str
    ) -> AsyncIterator[GetOriginalResponse]:
        sql = f"SELECT number, length(content) FROM originals WHERE {OF_DOCUMENT} ORDER BY 1"
        parts = await self._read(sql, organisation, collection, document_id)
        size = sum(length for _, length in parts)
        for number, _ in parts:
            rows = await self._read("SELECT content FROM originals WHERE number = ?", number)
            if not rows:
                raise Unavailable("The file was replaced or deleted meanwhile. Ask for it again.")
            yield GetOriginalResponse(content=rows[0][0], size=size, is_file=True)

    async def versions(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> dict[str, tuple[str, int]]:
        rows = await self._read(
            "SELECT id, version, record FROM documents "
            f"WHERE organisation = ? AND collection = ? AND id {LISTED}",
            organisation,
            collection,
            json.dumps(list(document_ids)),
        )
        return {row[0]: (row[1], Document.FromString(row[2]).passage_count) for row in rows}

    async def file(
        self, organisation: str, collection: str, name: str
    ) -> tuple[str | None, list[Document]]:
        rows = await self._read(
            "SELECT digest, record FROM documents AS d LEFT JOIN files AS f "
            "ON (f.organisation, f.collection, f.name) = (d.organisation, d.collection, d.file) "
            "WHERE d.organisation = ? AND d.collection = ? AND d.file = ? ORDER BY d.rowid",
            organisation,
            collection,
            name,
        )
        return rows[0][0] if rows else None, [Document.FromString(record) for _, record in rows]

    async def passages(self, organisation: str, ids: Sequence[str]) -> dict[str, Passage]:
        sql = f"SELECT id, record FROM passages WHERE organisation = ? AND id {LISTED}"
        rows = await self._read(sql, organisation, json.dumps(list(ids)))
        return {passage_id: Passage.FromString(record) for passage_id, record in rows}

    async def neighbours(self, organisation: str, passage: Passage, reach: int) -> list[Passage]:
        rows = await self._read(
            "SELECT other.record FROM passages AS own JOIN passages AS other "
            "USING (organisation, collection, document_id) "
            "WHERE own.organisation = ? AND own.id = ? AND other.id != own.id "
            "AND abs(other.position - own.position) <= ? ORDER BY other.position",
            organisation,
            passage.id,
            reach,
        )
        return [Passage.FromString(record) for (record,) in rows]

    async def passage_ids(self, organisation: str) -> dict[str, bool]:
        sql = "SELECT id, position = 0 FROM passages WHERE organisation = ?"
        return {
            passage_id: bool(opens) for passage_id, opens in await self._read(sql, organisation)
        }

    async def profiles(self, organisation: str, collections: Sequence[str]) -> list[Profile]:
        rows = await self._read(
            f"SELECT profile FROM profiles WHERE organisation = ? AND collection {LISTED} "
            "ORDER BY collection",
            organisation,
            json.dumps(list(collections)),
        )
        return [Profile.FromString(profile) for (profile,) in rows]

    async def put_profile(self, organisation: str, profile: Profile) -> None:
        row = (organisation, profile.collection, profile.SerializeToString())
        await self._write("REPLACE INTO profiles VALUES (?, ?, ?)", *row)

    async def delete_profile(self, organisation: str, collection: str) -> None:
        sql = "DELETE FROM profiles WHERE organisation = ? AND collection = ?"
        await self._write(sql, organisation, collection)

    async def save_job(self, organisation: str, job: Job) -> None:
        snapshot = Job()  # The job goes on changing while the store's thread writes it.
        snapshot.CopyFrom(job)
        await self._transact(lambda db: jobs.save(db, organisation, snapshot, self._lease_end()))

    async def job(self, organisation: str, job_id: str) -> Job | None:
        rows = await self._read(
            "SELECT record, ended_at IS NULL AND held_until <= ? FROM jobs "
            "WHERE organisation = ? AND id = ?",
            time.monotonic(),
            organisation,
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
            "SELECT collection FROM jobs "
            "WHERE ended_at IS NULL AND organisation = ? AND held_until > ?",
            organisation,
            time.monotonic(),
        )
        return {collection for (collection,) in rows}

    async def reserve(
        self, organisation: str, job_id: str, editions: Sequence[Edition]
    ) -> list[Edition]:
        return await self._transact(lambda db: jobs.reserve(db, organisation, job_id, editions))

    async def switch(
        self, organisation: str, job_id: str, editions: Sequence[Edition], files: Sequence[File]
    ) -> set[str]:
        return await self._transact(
            lambda db: changes.switch(db, organisation, job_id, editions, files)
        )

    async def delete(self, organisation: str, collection: str, document_id: str | None) -> bool:
        def delete(db: Connection) -> bool:
            if document_id is None:
                return changes.delete_collection(db, organisation, collection)
            return changes.delete_document(db, organisation, collection, document_id)

        return await self._transact(delete)

    async def was_deleted(
        self, organisation: str, collection: str, document_id: str | None
    ) -> bool:
        return await self._any("deleted", "id", organisation, collection, document_id)

    async def claim_leftovers(self) -> dict[str, list[str]]:
        return await self._transact(
            lambda db: jobs.claim_leftovers(db, time.monotonic(), self._lease_end())
        )

    async def release_leftovers(
        self, organisation: str, passage_ids: Sequence[str], *, removed: bool
    ) -> None:
        change = "DELETE FROM unsettled" if removed else "UPDATE unsettled SET held_until = 0"
        sql = f"{change} WHERE job_id IS NULL AND organisation = ? AND id {LISTED}"
        await self._write(sql, organisation, json.dumps(list(passage_ids)))

    async def is_settled(self, organisation: str, collection: str, document_id: str | None) -> bool:
        return not await self._any(
            "unsettled", "document_id", organisation, collection, document_id
        )

    async def scrub(self) -> None:
        await self._database.scrub()

    async def claim_index(self, wanted: IndexRecord) -> IndexRecord:
        def claim(db: Connection) -> IndexRecord:
            known = dict(db.execute("SELECT name, value FROM properties"))
            index = IndexRecord(
                known.get("embedder", wanted.embedder),
                int(known.get("dimensions", wanted.dimensions)),
                int(known.get("generation", 0)),
            )
            if not index.suits(wanted) and not db.execute("SELECT 1 FROM passages").fetchone():
                index = index.followed_by(wanted)
            _record(db, index)
            return index

        return await self._transact(claim)

    async def clear_stage(self) -> None:
        await self._write("DELETE FROM staged")

    async def stage(self, organisation: str, editions: Sequence[Edition]) -> None:
        def stage(db: Connection) -> None:
            for edition in editions:
                changes.insert_passages(db, "staged", organisation, edition)

        await self._transact(stage)

    async def adopt_stage(self, index: IndexRecord) -> None:
        def adopt(db: Connection) -> None:
            changes.adopt_stage(db)
            _record(db, index)

        await self._transact(adopt)

    def close(self) -> None:
        self._database.close()

    def _lease_end(self) -> float:
        return time.monotonic() + self._lease_seconds

    async def _write(self, sql: str, *values: object) -> None:
        await self._transact(lambda db: db.execute(sql, values).fetchall())

    async def _any(self, table: str, id_column: str, *key: str | None) -> bool:
        """Whether the table has a row of this document or, if its id is None, its collection."""
        sql = (
            f"SELECT 1 FROM {table} WHERE organisation = ? AND collection = ? "
            f"AND {id_column} = coalesce(?, {id_column}) LIMIT 1"
        )
        return bool(await self._read(sql, *key))


def _record(db: Connection, index: IndexRecord) -> None:
    db.executemany(
        "INSERT INTO properties VALUES (?, ?) "
        "ON CONFLICT DO UPDATE SET value = excluded.value WHERE value != excluded.value",
        asdict(index).items(),
    )
