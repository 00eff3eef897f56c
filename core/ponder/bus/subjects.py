"""The names under which a run's messages travel."""

from ponder.conventions.questions import checked_name


def events_topic(organisation: str, run_id: str) -> str:
    """Carries `Event`s, whose kind is their type."""
    return f"{_run_prefix(organisation, run_id)}.events"


def debug_topic(organisation: str, run_id: str) -> str:
    """Carries `DebugEvent`s, whose kind is the service that sent them."""
    return f"{_run_prefix(organisation, run_id)}.debug"


def queued_subject(organisation: str, run_id: str) -> str:
    """Says, with an empty message, that the run waits for a worker."""
    return f"{_run_prefix(organisation, run_id)}.queued"


def rate_subject(organisation: str) -> str:
    """Carries the Unix time, as text, at which the organisation's allowance will be whole again."""
    return f"{organisation_prefix(organisation)}rate"


def organisation_prefix(organisation: str) -> str:
    # A dot or a wildcard in a name would reach others' subjects.
    return f"ponder.{checked_name(organisation, 'organisation')}."


def _run_prefix(organisation: str, run_id: str) -> str:
    return organisation_prefix(organisation) + checked_name(run_id, "runId")
