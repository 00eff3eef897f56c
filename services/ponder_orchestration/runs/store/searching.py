"""Finds runs by their questions, in Python, since no SQL folds accents in both databases."""

import asyncio
from collections.abc import Sequence

from ponder.conventions.listings import holds_all
from ponder_orchestration.runs.store.database import Row


async def first_matching(rows: Sequence[Row], sought: Sequence[str], limit: int) -> list[str]:
    """Of rows of a key and a question, the first keys that have a question with all the words."""

    def scan() -> list[str]:
        keys: dict[str, None] = {}
        for key, question in rows:
            if len(keys) == limit:
                break
            if holds_all(question, sought):
                keys[key] = None
        return list(keys)

    return await asyncio.to_thread(scan)
