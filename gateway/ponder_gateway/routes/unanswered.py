"""What admins learn from the organisation's questions."""

import asyncio

from starlette.responses import Response

from ponder.v1.unanswered_pb2 import (
    ListRatedQuestionsRequest,
    ListUnansweredRequest,
    ListUnansweredResponse,
)
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.exports import question_set
from ponder_gateway.operations import Operations

_JSON_LINES = "application/jsonl"

operations = Operations()


@operations.add(
    "GET", "/api/unanswered", query=ListUnansweredRequest, replies={200: ListUnansweredResponse}
)
async def list_unanswered(exchange: Exchange) -> Response:
    """The questions that were declined or rated badly, by topic. It needs the admin role."""
    request = exchange.query(ListUnansweredRequest)
    return reply(await exchange.runtime.peers.orchestration.ListUnanswered(request))


@operations.add(
    "GET", "/api/rated-questions", query=ListRatedQuestionsRequest, replies={200: _JSON_LINES}
)
async def export_rated_questions(exchange: Exchange) -> Response:
    """Download the latest 2,000 rated questions, for `ponder eval`. It needs the admin role."""
    request = exchange.query(ListRatedQuestionsRequest)
    rated = await exchange.runtime.peers.orchestration.ListRatedQuestions(request)
    headers = {
        "Content-Disposition": 'attachment; filename="rated-questions.jsonl"',
        "Cache-Control": "no-store",  # A purge cannot reach a browser's cache.
    }
    content = await asyncio.to_thread(question_set.render, rated.questions)
    return Response(content, headers=headers, media_type=_JSON_LINES)
