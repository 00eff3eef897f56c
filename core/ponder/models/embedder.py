"""Turns texts into unit vectors."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from tokenizers import Truncation

from ponder.models.checkpoint import Checkpoint
from ponder.models.encoder import Encoder, Floats
from ponder.models.queue import InferenceQueue, Priority
from ponder.v1.search_pb2 import Usage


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
        self._first_token = checkpoint.read("1_Pooling/config.json").get("pooling_mode_cls_token")

    async def embed(
        self, texts: Sequence[str], usage: Usage, priority: Priority = Priority.QUESTION
    ) -> Floats:
        vectors = await self._infer(self._embed, texts, usage, priority)
        return np.array(vectors, np.float32).reshape(len(texts), self.dimensions)

    def _embed(self, text: str) -> tuple[Floats, int]:
        tokens = self._tokenizer.encode(text, truncation=Truncation(self.max_tokens))
        states = self._forward(tokens.ids, tokens.type_ids)
        vector = states[0] if self._first_token else states.mean(axis=0)
        return vector / np.linalg.norm(vector), len(tokens)
