"""Changes to documents, as steps of the catalogue's transactions."""

import time
from collections.abc import Mapping, Sequence

from ponder.calls import Call
from ponder.conventions.paths import public_id
from ponder.conventions.recordings import is_recording
from ponder.errors import FailedPrecondition
from ponder.v1.documents_pb2 import Document
from ponder.v1.runs_pb2 import Failure
from ponder_retrieval.catalogue import audiences, custody, jobs, labels, occasions, tables
from ponder_retrieval.catalogue.jobs import ERASED
from ponder_retrieval.catalogue.records import (
    PART_BYTES,
    Edition,
    File,
    Held,
    NewReaders,
    Revision,
    Switched,
    is_source,
)
from ponder_retrieval.catalogue.transaction import COLLECTION, Row, Transaction, key_of
from ponder_retrieval.reading import READING

_CONTENT = ("text", "cues", "outline")
_COUNT = """INSERT INTO collections VALUES ($1, $2, $3, $4, NULL)
            ON CONFLICT (organisation, name)
            DO UPDATE SET documents = collections.documents + excluded.documents,
                          passages = collections.passages + excluded.passages"""
_COLLECTION_DELETED = Failure(
    code=FailedPrecondition.code, message="The collection was deleted during this ingestion."
)


async def switch(
    db: Transaction,
    call: Call,
    job_id: str,
    editions: Sequence[Edition],
    files: Sequence[File],
    new_readers: Sequence[NewReaders],
) -> Switched:
    collection, barred = await jobs.running(db.run, job_id)
    await jobs.check_lease(db, call)
    ids = {n: e.file for e in editions for n in (e.document.id, e.succeeds) if n is not None}
    before = await custody.by_id(db.run, collection, list(ids))
    refused = {name for name, held in before.items() if not held.yields_to(call, ids[name])}
    refused |= {e.document.id for e in editions if e.succeeds in refused}
    deleted = {e.document.id for e in editions if jobs.is_barred(e, barred)}
    left_out = refused | deleted
    kept = [edition for edition in editions if edition.document.id not in left_out]
    dropped = [edition for edition in editions if edition.document.id in left_out]
    reserved = "organisation = $1 AND id = ANY($2) AND job_id = $3"
    await db.run(f"DELETE FROM unsettled WHERE {reserved}", _passage_ids(kept), job_id)
    if dropped:
        sql = f"UPDATE unsettled SET job_id = NULL WHERE {reserved}"
        await db.run(sql, _passage_ids(dropped), job_id)
    if kept:
        await _put(db, call.user, collection, kept, before)
    for readers in {each.readers for each in new_readers}:
        theirs = [each.id for each in new_readers if each.readers == readers]
        await custody.put_readers(db, collection, theirs, readers)
    for file in files:
        await _put_file(db, call, collection, file)
        if is_recording(file.name):
            await _put_recording(db, job_id, collection, file)
        # Of an id that is not its own key, only the job can say what it was.
        deleted.update(n for n in file.versions if {key_of(n), key_of(file.name)} & barred)
    return Switched(deleted | barred, refused)


async def revise(db: Transaction, job_id: str, revisions: Sequence[Revision]) -> None:
    collection, barred = await jobs.running(db.run, job_id)
    now = await custody.by_id(db.run, collection, [each.held.id for each in revisions])
    for revision in revisions:
        then, edition, held = revision.held, revision.edition, now.get(revision.held.id)
        same = held and (held.version, held.fingerprint) == (then.version, then.fingerprint)
        if held and same and not jobs.is_barred(edition, barred):
            await _put_revision(db, collection, held, edition)


async def _put_revision(db: Transaction, collection: str, held: Held, edition: Edition) -> None:
    key, ids = (collection, held.id), _passage_ids([edition])
    await audiences.count(db, collection, [held.id], -1)
    sql = f"DELETE FROM passages WHERE {COLLECTION} AND document_id = $3 RETURNING id"
    before = await db.column(sql, *key)
    await db.run("DELETE FROM unsettled WHERE organisation = $1 AND id = ANY($2)", ids)
    await db.run_each(jobs.UNSETTLE, [(gone, *key, None) for gone in set(before) - set(ids)])
    await insert_passages(db, "passages", [edition])
    await audiences.count(db, collection, [held.id], 1)
    await tables.replace(db, collection, edition)
    await occasions.replace(db, collection, edition)
    await labels.replace(db, collection, [edition.document])
    await db.run(_COUNT, collection, 0, len(ids) - len(before))
    await db.run(
        f"UPDATE documents SET version = $4, record = $5, content = $6 "
        f"WHERE {COLLECTION} AND id = $3",
        *(*key, edition.version, *_halves(edition.document)),
    )
    # The passages that keep their place in the index have the tags of an earlier release.
    sql = f"UPDATE custody SET reading = $4, mistagged = $5 WHERE {COLLECTION} AND id = $3"
    await db.run(sql, *key, READING, custody.new_mark())


