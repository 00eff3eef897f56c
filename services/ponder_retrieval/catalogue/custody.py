"""Whose each document is, who may read it and which file it came from: queries and changes.

A document that has been deleted or moved leaves a row in `former`, so that a purge still finds it.
"""

import re
import secrets
from collections.abc import AsyncIterator, Sequence

from ponder.conventions.formats import fingerprint_of
from ponder.conventions.paths import is_absolute, is_alias
from ponder.conventions.readers import Readers, as_field
from ponder.errors import Unavailable
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.json_pb2 import StringList
from ponder.v1.retrieval_pb2 import GetOriginalResponse
from ponder_retrieval.catalogue import audiences
from ponder_retrieval.catalogue.records import OWNER_OR_SOURCE, Filed, Held
from ponder_retrieval.catalogue.transaction import COLLECTION, Query, Row, Transaction, key_of

GONE_MEANWHILE = "The file was replaced or deleted meanwhile. Ask for it again."
UNMIGRATED = """SELECT organisation FROM custody WHERE alias IS NULL
                UNION SELECT organisation FROM former WHERE alias IS NULL"""
_COLUMNS = "record, readers, file, owner, version, fingerprint, added_at"
_JOINED = "custody JOIN documents USING (organisation, collection, id)"
_HELD = f"SELECT {_COLUMNS} FROM {_JOINED}"
_FORMER = "SELECT record, readers, file, owner, '', NULL, 0 FROM former"
_FILED = """SELECT p.record, position = 0, owner, readers FROM passages AS p JOIN custody AS c
            ON (c.organisation, c.collection, c.id) = (p.organisation, p.collection, document_id)
            WHERE p.organisation = $1"""
_LINE_NUMBER = re.compile(r"#\d+$")


def stored(readers: Readers) -> bytes | None:
    return None if readers is None else StringList(values=readers).SerializeToString()


def readers_in(column: bytes | None) -> Readers:
    return None if column is None else tuple(StringList.FromString(column).values)


async def held(query: Query, collection: str, condition: str, *values: object) -> list[Held]:
    rows = await query(f"{_HELD} WHERE {COLLECTION} AND {condition}", collection, *values)
    return list(map(_held, rows))


async def by_id(query: Query, collection: str, ids: Sequence[str]) -> dict[str, Held]:
    found = await held(query, collection, "id = ANY($3)", list(ids)) if ids else []
    return {each.id: each for each in found}


async def whole(query: Query, collection: str, document_id: str) -> Document | None:
    sql = f"SELECT {_COLUMNS}, content FROM {_JOINED} WHERE {COLLECTION} AND id = $3"
    for *row, content in await query(sql, collection, document_id):
        document = _held(row).document
        document.MergeFromString(content)
        return document
    return None


async def original(
    query: Query, collection: str, document_id: str
) -> AsyncIterator[GetOriginalResponse]:
    own = f"{COLLECTION} AND document_id = $3 ORDER BY 1"
    parts = await query(
        f"SELECT number, length(content) FROM originals WHERE {own}", collection, document_id
    )
    size = sum(length for _, length in parts)
    for number, _ in parts:
        sql = "SELECT content FROM originals WHERE organisation = $1 AND number = $2"
        if not (rows := await query(sql, number)):
            raise Unavailable(GONE_MEANWHILE)
        yield GetOriginalResponse(content=rows[0][0], size=size, is_file=True)


async def file(query: Query, collection: str, name: str) -> tuple[str | None, list[Held]]:
    digest = f"SELECT digest FROM files WHERE {COLLECTION} AND name = $3"
    rows = await query(
        f"SELECT ({digest}), {_COLUMNS} "
        f"FROM {_JOINED} WHERE {COLLECTION} AND file = $3 ORDER BY documents.rowid",
        collection,
        name,
    )
    if rows:
        return rows[0][0], [_held(row) for _, *row in rows]
    own = f"SELECT 1 FROM documents WHERE {COLLECTION} AND file = $3"
    wordless = await query(f"{digest} AND NOT EXISTS ({own})", collection, name)
    return wordless[0][0] if wordless else None, []


