"""A conversation is one user's runs with the same id, so it needs no record of its own.

Another user who sends that id has a conversation of their own.
"""

from collections.abc import Sequence

from google.protobuf.timestamp_pb2 import Timestamp

from ponder.calls import current_call
from ponder.conventions.runs import searches_of
from ponder.errors import NotFound
from ponder.v1.conversations_pb2 import Conversation, Turn
from ponder.v1.orchestration_pb2 import (
    DeleteConversationRequest,
    GetConversationRequest,
    ListRunsRequest,
)
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Filter, History
from ponder_orchestration.runs.erasure import is_notice
from ponder_orchestration.runs.ownership import check_named_user, visible_user
from ponder_orchestration.runs.store import RunStore

_PAGE = 100


async def recent_runs(
    store: RunStore, conversation_id: str, limit: int, until: Timestamp | None = None
) -> list[Run]:
    """Of the caller's conversation, oldest first."""
    call = current_call()
    request = ListRunsRequest(
        user=call.user, conversation_id=conversation_id, limit=limit, until=until
    )
    return list(reversed((await store.history(call.organisation, request)).runs))


async def keep_scope(store: RunStore, conversation_id: str, given: Filter) -> bool:
    """A follow-up looks where the turn before it did, unless it says otherwise. Says if it does."""
    if given.HasField("collections"):
        return False
    for last in await recent_runs(store, conversation_id, 1):
        if not given.ListFields():
            given.CopyFrom(last.filter)
        elif last.filter.HasField("collections"):
            given.collections.CopyFrom(last.filter.collections)
        return True
    return False


def turn_to_follow(run: Run) -> Turn:
    """Without the notices in place of erased words, which a follow-up would take for a subject."""
    turn = _turn(run)
    if is_notice(turn.answer):
        turn.answer = ""
    return turn


def told_turns(history: History, stored: Sequence[Run]) -> list[Turn]:
    """With no `standalone_query`, which decomposition works out.

    A chat front end sends back every answer, even one that is hidden by now. That one is left out.
    """
    hidden = {run.search.query: is_notice(run.answer.text) for run in stored}
    return [
        Turn(query=told.query)
        if hidden.get(told.query)
        else Turn(query=told.query, answer=told.answer, short_answer=told.short_answer or None)
        for told in history.values
    ]


async def runs_of(
    store: RunStore, named: GetConversationRequest | DeleteConversationRequest
) -> list[Run]:
    """Oldest first."""
    check_named_user(named)
    call, user = current_call(), named.user if named.HasField("user") else visible_user()
    request = ListRunsRequest(user=user, conversation_id=named.id, limit=_PAGE)
    runs: list[Run] = []
    while not runs or request.cursor:
        page = await store.history(call.organisation, request)
        if not page.runs:
            break
        runs += page.runs
        request.cursor = page.next_cursor
    if not runs:
        raise NotFound(
            f"There is no conversation {named.id[:80]!r}. It may have been deleted.",
            field="conversationId",
        )
    whose = call.user if any(run.user == call.user for run in runs) else runs[-1].user
    return [run for run in reversed(runs) if run.user == whose]


def conversation_of(runs: Sequence[Run]) -> Conversation:
    return Conversation(
        id=runs[0].conversation_id,
        title=runs[0].search.query,
        user=runs[0].user,
        turn_count=len(runs),
        created_at=runs[0].created_at,
        updated_at=runs[-1].created_at,
        turns=map(_turn, runs),
    )


def _turn(run: Run) -> Turn:
    standalone = run.standalone_query or run.search.query
    searched = [step.query for step in searches_of(run)]
    return Turn(
        run_id=run.search.run_id,
        status=run.status,
        query=run.search.query,
        standalone_query=standalone,
        search_terms=dict.fromkeys(searched or [standalone]),
        short_answer=run.answer.short_answer or None,
        answer=run.answer.text,
        filter=run.filter,
        created_at=run.created_at,
    )
