"""One organisation's vectors. A shortlist comes from memory, and its scores from the stored ones.

A large organisation's quantised vectors are saved now and then, in a file that may be lost at no
cost but time. The slots that it lacks are noted in the transaction that fills them.
"""

import asyncio
import logging
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from ponder.errors import Unavailable
from ponder_retrieval.index import Entry, Scope, Scored, Vector
from ponder_retrieval.index.shortlists import Exact, Quantised, cosines
from ponder_retrieval.index.slots import EVERY, Slots, SlotTable, Stored, Tagged, mask_of

T = TypeVar("T")

EXACT_UP_TO = 20_000
_MOST_UNSAVED = 4096
_SAMPLE = 2048
_READ_AT_ONCE = 4096
# Words of tags that are kept for each passage, and how many a tag counts as besides its own.
_WORDS_KEPT, _TAG_WORDS = 2, 32

_log = logging.getLogger(__name__)


class Vectors:
    """Call `open` first. Its owner makes one change at a time, and searches may go on meanwhile."""

    def __init__(self, table: SlotTable, folder: Path, dimensions: int) -> None:
        self._table = table
        self._file = folder / "vectors.tv"
        self._dimensions = dimensions
        self._shortlist: Exact | Quantised = Exact(dimensions, 0)
        self._lock = threading.Lock()
        self._count = self._unsaved = self._built_for = 0
        # Those that were asked for and have not changed since, the latest last.
        self._tags: dict[str, Tagged] = {}

    def __len__(self) -> int:
        return self._count

    async def open(self) -> None:
        slots = await self._table.taken()
        self._count = len(slots)
        if len(slots) > EXACT_UP_TO and (
            saved := await asyncio.to_thread(Quantised.load, self._file)
        ):
            unsaved = await self._table.unsaved()
            await self._fill(saved, unsaved)
            if len(saved) > slots[-1]:
                self._shortlist, self._unsaved, self._built_for = saved, len(unsaved), len(slots)
                return
        await self.rebuild()

    async def rebuild(self) -> None:
        """From the stored vectors, so that nothing stays of those that were removed."""
        await self._discard_file()
        slots = await self._table.taken()
        fresh: Exact | Quantised
        if len(slots) > EXACT_UP_TO:
            chosen = np.random.default_rng(0).permutation(slots)[:_SAMPLE]
            sample = self._matrix_of(await self._table.at(chosen))
            fresh = await asyncio.to_thread(Quantised.fitted_to, sample)
        else:
            fresh = Exact(self._dimensions, len(slots))
        await self._fill(fresh, slots)
        self._shortlist, self._built_for = fresh, len(slots)
        await self._save()

    async def write(self, removed: Sequence[str], added: Sequence[Entry]) -> None:
        is_quantised = isinstance(self._shortlist, Quantised)
        gone, slots, tags = await self._table.write(removed, added, note_unsaved=is_quantised)
        self._count += len(added) - gone
        self._unsaved += len(added) * is_quantised
        if added:
            vectors = np.array([entry.vector for entry in added])
            await self._in_memory(lambda: self._shortlist.put(slots, vectors))
        self._tags = {tag: held for tag, held in self._tags.items() if tag not in tags}
        # A library's first documents may be unlike the rest, so the quantiser is fitted again.
        if _doublings(self._count) > _doublings(self._built_for):
            await self.rebuild()
        elif self._unsaved >= _MOST_UNSAVED:
            await self._save()

    async def drop(self) -> None:
        await self._discard_file()
        await self._table.drop()

    async def nearest(self, scope: Scope, vector: Vector, limit: int) -> Scored:
        groups = [await self._having(tags) for tags in scope.tag_groups or [[EVERY]]]
        shut = []
        if clearance := scope.clearance:
            asked = (clearance.closed, [clearance.lock], clearance.keys)
            shut = [await self._having(tags) for tags in asked]

        def closest() -> Slots:
            size = len(shortlist := self._shortlist)
            allowed = np.ones(size, bool)
            for tags in groups:
                allowed &= mask_of(tags, size)
            if shut:
                closed, locked, opened = (mask_of(tags, size) for tags in shut)
                allowed &= ~closed & (opened | ~locked)
            return shortlist.closest(allowed, vector, limit)

        rows = await self._table.at(await self._in_memory(closest))
        # A write may have given one of those slots to another entry meanwhile.
        rows = [row for row in rows if scope.passes(row.tags.split())]
        scores = cosines(self._matrix_of(rows), vector).tolist()
        found = zip((row.passage_id for row in rows), scores, strict=True)
        return sorted(found, key=lambda hit: (-hit[1], hit[0]))[:limit]

    async def _having(self, tags: Sequence[str]) -> list[Tagged]:
        known = self._tags  # A write replaces it, so what is read meanwhile is not kept.
        found = {tag: known.pop(tag) for tag in dict.fromkeys(tags) if tag in known}
        known |= found
        if unknown := set(tags) - found.keys():
            found |= await self._table.having(unknown)
            known |= found
            room = _WORDS_KEPT * self._count + _TAG_WORDS**2
            for tag in reversed(list(known)):
                if (room := room - len(known[tag].words) - _TAG_WORDS) < 0:
                    del known[tag]
        return list(found.values())

    async def _fill(self, shortlist: Exact | Quantised, slots: Slots) -> None:
        for at in range(0, len(slots), _READ_AT_ONCE):
            if rows := await self._table.at(slots[at : at + _READ_AT_ONCE]):
                filled = np.array([row.slot for row in rows])
                await asyncio.to_thread(shortlist.put, filled, self._matrix_of(rows))

    async def _save(self) -> None:
        if isinstance(shortlist := self._shortlist, Quantised):
            try:
                await self._in_memory(lambda: shortlist.save(self._file))
                await self._table.note_saved()
                self._unsaved = 0
            except (OSError, Unavailable) as error:
                _log.warning("The next start will be slower, as a save has failed: %s", error)

    async def _discard_file(self) -> None:
        with suppress(FileNotFoundError):
            await asyncio.to_thread(shutil.rmtree, self._file.parent)

    async def _in_memory(self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self._lock:
                return work()

        return await asyncio.to_thread(locked)

    def _matrix_of(self, rows: Sequence[Stored]) -> Vector:
        joined = b"".join(row.vector for row in rows)
        return np.frombuffer(joined, np.float32).reshape(len(rows), self._dimensions)


def _doublings(count: int) -> int:
    """0 for a library that is searched exactly."""
    return (max(0, count - 1) // EXACT_UP_TO).bit_length()
