"""One model at one provider: where it is, how calls to it are timed, and what its errors mean."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from textwrap import shorten
from typing import TypeVar

from opentelemetry.trace import Span, SpanKind

from ponder.calls import time_left
from ponder.providers.failures import TRANSIENT, ProviderError, Reason
from ponder.settings import LOCAL, Settings, provider_variables
from ponder.telemetry import traced

T = TypeVar("T")

CONNECT_SECONDS = 5
# For each try, and each wait, of work that has no deadline of its own, such as ingestion.
_UNHURRIED_SECONDS = 120
_FIRST_BACKOFF_SECONDS = 0.25
_SPAN_NAMES = {"gemini": "gcp.gemini", LOCAL: "onnxruntime"}

_NO_QUOTA = re.compile(r"insufficient_quota|credit_balance|billing_not_active|spend_limit_exceeded")
_OVERFLOW = re.compile(
    r"[Cc]ontext[ _](?:length|size|window)|max_model_len|exceeds the maximum number of tokens"
)
_WRONG_KEY = re.compile(r"API_KEY_INVALID|API key (?:not valid|expired)")
_WRONG_MODEL = re.compile(r"model_not_found|(?:invalid|unknown) model|model \S+ not found", re.I)
_MESSAGE = re.compile(r'"message":\s*"((?:[^"\\]|\\.)*)"')
_RETRY_INFO = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_EXPLANATIONS = {
    Reason.WRONG_KEY: "refused the key. Check {key}",
    Reason.WRONG_MODEL: "was not found. Check the name in {setting}, and {url} if it is set",
    Reason.NO_QUOTA: "has no quota left. Check the billing of the account behind {key}",
    Reason.REJECTED: "rejected the request",
    Reason.RATE_LIMITED: "is limiting the rate of calls",
    Reason.UNAVAILABLE: "is unavailable",
    Reason.TIMEOUT: "did not reply in time. `ponder doctor` suggests timeouts",
    Reason.BROKEN_STREAM: "broke off its reply",
    Reason.CONTEXT_OVERFLOW: (
        "has too small a context for the prompt and its reply. "
        "Give it a larger one, or set PONDER_LLM_CONTEXT_TOKENS to the size that it has"
    ),
    Reason.REFUSED: "refused to answer",
    Reason.BLOCKED: "blocked the prompt or its own reply",
    Reason.EMPTY: "gave an empty reply",
    Reason.CUT_OFF: "was cut off. Raise PONDER_LLM_MAX_OUTPUT_TOKENS",
    Reason.MALFORMED: "gave a reply that cannot be used",
    Reason.UNSUPPORTED: "wrote what its sources do not bear out",
}


@dataclass(frozen=True)
class Remote:
    setting: str
    provider: str
    model: str
    key: str = field(repr=False)
    base_url: str = field(repr=False)
    retries: int

    @classmethod
    def chosen_by(cls, settings: Settings, setting: str) -> "Remote":
        provider, _, model = getattr(settings, setting).partition(":")
        if provider == LOCAL:
            return cls(setting.upper(), provider, model, key="", base_url="", retries=0)
        key, url = (getattr(settings, name.lower()) for name in provider_variables(provider))
        secret = key.get_secret_value() if key else ""
        return cls(setting.upper(), provider, model, secret, url, settings.ponder_provider_retries)

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    def span(self, operation: str) -> AbstractContextManager[Span]:
        attributes = {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": _SPAN_NAMES.get(self.provider, self.provider),
            "gen_ai.request.model": self.model,
        }
        kind = SpanKind.INTERNAL if self.provider == LOCAL else SpanKind.CLIENT
        return traced(f"{operation} {self.model}", attributes, kind=kind)

    async def call(self, attempt: Callable[[], Awaitable[T]], share: float) -> T:
        """Try, and try again where that may help, within `share` of the time that is left.

        The SDKs' own retries are off, since they know nothing of the deadline.
        """
        loop, left = asyncio.get_running_loop(), time_left()
        deadline = None if left is None else loop.time() + share * left
        retried = 0
        while True:
            try:
                async with asyncio.timeout_at(deadline or loop.time() + _UNHURRIED_SECONDS):
                    return await attempt()
            except TimeoutError:
                raise self.error(Reason.TIMEOUT) from None
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                # The SDKs pass on whatever a server sends with a 200, a proxy's page included.
                raise self.error(Reason.MALFORMED, "it is not in the API's format") from error
            except ProviderError as error:
                backoff = _FIRST_BACKOFF_SECONDS * 2**retried * random.uniform(0.75, 1.25)
                pause = backoff if error.retry_after is None else error.retry_after
                longest = (deadline - loop.time()) / 2 if deadline else _UNHURRIED_SECONDS
                if retried == self.retries or error.reason not in TRANSIENT or pause > longest:
                    raise
            await asyncio.sleep(pause)
            retried += 1

    def error(
        self, reason: Reason, detail: str = "", retry_after: float | None = None
    ) -> ProviderError:
        key, url = provider_variables(self.provider)
        explanation = _EXPLANATIONS[reason].format(key=key, url=url, setting=self.setting)
        detail = shorten(detail.replace(self.key, "…") if self.key else detail, 240).rstrip(".")
        message = f"{self.name} {explanation}{f' ({detail})' if detail else ''}."
        return ProviderError(reason, message, retry_after)

    def unreachable(self, error: BaseException) -> ProviderError:
        _, url = provider_variables(self.provider)
        return self.error(Reason.UNAVAILABLE, f"{type(error).__name__}; check the network or {url}")

    def refusal(self, status: int, body: str, headers: Mapping[str, str]) -> ProviderError:
        """What an HTTP error means. Providers agree on little but the status."""
        if _NO_QUOTA.search(body) or status == 402:
            return self.error(Reason.NO_QUOTA)
        if status == 404 or _WRONG_MODEL.search(body):
            return self.error(Reason.WRONG_MODEL)
        if status in (401, 403) or _WRONG_KEY.search(body):
            return self.error(Reason.WRONG_KEY)
        if status == 413 or _OVERFLOW.search(body):
            return self.error(Reason.CONTEXT_OVERFLOW, _message_in(body))
        if status in (408, 409, 429) or status >= 500:
            reason = Reason.RATE_LIMITED if status == 429 else Reason.UNAVAILABLE
            wait = _retry_after(headers, body)
            asked = f"; it asks for a wait of {wait:.0f} s" if wait and wait >= 1 else ""
            return self.error(reason, f"HTTP {status}{asked}", wait)
        return self.error(Reason.REJECTED, f"HTTP {status}: {body}")


def _message_in(body: str) -> str:
    found = _MESSAGE.search(body)
    return found[1] if found else body


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    if delay := _RETRY_INFO.search(body):
        return float(delay[1]) + 1  # Google rounds it down.
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * seconds)
    return None
