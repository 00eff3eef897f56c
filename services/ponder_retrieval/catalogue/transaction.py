"""What the catalogue's SQL is run through, so that it is written once for both databases.

It is in PostgreSQL's spelling, of what SQLite also offers. `$1` is always the organisation,
`= ANY($n)` takes a list, and `lease_clock()` is the store's own time in seconds.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

Row = Sequence[Any]
# Runs a query for one organisation, in a transaction or alone.
Query = Callable[..., Awaitable[Sequence[Row]]]

COLLECTION = "organisation = $1 AND collection = $2"
# An index entry in PostgreSQL holds 2,704 bytes, and a character takes up to four.
_LONGEST_KEY, _KEPT_OF_KEY = 600, 560


def key_of(text: str) -> str:
    """How a name or an id is stored: itself, unless it is too long or has a NUL. Idempotent."""
    if len(text) <= _LONGEST_KEY and "\0" not in text:
        return text
    digest = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    return "\1".join([text[:_KEPT_OF_KEY].partition("\0")[0], digest])


class Transaction(ABC):
    """Of one organisation. With None it is of them all, and the values begin at `$1`."""

    def __init__(self, organisation: str | None) -> None:
        self._organisation = organisation

    async def run(self, sql: str, *values: object) -> Sequence[Row]:
        return await self._run(sql, bound(self._organisation, values))

    async def run_alone(self, sql: str) -> Sequence[Row]:
        """A statement that takes no value, not even the organisation."""
        return await self._run(sql, [])

    async def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in await self.run(sql, *values)]

    async def run_each(self, sql: str, rows: Iterable[Row]) -> None:
        await self._run_each(sql, (bound(self._organisation, row) for row in rows))

    @abstractmethod
    async def _run(self, sql: str, values: list[object]) -> Sequence[Row]: ...

    @abstractmethod
    async def _run_each(self, sql: str, rows: Iterable[list[object]]) -> None: ...


def bound(organisation: str | None, values: Row) -> list[object]:
    return [*([] if organisation is None else [organisation]), *map(_stored, values)]


def _stored(value: object) -> object:
    if isinstance(value, list):
        return list(map(key_of, value))
    return key_of(value) if isinstance(value, str) else value
