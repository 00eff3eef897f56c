"""Keeps the tables that were last asked about open, as a large one is slow to open."""

import asyncio
from collections.abc import Callable, Collection, Coroutine
from functools import partial
from typing import Any, NamedTuple

from ponder_retrieval.tables.sheet import Sheet

_BYTES = 256 * 2**20
_BYTES_FOR_A_CONNECTION = 2**17


class SheetKey(NamedTuple):
    organisation: str
    collection: str
    document_id: str
    version: str
    number: int
    # Reading a document again may type it otherwise, and leave its version.
    description: bytes


class OpenSheets:
    def __init__(self, room: int = _BYTES) -> None:
        self._room = room
        # The last one that was used comes last.
        self._openings: dict[SheetKey, asyncio.Task[Sheet]] = {}
        self._sizes: dict[SheetKey, int] = {}

    async def get(self, key: SheetKey, opening: Callable[[], Coroutine[Any, Any, Sheet]]) -> Sheet:
        """Callers who ask at once share one opening."""
        if (task := self._openings.pop(key, None)) is None:
            task = asyncio.create_task(opening())
            task.add_done_callback(partial(self._note_opened, key))
        self._openings[key] = task
        return await asyncio.shield(task)

    def forget(
        self, organisation: str, collection: str | None = None, ids: Collection[str] | None = None
    ) -> None:
        """None stands for all. One that is being opened will not be kept either."""
        named = None if ids is None else set(ids)
        for key in list(self._openings):
            within = key.organisation == organisation and collection in (None, key.collection)
            if within and (named is None or key.document_id in named):
                self._drop(key)

    def _note_opened(self, key: SheetKey, task: asyncio.Task[Sheet]) -> None:
        failed = task.cancelled() or task.exception()
        if self._openings.get(key) is not task:
            return
        if failed:
            self._drop(key)
            return
        self._sizes[key] = task.result().size + _BYTES_FOR_A_CONNECTION
        excess = sum(self._sizes.values()) - self._room
        for other in list(self._openings):
            if excess > 0 and other != key and other in self._sizes:
                excess -= self._sizes[other]
                self._drop(other)

    def _drop(self, key: SheetKey) -> None:
        del self._openings[key]
        self._sizes.pop(key, None)
