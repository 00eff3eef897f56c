"""Each document's days, with who spoke on them. They are written with it, and go with it."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ponder.conventions.readers import Readers
from ponder_retrieval.catalogue.custody import readers_in
from ponder_retrieval.catalogue.records import Edition
from ponder_retrieval.catalogue.transaction import COLLECTION, Query, Transaction, key_of

# Documents that have a tag. So few are looked up, and more are soon met with in passing.
_FEW = 2000
_LARGEST_PAGE = 10_000
# As a join, PostgreSQL would read every document's.
_READERS = f"(SELECT readers FROM custody WHERE {COLLECTION} AND id = o.document_id)"
_OWN = "o.organisation = $1 AND o.collection = $2"
_TAGGED = """EXISTS (SELECT 1 FROM occasion_tags AS t WHERE t.organisation = $1
             AND t.collection = $2 AND t.document_id = o.document_id AND t.day = o.day
             AND t.tag = ANY({}))"""


@dataclass(frozen=True)
class Wanted:
    collection: str
    # Both are included. With neither, what has no date is wanted too.
    after: str = ""
    before: str = ""
    only_meetings: bool = False
    document_ids: Sequence[str] | None = None
    # It has at least one tag of each.
    tag_groups: Sequence[Sequence[str]] = ()


class Day(NamedTuple):
    day: str
    key: str
    is_meeting: bool
    readers: Readers


@dataclass
class _Where:
    values: list[object]
    clauses: list[str] = field(default_factory=lambda: [_OWN])
    # Which value lists the only documents that can pass, if one does.
    among: str = ""

    def add(self, clause: str, *values: object) -> None:
        first = len(self.values) + 2
        self.clauses.append(clause.format(*(f"${first + n}" for n in range(len(values)))))
        self.values += values

    def also(self, clause: str, *values: object) -> "_Where":
        longer = _Where([*self.values], [*self.clauses], self.among)
        longer.add(clause, *values)
        return longer

    def __str__(self) -> str:
        return " AND ".join(self.clauses)


@dataclass(frozen=True)
class HeldOccasions:
    """One organisation's, whoever may read them."""

    query: Query

    async def newest_first(self, wanted: Wanted, size: int) -> AsyncGenerator[Day, None]:
        """They are read in pages, of which the first has this size."""
        where = page = (await self._where(wanted)).also("o.day > ''")
        # Left to itself, a database goes through every day to spare itself sorting a few.
        few = f"AND document_id = ANY({where.among})" if where.among else ""
        while True:
            rows = await self.query(
                f"""WITH o AS {"" if few else "NOT"} MATERIALIZED (
                        SELECT * FROM occasions WHERE {COLLECTION} {few}
                    ) SELECT day, document_id, is_meeting, {_READERS} FROM o
                    WHERE {page} ORDER BY day DESC, document_id DESC LIMIT {size:d}""",
                *page.values,
            )
            for day, key, is_meeting, readers in rows:
                yield Day(day, key, bool(is_meeting), readers_in(readers))
            if len(rows) < size:
                return
            page = where.also("(day, document_id) < ({}, {})", *rows[-1][:2])
            size = min(4 * size, _LARGEST_PAGE)

    async def speakers(self, wanted: Wanted, tags: Sequence[str]) -> list[tuple[str, Readers, int]]:
        """Those with one of these tags, and on how many occasions with each list of readers."""
        where = (await self._where(wanted)).also("tag = ANY({})", list(tags))
        rows = await self.query(
            f"""SELECT speaker, {_READERS}, count(*) FROM (
                    SELECT DISTINCT document_id, day, speaker FROM occasion_tags AS o WHERE {where}
                ) AS o GROUP BY 1, 2""",
            *where.values,
        )
        return [(speaker, readers_in(readers), count) for speaker, readers, count in rows]

    async def every_speaker(self, collection: str) -> list[str]:
        """It leaps along the index from one to the next, however often each speaks."""
        following = f"SELECT min(speaker) FROM occasion_tags WHERE {COLLECTION} AND speaker >"
        rows = await self.query(
            f"""WITH RECURSIVE named (name) AS (
                    {following} ''
                    UNION ALL SELECT ({following} name) FROM named WHERE name IS NOT NULL
                ) SELECT name FROM named WHERE name IS NOT NULL""",
            collection,
        )
        return [name for (name,) in rows]

    async def audiences(self, collection: str, speaker: str) -> list[Readers]:
        """Each list of readers among the documents in which they speak."""
        sql = f"SELECT DISTINCT {_READERS} FROM occasion_tags AS o WHERE {_OWN} AND speaker = $3"
        return [readers_in(readers) for (readers,) in await self.query(sql, collection, speaker)]

    async def condition(self, wanted: Wanted, taken: Sequence[object]) -> tuple[str, list[object]]:
        """That the document `id` has such an occasion. Its values follow those that are taken."""
        where = await self._where(wanted, taken)
        return f"id IN (SELECT document_id FROM occasions AS o WHERE {where})", where.values

    async def _where(self, wanted: Wanted, taken: Sequence[object] = ()) -> _Where:
        where = _Where([*taken] or [wanted.collection])
        if wanted.after or wanted.before:
            where.add("o.day BETWEEN {} AND {}", wanted.after or "0", wanted.before or "9999-12-31")
        if wanted.only_meetings:
            where.add("is_meeting = 1")
        lists = [] if wanted.document_ids is None else [list(map(key_of, wanted.document_ids))]
        for tags in map(list, wanted.tag_groups):
            where.add(_TAGGED, tags)
            sql = f"SELECT document_id FROM occasion_tags WHERE {COLLECTION} AND tag = ANY($3)"
            rows = await self.query(f"{sql} LIMIT $4", wanted.collection, tags, _FEW)
            if len(rows) < _FEW:
                lists.append([key for (key,) in rows])
        if lists:
            where.add("o.document_id = ANY({})", list(set.intersection(*map(set, lists))))
            where.among = f"${len(where.values) + 1}"
        return where


async def insert(db: Transaction, collection: str, editions: Sequence[Edition]) -> None:
    every = [((collection, e.document.id, o.day), o) for e in editions for o in e.occasions]
    if every:
        rows = [(*key, int(each.is_meeting)) for key, each in every]
        await db.run_each("INSERT INTO occasions VALUES ($1, $2, $3, $4, $5)", rows)
        tags = [(*key, *tag) for key, each in every for tag in each.tags]
        await db.run_each("INSERT INTO occasion_tags VALUES ($1, $2, $3, $4, $5, $6)", tags)


async def replace(db: Transaction, collection: str, edition: Edition) -> None:
    sql = f"DELETE FROM occasions WHERE {COLLECTION} AND document_id = $3"
    await db.run(sql, collection, edition.document.id)
    await insert(db, collection, [edition])
