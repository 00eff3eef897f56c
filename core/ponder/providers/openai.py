"""OpenAI, and any server that speaks its Chat Completions and Embeddings APIs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from ponder.providers.chat import Prompt, Reply
from ponder.providers.failures import Reason
from ponder.providers.remote import CONNECT_SECONDS, Remote
from ponder.settings import Settings

_FAULTS = {"length": Reason.CUT_OFF, "content_filter": Reason.BLOCKED}
_OPENAIS_OWN = (".openai.com", ".azure.com")


class OpenAiApi:
    chat_operation = "chat"

    def __init__(self, remote: Remote, settings: Settings) -> None:
        self._remote = remote
        self._client = openai.AsyncOpenAI(
            api_key=remote.key or "none",  # A local server needs no key, but the SDK does.
            base_url=remote.base_url,
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,
        )
        # The SDK imports each of these on first use, which must not be on a run's clock.
        self._completions = self._client.chat.completions
        self._embeddings = self._client.embeddings
        # OpenAI's reasoning models refuse `max_tokens`, and Ollama knows nothing else.
        own = str(urlsplit(remote.base_url).hostname).endswith(_OPENAIS_OWN)
        options = {
            "model": remote.model,
            "max_completion_tokens" if own else "max_tokens": settings.ponder_llm_max_output_tokens,
            "store": False if own else None,
            "temperature": settings.ponder_llm_temperature,
            "reasoning_effort": settings.ponder_llm_effort,
        }
        self._options: dict[str, Any] = {k: v for k, v in options.items() if v is not None}

    async def complete(self, prompt: Prompt, schema: dict[str, Any], reply: Reply) -> None:
        with self._translated():
            completion = await self._completions.create(
                messages=_messages(prompt),
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": schema["title"], "schema": schema, "strict": True},
                },
                **self._options,
            )
        _note(completion, reply)
        for choice in completion.choices[:1]:
            reply.text = choice.message.content or ""
            if choice.message.refusal:
                reply.fault = Reason.REFUSED

    async def stream(self, prompt: Prompt, reply: Reply, on_text: Callable[[str], None]) -> None:
        with self._translated():
            async with await self._completions.create(
                messages=_messages(prompt),
                stream=True,
                stream_options={"include_usage": True},
                **self._options,
            ) as chunks:
                async for chunk in chunks:
                    _note(chunk, reply)
                    for delta in filter(None, (choice.delta for choice in chunk.choices[:1])):
                        if delta.refusal:
                            reply.fault = Reason.REFUSED
                        elif delta.content:
                            on_text(delta.content)

    async def embed(self, texts: Sequence[str], *, queries: bool) -> tuple[list[list[float]], int]:
        with self._translated():
            response = await self._embeddings.create(model=self._remote.model, input=list(texts))
        vectors = [item.embedding for item in sorted(response.data, key=lambda item: item.index)]
        return vectors, response.usage.prompt_tokens if response.usage else 0

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            response = error.response
            raise self._remote.refusal(error.status_code, response.text, response.headers) from None
        except openai.APIConnectionError as error:
            raise self._remote.unreachable(error.__cause__ or error) from None
        except openai.APIError as error:  # It came inside a stream, after a 200.
            raise self._remote.refusal(500, str(error.body), {}) from None


def _messages(prompt: Prompt) -> Any:
    turns = [("system", prompt.instructions), *prompt.turns()]
    return [{"role": role, "content": text} for role, text in turns]


def _note(response: ChatCompletion | ChatCompletionChunk, reply: Reply) -> None:
    reply.model = response.model or reply.model
    if response.usage:
        reply.input_tokens = response.usage.prompt_tokens or 0
        reply.output_tokens = response.usage.completion_tokens or 0
    if response.choices and (finish_reason := response.choices[0].finish_reason):
        reply.finish_reason = finish_reason
        reply.fault = reply.fault or _FAULTS.get(finish_reason)
