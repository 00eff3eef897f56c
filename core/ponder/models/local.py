"""What all local models have in common: a tokenizer, and traced calls through the one queue."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import ClassVar, TypeVar

from opentelemetry.trace import Span
from tokenizers import CompiledTokenizer, Tokenizer, models

from ponder.models.checkpoint import Checkpoint
from ponder.models.queue import InferenceQueue, Priority
from ponder.telemetry import traced
from ponder.v1.search_pb2 import Usage

T = TypeVar("T", bound=str | tuple[str, ...])
R = TypeVar("R")


class LocalModel:
    operation: ClassVar[str]
    runtime: ClassVar[str]

    def __init__(self, checkpoint: Checkpoint, queue: InferenceQueue) -> None:
        self.name = checkpoint.name
        self._queue = queue
        self._tokenizer = _load_tokenizer(checkpoint)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def _span(self) -> AbstractContextManager[Span]:
        attributes = {
            "gen_ai.operation.name": self.operation,
            "gen_ai.provider.name": self.runtime,
            "gen_ai.request.model": self.name,
        }
        return traced(f"{self.operation} {self.name}", attributes)

    async def _infer(
        self,
        work: Callable[[T], tuple[R, int]],
        items: Sequence[T],
        usage: Usage,
        priority: Priority = Priority.QUESTION,
    ) -> list[R]:
        """One traced, counted call. `work` gives an item's result and the tokens that it took."""
        if not items:
            return []
        with self._span() as span:
            # The longest go first, so that the cores finish together.
            ordered = sorted(set(items), key=_length, reverse=True)
            done = dict(zip(ordered, await self._queue.map(work, ordered, priority), strict=True))
            tokens = sum(count for _, count in done.values())
            span.set_attributes(
                {"gen_ai.usage.input_tokens": tokens, "ponder.batch.size": len(items)}
            )
        usage.model_calls += 1
        usage.input_tokens += tokens
        return [done[item][0] for item in items]


def _length(item: str | tuple[str, ...]) -> int:
    return len(item) if isinstance(item, str) else sum(map(len, item))


def _load_tokenizer(checkpoint: Checkpoint) -> CompiledTokenizer:
    folder = checkpoint.folder
    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
    elif (folder / "merges.txt").exists() and checkpoint.read("vocab.json"):
        tokenizer = Tokenizer(
            models.BPE(folder / "vocab.json", folder / "merges.txt", byte_level=True)
        )
    else:
        raise checkpoint.unusable("has no tokenizer.json")
    tokenizer.padding = None
    tokenizer.truncation = None
    return tokenizer.compile()
