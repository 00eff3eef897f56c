"""How the organisation's questions have fared."""

from collections.abc import Iterator

from prometheus_client import REGISTRY
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.responses import Response

from ponder.calls import current_call
from ponder.codec import word_for
from ponder.v1.analytics_pb2 import Figures, GetAnalyticsRequest, GetAnalyticsResponse
from ponder.v1.plan_pb2 import Intent
from ponder_gateway.access import SCRAPER
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.monitoring import metrics_response
from ponder_gateway.operations import Operations

# Prometheus keeps names that end in `_count` for histograms.
_RENAMED = {"count": "runs", "rating_count": "ratings"}

operations = Operations()


@operations.add(
    "GET", "/api/analytics", query=GetAnalyticsRequest, replies={200: GetAnalyticsResponse}
)
async def get_analytics(exchange: Exchange) -> Response:
    """Figures of the runs that have ended: overall, by intent and by day."""
    request = exchange.query(GetAnalyticsRequest)
    return reply(await exchange.runtime.peers.orchestration.GetAnalytics(request))


@operations.add("GET", "/metrics", replies={200: "text/plain"}, credential="key or metrics token")
async def get_metrics(exchange: Exchange) -> Response:
    """Metrics for Prometheus.

    A key gets its organisation's analytics by intent. The metrics token gets this process's own
    counts, which cover all organisations and name none. A server without keys gives both.

    The first kind comes from the run store, so scrape one gateway and do not sum. For the second,
    scrape every process and sum.
    """
    organisation, runtime = current_call().organisation, exchange.runtime
    if organisation == SCRAPER.organisation:
        return metrics_response(REGISTRY)
    analytics = await runtime.peers.orchestration.GetAnalytics(GetAnalyticsRequest())
    gauges = AnalyticsGauges(organisation, analytics)
    if runtime.callers.must_authenticate:
        return metrics_response(gauges)
    return metrics_response(gauges, REGISTRY)


class AnalyticsGauges(Collector):
    """From the run store, so every replica reports the same, and a restart resets nothing."""

    def __init__(self, organisation: str, analytics: GetAnalyticsResponse) -> None:
        self._organisation = organisation
        self._analytics = analytics

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for field in Figures.DESCRIPTOR.fields:
            name, unit = _RENAMED.get(field.name, field.name), 1
            if name.endswith("_ms"):
                name, unit = f"{name.removesuffix('_ms')}_seconds", 1000
            gauge = GaugeMetricFamily(
                f"ponder_analytics_{name}",
                f"The figure {field.json_name} of /api/analytics.",
                labels=["organisation", "intent"],
            )
            for group in self._analytics.intents:
                if not field.has_presence or group.figures.HasField(field.name):  # type: ignore[arg-type]
                    labels = [self._organisation, word_for(Intent, group.intent) or "none"]
                    gauge.add_metric(labels, getattr(group.figures, field.name) / unit)
            yield gauge
