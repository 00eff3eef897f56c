"""Turns texts into unit vectors."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from tokenizers import Truncation

from ponder.models.checkpoint import Checkpoint
from ponder.models.encoder import Encoder, Floats
from ponder.models.queue import InferenceQueue, Priority
from ponder.v1.search_pb2 import Usage

_POOLS: dict[str, Callable[[Floats], Floats]] = {
    "cls_token": lambda states: states[0],
    "mean_tokens": lambda states: states.mean(axis=0),
    "max_tokens": lambda states: states.max(axis=0),
    "lasttoken": lambda states: states[-1],
}
# Families whose model cards ask for prefixes that their files do not declare.
_UNDECLARED = {
    r"\be5-(?:small|base|large)\b(?!-instruct)": {"query": "query: ", "passage": "passage: "},
    r"\bbge-\w+-en\b": {"query": "Represent this sentence for searching relevant passages: "},
}


class Embedder(Protocol):
    name: str
    dimensions: int
    max_tokens: int
    multilingual: bool

    def count_tokens(self, text: str) -> int: ...

    async def embed(
        self, texts: Sequence[str], usage: Usage, priority: Priority = Priority.QUESTION
    ) -> Floats:
        """A question's vector is all zeros if a provider failed, as `usage` then records."""


class LocalEmbedder(Encoder):
    head = "tokens"
    operation = "embeddings"

    def __init__(self, checkpoint: Checkpoint, queue: InferenceQueue) -> None:
        super().__init__(checkpoint, queue)
        trained = checkpoint.read("sentence_bert_config.json").get("max_seq_length")
        self.max_tokens = min(self.max_tokens, trained or self.max_tokens)
        self.dimensions: int = checkpoint.read("config.json")["hidden_size"]
        pooling = checkpoint.read("1_Pooling/config.json")
        chosen = (pool for mode, pool in _POOLS.items() if pooling.get(f"pooling_mode_{mode}"))
        self._pool = next(chosen, _POOLS["mean_tokens"])
        self._prefixes = _prefixes_of(checkpoint)

    async def embed(
        self, texts: Sequence[str], usage: Usage, priority: Priority = Priority.QUESTION
    ) -> Floats:
        vectors = await self._infer(
            self._embed, [self._prefixes[priority] + text for text in texts], usage, priority
        )
        return np.array(vectors, np.float32).reshape(len(texts), self.dimensions)

    def _embed(self, text: str) -> tuple[Floats, int]:
        tokens = self._tokenizer.encode(text, truncation=Truncation(self.max_tokens))
        states = self._forward(tokens.ids, tokens.type_ids)
        vector = self._pool(states) if states.ndim > 1 else states
        return vector / np.linalg.norm(vector), len(tokens)


def _prefixes_of(checkpoint: Checkpoint) -> dict[Priority, str]:
    """What the model was trained to see before a query, and before a passage."""
    declared = checkpoint.read("config_sentence_transformers.json").get("prompts") or {}
    known = (own for family, own in _UNDECLARED.items() if re.search(family, checkpoint.name))
    prompts: dict[str, str] = declared if any(declared.values()) else next(known, {})
    passage = prompts.get("document") or prompts.get("passage") or ""
    return {Priority.QUESTION: prompts.get("query", ""), Priority.INGESTION: passage}
