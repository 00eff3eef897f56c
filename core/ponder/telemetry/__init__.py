"""Traces and logs. Spans are always made, so that runs have a trace id; export is opt-in."""

from ponder.telemetry.exporting import start_tracing
from ponder.telemetry.logs import start_logging
from ponder.telemetry.spans import (
    captures_content,
    current_trace_id,
    mark_failed,
    parent_from,
    trace_headers,
    traced,
    tracer,
)

__all__ = [
    "captures_content",
    "current_trace_id",
    "mark_failed",
    "parent_from",
    "start_logging",
    "start_tracing",
    "trace_headers",
    "traced",
    "tracer",
]
