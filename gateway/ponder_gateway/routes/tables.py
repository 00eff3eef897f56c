"""The tables that are kept as typed columns."""

from starlette.responses import Response

from ponder.v1.tables_pb2 import ReadRowsRequest, ReadRowsResponse
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import Operations

operations = Operations()


@operations.add("POST", "/api/tables/rows", body=ReadRowsRequest, replies={200: ReadRowsResponse})
async def read_rows(exchange: Exchange) -> Response:
    """Read a table's columns, and its rows around a place in a document, such as a citation's."""
    request = await exchange.body(ReadRowsRequest)
    return reply(await exchange.runtime.peers.retrieval.ReadRows(request))
