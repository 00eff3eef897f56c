"""Whether a run may still call the language model."""

from ponder.providers.failures import MISCONFIGURED, TRANSIENT, Reason
from ponder.settings import Settings
from ponder.v1.search_pb2 import ProviderFailure, Usage


def has_given_up(usage: Usage, *, writing: bool) -> bool:
    """A provider that was out of reach gets no more of the search's time. Writing has its own."""
    lasting = MISCONFIGURED if writing else MISCONFIGURED | TRANSIENT | {Reason.TIMEOUT}
    return any(f.part.startswith("llm") and f.reason in lasting for f in usage.failures)


def reached_cap(usage: Usage, settings: Settings, *, writing: bool) -> ProviderFailure | None:
    """The last call is kept for the answer."""
    if usage.llm_tokens >= settings.ponder_llm_max_tokens:
        cap = "PONDER_LLM_MAX_TOKENS"
    elif usage.llm_calls + (not writing) >= settings.ponder_llm_max_calls:
        cap = "PONDER_LLM_MAX_CALLS"
    else:
        return None
    message = f"This run has reached its cap on the language model. To allow more, raise {cap}."
    return ProviderFailure(part="llm", reason=Reason.OVER_BUDGET, message=message)
