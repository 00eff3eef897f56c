"""One reply, whole or in chunks. Words that were sent cannot be taken back in this protocol, so
only the thinking is live: the answer waits until it is verified."""

import asyncio
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field

from sse_starlette import EventSourceResponse, JSONServerSentEvent, ServerSentEvent
from starlette.background import BackgroundTask
from starlette.responses import Response

from ponder.codec import to_json
from ponder.errors import PonderError
from ponder.v1.openai_pb2 import (
    ChatChoice,
    ChatCompletion,
    ChatCompletionRequest,
    ChatReply,
    ChatRun,
    ChatUsage,
)
from ponder.v1.runs_pb2 import Run
from ponder_gateway.asking import AttendedRun
from ponder_gateway.completions.wording import paragraphs_of, thought_of
from ponder_gateway.exchange import HEARTBEAT_SECONDS, reply
from ponder_gateway.problems import openai_failure

# Some front ends split a stream at two line feeds, and nothing else.
_LINE_END = "\n"


@dataclass
class Completion:
    request: ChatCompletionRequest
    # A run to report, or words that need none.
    source: AttendedRun | str
    _created: int = field(default_factory=lambda: int(time.time()))
    _usage: ChatUsage = field(default_factory=ChatUsage)

    def __post_init__(self) -> None:
        name = uuid.uuid4().hex if isinstance(self.source, str) else self.source.id
        self._id = f"chatcmpl-{name}"

    async def whole(self) -> Response:
        message = ChatReply(role="assistant")
        try:
            async for piece in self._pieces():
                piece.content = message.content + piece.content
                piece.reasoning_content = message.reasoning_content + piece.reasoning_content
                message.MergeFrom(piece)
        finally:
            await self._leave()
        choice = ChatChoice(message=message, finish_reason="stop")
        return reply(self._envelope("chat.completion", [choice], self._usage))

    def streamed(self) -> Response:
        return EventSourceResponse(
            self._chunks(),
            ping=HEARTBEAT_SECONDS,
            sep=_LINE_END,
            background=BackgroundTask(self._leave),  # which also runs if the reader has gone
        )

    async def _chunks(self) -> AsyncIterator[ServerSentEvent]:
        yield self._chunk([ChatChoice(delta=ChatReply(role="assistant", content=""))])
        try:
            async with aclosing(self._pieces()) as pieces:
                async for piece in pieces:
                    finish_reason = None if piece.content or piece.reasoning_content else "stop"
                    yield self._chunk([ChatChoice(delta=piece, finish_reason=finish_reason)])
        except PonderError as error:
            yield JSONServerSentEvent(openai_failure(error), sep=_LINE_END)
            return
        if self.request.stream_options.include_usage:
            yield self._chunk([], self._usage)
        yield ServerSentEvent("[DONE]", sep=_LINE_END)

    async def _pieces(self) -> AsyncGenerator[ChatReply, None]:
        """Only the last has no words."""
        if isinstance(self.source, str):
            yield ChatReply(content=self.source)
            yield ChatReply()
            return
        async with aclosing(self.source.thoughts()) as thoughts:
            async for thought in thoughts:
                yield ChatReply(reasoning_content=thought_of(thought))
        run = await self.source.answered()
        self._usage = _usage_of(run)
        for paragraph in await asyncio.to_thread(paragraphs_of, run):
            yield ChatReply(content=paragraph)
        yield ChatReply(ponder=_record_of(run))

    async def _leave(self) -> None:
        if not isinstance(self.source, str):
            self.source.leave()

    def _chunk(self, choices: list[ChatChoice], usage: ChatUsage | None = None) -> ServerSentEvent:
        chunk = self._envelope("chat.completion.chunk", choices, usage)
        return JSONServerSentEvent(to_json(chunk), sep=_LINE_END)

    def _envelope(
        self, kind: str, choices: list[ChatChoice], usage: ChatUsage | None
    ) -> ChatCompletion:
        return ChatCompletion(
            id=self._id,
            object=kind,
            created=self._created,
            model=self.request.model,
            choices=choices,
            usage=usage,
        )


def _record_of(run: Run) -> ChatRun:
    return ChatRun(
        run_id=run.search.run_id,
        conversation_id=run.conversation_id,
        standalone_query=run.standalone_query or None,
        degraded=run.search.degraded,
        answer=run.answer,
    )


def _usage_of(run: Run) -> ChatUsage:
    read, written = run.usage.input_tokens, run.usage.output_tokens
    return ChatUsage(prompt_tokens=read, completion_tokens=written, total_tokens=read + written)
