"""A conversation is its runs, so it needs no record of its own."""

from collections.abc import Sequence

from google.protobuf.timestamp_pb2 import Timestamp

from ponder.conventions.questions import RECALLED_TURNS
from ponder.conventions.runs import searches_of
from ponder.errors import NotFound
from ponder.v1.conversations_pb2 import Conversation, Turn
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import History
from ponder_orchestration.runs.store import RunStore

_PAGE = 100


async def recent_turns(
    store: RunStore, organisation: str, conversation_id: str, until: Timestamp | None
) -> list[Turn]:
    request = ListRunsRequest(conversation_id=conversation_id, limit=RECALLED_TURNS, until=until)
    return [_turn(run) for run in reversed((await store.history(organisation, request)).runs)]


def told_turns(history: History) -> list[Turn]:
    """With no `standalone_query`, which decomposition works out."""
    return [
        Turn(query=told.query, answer=told.answer, short_answer=told.short_answer or None)
        for told in history.values
    ]


async def runs_of(store: RunStore, organisation: str, conversation_id: str) -> list[Run]:
    """Oldest first."""
    request = ListRunsRequest(conversation_id=conversation_id, limit=_PAGE)
    runs: list[Run] = []
    while not runs or request.cursor:
        page = await store.history(organisation, request)
        if not page.runs:
            break
        runs += page.runs
        request.cursor = page.next_cursor
    if not runs:
        raise NotFound(
            f"There is no conversation {conversation_id[:80]!r}. It may have been deleted.",
            field="conversationId",
        )
    return runs[::-1]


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
