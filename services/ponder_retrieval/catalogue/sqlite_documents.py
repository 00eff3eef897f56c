"""Changes to documents, as steps of the embedded catalogue's transactions."""

import json
from collections.abc import Sequence
from sqlite3 import Connection

from ponder.errors import FailedPrecondition
from ponder.v1.documents_pb2 import Document
from ponder.v1.runs_pb2 import Failure
from ponder_retrieval.catalogue import PART_BYTES, Edition, File
from ponder_retrieval.catalogue import sqlite_jobs as jobs
from ponder_retrieval.catalogue.sqlite_schema import DOCUMENT, LISTED, OF_DOCUMENT

_CONTENT = ("text", "cues", "outline")
_COLLECTION_DELETED = Failure(
    code=FailedPrecondition.code, message="The collection was deleted during this ingestion."
)


def switch(
    db: Connection,
    organisation: str,
    job_id: str,
    editions: Sequence[Edition],
    files: Sequence[File],
) -> set[str]:
    barred = jobs.barred_from(db, job_id)
    (collection,) = db.execute("SELECT collection FROM jobs WHERE id = ?", (job_id,)).fetchone()
    for edition in editions:
        reserved = [(organisation, passage.id, job_id) for passage in edition.passages]
        change = "UPDATE unsettled SET job_id = NULL"
        if edition.document.id not in barred:
            change = "DELETE FROM unsettled"
            _put(db, organisation, edition)
        db.executemany(f"{change} WHERE organisation = ? AND id = ? AND job_id = ?", reserved)
    for file in files:
        _put_file(db, organisation, collection, file)
    return barred


def delete_document(db: Connection, organisation: str, collection: str, document_id: str) -> bool:
    key = (organisation, collection, document_id)
    existed, awaited = _remove(db, *key), jobs.bar(db, *key)
    if existed or awaited:
        db.execute("REPLACE INTO deleted VALUES (?, ?, ?)", key)
    return bool(existed or awaited)


def delete_collection(db: Connection, organisation: str, name: str) -> bool:
    key, within = (organisation, name), "organisation = ? AND collection = ?"
    awaited = jobs.end(db, _COLLECTION_DELETED, within, *key)
    for (document_id,) in db.execute(f"SELECT id FROM documents WHERE {within}", key).fetchall():
        delete_document(db, *key, document_id)
    existed = db.execute("DELETE FROM collections WHERE organisation = ? AND name = ?", key)
    return bool(existed.rowcount or awaited)


def insert_passages(db: Connection, table: str, organisation: str, edition: Edition) -> None:
    db.executemany(
        f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?)",
        [
            (organisation, p.id, p.collection, p.document_id, position, p.SerializeToString())
            for position, p in enumerate(edition.passages)
        ],
    )


def adopt_stage(db: Connection) -> None:
    counted = db.execute(
        """SELECT organisation, collection, id, record,
                  (SELECT count(*) FROM staged WHERE organisation = documents.organisation
                   AND collection = documents.collection AND document_id = documents.id)
           FROM documents"""
    )
    for organisation, collection, document_id, record, staged in counted.fetchall():
        document = Document.FromString(record)
        if document.passage_count and not staged:
            raise FailedPrecondition(
                "Documents changed during the reindexing. Stop every server, and run it again."
            )
        if staged != document.passage_count:
            _count(db, organisation, collection, 0, staged - document.passage_count)
            document.passage_count = staged
            values = (document.SerializeToString(), organisation, collection, document_id)
            db.execute(f"UPDATE documents SET record = ? WHERE {DOCUMENT}", values)
    db.execute("DELETE FROM passages")
    db.execute("INSERT INTO passages SELECT * FROM staged")
    db.execute("DELETE FROM staged")
    db.execute("DELETE FROM unsettled")


def _put(db: Connection, organisation: str, edition: Edition) -> None:
    document = edition.document
    key = (organisation, document.collection, document.id)
    _remove(db, *key)
    record, content = (
        Document(**{f.name: v for f, v in document.ListFields() if (f.name in _CONTENT) == bulky})
        for bulky in (False, True)
    )
    db.execute(
        "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            *key,
            edition.version,
            record.SerializeToString(),
            content.SerializeToString(),
            edition.file,
        ),
    )
    insert_passages(db, "passages", organisation, edition)
    _count(db, organisation, document.collection, 1, len(edition.passages))


def _put_file(db: Connection, organisation: str, collection: str, file: File) -> None:
    key, within = (organisation, collection, file.name), "organisation = ? AND collection = ?"
    held = db.execute(f"SELECT id FROM documents WHERE {within} AND file = ?", key).fetchall()
    for lost in {document_id for (document_id,) in held} - file.versions.keys():
        _remove(db, organisation, collection, lost)
        db.execute("REPLACE INTO deleted VALUES (?, ?, ?)", (organisation, collection, lost))
    # Another job, or a deletion, may have changed some since this one found them unchanged.
    current = db.execute(
        f"SELECT id, version FROM documents WHERE {within} AND id {LISTED}",
        (organisation, collection, json.dumps(list(file.versions))),
    )
    intact = {found for found, version in current if version == file.versions[found]}
    db.executemany(
        f"UPDATE documents SET file = ? WHERE {DOCUMENT} AND file IS NULL",
        [(file.name, organisation, collection, document_id) for document_id in intact],
    )
    _forget_file(db, *key)
    if file.digest and len(intact) == len(file.versions):
        db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (*key, file.digest))
    if file.name in intact:
        db.execute(f"DELETE FROM originals WHERE {OF_DOCUMENT}", key)
        starts = range(0, len(file.content), PART_BYTES)
        db.executemany(
            "INSERT INTO originals VALUES (NULL, ?, ?, ?, ?)",
            ((*key, file.content[start : start + PART_BYTES]) for start in starts),
        )


def _remove(db: Connection, organisation: str, collection: str, document_id: str) -> bool:
    """Its passages become leftovers."""
    key = (organisation, collection, document_id)
    rows = db.execute(f"DELETE FROM documents WHERE {DOCUMENT} RETURNING file", key).fetchall()
    if not rows:
        return False
    _forget_file(db, organisation, collection, rows[0][0])
    db.execute(
        "INSERT INTO unsettled (organisation, id, collection, document_id) "
        f"SELECT organisation, id, collection, document_id FROM passages WHERE {OF_DOCUMENT}",
        key,
    )
    passages = db.execute(f"DELETE FROM passages WHERE {OF_DOCUMENT}", key).rowcount
    _count(db, organisation, collection, -1, -passages)
    return True


def _forget_file(db: Connection, organisation: str, collection: str, name: str | None) -> None:
    sql = "DELETE FROM files WHERE organisation = ? AND collection = ? AND name = ?"
    db.execute(sql, (organisation, collection, name))


def _count(db: Connection, organisation: str, name: str, documents: int, passages: int) -> None:
    db.execute(
        "INSERT INTO collections VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        "documents = documents + excluded.documents, passages = passages + excluded.passages",
        (organisation, name, documents, passages),
    )
