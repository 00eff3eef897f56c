"""Changes to documents, as steps of the catalogue's transactions."""

from collections.abc import Sequence

from ponder.errors import FailedPrecondition
from ponder.v1.documents_pb2 import Document
from ponder.v1.runs_pb2 import Failure
from ponder_retrieval.catalogue import ERASED, PART_BYTES, Edition, File, jobs
from ponder_retrieval.catalogue.transaction import COLLECTION, Transaction, key_of

_CONTENT = ("text", "cues", "outline")
_COUNT = """INSERT INTO collections VALUES ($1, $2, $3, $4) ON CONFLICT (organisation, name)
            DO UPDATE SET documents = collections.documents + excluded.documents,
                          passages = collections.passages + excluded.passages"""
_COLLECTION_DELETED = Failure(
    code=FailedPrecondition.code, message="The collection was deleted during this ingestion."
)


async def switch(
    db: Transaction, job_id: str, editions: Sequence[Edition], files: Sequence[File]
) -> set[str]:
    collection, barred = await jobs.running(db, job_id)
    kept = [edition for edition in editions if key_of(edition.document.id) not in barred]
    dropped = [edition for edition in editions if key_of(edition.document.id) in barred]
    reserved = "organisation = $1 AND id = ANY($2) AND job_id = $3"
    await db.run(f"DELETE FROM unsettled WHERE {reserved}", _passage_ids(kept), job_id)
    if dropped:
        sql = f"UPDATE unsettled SET job_id = NULL WHERE {reserved}"
        await db.run(sql, _passage_ids(dropped), job_id)
    if kept:
        await _put(db, collection, kept)
    for file in files:
        await _put_file(db, collection, file)
    # Of an id that is not its own key, only the job can say what it was.
    named = [*(e.document.id for e in editions), *(name for f in files for name in f.versions)]
    return {name for name in named if key_of(name) in barred} | barred


async def delete_document(db: Transaction, collection: str, document_id: str) -> bool:
    existed = await _remove(db, collection, [document_id])
    awaited = await jobs.bar(db, collection, document_id)
    if existed or awaited:
        await _note_deleted(db, collection, [document_id])
    return bool(existed or awaited)


async def delete_collection(db: Transaction, name: str) -> bool:
    awaited = await jobs.end(db, _COLLECTION_DELETED, "collection = $2", name)
    held = await db.column(f"SELECT id FROM documents WHERE {COLLECTION}", name)
    await _remove(db, name, held)
    await _note_deleted(db, name, held)
    sql = "DELETE FROM collections WHERE organisation = $1 AND name = $2 RETURNING 1"
    return bool(await db.run(sql, name) or awaited)


async def delete_everything(db: Transaction) -> None:
    await jobs.end(db, ERASED)
    for name in await db.column("SELECT name FROM collections WHERE organisation = $1"):
        await delete_collection(db, name)
    await db.run("DELETE FROM deleted WHERE organisation = $1")


async def insert_passages(db: Transaction, table: str, editions: Sequence[Edition]) -> None:
    await db.run_each(
        f"INSERT INTO {table} VALUES ($1, $2, $3, $4, $5, $6)",
        (
            (p.id, p.collection, p.document_id, position, p.SerializeToString())
            for edition in editions
            for position, p in enumerate(edition.passages)
        ),
    )


async def adopt_stage(db: Transaction) -> None:
    """In a transaction across organisations."""
    counted = await db.run(
        """SELECT organisation, collection, id, record,
                  (SELECT count(*) FROM staged WHERE organisation = documents.organisation
                   AND collection = documents.collection AND document_id = documents.id)
           FROM documents"""
    )
    for *key, record, staged in counted:
        document = Document.FromString(record)
        if document.passage_count and not staged:
            raise FailedPrecondition(
                "Documents changed during the reindexing. Stop every server, and run it again."
            )
        if staged != document.passage_count:
            await db.run(_COUNT, *key[:2], 0, staged - document.passage_count)
            document.passage_count = staged
            sql = f"UPDATE documents SET record = $4 WHERE {COLLECTION} AND id = $3"
            await db.run(sql, *key, document.SerializeToString())
    await db.run("DELETE FROM passages")
    await db.run("INSERT INTO passages SELECT * FROM staged")
    await db.run("DELETE FROM staged")
    await db.run("DELETE FROM unsettled")


