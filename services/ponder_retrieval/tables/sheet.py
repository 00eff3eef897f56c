"""A kept table, opened to be queried."""

import sqlite3
import threading
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from ponder.conventions.rows import line_of
from ponder.text import fold
from ponder.v1.tables_pb2 import TypedTable

T = TypeVar("T")


class Record(NamedTuple):
    number: int
    start: int
    end: int
    line: str
    cells: Sequence[str | None]


def in_lower_case(cell: str, *, accents: bool = True) -> str:
    """As SQL. SQLite's own `lower` knows only ASCII, but is far quicker than a call to Python."""
    is_ascii = f"length({cell}) IS length(CAST({cell} AS BLOB))"
    return f"iif({is_ascii}, lower({cell}), {'any_lower' if accents else 'fold'}({cell}))"


class Sheet:
    """It holds nothing of who may read it, so one serves every caller who may."""

    def __init__(self, table: TypedTable, image: bytes) -> None:
        self.table = table
        unpacked = zlib.decompress(image)
        self.size = len(unpacked)
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.deserialize(unpacked)
        self._db.execute("PRAGMA query_only = ON")
        self._db.execute("PRAGMA temp_store = MEMORY")  # Or a sort would leave cells on the disk.
        self._db.create_function("any_lower", 1, str.lower, deterministic=True)
        self._db.create_function("fold", 1, fold, deterministic=True)
        self._lock = threading.Lock()
        # What others have worked out from its cells alone.
        self.derived: dict[object, Any] = {}

    def once(self, key: object, work_out: Callable[[], T]) -> T:
        if key not in self.derived:
            self.derived[key] = work_out()
        known: T = self.derived[key]
        return known

    def run(
        self, sql: str, values: Sequence[object] = (), follow: Callable[..., Any] | None = None
    ) -> list[Any]:
        """`follow` is a function that the SQL may call."""
        with self._lock:
            if follow:
                self._db.create_function("follow", 2, follow, deterministic=True)
            return self._db.execute(sql, values).fetchall()

    def records(
        self, condition: str, values: Sequence[object], of: str = "records"
    ) -> list[Record]:
        names = [column.name for column in self.table.columns]
        cells = ", ".join(f"t{at}" for at in range(len(names)))
        sql = f'SELECT number, start, "end", line, {cells} FROM {of} WHERE {condition}'
        return [
            Record(number, start, end, line or line_of(names, row), row)
            for number, start, end, line, *row in self.run(sql, values)
        ]
