"""What the server says of itself. None of it needs a key."""

import asyncio

from starlette.responses import JSONResponse, PlainTextResponse, Response

from ponder.errors import Unavailable
from ponder.rpc import SERVICES
from ponder.v1.http_pb2 import Health
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import Operations

# Without either of the others, a run is degraded but still answers.
ESSENTIAL_SERVICES = ("orchestration", "retrieval")

_WELCOME = """\
Ponder answers hard questions over your own documents, with citations to exact words.

From a terminal:

  ponder ingest FOLDER
  ponder ask "A question about those files"

Over HTTP{key_note}:

  curl {url}/api/documents -F files=@notes.md
  curl {url}/api/search -d '{{"query": "Some words", "mode": "hybrid"}}'
  curl {url}/api/chat -d '{{"query": "A question"}}' -N -H 'Accept: text/event-stream'

Every route is described at {url}/openapi.json
"""

operations = Operations()


@operations.add("GET", "/", replies={200: "text/plain"}, credential="none")
async def welcome(exchange: Exchange) -> Response:
    """How to begin."""
    key_note = ", with -H 'Authorization: Bearer KEY'" if exchange.runtime.keys.required else ""
    url = str(exchange.request.base_url).rstrip("/")
    text = _WELCOME.format(url=url, key_note=key_note)
    return PlainTextResponse(text, headers={"X-Content-Type-Options": "nosniff"})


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
