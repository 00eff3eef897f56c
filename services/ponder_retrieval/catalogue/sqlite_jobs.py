"""Jobs, their leases and their reservations, as steps of the embedded catalogue's transactions."""

import json
import secrets
import time
from collections.abc import Sequence
from sqlite3 import Connection

from ponder.errors import error_with_code
from ponder.v1.retrieval_pb2 import Job
from ponder.v1.runs_pb2 import RUN_STATUS_RUNNING, Failure
from ponder_retrieval.catalogue import INTERRUPTED, JOBS_KEPT_SECONDS, Edition, fail
from ponder_retrieval.catalogue.sqlite_schema import LISTED


def save(db: Connection, organisation: str, job: Job, held_until: float) -> None:
    ended_at = None if job.status == RUN_STATUS_RUNNING else time.time()
    db.execute(
        """INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET held_until = excluded.held_until, ended_at = excluded.ended_at,
               record = excluded.record
           WHERE ended_at IS NULL""",
        (job.id, organisation, job.collection, held_until, ended_at, job.SerializeToString()),
    )
    if ended_at:
        db.execute("UPDATE unsettled SET job_id = NULL WHERE job_id = ?", (job.id,))
        db.execute("DELETE FROM jobs WHERE ended_at < ?", (ended_at - JOBS_KEPT_SECONDS,))


def end(db: Connection, failure: Failure, condition: str, *values: object) -> int:
    """Fail the running jobs that meet the condition, and count them.

    Each keeps its reservations until it notices or its lease runs out, as it may be writing them.
    """
    sql = f"SELECT record FROM jobs WHERE ended_at IS NULL AND {condition}"
    rows = db.execute(sql, values).fetchall()
    for (record,) in rows:
        job = Job.FromString(record)
        fail(job, failure)
        ended = (time.time(), job.SerializeToString(), job.id)
        db.execute("UPDATE jobs SET ended_at = ?, record = ? WHERE id = ?", ended)
    return len(rows)


def bar(db: Connection, organisation: str, collection: str, document_id: str) -> int:
    """Keep a document out of the collection's running jobs, and count them."""
    return db.execute(
        """REPLACE INTO barred SELECT id, ? FROM jobs
           WHERE ended_at IS NULL AND organisation = ? AND collection = ?""",
        (document_id, organisation, collection),
    ).rowcount


def barred_from(db: Connection, job_id: str) -> set[str]:
    """Raises unless the job is running, since its reservations may have been swept away."""
    row = db.execute("SELECT ended_at, record FROM jobs WHERE id = ?", (job_id,)).fetchone()
    if row is None or row[0]:
        failure = Job.FromString(row[1]).error if row else INTERRUPTED
        raise error_with_code(failure.code, failure.message)
    rows = db.execute("SELECT document_id FROM barred WHERE job_id = ?", (job_id,))
    return {document_id for (document_id,) in rows}


def reserve(
    db: Connection, organisation: str, job_id: str, editions: Sequence[Edition]
) -> list[Edition]:
    barred = barred_from(db, job_id)
    allowed = [edition for edition in editions if edition.document.id not in barred]
    passages = {passage.id: passage for edition in allowed for passage in edition.passages}
    in_use = db.execute(
        f"""SELECT id FROM passages WHERE organisation = ? AND id {LISTED}
            UNION SELECT id FROM unsettled WHERE organisation = ? AND id {LISTED}""",
        (organisation, json.dumps(list(passages))) * 2,
    )
    for (passage_id,) in in_use.fetchall():
        passages[passage_id].id = secrets.token_hex(12)
    db.executemany(
        "INSERT INTO unsettled VALUES (?, ?, ?, ?, ?, 0)",
        [(organisation, p.id, p.collection, p.document_id, job_id) for p in passages.values()],
    )
    return allowed


def claim_leftovers(db: Connection, now: float, held_until: float) -> dict[str, list[str]]:
    end(db, INTERRUPTED, "held_until <= ?", now)
    rows = db.execute(
        """UPDATE unsettled SET job_id = NULL, held_until = :held_until WHERE held_until <= :now
           AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = job_id AND jobs.held_until > :now)
           RETURNING organisation, id""",
        {"held_until": held_until, "now": now},
    )
    claimed: dict[str, list[str]] = {}
    for organisation, passage_id in rows.fetchall():
        claimed.setdefault(organisation, []).append(passage_id)
    return claimed
