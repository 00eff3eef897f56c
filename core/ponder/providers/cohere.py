"""Reranking through Cohere's API, which vLLM serves too."""

import asyncio
import math
from collections.abc import Sequence

import httpx2
from pydantic import BaseModel, Field

from ponder.models.reranker import Reranker
from ponder.providers.failures import ProviderError, Reason
from ponder.providers.remote import CONNECT_SECONDS, Remote
from ponder.v1.search_pb2 import Usage

_SHARE = 0.3  # Of the time left. The local model needs some of the rest, if this fails.
# The local cross-encoder's logits, on which the judge is fitted, run from about -11 to 11.
_LOGIT_RANGE = 11.0
_SLOPE, _MIDDLE = 2.5, 3.0


class _Result(BaseModel):
    index: int
    relevance_score: float = Field(allow_inf_nan=False)


class _Ranking(BaseModel):
    results: list[_Result]


class CohereReranker:
    multilingual = True

    def __init__(self, remote: Remote, fallback: Reranker) -> None:
        self._remote = remote
        self._fallback = fallback
        self._http = httpx2.AsyncClient(
            base_url=remote.base_url,
            headers={"Authorization": f"Bearer {remote.key}"} if remote.key else None,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        )

    async def score(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[float]:
        # The API takes one query a call.
        passages: dict[str, list[str]] = {}
        for query, passage in dict.fromkeys(pairs):
            passages.setdefault(query, []).append(passage)
        scores: dict[tuple[str, str], float] = {}
        outcomes = await asyncio.gather(
            *(self._rank(query, own, usage) for query, own in passages.items()),
            return_exceptions=True,
        )
        for outcome in outcomes:
            if isinstance(outcome, ProviderError):
                outcome.note("reranker", usage)
                return await self._fallback.score(pairs, usage)
            if isinstance(outcome, BaseException):
                raise outcome
            scores |= outcome
        return [as_logit(scores[pair]) for pair in pairs]

    async def close(self) -> None:
        await self._http.aclose()

    async def _rank(
        self, query: str, passages: list[str], usage: Usage
    ) -> dict[tuple[str, str], float]:
        usage.model_calls += 1
        with self._remote.span("rerank") as span:
            span.set_attribute("ponder.batch.size", len(passages))
            ranking = await self._remote.call(lambda: self._post(query, passages), _SHARE)
            if sorted(result.index for result in ranking.results) != list(range(len(passages))):
                raise self._remote.error(Reason.MALFORMED, "it does not score each passage once")
        return {(query, passages[r.index]): r.relevance_score for r in ranking.results}

    async def _post(self, query: str, passages: list[str]) -> _Ranking:
        body = {"model": self._remote.model, "query": query, "documents": passages}
        try:
            response = await self._http.post("/v2/rerank", json=body)
        except httpx2.HTTPError as error:
            raise self._remote.unreachable(error) from None
        if not response.is_success:
            raise self._remote.refusal(response.status_code, response.text, response.headers)
        return _Ranking.model_validate_json(response.content)


def as_logit(score: float) -> float:
    """A score of 0-1 on the local cross-encoder's scale. It keeps the order; it is not fitted."""
    bounded = min(max(score, 1e-9), 1 - 1e-9)
    logit = _MIDDLE + _SLOPE * math.log(bounded / (1 - bounded))
    return _LOGIT_RANGE * math.tanh(logit / _LOGIT_RANGE)
