"""What the server says of itself. None of it needs a key."""

import asyncio

from starlette.responses import JSONResponse, Response

from ponder.errors import Unavailable
from ponder.rpc import SERVICES
from ponder.v1.http_pb2 import Health
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import Operations
from ponder_gateway.page_files import PageFiles

# Without either of the others, a run is degraded but still answers.
ESSENTIAL_SERVICES = ("orchestration", "retrieval")

operations = Operations()


@operations.add("GET", "/", replies={200: "text/html"}, credential="none")
async def page(exchange: Exchange) -> Response:
    """The web page."""
    files: PageFiles = exchange.request.app.state.page_files
    return await files.get_response("index.html", exchange.request.scope)


@operations.add("GET", "/openapi.json", replies={200: "application/json"}, credential="none")
async def openapi(exchange: Exchange) -> Response:
    """This description of the API."""
    return JSONResponse(exchange.request.app.state.describe())


@operations.add("GET", "/healthz", replies={200: Health}, credential="none")
async def health(_: Exchange) -> Response:
    """Whether the gateway is alive."""
    return reply(Health(status="ok"))


@operations.add("GET", "/readyz", replies={200: Health}, credential="none")
async def readiness(exchange: Exchange) -> Response:
    """Whether questions can be answered.

    503 until the models are loaded and the stores open. An empty library, or the loss of
    decomposition or evaluation, is still ready.
    """
    serving = await asyncio.gather(*map(exchange.runtime.peers.is_serving, SERVICES))
    lost = [service for service, up in zip(SERVICES, serving, strict=True) if not up]
    if essential := [service for service in lost if service in ESSENTIAL_SERVICES]:
        raise Unavailable(f"Not ready: waiting for {' and '.join(essential)}.")
    return reply(Health(status="degraded" if lost else "ok", degraded=lost))
