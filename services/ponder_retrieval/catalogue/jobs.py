"""Jobs, their leases and their reservations, as steps of the catalogue's transactions."""

import secrets
import time
from collections.abc import Sequence

from ponder.calls import Call
from ponder.errors import Cancelled, FailedPrecondition, Unavailable, error_with_code
from ponder.v1.retrieval_pb2 import Job
from ponder.v1.runs_pb2 import (
    RUN_STATUS_CANCELLED,
    RUN_STATUS_COMPLETED,
    RUN_STATUS_FAILED,
    Failure,
)
from ponder_retrieval.catalogue.records import ANY_SOURCE, Edition, is_source
from ponder_retrieval.catalogue.transaction import COLLECTION, Query, Transaction, key_of

JOBS_KEPT_SECONDS = 24 * 3600
# It begins the id of a job that reads documents again. They are searchable all the while.
REREADING = "rereading-"

INTERRUPTED = Failure(
    code=Unavailable.code,
    message="The ingestion was cut off. Send it again: what is already indexed will be skipped.",
    retryable=True,
)
CANCELLED = Failure(code=Cancelled.code, message="The ingestion was cancelled.")
ERASED = Failure(
    code=FailedPrecondition.code, message="The organisation was erased during this ingestion."
)

START = "INSERT INTO jobs VALUES ($2, $1, $3, lease_clock() + $4, NULL, $5, $6)"
SAVE = """UPDATE jobs SET held_until = lease_clock() + $3, record = $4, ended_at = $5
          WHERE organisation = $1 AND id = $2 AND ended_at IS NULL"""
UNTIDY = """SELECT organisation FROM unsettled
            UNION SELECT organisation FROM jobs WHERE ended_at IS NULL
            UNION SELECT organisation FROM sources WHERE lease IS NOT NULL
            UNION SELECT organisation FROM custody WHERE mistagged IS NOT NULL"""
_IN_USE = """SELECT id FROM passages WHERE organisation = $1 AND id = ANY($2)
             UNION SELECT id FROM unsettled WHERE organisation = $1 AND id = ANY($2)"""
UNSETTLE = "INSERT INTO unsettled VALUES ($1, $2, $3, $4, $5, 0)"


def fail(job: Job, failure: Failure) -> None:
    job.status = RUN_STATUS_CANCELLED if failure == CANCELLED else RUN_STATUS_FAILED
    job.error.CopyFrom(failure)
    for file in job.files:
        if file.status != RUN_STATUS_COMPLETED:
            file.status = RUN_STATUS_FAILED if file.done else job.status


async def read(query: Query, job_id: str) -> tuple[Job, str] | None:
    sql = """SELECT record, owner, ended_at IS NULL AND held_until <= lease_clock() FROM jobs
             WHERE organisation = $1 AND id = $2"""
    for record, owner, has_died in await query(sql, job_id):
        job = Job.FromString(record)
        if has_died:
            fail(job, INTERRUPTED)
        return job, owner
    return None


async def finish(db: Transaction, job_id: str, record: bytes) -> None:
    now = time.time()
    await db.run(SAVE, job_id, 0, record, now)
    await db.run("DELETE FROM claims WHERE organisation = $1 AND job_id = $2", job_id)
    await db.run(
        "UPDATE unsettled SET job_id = NULL WHERE organisation = $1 AND job_id = $2", job_id
    )
    await db.run(
        "DELETE FROM jobs WHERE organisation = $1 AND ended_at < $2", now - JOBS_KEPT_SECONDS
    )


async def end(db: Transaction, failure: Failure, condition: str = "TRUE", *values: object) -> int:
    """Fail the running jobs that meet the condition, and count them.

    Each keeps its reservations until it notices or its lease runs out, as it may be writing them.
    """
    sql = f"SELECT record FROM jobs WHERE ended_at IS NULL AND organisation = $1 AND {condition}"
    ended = [Job.FromString(record) for record in await db.column(sql, *values)]
    for job in ended:
        fail(job, failure)
        await db.run(
            "UPDATE jobs SET ended_at = $3, record = $4 WHERE organisation = $1 AND id = $2",
            job.id,
            time.time(),
            job.SerializeToString(),
        )
    return len(ended)


