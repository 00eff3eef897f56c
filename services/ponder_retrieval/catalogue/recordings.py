"""Recordings' bytes, and what has been heard of them, by the fingerprint of their files.

They are too large for their document's transaction, so they are written before it, and swept
away once no document has that fingerprint. So a file that moves, or comes again, is not heard anew.

A recording's document is *awaited* by a job from when it is written, with no text, until it has
been transcribed. If that job dies, another takes it up.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from ponder.errors import Unavailable
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2 import Job
from ponder.v1.speech_pb2 import Stretch
from ponder_retrieval.catalogue import custody, jobs
from ponder_retrieval.catalogue.documents import delete_held
from ponder_retrieval.catalogue.jobs import CANCELLED, JOBS_KEPT_SECONDS
from ponder_retrieval.catalogue.records import PART_BYTES, Held
from ponder_retrieval.catalogue.transaction import COLLECTION, Query, Transaction, key_of

# A recording that keeps killing the process must not do so at every start.
_MOST_ATTEMPTS = 3
_PARTS_AT_ONCE = 4
_OWN = f"{COLLECTION} AND fingerprint = $3"
_ALIVE = "SELECT 1 FROM jobs WHERE id = job_id AND ended_at IS NULL AND held_until > lease_clock()"
_UNWANTED = f"""NOT EXISTS ({_ALIVE}) AND NOT EXISTS (
    SELECT 1 FROM custody AS c WHERE c.organisation = recordings.organisation
    AND c.collection = recordings.collection AND c.fingerprint = recordings.fingerprint)"""
_ABANDONED = f"attempts < {_MOST_ATTEMPTS} AND NOT EXISTS ({_ALIVE})"
_FRESH = "UPDATE awaited SET attempts = 0 WHERE organisation = $1 AND job_id = $2"
_REOPEN = "UPDATE jobs SET ended_at = NULL WHERE organisation = $1 AND id = $2"
ABANDONED_JOBS = f"SELECT DISTINCT organisation, collection, job_id FROM awaited WHERE {_ABANDONED}"
UNSWEPT = f"SELECT organisation FROM recordings WHERE {_UNWANTED}"


@dataclass(frozen=True)
class Recordings:
    """One organisation's, whoever may read them."""

    query: Query
    transact: Callable[[Callable[[Transaction], Awaitable[Any]]], Awaitable[Any]]

    async def keep(self, job_id: str, collection: str, fingerprint: str, file: IO[bytes]) -> None:
        """Only the parts that it lacks. They are safe from a sweep until the job's switch."""
        key = collection, fingerprint
        sql = """INSERT INTO recordings VALUES ($1, $2, $3, $4, 0)
                 ON CONFLICT (organisation, collection, fingerprint) DO UPDATE SET job_id = $4"""
        await self._for_job(job_id, sql, [(*key, job_id)])
        [(first,)] = await self.query(f"SELECT count(*) FROM recording_parts WHERE {_OWN}", *key)
        file.seek(first * PART_BYTES)
        sql = f"""INSERT INTO recording_parts SELECT organisation, collection, fingerprint, $4, $5
                  FROM recordings WHERE {_OWN} ON CONFLICT DO NOTHING"""
        reads = iter(lambda: file.read(PART_BYTES), b"")
        while parts := await asyncio.to_thread(list, islice(reads, _PARTS_AT_ONCE)):
            await self._for_job(job_id, sql, [(*key, *each) for each in enumerate(parts, first)])
            first += len(parts)

    async def hold_over(self, collection: str, fingerprint: str) -> None:
        """For a day, even if its job ends without writing its document."""
        sql = f"UPDATE recordings SET kept_until = $4 WHERE {_OWN}"
        until = time.time() + JOBS_KEPT_SECONDS
        await self.transact(lambda db: db.run(sql, collection, fingerprint, until))

    async def give_up(self, job_id: str, collection: str, fingerprint: str) -> None:
        """The job that kept it will write no document for it."""
        sql = f"UPDATE recordings SET job_id = NULL, kept_until = 0 WHERE {_OWN} AND job_id = $4"
        await self.transact(lambda db: db.run(sql, collection, fingerprint, job_id))
        await self.sweep()

    async def content(
        self, collection: str, fingerprint: str, start: int, end: int
    ) -> AsyncIterator[bytes]:
        sql = f"SELECT content FROM recording_parts WHERE {_OWN} AND number = $4"
        for at in range(start - start % PART_BYTES, end if start < end else 0, PART_BYTES):
            if not (rows := await self.query(sql, collection, fingerprint, at // PART_BYTES)):
                raise Unavailable(custody.GONE_MEANWHILE)
            yield rows[0][0][max(0, start - at) : end - at]

    async def heard(self, collection: str, fingerprint: str) -> list[Stretch]:
        sql = f"SELECT record FROM stretches WHERE {_OWN} ORDER BY number"
        return [
            Stretch.FromString(row[0]) for row in await self.query(sql, collection, fingerprint)
        ]

    async def add_heard(self, job_id: str, fingerprint: str, number: int, stretch: Stretch) -> bool:
        """False if the recording has gone, or another job was quicker."""

        async def add(db: Transaction) -> bool:
            collection, _ = await jobs.running(db.run, job_id)
            await db.run(_FRESH, job_id)
            sql = f"""INSERT INTO stretches SELECT organisation, collection, fingerprint, $4, $5
                      FROM recordings WHERE {_OWN} ON CONFLICT DO NOTHING RETURNING 1"""
            return bool(
                await db.run(sql, collection, fingerprint, number, stretch.SerializeToString())
            )

        return bool(await self.transact(add))

    async def beginning_with(self, collection: str, prefixes: Sequence[str]) -> list[Held]:
        """Some of the documents whose ids do."""
        found = []
        for prefix in prefixes:
            beyond = prefix[:-1] + chr(ord(prefix[-1]) + 1)
            within = "id >= $3 AND id < $4 ORDER BY id LIMIT 200"
            found += await custody.held(self.query, collection, within, prefix, beyond)
        return found

    async def last_cue_ms(self, collection: str, captions_id: str) -> int:
        document = await custody.whole(self.query, collection, captions_id) or Document()
        return max((cue.end_ms for cue in document.cues.values), default=0)

    async def open_to(self, job_id: str, name: str) -> Held | None:
        """The document, unless it was deleted since the job began. Raises if that has ended."""
        collection, barred = await jobs.running(self.query, job_id)
        found = await custody.by_id(self.query, collection, [name])
        return None if key_of(name) in barred else found.get(name)

    async def awaited_by(self, job_id: str, collection: str) -> list[Held]:
        """Those that are still worth an attempt."""
        theirs = f"""id IN (SELECT document_id FROM awaited WHERE organisation = $1
                     AND job_id = $3 AND attempts < {_MOST_ATTEMPTS}) ORDER BY id"""
        return await custody.held(self.query, collection, theirs, job_id)

    async def settle(self, job_id: str, document_id: str, *, failed: bool = False) -> None:
        """It is no longer awaited. One that has failed goes, as if it had been cancelled."""
        own = "organisation = $1 AND job_id = $2 AND document_id = $3"

        async def settle(db: Transaction) -> None:
            if failed:
                await _withdraw(db, own, job_id, document_id)
            await db.run(f"DELETE FROM awaited WHERE {own}", job_id, document_id)

        await self.transact(settle)

    async def cancel(self, job_id: str) -> None:
        """Ends a job, whether it runs or waits to be taken up. What it has indexed stays."""

        async def cancel(db: Transaction) -> None:
            own = "organisation = $1 AND job_id = $2"
            if await db.run(f"SELECT 1 FROM awaited WHERE {own}", job_id):
                await db.run(_REOPEN, job_id)
            await jobs.end(db, CANCELLED, "id = $2", job_id)
            await _withdraw(db, own, job_id)
            await db.run(f"DELETE FROM awaited WHERE {own}", job_id)

        await self.transact(cancel)

    async def take_up(self, dead_id: str, job: Job, owner: str, lease_seconds: float) -> bool:
        """Starts `job`, which may be the dead one again. False if that is no longer needed."""

        async def take_up(db: Transaction) -> bool:
            sql = f"""UPDATE awaited SET job_id = $3, attempts = attempts + 1
                      WHERE organisation = $1 AND job_id = $2 AND {_ABANDONED} RETURNING 1"""
            if not await db.run(sql, dead_id, job.id):
                return False
            await jobs.finish(db, job.id, b"")
            await db.run("DELETE FROM jobs WHERE organisation = $1 AND id = $2", job.id)
            record = job.SerializeToString()
            await db.run(jobs.START, job.id, job.collection, lease_seconds, record, owner)
            return True

        return bool(await self.transact(take_up))

    async def excuse(self, job_id: str) -> None:
        """Its process was stopped, and did not die of it."""
        await self.transact(lambda db: db.run(_FRESH, job_id))

    async def sweep(self, *, purge: bool = False) -> None:
        """A purge also takes those that were kept in case they came again."""
        unwanted = f"FROM recordings WHERE organisation = $1 AND kept_until < $2 AND {_UNWANTED}"
        now = time.time() + purge * 2 * JOBS_KEPT_SECONDS
        if await self.query(f"SELECT 1 {unwanted} LIMIT 1", now):
            await self.transact(lambda db: db.run(f"DELETE {unwanted}", now))

    async def _for_job(self, job_id: str, sql: str, rows: Sequence[Sequence[object]]) -> None:
        async def write(db: Transaction) -> None:
            await jobs.running(db.run, job_id)
            await db.run_each(sql, rows)

        await self.transact(write)


async def _withdraw(db: Transaction, condition: str, *values: object) -> None:
    """Deletes the awaited documents that are new. What was heard is kept for a day."""
    sql = f"SELECT collection, document_id FROM awaited WHERE {condition} AND is_new = 1"
    for collection, document_id in await db.run(sql, *values):
        for held in (await custody.by_id(db.run, collection, [document_id])).values():
            if not held.document.passage_count:
                await delete_held(db, collection, [held])
                await db.run(
                    f"""UPDATE recordings SET kept_until = $4 WHERE {_OWN}
                        AND EXISTS (SELECT 1 FROM stretches WHERE {_OWN})""",
                    *(collection, held.fingerprint, time.time() + JOBS_KEPT_SECONDS),
                )
