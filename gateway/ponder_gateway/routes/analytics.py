"""How the organisation's questions have fared."""

from starlette.responses import Response

from ponder.v1.analytics_pb2 import GetAnalyticsRequest, GetAnalyticsResponse
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import Operations

operations = Operations()


@operations.add(
    "GET", "/api/analytics", query=GetAnalyticsRequest, replies={200: GetAnalyticsResponse}
)
async def get_analytics(exchange: Exchange) -> Response:
    """Figures of the runs that have ended: overall, by intent and by day."""
    request = exchange.query(GetAnalyticsRequest)
    return reply(await exchange.runtime.peers.orchestration.GetAnalytics(request))
