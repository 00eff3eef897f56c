"""Passages, by the ids that searches and citations give."""

from starlette.responses import Response

from ponder.v1.search_pb2 import GetRelatedPassagesRequest, GetRelatedPassagesResponse
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import Operations

operations = Operations()


@operations.add(
    "GET",
    "/api/passages/{id}/related",
    query=GetRelatedPassagesRequest,
    replies={200: GetRelatedPassagesResponse},
)
async def get_related_passages(exchange: Exchange) -> Response:
    """Read a passage with its neighbours, and with similar passages of its collection."""
    request = exchange.query(GetRelatedPassagesRequest)
    request.id = exchange.id
    return reply(await exchange.runtime.peers.retrieval.GetRelatedPassages(request))
