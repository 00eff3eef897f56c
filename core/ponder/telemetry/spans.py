"""Makes spans, and carries their context between processes."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ponder.errors import PonderError

tracer = trace.get_tracer("ponder")
_propagator = TraceContextTextMapPropagator()


def current_trace_id() -> str:
    context = trace.get_current_span().get_span_context()
    return trace.format_trace_id(context.trace_id) if context.is_valid else ""


def trace_headers(span: Span) -> dict[str, str]:
    """Headers that make `span` the parent of whatever receives them."""
    headers: dict[str, str] = {}
    _propagator.inject(headers, trace.set_span_in_context(span))
    return headers


def parent_from(headers: Mapping[str, str]) -> Context:
    return _propagator.extract(headers, Context())


@contextmanager
def traced(
    name: str,
    attributes: Mapping[str, str | int],
    *,
    kind: SpanKind = SpanKind.INTERNAL,
    parent: Context | None = None,
) -> Iterator[Span]:
    """A span that is current inside the block."""
    with tracer.start_as_current_span(
        name, parent, kind, attributes, record_exception=False, set_status_on_exception=False
    ) as span:
        try:
            yield span
        except BaseException as error:
            mark_failed(span, error)
            raise


def mark_failed(span: Span, error: BaseException) -> None:
    """Records the kind of failure, but not its message, which may quote a question or document."""
    kind = error.code if isinstance(error, PonderError) else type(error).__name__
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)


def captures_content() -> bool:
    """Whether the operator asked for questions and answers in spans."""
    choice = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
    return choice.upper() in ("SPAN_ONLY", "SPAN_AND_EVENT")
