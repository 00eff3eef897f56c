"""Shows a table's rows around one of them, for a citation that is opened."""

import asyncio
from bisect import bisect_right

from ponder.errors import NotFound
from ponder.v1.tables_pb2 import ReadRowsResponse
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.tables.finding import sheet_of, tables_at
from ponder_retrieval.tables.sheet import Record, Sheet

USUAL_REACH = 50
MAX_REACH = 500


async def rows_around(
    shelf: Shelf, collection: str, held_id: str, at: int, reach: int
) -> ReadRowsResponse:
    replies = []
    for found in await tables_at(shelf, collection, held_id, at):
        replies.append(await asyncio.to_thread(_around, await sheet_of(shelf, found), at, reach))
        if any(row.start <= at < row.end for row in replies[-1].rows):
            return replies[-1]
    if not replies:
        raise NotFound(f"The document has no table at character {at}.", field="at")
    return replies[0]


def _around(sheet: Sheet, at: int, reach: int) -> ReadRowsResponse:
    near = [row for of in ("records", "asides") for row in _near(sheet, of, at, reach + 1)]
    near.sort(key=lambda row: row.start)
    own = bisect_right(near, at, key=lambda row: row.start) - 1
    first, stop = max(own - reach, 0), own + reach + 1
    reply = ReadRowsResponse(table=sheet.table, has_earlier=first > 0, has_later=stop < len(near))
    for row in near[first:stop]:
        cells = [cell or "" for cell in row.cells]
        reply.rows.add(number=row.number, start=row.start, end=row.end, cells=cells)
    return reply


def _near(sheet: Sheet, of: str, at: int, reach: int) -> list[Record]:
    """Rows are stored in order, so halving finds one without an index or a scan."""

    def start_of(rowid: int) -> int:
        return int(sheet.run(f"SELECT start FROM {of} WHERE rowid = ?", [rowid])[0][0])

    [(count,)] = sheet.run(f"SELECT coalesce(max(rowid), 0) FROM {of}")
    own = bisect_right(range(1, count + 1), at, key=start_of)
    return sheet.records("rowid BETWEEN ? AND ?", [own - reach, own + reach], of)