async def delete_documents(
    db: Transaction, call: Call, collection: str, names: Sequence[str]
) -> bool:
    held = await custody.by_id(db.run, collection, names)
    await delete_held(db, collection, list(held.values()))
    # What is not there yet may be a colleague's, and private.
    everyones = bool(held) or call.role == "admin"
    awaited = await jobs.bar(db, collection, names, None if everyones else call.user)
    if awaited and not held:
        unborn = [Held(Document(id=name, source=name), name, call.user) for name in names]
        await custody.note_former(db, collection, unborn)
    return bool(held) or awaited


async def delete_collection(db: Transaction, name: str) -> bool:
    awaited = await jobs.end(db, _COLLECTION_DELETED, "collection = $2", name)
    await delete_held(db, name, await custody.held(db.run, name, "TRUE"))
    # Nobody else could have read what it held, and nothing is left to say who could.
    await db.run(
        f"""UPDATE former SET readers = $3 WHERE {COLLECTION} AND EXISTS (
                SELECT 1 FROM collections
                WHERE organisation = $1 AND name = $2 AND collections.readers IS NOT NULL)""",
        name,
        custody.stored(()),
    )
    for table in ("files", "recordings"):
        await db.run(f"DELETE FROM {table} WHERE {COLLECTION}", name)
    sources = await db.run(f"DELETE FROM sources WHERE {COLLECTION} RETURNING 1", name)
    sql = "DELETE FROM collections WHERE organisation = $1 AND name = $2 RETURNING 1"
    return bool(await db.run(sql, name) or awaited or sources)


async def delete_everything(db: Transaction) -> None:
    await jobs.end(db, ERASED)
    for name in await db.column("SELECT name FROM collections WHERE organisation = $1"):
        await delete_collection(db, name)
    for table in ("former", "files", "recordings", "sources"):
        await db.run(f"DELETE FROM {table} WHERE organisation = $1")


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
    await audiences.count_afresh(db)


async def _put(
    db: Transaction,
    owner: str,
    collection: str,
    editions: Sequence[Edition],
    before: Mapping[str, Held],
) -> None:
    await _note_departures(db, collection, editions, before)
    for edition in editions:
        if not edition.document.HasField("updated_at"):
            edition.document.updated_at.GetCurrentTime()
    ids = [name for e in editions for name in (e.document.id, e.succeeds) if name is not None]
    await _remove(db, collection, ids)
    await db.run_each(
        "INSERT INTO documents (organisation, collection, id, version, file, record, content) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7)",
        ((collection, e.document.id, e.version, e.file, *_halves(e.document)) for e in editions),
    )
    await db.run_each(
        "INSERT INTO custody VALUES ($1, $2, $3, $4, $5, $6, $7, NULL, $8, $9, $10)",
        (
            (collection, *_custody_of(e, owner, before.get(e.succeeds or e.document.id)))
            for e in editions
        ),
    )
    await insert_passages(db, "passages", editions)
    await audiences.count(db, collection, [edition.document.id for edition in editions], 1)
    await tables.insert(db, collection, editions)
    await occasions.insert(db, collection, editions)
    await labels.insert(db, collection, [edition.document for edition in editions])
    await db.run(_COUNT, collection, len(editions), len(_passage_ids(editions)))


def _custody_of(edition: Edition, owner: str, before: Held | None) -> Row:
    document = edition.document
    readers = edition.readers if document.HasField("readers") or not before else before.readers
    return (
        *(document.id, public_id(document.id, document.source)),
        *(custody.source_of(document, edition.file), owner, custody.stored(readers)),
        before.added_at if before else time.time(),
        None if readers == edition.readers else custody.new_mark(),
        READING,
    )


async def _note_departures(
    db: Transaction, collection: str, editions: Sequence[Edition], before: Mapping[str, Held]
) -> None:
    """Of the documents that move to another id, and the lines that pass out of their file."""
    moves = {e.succeeds: e.document.id for e in editions if e.succeeds}
    moves = {old: new for old, new in moves.items() if old != new and old in before}
    await db.run_each(
        f"UPDATE former SET successor = $4 WHERE {COLLECTION} AND successor = $3",
        [(collection, old, new) for old, new in moves.items()],
    )
    await custody.note_former(db, collection, [before[old] for old in moves], list(moves.values()))
    taken = [
        held
        for e in editions
        if not e.succeeds and (held := before.get(e.document.id)) and held.file
        if held.file != key_of(e.file or "")
    ]
    await custody.note_former(db, collection, taken)


