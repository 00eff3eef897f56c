"""Runs: their history and their events."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing

from sse_starlette import ServerSentEvent
from starlette.responses import Response

from ponder.codec import to_json
from ponder.errors import InvalidInput
from ponder.runtime import Runtime
from ponder.v1.orchestration_pb2 import (
    CancelRunRequest,
    DeleteRunRequest,
    GetRunRequest,
    ListRunsRequest,
    ListRunsResponse,
    RateRunRequest,
    RateRunResponse,
)
from ponder.v1.runs_pb2 import Feedback, Run
from ponder_gateway.exchange import Exchange, reply, sse_event, stream
from ponder_gateway.following import LAST_SEQUENCE, follow_debug, follow_events, read_log
from ponder_gateway.operations import Operations

operations = Operations()


@operations.add("GET", "/api/runs", query=ListRunsRequest, replies={200: ListRunsResponse})
async def list_runs(exchange: Exchange) -> Response:
    """List your runs or, for an admin, everyone's: the newest first."""
    request = exchange.query(ListRunsRequest)
    return reply(await exchange.runtime.peers.orchestration.ListRuns(request))


@operations.add("GET", "/api/runs/{id}", replies={200: Run})
async def get_run(exchange: Exchange) -> Response:
    """Read a run, finished or not."""
    request = GetRunRequest(run_id=exchange.id)
    return reply((await exchange.runtime.peers.orchestration.GetRun(request)).run)


@operations.add("DELETE", "/api/runs/{id}", replies={204: None})
async def delete_run(exchange: Exchange) -> Response:
    """Delete a run and its events."""
    await exchange.runtime.peers.orchestration.DeleteRun(DeleteRunRequest(run_id=exchange.id))
    return Response(status_code=204)


@operations.add("POST", "/api/runs/{id}/cancel", replies={200: Run})
async def cancel_run(exchange: Exchange) -> Response:
    """Stop a run.

    It still answers from what it has. A run that has ended stays as it is.
    """
    request = CancelRunRequest(run_id=exchange.id)
    return reply((await exchange.runtime.peers.orchestration.CancelRun(request)).run)


@operations.add("POST", "/api/runs/{id}/feedback", body=Feedback, replies={200: RateRunResponse})
async def rate_run(exchange: Exchange) -> Response:
    """Rate a run that has ended.

    It replaces only your own last rating. If you asked and give 4 or 5, the rewrites that rescued
    the run are remembered for you.
    """
    request = RateRunRequest(run_id=exchange.id, feedback=await exchange.body(Feedback))
    return reply(await exchange.runtime.peers.orchestration.RateRun(request))


@operations.add(
    "GET",
    "/api/runs/{id}/events",
    replies={204: None},
    streams="run",
    headers={"Last-Event-ID": "The id of the last event seen. The stream goes on from there."},
    credential="key or run token",
)
async def watch_run(exchange: Exchange) -> Response:
    """Stream a run's events.

    `run` comes first, and exactly one `done` or `error` last. Past the end, the answer is 204.

    Ids count from 1, and are the same for every watcher and after a restart. A comment every 15 s
    keeps an idle stream open. The stream ends when its key changes or its JWT expires, or once the
    run's log has been out of reach for 30 s, and can then be resumed.
    """
    last_seen = exchange.request.headers.get("last-event-id") or "0"
    if not re.fullmatch("[0-9]{1,30}", last_seen):
        raise InvalidInput(
            "Last-Event-ID must be the id of an event: a whole number.", field="Last-Event-ID"
        )
    return await event_stream(exchange.runtime, exchange.id, min(int(last_seen), LAST_SEQUENCE))


@operations.add("GET", "/api/runs/{id}/debug", streams="debug")
async def debug_run(exchange: Exchange) -> Response:
    """Stream what each service says of its own work on a run.

    Best effort: it is read from the bus alone, which keeps only recent runs.
    """
    runtime, run_id = exchange.runtime, exchange.id
    await read_log(runtime, run_id, LAST_SEQUENCE)  # so that an unknown run is a 404

    async def events() -> AsyncIterator[ServerSentEvent]:
        async with aclosing(follow_debug(runtime, run_id)) as heard:
            async for event in heard:
                yield sse_event("debug", to_json(event))
        yield sse_event("done", {"runId": run_id})

    return stream(events())


async def event_stream(runtime: Runtime, run_id: str, after: int) -> Response:
    log = await read_log(runtime, run_id, after)
    if log.ended and not log.events:
        return Response(status_code=204)  # which tells an EventSource not to reconnect

    async def events() -> AsyncIterator[bytes]:
        async with aclosing(follow_events(runtime, run_id, after, log)) as followed:
            async for event in followed:
                yield event.sse

    return stream(events())