async def restricted_parts(query: Query) -> list[tuple[Readers, Collection]]:
    sql = "SELECT readers, collection, documents, passages FROM audiences WHERE organisation = $1"
    return [
        (readers_in(readers), Collection(name=name, document_count=count, passage_count=total))
        for readers, name, count, total in await query(sql)
    ]


async def by_any_name(query: Query, collection: str, names: Sequence[str]) -> dict[str, Held]:
    """By its id, its alias, or either of those from before it moved."""
    found = await by_id(query, collection, names)
    if aliases := [name for name in names if name not in found and is_alias(name)]:
        aliased = await held(query, collection, "alias = ANY($3)", aliases)
        found |= {each.public_id: each for each in aliased}
    if unknown := {key_of(name): name for name in names if name not in found}:
        moves = await query(
            " UNION ".join(
                f"SELECT {column}, successor FROM former WHERE {COLLECTION} "
                f"AND {column} = ANY($3) AND successor IS NOT NULL"
                for column in ("id", "alias")
            ),
            collection,
            list(unknown),
        )
        successors = await by_id(query, collection, [successor for _, successor in moves])
        by_key = {key_of(name): each for name, each in successors.items()}
        found |= {unknown[old]: by_key[new] for old, new in moves if new in by_key}
    return found


async def at_path(
    query: Query, collection: str, path: str, *, below: bool, former: bool
) -> list[Held]:
    column = "source" if is_absolute(path) else "alias" if is_alias(path) else "file"
    select = f"{_FORMER if former else _HELD} WHERE {COLLECTION} AND {column}"
    rows = list(await query(f"{select} = $3", collection, path))
    if below:  # "0" is the character after "/".
        folder = path.rstrip("/")
        rows += await query(
            f"{select} >= $3 AND {column} < $4", collection, f"{folder}/", f"{folder}0"
        )
    return list(map(_held, rows))


async def deleted(query: Query, collection: str, name: str | None) -> list[Held]:
    select = f"{_FORMER} WHERE {COLLECTION}"
    if name is None:
        return list(map(_held, await query(f"{select} LIMIT 1", collection)))
    sql = f"{select} AND {'alias' if is_alias(name) else 'id'} = $3 AND successor IS NULL"
    return list(map(_held, await query(sql, collection, name)))


async def predecessors(query: Query, collection: str, ids: Sequence[str]) -> list[Held]:
    sql = f"{_FORMER} WHERE {COLLECTION} AND successor = ANY($3)"
    return list(map(_held, await query(sql, collection, list(ids))))


async def page(
    query: Query,
    collection: str,
    owners: Sequence[str],
    after: str,
    limit: int,
    condition: str = "TRUE",
    *more: object,
) -> list[Held]:
    """Two queries, so that each follows an index. The condition's values begin at `$6`."""
    plain = f"(alias = id OR {OWNER_OR_SOURCE} = ANY($5))"
    values = (after, limit, list(owners), *more)
    own = f"{condition} AND id > $3 AND {plain} ORDER BY id LIMIT $4"
    by_own_id = await held(query, collection, own, *values)
    # Without an end, looking for aliases where there are none would read every document's.
    last = [by_own_id[-1].id] if len(by_own_id) == limit else []
    end = f"AND alias < ${len(values) + 3}" if last else ""
    others = f"{condition} AND alias > $3 {end} AND NOT {plain} ORDER BY alias LIMIT $4"
    by_alias = await held(query, collection, others, *values, *last)
    ordered = [(each.id, each) for each in by_own_id] + [(e.public_id, e) for e in by_alias]
    return [each for _, each in sorted(ordered, key=lambda pair: key_of(pair[0]))][:limit]


async def files(
    query: Query, collection: str, owners: Sequence[str], after: str, limit: int
) -> list[tuple[Held, int]]:
    theirs = f"{COLLECTION} AND owner = ANY($5)"
    rows = await query(
        f"""SELECT min(id), count(*) FROM custody WHERE {theirs} AND source IN (
                SELECT DISTINCT source FROM custody WHERE {theirs} AND source > $3
                ORDER BY source LIMIT $4
            ) GROUP BY source, readers ORDER BY source""",
        collection,
        after,
        limit,
        list(owners),
    )
    found = await by_id(query, collection, [first for first, _ in rows])
    by_key = {key_of(name): each for name, each in found.items()}
    return [(by_key[first], count) for first, count in rows if first in by_key]


