"""The time outside Ponder's models and indexes, read from the traces that it exports.

That is all of a request's time in which no model or index span is open: gRPC, the bus, the stores,
tracing, HTTP, and its own planning and judging. Where the models run faster, the share is larger.
"""

from collections.abc import Iterable, Sequence

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks.peers.systems import Found
from tests.support.otlp import TraceReceiver

_WORK = ("embeddings ", "rerank ", "read ", "index ")


def seconds_at_work(traces: TraceReceiver, found: Sequence[Found]) -> list[float]:
    """For each request, how long a model or an index was busy with it. Overlaps count once."""
    spans: dict[str, list[Span]] = {each.trace_id: [] for each in found}
    for _, span in traces.received:
        if span.name.startswith(_WORK) and span.trace_id.hex() in spans:
            spans[span.trace_id.hex()].append(span)
    return [_covered(spans[each.trace_id]) for each in found]


def _covered(spans: Iterable[Span]) -> float:
    total = reached = 0
    for start, end in sorted((s.start_time_unix_nano, s.end_time_unix_nano) for s in spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total / 1e9