async def bar(db: Transaction, collection: str, names: Sequence[str], owner: str | None) -> bool:
    """Keep documents or files out of the running jobs of one user, or all. False if none runs."""
    sql = f"SELECT id, owner FROM jobs WHERE ended_at IS NULL AND {COLLECTION}"
    rows = await db.run(sql, collection)
    theirs = [job_id for job_id, whose in rows if owner is None or whose == key_of(owner)]
    await db.run_each(
        """INSERT INTO barred (job_id, document_id)
           SELECT id, $3 FROM jobs WHERE organisation = $1 AND id = $2 ON CONFLICT DO NOTHING""",
        [(job_id, name) for job_id in theirs for name in names],
    )
    return bool(theirs and names)


async def running(query: Query, job_id: str) -> tuple[str, set[str]]:
    """Its collection, and the keys of the documents that are barred from it.

    Raises unless the job is running, since its reservations may have been swept away.
    """
    own = "jobs.organisation = $1 AND id = $2"
    rows = await query(f"SELECT ended_at, record, collection FROM jobs WHERE {own}", job_id)
    if not rows or rows[0][0]:
        failure = Job.FromString(rows[0][1]).error if rows else ERASED
        raise error_with_code(failure.code, failure.message)
    sql = f"SELECT document_id FROM barred JOIN jobs ON id = job_id WHERE {own}"
    return rows[0][2], {key for (key,) in await query(sql, job_id)}


async def check_lease(db: Transaction, call: Call) -> None:
    """Raises if the caller is a source's sync that no longer holds it."""
    sql = "SELECT 1 FROM sources WHERE organisation = $1 AND id = $2 AND lease = $3"
    source_id = call.user.removeprefix(ANY_SOURCE)
    if is_source(call.user) and not await db.run(sql, source_id, call.run_id):
        raise Cancelled("The source was changed or removed during this sync.")


def is_barred(edition: Edition, barred: set[str]) -> bool:
    return any(key_of(name) in barred for name in (edition.document.id, edition.file) if name)


async def reserve(db: Transaction, job_id: str, editions: Sequence[Edition]) -> list[Edition]:
    _, barred = await running(db.run, job_id)
    allowed = [edition for edition in editions if not is_barred(edition, barred)]
    passages = {passage.id: passage for edition in allowed for passage in edition.passages}
    for passage_id in await db.column(_IN_USE, list(passages)):
        passages[passage_id].id = secrets.token_hex(12)
    await db.run_each(
        UNSETTLE, [(p.id, p.collection, p.document_id, job_id) for p in passages.values()]
    )
    return allowed


async def note_strays(db: Transaction, passage_ids: Sequence[str]) -> None:
    strays = set(passage_ids).difference(await db.column(_IN_USE, list(passage_ids)))
    await db.run_each(UNSETTLE, [(passage_id, "", "", None) for passage_id in strays])


async def claim_leftovers(db: Transaction, lease_seconds: float) -> list[str]:
    await end(db, INTERRUPTED, "held_until <= lease_clock()")
    return await db.column(
        """UPDATE unsettled SET job_id = NULL, held_until = lease_clock() + $2
           WHERE organisation = $1 AND held_until <= lease_clock() AND NOT EXISTS (
               SELECT 1 FROM jobs WHERE jobs.id = job_id
               AND (ended_at IS NULL OR jobs.held_until > lease_clock())
           ) RETURNING id""",
        lease_seconds,
    )


async def is_settled(query: Query, collection: str | None, ids: Sequence[str] | None) -> bool:
    sql, values = "SELECT 1 FROM unsettled WHERE organisation = $1", list[object]()
    if collection is not None:
        sql, values = f"{sql} AND collection = $2", [collection]
    if ids is not None:
        sql, values = f"{sql} AND document_id = ANY($3)", [*values, list(ids)]
    return not await query(f"{sql} LIMIT 1", *values)


async def take_over(db: Transaction) -> None:
    await end(db, INTERRUPTED)
    await db.run("UPDATE sources SET held_until = 0 WHERE organisation = $1")
    await db.run("UPDATE unsettled SET job_id = NULL, held_until = 0 WHERE organisation = $1")
