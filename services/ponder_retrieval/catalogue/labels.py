"""What a listing finds and sorts documents by. It is written with them, and goes with them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ponder.conventions.paths import name_of, public_id, without_alias
from ponder.text import fold
from ponder.v1 import listings_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.catalogue import custody
from ponder_retrieval.catalogue.occasions import HeldOccasions, Wanted
from ponder_retrieval.catalogue.records import OWNER_OR_SOURCE, Held
from ponder_retrieval.catalogue.transaction import COLLECTION, Query, Transaction, key_of

UNMIGRATED = "SELECT DISTINCT organisation FROM labels WHERE public_id IS NULL"
# The column that each sorts by, and whether from the greatest.
_ORDERS = {
    pb.DOCUMENT_ORDER_TITLE: ("title", False),
    pb.DOCUMENT_ORDER_NEWEST: ("updated", True),
    pb.DOCUMENT_ORDER_OLDEST: ("updated", False),
    pb.DOCUMENT_ORDER_DATE: ("day", True),
}
_OWNER = f"(SELECT {OWNER_OR_SOURCE} FROM custody WHERE {COLLECTION} AND custody.id = labels.id)"
# A folder's name is searched only for those who are shown it.
_HOLDS = rf"""(title LIKE {{0}} ESCAPE '\' OR name LIKE {{0}} ESCAPE '\'
              OR (path LIKE {{0}} ESCAPE '\' AND {_OWNER} = ANY({{1}})))"""

# The value that a document is sorted by, and its public id.
Position = tuple[str, str]


class _Label(NamedTuple):
    """The columns of `labels`, in their order."""

    id: str
    public_id: str
    title: str
    name: str
    file_name: str
    path: str
    day: str
    updated: str


@dataclass(frozen=True)
class Listing:
    collection: str
    # Those whose paths the caller sees.
    owners: Sequence[str]
    # Folded. Each is in the title or the id.
    words: Sequence[str] = ()
    occasion: Wanted | None = None


@dataclass(frozen=True)
class Labels:
    """One organisation's, whoever may read them."""

    query: Query

    async def called(self, collections: Sequence[str], names: Sequence[str]) -> list[Held]:
        """Those whose ids end in the file name of one of these, without case or accents."""
        having = f"id IN (SELECT id FROM labels WHERE {COLLECTION} AND file_name = ANY($3))"
        wanted = [fold(name_of(name)) for name in names]
        return [
            each
            for collection in collections
            for each in await custody.held(self.query, collection, f"{having} ORDER BY id", wanted)
        ]

    async def in_order_of_id(self, listing: Listing, after: str, limit: int) -> list[Held]:
        """In the order of the catalogue's `documents`."""
        key = (listing.collection, listing.owners, after, limit)
        taken: list[object] = [*key]
        words, values = _with_words(listing, taken)
        having, values = await self._on_occasion(listing, values)
        if listing.words:
            having += f" AND id IN (SELECT id FROM labels WHERE {COLLECTION} AND {words})"
        return await custody.page(self.query, *key, having, *values[len(taken) :])

    async def in_order(
        self,
        listing: Listing,
        order: pb.DocumentOrder.ValueType,
        after: Position | None,
        limit: int,
    ) -> list[Held]:
        column, descends = _ORDERS[order]
        way, sign = ("DESC", "<") if descends else ("ASC", ">")
        beyond = f"({column}, public_id) {sign} ($3, $4)" if after else "TRUE"
        words, values = _with_words(listing, [listing.collection, *(after or ())])
        having, values = await self._on_occasion(listing, values)
        # Few may have the words, and reading all is five times as fast as following an index.
        key = f"{column} || ''" if listing.words else column
        chosen = f"""id IN (
            SELECT id FROM labels WHERE {COLLECTION} AND {beyond} AND {words} AND {having}
            ORDER BY {key} {way}, public_id {way} LIMIT {limit:d})"""
        found = await custody.held(self.query, listing.collection, chosen, *values[1:])
        return sorted(found, key=lambda each: position_of(each, order), reverse=descends)

    async def _on_occasion(self, listing: Listing, taken: list[object]) -> tuple[str, list[object]]:
        if listing.occasion is None:
            return "TRUE", taken
        return await HeldOccasions(self.query).condition(listing.occasion, taken)


def position_of(held: Held, order: pb.DocumentOrder.ValueType) -> Position:
    label = _label_of(held.document)
    return key_of(getattr(label, _ORDERS[order][0])), key_of(label.public_id)


async def insert(db: Transaction, collection: str, documents: Sequence[Document]) -> None:
    await db.run_each(
        "INSERT INTO labels VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        ((collection, *_label_of(document)) for document in documents),
    )


async def replace(db: Transaction, collection: str, documents: Sequence[Document]) -> None:
    ids = [document.id for document in documents]
    await db.run(f"DELETE FROM labels WHERE {COLLECTION} AND id = ANY($3)", collection, ids)
    await insert(db, collection, documents)


async def complete_migration(db: Transaction) -> None:
    """SQL cannot read a document's record."""
    blank = "FROM labels WHERE organisation = $1 AND public_id IS NULL"
    for collection in await db.column(f"SELECT DISTINCT collection {blank}"):
        found = await custody.held(db.run, collection, f"id IN (SELECT id {blank})")
        await replace(db, collection, [each.document for each in found])


def _with_words(listing: Listing, taken: list[object]) -> tuple[str, list[object]]:
    """A condition on `labels`, and all the values so far. `$1` is not among those."""
    if not listing.words:
        return "TRUE", taken
    escaped = (re.sub(r"[\\%_]", r"\\\g<0>", without_alias(word)) for word in listing.words)
    values = [*taken, list(listing.owners), *(f"%{word}%" for word in escaped)]
    owners, *words = (f"${at + 2}" for at in range(len(taken), len(values)))
    return " AND ".join(_HOLDS.format(word, owners) for word in words), values


def _label_of(document: Document) -> _Label:
    public = public_id(document.id, document.source)
    name = fold(without_alias(public))
    return _Label(
        id=document.id,
        public_id=public,
        title=fold(document.title) or name,
        name=name,
        file_name=name_of(name),
        path="" if public == document.id else fold(document.id),
        day=document.date,
        updated=f"{document.updated_at.ToMicroseconds():020}",
    )
