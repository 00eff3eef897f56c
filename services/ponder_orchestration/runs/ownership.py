"""A run is its asker's. Admins keep the organisation's log, and to anyone else it is not there."""

from ponder.calls import current_call, require_admin
from ponder.v1.analytics_pb2 import GetAnalyticsRequest
from ponder.v1.orchestration_pb2 import (
    DeleteConversationRequest,
    GetConversationRequest,
    ListRunsRequest,
)
from ponder.v1.runs_pb2 import Run
from ponder_orchestration.runs.store import RunStore, no_such_run

ByUser = ListRunsRequest | GetAnalyticsRequest | GetConversationRequest | DeleteConversationRequest


def visible_user() -> str | None:
    """Whose runs the caller may see. None is everyone's."""
    call = current_call()
    return None if call.role == "admin" else call.user


def check_named_user(request: ByUser) -> None:
    if request.HasField("user") and request.user != current_call().user:
        require_admin("ask about another user")


async def visible_run(store: RunStore, run_id: str) -> Run:
    """As it is stored."""
    run = await store.get(current_call().organisation, run_id)
    if visible_user() not in (None, run.user):
        raise no_such_run(run_id)
    return run
