"""How much of each collection has each list of readers, so that counting reads no documents."""

from collections.abc import Sequence

from ponder_retrieval.catalogue.transaction import COLLECTION, Transaction

_TOTALS = """count(*), sum((
                 SELECT count(*) FROM passages AS p WHERE p.organisation = custody.organisation
                 AND p.collection = custody.collection AND document_id = custody.id
             )) FROM custody WHERE readers IS NOT NULL"""
_OWN = f"{COLLECTION} AND readers = $3"


async def count(db: Transaction, collection: str, ids: Sequence[str], sign: int) -> None:
    """With 1, once these documents and their passages are written. With -1, before they go."""
    sql = f"SELECT readers, {_TOTALS} AND {COLLECTION} AND id = ANY($3) GROUP BY readers"
    for readers, documents, passages in await db.run(sql, collection, list(ids)):
        row = (collection, readers, sign * documents, sign * int(passages))
        left = await db.column(
            "UPDATE audiences SET documents = documents + $4, passages = passages + $5 "
            f"WHERE {_OWN} RETURNING documents",
            *row,
        )
        if not left:
            await db.run("INSERT INTO audiences VALUES ($1, $2, $3, $4, $5)", *row)
        elif left == [0]:
            await db.run(f"DELETE FROM audiences WHERE {_OWN}", collection, readers)


async def count_afresh(db: Transaction) -> None:
    """In a transaction across organisations."""
    key = "organisation, collection, readers"
    await db.run("DELETE FROM audiences")
    await db.run(f"INSERT INTO audiences SELECT {key}, {_TOTALS} GROUP BY {key}")