async def passages(query: Query, condition: str, *values: object) -> list[Filed]:
    return [
        Filed(Passage.FromString(record), bool(opens), owner, readers_in(readers))
        for record, opens, owner, readers in await query(f"{_FILED} AND {condition}", *values)
    ]


async def put_readers(
    db: Transaction, collection: str, ids: Sequence[str] | None, readers: Readers
) -> None:
    if ids is None:
        sql = """INSERT INTO collections VALUES ($1, $2, 0, 0, $3) ON CONFLICT (organisation, name)
                 DO UPDATE SET readers = excluded.readers"""
        await db.run(sql, collection, stored(readers))
        return
    current = await by_id(db.run, collection, ids)
    changed = [name for name, each in current.items() if each.readers != readers]
    await audiences.count(db, collection, changed, -1)
    sql = f"UPDATE custody SET readers = $4, mistagged = $5 WHERE {COLLECTION} AND id = ANY($3)"
    await db.run(sql, collection, changed, stored(readers), new_mark())
    await audiences.count(db, collection, changed, 1)


async def note_tagged(db: Transaction, marks: Sequence[tuple[str, str, str]]) -> None:
    """One whose mark has changed may just have been given tags that are out of date."""
    await db.run_each(
        "UPDATE custody SET mistagged = CASE WHEN mistagged = $4 THEN NULL ELSE $5 END "
        f"WHERE {COLLECTION} AND id = $3",
        [(*mark, new_mark()) for mark in marks],
    )


def new_mark() -> str:
    return secrets.token_hex(8)


async def note_former(
    db: Transaction, collection: str, gone: Sequence[Held], successors: Sequence[str | None] = ()
) -> None:
    """One row for each id and file, since a line's id may pass from one file to another."""
    await db.run_each(
        f"DELETE FROM former WHERE {COLLECTION} AND id = $3 AND coalesce(file, '') = $4",
        [(collection, each.id, each.file or "") for each in gone],
    )
    await db.run_each(
        "INSERT INTO former VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        [
            (
                *(
                    collection,
                    each.id,
                    each.public_id,
                    each.file,
                    source_of(each.document, each.file),
                ),
                *(each.owner, stored(each.readers), successor),
                Document(id=each.id, source=each.document.source).SerializeToString(),
            )
            for each, successor in zip(gone, successors or [None] * len(gone), strict=True)
        ],
    )


def source_of(document: Document, file: str | None) -> str | None:
    """Only a file's is looked up. Any other source is a remark."""
    return document.source if file or is_absolute(document.source) else None


async def complete_migration(db: Transaction) -> None:
    """Fill in what SQL could not work out for the rows of an earlier format."""
    sql = "SELECT DISTINCT collection FROM custody WHERE organisation = $1 AND alias IS NULL"
    for collection in await db.column(sql):
        for each in await held(db.run, collection, "alias IS NULL"):
            own = f"{COLLECTION} AND document_id = $3 ORDER BY number"
            parts = await db.column(
                f"SELECT content FROM originals WHERE {own}", collection, each.id
            )
            await db.run(
                "UPDATE custody SET alias = $4, source = $5, fingerprint = $6 "
                f"WHERE {COLLECTION} AND id = $3",
                *(collection, each.id, each.public_id, source_of(each.document, each.file)),
                fingerprint_of(b"".join(parts)) if parts else None,
            )
    sql = "DELETE FROM former WHERE organisation = $1 AND alias IS NULL RETURNING collection, id"
    for collection, name in await db.run(sql):
        source = _LINE_NUMBER.sub("", name)
        await note_former(db, collection, [Held(Document(id=name, source=source), source)])


def _held(row: Row) -> Held:
    record, readers, file, owner, version, fingerprint, added_at = row
    document = Document.FromString(record)
    document.MergeFrom(Document(readers=as_field(readers_in(readers))))
    return Held(document, file, owner, version, fingerprint, added_at)
