"""The models that the settings choose. Nothing heavy is imported until one is asked for."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ponder.models.queue import InferenceQueue
from ponder.providers.chat import Chat, ChatApi
from ponder.providers.remote import Remote
from ponder.settings import LOCAL, Settings
from ponder.threads import in_the_background

if TYPE_CHECKING:
    from ponder.models.embedder import Embedder
    from ponder.models.generative import GenerativeReader
    from ponder.models.reader import Reader
    from ponder.models.reranker import Reranker
    from ponder.providers.gemini import GeminiApi
    from ponder.providers.openai import OpenAiApi
    from ponder.speech.listening import Transcriber

M = TypeVar("M")


class Models:
    """Loads each model once, and gives all of a process's services one inference queue."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._queue = InferenceQueue()
        self._connections = AsyncExitStack()
        self._loaded: dict[str, Any] = {}
        self._loading = asyncio.Lock()
        self._transcriber: Transcriber | None = None
        self._loading_transcriber = asyncio.Lock()

    async def embedder(self) -> "Embedder":
        from ponder.models.embedder import LocalEmbedder

        async def hosted(remote: Remote) -> "Embedder":
            from ponder.providers.embedding import HostedEmbedder

            folder = self._settings.ponder_data / "embedders"
            return await HostedEmbedder.open(remote, await self._api(remote), folder)

        return await self._load("ponder_embedder", LocalEmbedder, hosted)

    async def reranker(self) -> "Reranker":
        from ponder.models.reranker import LocalReranker

        async def hosted(remote: Remote) -> "Reranker":
            from ponder.providers.cohere import CohereReranker

            default = Settings.model_fields["ponder_reranker"].default
            settings = self._settings.model_copy(update={"ponder_reranker": default})
            fallback = await self._local(settings, "ponder_reranker", LocalReranker)
            reranker = CohereReranker(remote, fallback)
            self._connections.push_async_callback(reranker.close)
            return reranker

        return await self._load("ponder_reranker", LocalReranker, hosted)

    async def reader(self) -> "Reader":
        from ponder.models.extractive import ExtractiveReader

        return await self._only_local("ponder_reader", ExtractiveReader)

    async def generative_reader(self) -> "GenerativeReader":
        from ponder.models.generative import GenerativeReader

        return await self._only_local("ponder_generative_reader", GenerativeReader)

    async def transcriber(self) -> "Transcriber":
        """Under a lock of its own: it is fetched on first use, which must hold up no question."""
        settings = self._settings

        def load() -> "Transcriber":
            from ponder.models.checkpoint import Checkpoint
            from ponder.models.whisper import Whisper

            if settings.ponder_transcriber.startswith(LOCAL):
                checkpoint = Checkpoint(settings, "ponder_transcriber")
                return Whisper(checkpoint, self._queue, settings.ponder_transcriber_language)
            from ponder.providers.transcription import OpenAiTranscriber

            hosted = OpenAiTranscriber(Remote.chosen_by(settings, "ponder_transcriber"), settings)
            self._connections.push_async_callback(hosted.close)
            return hosted

        async with self._loading_transcriber:
            if not self._transcriber:
                self._transcriber = await in_the_background(load)
            return self._transcriber

    def must_fetch_transcriber(self) -> bool:
        from ponder.models.checkpoint import Checkpoint

        is_local = self._settings.ponder_transcriber.startswith(LOCAL)
        return is_local and not Checkpoint(self._settings, "ponder_transcriber").is_at_hand()

    async def chat(self) -> Chat | None:
        """The language model, if one is chosen."""

        async def connect() -> Chat:
            remote = Remote.chosen_by(self._settings, "ponder_llm")
            api = self._local_chat(remote) if remote.provider == LOCAL else self._api(remote)
            return Chat(remote, await api)

        return None if self._settings.ponder_llm == LOCAL else await self._once("llm", connect)

    async def reasoning_chat(self) -> Chat | None:
        """The language model, if it is to plan and judge as well as write."""
        return None if self._settings.llm_only_writes else await self.chat()

    async def pull(self) -> None:
        """Download and prepare every local model, so that none needs the network again."""
        await self.embedder()
        await self.reranker()
        await self.reader()
        await self.generative_reader()
        await self.chat()
        await self.transcriber()

    async def aclose(self) -> None:
        await self._connections.aclose()
        self._queue.close()

    async def _load(
        self, setting: str, local: Callable[..., M], hosted: Callable[[Remote], Awaitable[M]]
    ) -> M:
        settings = self._settings
        if getattr(settings, setting).startswith(LOCAL):
            return await self._once(setting, lambda: self._local(settings, setting, local))
        return await self._once(setting, lambda: hosted(Remote.chosen_by(settings, setting)))

    async def _only_local(self, setting: str, kind: Callable[..., M]) -> M:
        return await self._once(setting, lambda: self._local(self._settings, setting, kind))

    async def _once(self, name: str, load: Callable[[], Awaitable[M]]) -> M:
        if name not in self._loaded:
            async with self._loading:
                if name not in self._loaded:
                    self._loaded[name] = await load()
        model: M = self._loaded[name]
        return model

    async def _local(self, settings: Settings, setting: str, kind: Callable[..., M]) -> M:
        from ponder.models.checkpoint import Checkpoint

        return await asyncio.to_thread(lambda: kind(Checkpoint(settings, setting), self._queue))

    async def _local_chat(self, remote: Remote) -> ChatApi:
        from ponder.models.chat import LocalChat

        kind = partial(LocalChat, remote=remote, settings=self._settings)
        return await self._local(self._settings, "ponder_llm", kind)

    async def _api(self, remote: Remote) -> "OpenAiApi | GeminiApi":
        def imported() -> "OpenAiApi | GeminiApi":
            if remote.provider == "gemini":
                from ponder.providers.gemini import GeminiApi

                return GeminiApi(remote, self._settings)
            from ponder.providers.openai import OpenAiApi

            return OpenAiApi(remote, self._settings)

        api = await asyncio.to_thread(imported)
        self._connections.push_async_callback(api.close)
        return api
