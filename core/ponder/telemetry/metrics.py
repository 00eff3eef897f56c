"""What this process counts for Prometheus. No series names an organisation, a user or an id."""

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60)

HTTP_REQUESTS = Counter(
    "ponder_http_requests", "HTTP requests that were answered.", ["method", "route", "status"]
)
HTTP_SECONDS = Histogram(
    "ponder_http_request_seconds",
    "The time to a reply, or to the start of a stream.",
    ["method", "route"],
    buckets=SECONDS,
)
HTTP_OPEN = Gauge("ponder_http_open_requests", "HTTP requests under way, streams included.")
GRPC_CALLS = Counter("ponder_grpc_calls", "gRPC calls that were served.", ["method", "code"])
GRPC_SECONDS = Histogram(
    "ponder_grpc_call_seconds",
    "The time to a reply, or to the end of a stream.",
    ["method"],
    buckets=SECONDS,
)
DROPPED_READERS = Counter(
    "ponder_dropped_readers", "Callers that were cut off for taking nothing.", ["protocol"]
)
