"""The record of documents and their passages. Whatever it lacks does not exist."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ponder.sqlite import Database
from ponder.v1.documents_pb2 import Collection, Document, Passage
from ponder.v1.profiles_pb2 import Profile

_MIGRATIONS = [
    """
    CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE collections (
        organisation TEXT NOT NULL,
        name TEXT NOT NULL,
        documents INTEGER NOT NULL,
        passages INTEGER NOT NULL,
        PRIMARY KEY (organisation, name)
    );
    CREATE TABLE documents (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        version TEXT NOT NULL,
        record BLOB NOT NULL,  -- a ponder.v1.Document without its text and cues
        content BLOB NOT NULL,  -- another with only those
        PRIMARY KEY (organisation, collection, id)
    );
    CREATE TABLE passages (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        position INTEGER NOT NULL,  -- in its document, from 0
        record BLOB NOT NULL,  -- a ponder.v1.Passage
        PRIMARY KEY (organisation, id)
    );
    CREATE INDEX passages_by_document ON passages (organisation, collection, document_id)
    """,
    """
    CREATE TABLE profiles (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        profile BLOB NOT NULL,  -- a ponder.v1.Profile
        PRIMARY KEY (organisation, collection),
        FOREIGN KEY (organisation, collection) REFERENCES collections ON DELETE CASCADE
    )
    """,
]
_DOCUMENT = "organisation = ? AND collection = ? AND id = ?"
_LISTED = "id IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Edition:
    """A document as it stands in one version, with its passages."""

    document: Document
    version: str
    passages: list[Passage]


class Catalogue:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, _MIGRATIONS)

    async def claim_embedder(self, name: str) -> str:
        """The embedder that the passages were indexed with; `name`, while there are none."""

        def claim(connection: sqlite3.Connection) -> str:
            if not connection.execute("SELECT 1 FROM passages LIMIT 1").fetchone():
                connection.execute("REPLACE INTO properties VALUES ('embedder', ?)", (name,))
            found = connection.execute("SELECT value FROM properties WHERE name = 'embedder'")
            return str(found.fetchone()[0])

        return await self._database.transact(claim)

    async def put(self, organisation: str, editions: Sequence[Edition]) -> list[str]:
        """Switch to these editions in one transaction. Gives the passage ids that they displace."""

        def put(connection: sqlite3.Connection) -> list[str]:
            displaced: set[str] = set()
            for edition in editions:
                displaced.update(_put(connection, organisation, edition))
            return list(displaced - {p.id for edition in editions for p in edition.passages})

        return await self._database.transact(put)

    async def delete(self, organisation: str, collection: str, document_id: str) -> list[str]:
        """Gives the ids of the document's passages: none if there was no such document."""
        return await self._database.transact(
            lambda connection: _delete(connection, organisation, collection, document_id)
        )

    async def versions(
        self, organisation: str, collection: str, document_ids: Sequence[str]
    ) -> dict[str, tuple[str, int]]:
        """The version and passage count of each of these documents that exists."""
        rows = await self._select(
            "SELECT id, version, record FROM documents "
            f"WHERE organisation = ? AND collection = ? AND {_LISTED}",
            organisation,
            collection,
            json.dumps(list(document_ids)),
        )
        return {row[0]: (row[1], Document.FromString(row[2]).passage_count) for row in rows}

    async def document(
        self, organisation: str, collection: str, document_id: str
    ) -> Document | None:
        sql = f"SELECT record, content FROM documents WHERE {_DOCUMENT}"
        rows = await self._select(sql, organisation, collection, document_id)
        return Document.FromString(b"".join(rows[0])) if rows else None

    async def documents(
        self, organisation: str, collection: str, after: str, limit: int
    ) -> list[Document]:
        rows = await self._select(
            "SELECT record FROM documents WHERE organisation = ? AND collection = ? AND id > ? "
            "ORDER BY id LIMIT ?",
            organisation,
            collection,
            after,
            limit,
        )
        return [Document.FromString(record) for (record,) in rows]

    async def collections(self, organisation: str) -> list[Collection]:
        rows = await self._select(
            "SELECT name, documents, passages FROM collections WHERE organisation = ? ORDER BY 1",
            organisation,
        )
        return [Collection(name=n, document_count=d, passage_count=p) for n, d, p in rows]

    async def profiles(self, organisation: str, collections: Sequence[str]) -> list[Profile]:
        """Of those that have one."""
        rows = await self._select(
            "SELECT profile FROM profiles WHERE organisation = ? "
            "AND collection IN (SELECT value FROM json_each(?)) ORDER BY collection",
            organisation,
            json.dumps(list(collections)),
        )
        return [Profile.FromString(profile) for (profile,) in rows]

    async def put_profile(self, organisation: str, profile: Profile) -> None:
        row = (organisation, profile.collection, profile.SerializeToString())
        await self._select("REPLACE INTO profiles VALUES (?, ?, ?)", *row)

    async def delete_profile(self, organisation: str, collection: str) -> None:
        sql = "DELETE FROM profiles WHERE organisation = ? AND collection = ?"
        await self._select(sql, organisation, collection)

    async def passages(self, organisation: str, ids: Sequence[str]) -> dict[str, Passage]:
        """Those that are current."""
        rows = await self._select(
            f"SELECT id, record FROM passages WHERE organisation = ? AND {_LISTED}",
            organisation,
            json.dumps(list(ids)),
        )
        return {passage_id: Passage.FromString(record) for passage_id, record in rows}

    async def neighbours(self, organisation: str, passage: Passage, reach: int) -> list[Passage]:
        """Up to `reach` passages on each side of this one in its document, in order."""
        rows = await self._select(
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
        """Every passage's id, and whether it opens its document."""
        rows = await self._select(
            "SELECT id, position = 0 FROM passages WHERE organisation = ?", organisation
        )
        return {passage_id: bool(opens) for passage_id, opens in rows}

    async def organisations(self) -> list[str]:
        return [
            row[0] for row in await self._select("SELECT DISTINCT organisation FROM collections")
        ]

    def close(self) -> None:
        self._database.close()

    async def _select(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return await self._database.transact(lambda c: c.execute(sql, values).fetchall())


def _put(connection: sqlite3.Connection, organisation: str, edition: Edition) -> list[str]:
    document = edition.document
    key = (organisation, document.collection, document.id)
    displaced = _delete(connection, *key)
    record = Document()
    record.CopyFrom(document)
    record.ClearField("text")
    record.ClearField("cues")
    content = Document(text=document.text, cues=document.cues if document.cues.values else None)
    connection.execute(
        "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)",
        (*key, edition.version, record.SerializeToString(), content.SerializeToString()),
    )
    connection.executemany(
        "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)",
        [
            (organisation, passage.id, *key[1:], at, passage.SerializeToString())
            for at, passage in enumerate(edition.passages)
        ],
    )
    _count(connection, organisation, document.collection, 1, len(edition.passages))
    return displaced


def _delete(
    connection: sqlite3.Connection, organisation: str, collection: str, document_id: str
) -> list[str]:
    key = (organisation, collection, document_id)
    if not connection.execute(f"DELETE FROM documents WHERE {_DOCUMENT}", key).rowcount:
        return []
    removed = connection.execute(
        "DELETE FROM passages WHERE organisation = ? AND collection = ? AND document_id = ? "
        "RETURNING id",
        key,
    ).fetchall()
    _count(connection, organisation, collection, -1, -len(removed))
    return [passage_id for (passage_id,) in removed]


def _count(
    connection: sqlite3.Connection, organisation: str, name: str, documents: int, passages: int
) -> None:
    connection.execute(
        "INSERT INTO collections VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        "documents = documents + excluded.documents, passages = passages + excluded.passages",
        (organisation, name, documents, passages),
    )
