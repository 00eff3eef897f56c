"""One organisation's vectors and tags in SQLite. All else that finds them is derived from this.

Each entry has a *slot*: the lowest number that was free. So a set of entries is a row of bits, and
those that have a tag are stored as that row's 64-bit words, less the ones that are all zeros.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sqlite3 import Connection, Row
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ponder.databases.sqlite import Database
from ponder_retrieval.index import Entry, Vector

Slots = NDArray[np.intp]
Mask = NDArray[np.bool_]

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
# As texts, since thousands of rows would each wait for Python's lock.
_WORDS = f"""SELECT tag, group_concat(word), group_concat(bits) FROM tagged
             WHERE organisation = ? AND tag {_AMONG} GROUP BY tag"""
_TOGGLE = """INSERT INTO tagged VALUES (?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET bits = (bits | excluded.bits) & ~(bits & excluded.bits)"""
_TIDY = "DELETE FROM tagged WHERE organisation = ? AND tag = ? AND word = ? AND bits = 0"


class Tagged(NamedTuple):
    """The slots that have a tag."""

    words: NDArray[np.int64]
    bits: NDArray[np.int64]


class Written(NamedTuple):
    removed: int  # How many were there.
    slots: Slots  # Of those that were added.
    tags: set[str]  # Of both.


class Stored(NamedTuple):
    slot: int
    passage_id: str
    tags: str
    vector: bytes


@dataclass(frozen=True)
class SlotTable:
    database: Database
    organisation: str

    async def having(self, tags: Iterable[str]) -> dict[str, Tagged]:
        """Of those that any entry has."""
        rows = await self.database.read(_WORDS, self.organisation, json.dumps(list(tags)))
        return {row[0]: _tagged(row) for row in rows}

    async def taken(self) -> Slots:
        return np.flatnonzero(mask_of(list((await self.having([EVERY])).values())))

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
    ) -> Written:
        name = self.organisation

        def store(db: Connection) -> Written:
            gone = db.execute(
                f"DELETE FROM vectors WHERE organisation = ? AND passage_id {_AMONG} "
                "RETURNING passage_id, slot, tags",
                (name, json.dumps(list(removed))),
            ).fetchall()
            # One that is replaced keeps its slot, where a search under way is about to look.
            own = {passage_id: slot for passage_id, slot, _ in gone}
            new = [each.passage_id for each in added if each.passage_id not in own]
            own.update(zip(new, self._free(db, len(new)).tolist(), strict=True))
            slots = np.array([own[each.passage_id] for each in added], np.intp)
            cleared = self._words((slot, tags.split()) for _, slot, tags in gone)
            db.executemany(_TOGGLE, cleared)
            db.executemany(_TIDY, (row[:3] for row in cleared))
            placed = list(zip(slots.tolist(), added, strict=True))
            db.executemany(
                "INSERT INTO vectors VALUES (?, ?, ?, ?, ?)",
                ((name, e.passage_id, " ".join(e.tags), e.vector.tobytes(), s) for s, e in placed),
            )
            filled = self._words((slot, each.tags) for slot, each in placed)
            db.executemany(_TOGGLE, filled)
            if note_unsaved:
                sql = "INSERT OR IGNORE INTO unsaved SELECT ?, value FROM json_each(?)"
                db.execute(sql, (name, json.dumps(slots.tolist())))
            return Written(len(gone), slots, {row[1] for row in (*cleared, *filled)})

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
        rows = db.execute(_WORDS, (self.organisation, json.dumps([EVERY])))
        taken = mask_of(list(map(_tagged, rows)))
        return np.flatnonzero(~np.pad(taken, (0, count)))[:count]

    def _words(self, tagged: Iterable[tuple[int, list[str]]]) -> list[tuple[str, str, int, int]]:
        """As rows of `tagged`, in its order. SQLite's integers are signed."""
        words: defaultdict[tuple[str, int], int] = defaultdict(int)
        for slot, tags in tagged:
            word, place = divmod(slot, 64)
            bit = 1 << place if place < 63 else -(1 << place)
            for tag in (EVERY, *tags):
                words[tag, word] |= bit
        return [(self.organisation, *key, words[key]) for key in sorted(words)]


def mask_of(tags: Sequence[Tagged], length: int | None = None) -> Mask:
    """Whether each slot has any of the tags."""
    needed = max((int(each.words.max()) + 1 for each in tags), default=0)
    row = np.zeros(max(needed, (length or 0) // 64 + 1), "<i8")
    for words, bits in tags:
        row[words] |= bits
    return np.unpackbits(row.view(np.uint8), count=length, bitorder="little").view(bool)


def _tagged(row: Row) -> Tagged:
    return Tagged(*(np.fromstring(text, np.int64, sep=",") for text in row[1:]))
