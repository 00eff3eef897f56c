"""OpenAI, and any server that speaks its Chat Completions and Embeddings APIs."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from ponder.providers.chat import LARGE_CONTEXT, SMALL_CONTEXT, Prompt, Reply, estimate_tokens
from ponder.providers.failures import Reason
from ponder.providers.remote import CONNECT_SECONDS, Remote
from ponder.settings import Settings

_FAULTS = {"length": Reason.CUT_OFF, "content_filter": Reason.BLOCKED}
_OPENAIS_OWN = (".openai.com", ".azure.com")
# How vLLM's releases say that the prompt and `max_tokens` together exceed the context.
_REPLY_TOO_LONG = re.compile(r"max_(?:completion_)?tokens|in the completion|\d output tokens")
# Ollama cuts a prompt to its context or to half of that, give or take a few tokens.
_CONTEXT_STEP, _FEW_TOKENS = 1024, 4


class OpenAiApi:
    chat_operation = "chat"
    count_tokens = staticmethod(estimate_tokens)

    def __init__(self, remote: Remote, settings: Settings) -> None:
        self._remote = remote
        self._longest_reply = settings.ponder_llm_max_output_tokens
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
        usual_context = LARGE_CONTEXT if own else SMALL_CONTEXT
        self.context_tokens = settings.ponder_llm_context_tokens or usual_context
        options = {
            "model": remote.model,
            "max_completion_tokens" if own else "max_tokens": self._longest_reply,
            "store": False if own else None,
            "temperature": settings.ponder_llm_temperature,
            "reasoning_effort": settings.ponder_llm_effort,
        }
        self._options: dict[str, Any] = {k: v for k, v in options.items() if v is not None}

    async def complete(self, prompt: Prompt, schema: dict[str, Any], reply: Reply) -> None:
        form = {"name": schema["title"], "schema": schema, "strict": True}
        with self._translated():
            completion = await self._create(
                prompt, response_format={"type": "json_schema", "json_schema": form}
            )
        _note(completion, reply)
        self._check_context(prompt, reply)
        for choice in completion.choices[:1]:
            reply.text = choice.message.content or ""
            if choice.message.refusal:
                reply.fault = Reason.REFUSED

    async def stream(self, prompt: Prompt, reply: Reply, on_text: Callable[[str], None]) -> None:
        with self._translated():
            options = {"stream": True, "stream_options": {"include_usage": True}}
            async with await self._create(prompt, **options) as chunks:
                async for chunk in chunks:
                    _note(chunk, reply)
                    for delta in filter(None, (choice.delta for choice in chunk.choices[:1])):
                        if delta.refusal:
                            reply.fault = Reason.REFUSED
                        elif delta.content:
                            on_text(delta.content)
        self._check_context(prompt, reply)

    async def embed(self, texts: Sequence[str], *, queries: bool) -> tuple[list[list[float]], int]:
        with self._translated():
            response = await self._embeddings.create(model=self._remote.model, input=list(texts))
        vectors = [item.embedding for item in sorted(response.data, key=lambda item: item.index)]
        return vectors, response.usage.prompt_tokens if response.usage else 0

    async def close(self) -> None:
        await self._client.close()

    async def _create(self, prompt: Prompt, **more: Any) -> Any:
        options = self._options | more | {"messages": _messages(prompt)}
        try:
            return await self._completions.create(**options)
        except openai.BadRequestError as error:
            reason = self._remote.refusal(error.status_code, error.response.text, {}).reason
            is_the_sum = reason == Reason.CONTEXT_OVERFLOW and _REPLY_TOO_LONG.search(error.message)
            if not (is_the_sum and options.pop("max_tokens", None)):
                raise
        # Without it, the reply gets what the prompt leaves of the context, which is less.
        return await self._completions.create(**options)

    def _check_context(self, prompt: Prompt, reply: Reply) -> None:
        """A server of one's own may run out of context and still answer 200. Its counts show it."""
        read, sent = reply.input_tokens, sum(map(estimate_tokens, prompt.texts()))
        is_round = read > _CONTEXT_STEP and (read + _FEW_TOKENS) % _CONTEXT_STEP <= 2 * _FEW_TOKENS
        if is_round and sent > min(max(read, self.context_tokens), 1.8 * read):
            detail = f"it read only {read} tokens of about {sent}"
            raise self._remote.error(Reason.CONTEXT_OVERFLOW, detail)
        stopped_early = 0 < reply.output_tokens < self._longest_reply - _FEW_TOKENS
        if reply.fault == Reason.CUT_OFF and stopped_early and "max_tokens" in self._options:
            reply.fault = Reason.CONTEXT_OVERFLOW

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
            raise self._remote.refusal(500, json.dumps(error.body), {}) from None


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