async def _put(db: Transaction, collection: str, editions: Sequence[Edition]) -> None:
    await _remove(db, collection, [edition.document.id for edition in editions])
    await db.run_each(
        "INSERT INTO documents (organisation, collection, id, version, file, record, content) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7)",
        ((collection, e.document.id, e.version, e.file, *_halves(e.document)) for e in editions),
    )
    await insert_passages(db, "passages", editions)
    await db.run(_COUNT, collection, len(editions), len(_passage_ids(editions)))


async def _put_file(db: Transaction, collection: str, file: File) -> None:
    key = (collection, file.name)
    versions = {key_of(document_id): version for document_id, version in file.versions.items()}
    held = await db.column(f"SELECT id FROM documents WHERE {COLLECTION} AND file = $3", *key)
    if lost := list(set(held) - versions.keys()):
        await _remove(db, collection, lost)
        await _note_deleted(db, collection, lost)
    # Another job, or a deletion, may have changed some since this one found them unchanged.
    sql = f"SELECT id, version, file FROM documents WHERE {COLLECTION} AND id = ANY($3)"
    current = await db.run(sql, collection, list(versions))
    intact = {found: owner for found, version, owner in current if version == versions[found]}
    if unowned := [found for found, owner in intact.items() if owner is None]:
        sql = f"UPDATE documents SET file = $3 WHERE {COLLECTION} AND id = ANY($4)"
        await db.run(sql, *key, unowned)
    await _forget_files(db, collection, [file.name])
    if file.digest and len(intact) == len(versions):
        await db.run("INSERT INTO files VALUES ($1, $2, $3, $4)", *key, file.digest)
    if key_of(file.name) in intact:
        await db.run(f"DELETE FROM originals WHERE {COLLECTION} AND document_id = $3", *key)
        starts = range(0, len(file.content), PART_BYTES)
        await db.run_each(
            "INSERT INTO originals (organisation, collection, document_id, content) "
            "VALUES ($1, $2, $3, $4)",
            ((*key, file.content[start : start + PART_BYTES]) for start in starts),
        )


async def _remove(db: Transaction, collection: str, document_ids: list[str]) -> bool:
    """Their passages become leftovers."""
    key, theirs = (collection, document_ids), f"{COLLECTION} AND document_id = ANY($3)"
    sql = f"DELETE FROM documents WHERE {COLLECTION} AND id = ANY($3) RETURNING file"
    if not (files := await db.column(sql, *key)):
        return False
    await _forget_files(db, collection, list(set(files) - {None}))
    await db.run(
        "INSERT INTO unsettled (organisation, id, collection, document_id) "
        f"SELECT organisation, id, collection, document_id FROM passages WHERE {theirs}",
        *key,
    )
    passages = await db.run(f"DELETE FROM passages WHERE {theirs} RETURNING 1", *key)
    await db.run(_COUNT, collection, -len(files), -len(passages))
    return True


async def _note_deleted(db: Transaction, collection: str, document_ids: list[str]) -> None:
    await db.run_each(
        "INSERT INTO deleted VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        [(collection, document_id) for document_id in document_ids],
    )


async def _forget_files(db: Transaction, collection: str, names: list[str]) -> None:
    await db.run(f"DELETE FROM files WHERE {COLLECTION} AND name = ANY($3)", collection, names)


def _halves(document: Document) -> list[bytes]:
    """What a listing shows, and the rest."""
    halves = (
        Document(**{f.name: v for f, v in document.ListFields() if (f.name in _CONTENT) == bulky})
        for bulky in (False, True)
    )
    return [half.SerializeToString() for half in halves]


def _passage_ids(editions: Sequence[Edition]) -> list[str]:
    return [passage.id for edition in editions for passage in edition.passages]
