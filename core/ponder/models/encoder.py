"""What the embedder, the reranker and the reader have in common."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from opentelemetry import trace
from tokenizers import CompiledTokenizer, Tokenizer, models

from ponder.errors import FailedPrecondition
from ponder.models.checkpoint import Checkpoint
from ponder.models.queue import InferenceQueue, Priority
from ponder.v1.search_pb2 import Usage

T = TypeVar("T", str, tuple[str, str])
R = TypeVar("R")
Floats = NDArray[np.float32]

# Models of English have about 30,000 to 50,000 tokens, and those of many languages 100,000 or more.
_MULTILINGUAL_VOCABULARY = 100_000

_tracer = trace.get_tracer(__name__)


class Encoder:
    head: ClassVar[str]
    operation: ClassVar[str]

    def __init__(self, checkpoint: Checkpoint, queue: InferenceQueue) -> None:
        self._session = _load_graph(checkpoint.prepare(self.head))
        config = checkpoint.read("config.json")
        self.name = checkpoint.name
        self.multilingual: bool = config.get("vocab_size", 0) >= _MULTILINGUAL_VOCABULARY
        self._queue = queue
        self._tokenizer = _load_tokenizer(checkpoint)
        self._is_bert = config["model_type"] == "bert"
        self._first_position = 0 if self._is_bert else config["pad_token_id"] + 1
        self.max_tokens: int = config["max_position_embeddings"] - self._first_position

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def _forward(self, ids: Sequence[int], types: Sequence[int]) -> Floats:
        inputs = {
            "ids": np.array([ids], np.int64),
            "types": np.array([types if self._is_bert else [0] * len(ids)], np.int64),
            "positions": np.arange(len(ids), dtype=np.int64)[None] + self._first_position,
        }
        output: Floats = self._session.run(None, inputs)[0][0]
        return output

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
        with _tracer.start_as_current_span(f"{self.operation} {self.name}") as span:
            # The longest go first, so that the cores finish together.
            ordered = sorted(set(items), key=_length, reverse=True)
            done = dict(zip(ordered, await self._queue.map(work, ordered, priority), strict=True))
            tokens = sum(count for _, count in done.values())
            span.set_attributes(
                {
                    "gen_ai.operation.name": self.operation,
                    "gen_ai.provider.name": "onnxruntime",
                    "gen_ai.request.model": self.name,
                    "gen_ai.usage.input_tokens": tokens,
                    "ponder.batch.size": len(items),
                }
            )
        usage.model_calls += 1
        usage.input_tokens += tokens
        return [done[item][0] for item in items]


def _length(item: str | tuple[str, str]) -> int:
    return len(item) if isinstance(item, str) else sum(map(len, item))


def _load_graph(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The queue runs a text on each core instead.
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            # The fused operator is not vectorised, and takes five times as long as its parts.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
    except Exception as error:  # onnxruntime's have no base of their own.
        cause = str(error).rpartition("failed:")[2].strip(" .\n")
        raise FailedPrecondition(
            f"Cannot load {graph} ({cause}). Delete its folder, and Ponder prepares it again."
        ) from error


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
