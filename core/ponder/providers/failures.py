"""The ways in which a provider fails, and how a run comes to know of them."""

import logging
from enum import StrEnum

from ponder.errors import Unavailable
from ponder.v1.search_pb2 import Usage

logger = logging.getLogger(__name__)


class Reason(StrEnum):
    """Why a run went without a model. Each is stable, and `degraded` names it as `PART:REASON`.

    Unless it says otherwise, only that one call is lost, and the local models do its work.
    """

    WRONG_KEY = "wrong_key"
    """The provider answered 401 or 403. The run calls it no more."""
    WRONG_MODEL = "wrong_model"
    """The provider has no such model. The run calls it no more."""
    NO_QUOTA = "no_quota"
    """The account has no credit. The run calls it no more."""
    REJECTED = "rejected"
    """The provider answered with another 4xx, which the message quotes."""
    RATE_LIMITED = "rate_limited"
    """It still answered 429 after the retries. The search goes on alone, but the writer tries."""
    UNAVAILABLE = "unavailable"
    """It answered 5xx, or could not be reached. The search goes on alone, but the writer tries."""
    TIMEOUT = "timeout"
    """No reply came in time. The search goes on alone, but the writer tries."""
    BROKEN_STREAM = "broken_stream"
    """The stream ended before the reply did."""
    CONTEXT_OVERFLOW = "context_overflow"
    """The prompt was too long for the server's context, or the server cut it short."""
    REFUSED = "refused"
    """The model refused to answer."""
    BLOCKED = "blocked"
    """The provider's filter blocked the prompt or the reply."""
    EMPTY = "empty"
    """The reply had no text."""
    CUT_OFF = "cut_off"
    """The reply reached its limit of tokens."""
    MALFORMED = "malformed"
    """The reply was not the JSON that was asked for, or named a passage that was not shown."""
    UNSUPPORTED = "unsupported"
    """A model that only writes wrote a sentence that failed verification."""
    OVER_BUDGET = "over_budget"
    """The run reached its cap on calls or tokens. The local models finish it."""
    LANGUAGE = "language"
    """The model reads only English, and the question is in another language."""
    UNFITTED = "unfitted"
    """The calibration was fitted for other models, so no probability is given."""


# These last until an operator acts.
MISCONFIGURED = frozenset({Reason.WRONG_KEY, Reason.WRONG_MODEL, Reason.NO_QUOTA})
# These may pass in a moment.
TRANSIENT = frozenset({Reason.RATE_LIMITED, Reason.UNAVAILABLE})


class ProviderError(Unavailable):
    def __init__(self, reason: Reason, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.retry_after = retry_after

    def note(self, part: str, usage: Usage) -> None:
        """Record that `part` went without its provider. The usage carries that back to the run."""
        usage.failures.add(part=part, reason=self.reason, message=str(self))
        logger.log(logging.ERROR if self.reason in MISCONFIGURED else logging.INFO, "%s", self)


def note_language(part: str, instead: str, usage: Usage) -> None:
    """Record, once, that a model was not asked about text in a language that it cannot read."""
    if f"{part}:{Reason.LANGUAGE}" not in degradations(usage):
        message = f"The {part} reads only English, so {instead}."
        usage.failures.add(part=part, reason=Reason.LANGUAGE, message=message)


def degradations(usage: Usage) -> list[str]:
    """Each failure's name under `degraded`, once."""
    return list(dict.fromkeys(f"{failure.part}:{failure.reason}" for failure in usage.failures))
