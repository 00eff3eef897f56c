"""One organisation's vectors and tags in SQLite. All else that finds them is derived from this.

Each entry has a *slot*: the lowest number that was free. So a set of entries is a row of bits, and
those that have a tag are stored as that row's 64-bit words, less the ones that are all zeros.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ponder.databases.sqlite import Database
from ponder_retrieval.index import Entry, Vector

Slots = NDArray[np.intp]
# A bit for each slot, eight to a byte. Those past its end are clear.
Bits = NDArray[np.uint8]

EVERY = ""  # The tag that every entry has.

# This version also covers the keyword folders beside the file, and how their terms are made.
MIGRATIONS = [
    """
    CREATE TABLE vectors (
        organisation TEXT NOT NULL,
        passage_id TEXT NOT NULL,
        tags TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (organisation, passage_id)
    )
    """,
    """
    ALTER TABLE vectors ADD COLUMN slot INTEGER;
    UPDATE vectors SET slot = place - 1 FROM (
        SELECT rowid AS own, row_number() OVER (PARTITION BY organisation ORDER BY rowid) AS place
        FROM vectors
    ) WHERE vectors.rowid = own;
    CREATE UNIQUE INDEX vectors_by_slot ON vectors (organisation, slot);
    CREATE TABLE tagged (
        organisation TEXT NOT NULL,
        tag TEXT NOT NULL,
        word INTEGER NOT NULL,  -- a slot divided by 64
        bits INTEGER NOT NULL,
        PRIMARY KEY (organisation, tag, word)
    ) WITHOUT ROWID;
    INSERT INTO tagged SELECT organisation, value, slot >> 6, sum(DISTINCT 1 << (slot & 63))
        FROM vectors, json_each('["",' || replace(json_quote(tags), ' ', '","') || ']')
        GROUP BY 1, 2, 3;
    CREATE TABLE unsaved (  -- slots that were filled since the quantised vectors were last saved
        organisation TEXT NOT NULL,
        slot INTEGER NOT NULL,
        PRIMARY KEY (organisation, slot)
    ) WITHOUT ROWID
    """,
]
_AMONG = "IN (SELECT value FROM json_each(?))"
# As two texts, since thousands of rows would each wait for Python's lock.
_WORDS = f"""SELECT group_concat(word), group_concat(bits) FROM tagged
             WHERE organisation = ? AND tag {_AMONG}"""
_TOGGLE = """INSERT INTO tagged VALUES (?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET bits = (bits | excluded.bits) & ~(bits & excluded.bits)"""
_TIDY = "DELETE FROM tagged WHERE organisation = ? AND tag = ? AND word = ? AND bits = 0"


class Stored(NamedTuple):
    slot: int
    passage_id: str
    tags: str
    vector: bytes


@dataclass(frozen=True)
class SlotTable:
    database: Database
    organisation: str

    async def having(self, tags: Iterable[str]) -> Bits:
        """The slots with any of these tags."""
        [row] = await self.database.read(_WORDS, self.organisation, json.dumps(list(tags)))
        return _bits_in(*row)

    async def at(self, slots: Slots) -> list[Stored]:
        return await self._rows("slot", slots.tolist())

    async def named(self, passage_ids: Sequence[str]) -> dict[str, Vector]:
        rows = await self._rows("passage_id", list(passage_ids))
        return {row.passage_id: np.frombuffer(row.vector, np.float32) for row in rows}

    async def passage_ids(self) -> set[str]:
        sql = "SELECT passage_id FROM vectors WHERE organisation = ?"
        return {key for (key,) in await self.database.read(sql, self.organisation)}

    async def write(
        self, removed: Sequence[str], added: Sequence[Entry], *, note_unsaved: bool
    ) -> tuple[int, Slots]:
        """Gives how many were there to remove, and the slots of those that are added."""
        name = self.organisation

        def store(db: Connection) -> tuple[int, Slots]:
            gone = db.execute(
                f"DELETE FROM vectors WHERE organisation = ? AND passage_id {_AMONG} "
                "RETURNING slot, tags",
                (name, json.dumps(list(removed))),
            ).fetchall()
            cleared = self._words((slot, tags.split()) for slot, tags in gone)
            db.executemany(_TOGGLE, cleared)
            db.executemany(_TIDY, (row[:3] for row in cleared))
            slots = self._free(db, len(added))
            placed = list(zip(slots.tolist(), added, strict=True))
            db.executemany(
                "INSERT INTO vectors VALUES (?, ?, ?, ?, ?)",
                ((name, e.passage_id, " ".join(e.tags), e.vector.tobytes(), s) for s, e in placed),
            )
            db.executemany(_TOGGLE, self._words((slot, each.tags) for slot, each in placed))
            if note_unsaved:
                sql = "INSERT OR IGNORE INTO unsaved SELECT ?, value FROM json_each(?)"
                db.execute(sql, (name, json.dumps(slots.tolist())))
            return len(gone), slots

        return await self.database.transact(store)

    async def unsaved(self) -> Slots:
        sql = "SELECT slot FROM unsaved WHERE organisation = ?"
        return np.array([s for (s,) in await self.database.read(sql, self.organisation)], np.intp)

    async def note_saved(self) -> None:
        await self._empty("unsaved")

    async def drop(self) -> None:
        await self._empty("vectors", "tagged", "unsaved")

    async def _empty(self, *tables: str) -> None:
        def delete(db: Connection) -> None:
            for table in tables:
                db.execute(f"DELETE FROM {table} WHERE organisation = ?", (self.organisation,))

        await self.database.transact(delete)

    async def _rows(self, column: str, keys: Sequence[object]) -> list[Stored]:
        sql = f"""SELECT slot, passage_id, tags, vector FROM vectors
                  WHERE organisation = ? AND {column} {_AMONG}"""
        rows = await self.database.read(sql, self.organisation, json.dumps(keys))
        return [Stored(*row) for row in rows]

    def _free(self, db: Connection, count: int) -> Slots:
        if not count:
            return np.empty(0, np.intp)
        taken = _bits_in(*db.execute(_WORDS, (self.organisation, json.dumps([EVERY]))).fetchone())
        return np.flatnonzero(~as_mask(taken, 8 * len(taken) + count))[:count]

    def _words(self, tagged: Iterable[tuple[int, list[str]]]) -> list[tuple[str, str, int, int]]:
        """As rows of `tagged`, in its order. SQLite's integers are signed."""
        words: defaultdict[tuple[str, int], int] = defaultdict(int)
        for slot, tags in tagged:
            word, place = divmod(slot, 64)
            bit = 1 << place if place < 63 else -(1 << place)
            for tag in (EVERY, *tags):
                words[tag, word] |= bit
        return [(self.organisation, *key, words[key]) for key in sorted(words)]


def as_mask(bits: Bits, length: int) -> NDArray[np.bool_]:
    if not len(bits):  # NumPy pads an empty array with whatever was in memory.
        return np.zeros(length, bool)
    return np.unpackbits(bits, count=length, bitorder="little").view(bool)


def _bits_in(numbers: str | None, values: str | None) -> Bits:
    if numbers is None or values is None:
        return np.empty(0, np.uint8)
    at, bits = (np.fromstring(text, np.int64, sep=",") for text in (numbers, values))
    words = np.zeros(at.max() + 1, "<i8")
    np.bitwise_or.at(words, at, bits)
    return words.view(np.uint8)