async def _put_file(db: Transaction, call: Call, collection: str, file: File) -> None:
    key = (collection, file.name)
    versions = {key_of(document_id): version for document_id, version in file.versions.items()}
    if not file.damaged:
        names = [file.name, *([file.moved[0]] if file.moved else [])]
        sql = f"SELECT id FROM documents WHERE {COLLECTION} AND file = ANY($3)"
        unlisted = list(set(await db.column(sql, collection, names)) - versions.keys())
        lost = (await custody.by_id(db.run, collection, unlisted)).values()
        await delete_held(
            db, collection, [each for each in lost if each.yields_to(call, file.name)]
        )
    if file.moved:
        sql = f"UPDATE former SET file = $3, source = $5 WHERE {COLLECTION} AND file = $4"
        await db.run(sql, *key, *file.moved)
    # Another job, or a deletion, may have changed some since this one found them unchanged.
    sql = f"SELECT id, version, file FROM documents WHERE {COLLECTION} AND id = ANY($3)"
    current = await db.run(sql, collection, list(versions))
    intact = {found: owner for found, version, owner in current if version == versions[found]}
    if unowned := [found for found, owner in intact.items() if owner is None]:
        sql = f"UPDATE documents SET file = $3 WHERE {COLLECTION} AND id = ANY($4)"
        await db.run(sql, *key, unowned)
    await db.run(
        "UPDATE custody SET fingerprint = $4, owner = CASE owner WHEN '' THEN $5 ELSE owner END "
        f"WHERE {COLLECTION} AND id = ANY($3)",
        *(collection, list(intact), file.fingerprint, call.user),
    )
    if is_source(call.user):  # It takes over what was sent before it was added.
        sql = f"UPDATE custody SET owner = $4 WHERE {COLLECTION} AND id = ANY($3)"
        await db.run(sql, collection, list(intact), call.user)
    await _forget_files(db, collection, [file.name])
    if file.digest and len(intact) == len(versions):
        await db.run("INSERT INTO files VALUES ($1, $2, $3, $4)", *key, file.digest)
    originals = {name: each for name, each in file.originals.items() if key_of(name) in intact}
    sql = f"DELETE FROM originals WHERE {COLLECTION} AND document_id = ANY($3)"
    await db.run(sql, collection, list(originals))
    await db.run_each(
        "INSERT INTO originals (organisation, collection, document_id, content) "
        "VALUES ($1, $2, $3, $4)",
        (
            (collection, name, content[start : start + PART_BYTES])
            for name, content in originals.items()
            for start in range(0, len(content), PART_BYTES)
        ),
    )


async def _put_recording(db: Transaction, job_id: str, collection: str, file: File) -> None:
    own = f"{COLLECTION} AND fingerprint = $3"
    sql = f"UPDATE recordings SET job_id = NULL, kept_until = 0 WHERE {own}"
    await db.run(sql, collection, file.fingerprint)
    if file.awaited:
        await db.run(
            f"""INSERT INTO awaited SELECT organisation, collection, id, $5, $6, 0 FROM custody
                WHERE {COLLECTION} AND id = $3 AND fingerprint = $4
                ON CONFLICT (organisation, collection, document_id)
                DO UPDATE SET job_id = excluded.job_id, attempts = 0""",
            *(collection, file.name, file.fingerprint, job_id, int(file.awaited == "new")),
        )


async def _remove(db: Transaction, collection: str, document_ids: list[str]) -> None:
    """Their passages become leftovers."""
    key, theirs = (collection, document_ids), f"{COLLECTION} AND document_id = ANY($3)"
    await audiences.count(db, *key, -1)
    sql = f"DELETE FROM documents WHERE {COLLECTION} AND id = ANY($3) RETURNING file"
    if not (files := await db.column(sql, *key)):
        return
    await _forget_files(db, collection, list(set(files) - {None}))
    await db.run(
        "INSERT INTO unsettled (organisation, id, collection, document_id) "
        f"SELECT organisation, id, collection, document_id FROM passages WHERE {theirs}",
        *key,
    )
    passages = await db.run(f"DELETE FROM passages WHERE {theirs} RETURNING 1", *key)
    await db.run(_COUNT, collection, -len(files), -len(passages))


async def delete_held(db: Transaction, collection: str, documents: Sequence[Held]) -> None:
    if documents:
        await _remove(db, collection, [each.id for each in documents])
        await custody.note_former(db, collection, documents)


async def _forget_files(db: Transaction, collection: str, names: list[str]) -> None:
    await db.run(f"DELETE FROM files WHERE {COLLECTION} AND name = ANY($3)", collection, names)


def _halves(document: Document) -> list[bytes]:
    """What a listing shows, and the rest. Its readers are kept apart, as they change alone."""
    fields = [(field.name, value) for field, value in document.ListFields()]
    halves = (
        Document(**{n: v for n, v in fields if n != "readers" and (n in _CONTENT) == bulky})
        for bulky in (False, True)
    )
    return [half.SerializeToString() for half in halves]


def _passage_ids(editions: Sequence[Edition]) -> list[str]:
    return [passage.id for edition in editions for passage in edition.passages]
