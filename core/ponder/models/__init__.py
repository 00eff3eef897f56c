"""The local models. Nothing heavy is imported until one is asked for."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from ponder.models.queue import InferenceQueue
from ponder.settings import Settings

if TYPE_CHECKING:
    from ponder.models.embedder import Embedder
    from ponder.models.reader import Reader
    from ponder.models.reranker import Reranker

M = TypeVar("M")


class Models:
    """Loads each model once, and gives all of a process's services one inference queue."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._queue = InferenceQueue()
        self._loaded: dict[str, Any] = {}
        self._loading = asyncio.Lock()

    async def embedder(self) -> "Embedder":
        from ponder.models.embedder import Embedder

        return await self._load("ponder_embedder", Embedder)

    async def reranker(self) -> "Reranker":
        from ponder.models.reranker import Reranker

        return await self._load("ponder_reranker", Reranker)

    async def reader(self) -> "Reader":
        from ponder.models.reader import Reader

        return await self._load("ponder_reader", Reader)

    async def pull(self) -> None:
        """Download and prepare every model, so that none needs the network again."""
        await self.embedder()
        await self.reranker()
        await self.reader()

    def close(self) -> None:
        self._queue.close()

    async def _load(self, setting: str, kind: Callable[..., M]) -> M:
        from ponder.models.checkpoint import Checkpoint

        if setting not in self._loaded:
            async with self._loading:
                if setting not in self._loaded:
                    self._loaded[setting] = await asyncio.to_thread(
                        lambda: kind(Checkpoint(self._settings, setting), self._queue)
                    )
        model: M = self._loaded[setting]
        return model
