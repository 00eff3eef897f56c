"""Searching and asking."""

from functools import partial

from starlette.responses import Response

from ponder.calls import current_call
from ponder.v1.http_pb2 import AcceptedRun
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Question, SearchResult
from ponder_gateway import asking
from ponder_gateway.exchange import IDEMPOTENCY_KEY, Exchange, reply
from ponder_gateway.operations import Operations
from ponder_gateway.routes.runs import event_stream

operations = Operations()
_asking = partial(operations.add, "POST", body=Question, headers=IDEMPOTENCY_KEY, seconds=None)


@_asking("/api/search", replies={200: SearchResult})
async def search(exchange: Exchange) -> Response:
    """Find passages, with no written answer.

    The mode defaults to `standard`. Agentic mode records a run.
    """
    question, key = await exchange.body(Question), exchange.idempotency_key
    return reply(await exchange.while_connected(asking.search(exchange.runtime, question, key)))


@_asking("/api/chat", replies={200: Run}, streams="run")
async def chat(exchange: Exchange) -> Response:
    """Answer a question.

    The mode defaults to `agentic`. Returns the finished run, or its events under
    `Accept: text/event-stream`. A dropped connection does not stop the run.
    """
    question, key = await exchange.body(Question), exchange.idempotency_key
    if exchange.header_lists("accept", "text/event-stream"):
        run = await asking.start(exchange.runtime, question, key)
        return await event_stream(exchange.runtime, run.search.run_id, after=0)
    return reply(await asking.ask(exchange.runtime, question, key))


@_asking("/api/runs", replies={202: AcceptedRun})
async def start_run(exchange: Exchange) -> Response:
    """Answer a question in the background."""
    question, key = await exchange.body(Question), exchange.idempotency_key
    run = await asking.start(exchange.runtime, question, key)
    run_id = run.search.run_id
    authorization = exchange.request.headers.get("authorization")
    token = exchange.access.run_tokens.issue(current_call(), authorization, run_id)
    accepted = AcceptedRun(
        run_id=run_id,
        status=run.status,
        conversation_id=run.conversation_id,
        events_url=f"/api/runs/{run_id}/events?token={token}",
    )
    return reply(accepted, 202, {"Location": f"/api/runs/{run_id}"})
