"""Scores a passage against a query by reading the two together."""

from collections.abc import Sequence
from typing import Protocol

from tokenizers import Truncation

from ponder.models.encoder import Encoder
from ponder.v1.search_pb2 import Usage


class Reranker(Protocol):
    multilingual: bool

    async def score(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[float]:
        """A logit for each (query, passage)."""


class LocalReranker(Encoder):
    head = "score"
    operation = "rerank"

    async def score(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[float]:
        return await self._infer(self._score, pairs, usage)

    def _score(self, pair: tuple[str, str]) -> tuple[float, int]:
        tokens = self._tokenizer.encode(pair, truncation=Truncation(self.max_tokens))
        return float(self._forward(tokens.ids, tokens.type_ids).flat[-1]), len(tokens)
