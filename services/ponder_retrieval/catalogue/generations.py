"""Which index goes with the catalogue, as its `properties` have it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ponder_retrieval.catalogue.transaction import Row, Transaction

PROPERTIES = "SELECT name, value FROM properties"
SET_PROPERTY = """INSERT INTO properties VALUES ($1, $2) ON CONFLICT (name)
                  DO UPDATE SET value = excluded.value WHERE properties.value != excluded.value"""
GENERATION = "SELECT value FROM properties WHERE name = 'generation'"


@dataclass(frozen=True)
class IndexRecord:
    """Which index is in use, and what made its vectors. Each reindexing is a new generation."""

    embedder: str
    dimensions: int
    generation: int = 0

    def suits(self, wanted: "IndexRecord") -> bool:
        return (self.embedder, self.dimensions) == (wanted.embedder, wanted.dimensions)

    def followed_by(self, wanted: "IndexRecord") -> "IndexRecord":
        return IndexRecord(wanted.embedder, wanted.dimensions, self.generation + 1)


def index_in(properties: Sequence[Row]) -> IndexRecord | None:
    known = {row[0]: row[1] for row in properties}
    if "embedder" not in known:
        return None
    return IndexRecord(known["embedder"], int(known["dimensions"]), int(known.get("generation", 0)))


async def claim(db: Transaction, wanted: IndexRecord) -> IndexRecord:
    index = index_in(await db.run(PROPERTIES)) or wanted
    if not index.suits(wanted) and not await db.run("SELECT 1 FROM passages LIMIT 1"):
        index = index.followed_by(wanted)
    await record(db, index)
    return index


async def record(db: Transaction, index: IndexRecord) -> None:
    await db.run_each(SET_PROPERTY, [(name, str(value)) for name, value in asdict(index).items()])
