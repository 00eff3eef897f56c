"""Traces and logs. Spans are always made, so that runs have a trace id; export is opt-in."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ponder.errors import InvalidInput, PonderError
from ponder.settings import Settings
from ponder.settings_files import settings_in_files
from ponder.telemetry.redaction import Redactor

if TYPE_CHECKING:
    from opentelemetry.sdk.trace.export import SpanExporter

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


def start_tracing(service_name: str) -> None:
    """Install the process's tracer, unless it has one. It sends what is left at exit."""
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    if isinstance(trace.get_tracer_provider(), TracerProvider):
        return
    # The SDK reads only the environment, and settings may also come from a file.
    for name, value in settings_in_files().items():
        if name.startswith("OTEL_"):
            os.environ.setdefault(name, value)
    try:
        resource = Resource.create()
        if str(resource.attributes["service.name"]).startswith("unknown_service"):
            resource = resource.merge(Resource({"service.name": service_name}))
        provider = TracerProvider(resource=resource)
        if exporter := _exporter():
            provider.add_span_processor(BatchSpanProcessor(exporter))
    except (ValueError, OSError) as error:
        raise InvalidInput(f"An OTEL_* setting is wrong: {error}") from error
    trace.set_tracer_provider(provider)


def _exporter() -> "SpanExporter | None":
    def otlp(name: str) -> str | None:
        specific = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}")
        return specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}")

    choice = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if otlp("ENDPOINT") else "none")
    if choice == "none":
        return None
    if choice != "otlp":
        raise InvalidInput("The setting OTEL_TRACES_EXPORTER is wrong: it should be otlp or none.")
    match otlp("PROTOCOL") or "http/protobuf":
        case "http/protobuf":
            if not (otlp("ENDPOINT") or "http://").startswith(("http://", "https://")):
                raise InvalidInput(
                    "The setting OTEL_EXPORTER_OTLP_ENDPOINT is wrong: "
                    "it should be a URL such as http://127.0.0.1:4318."
                )
            from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

            return over_http.OTLPSpanExporter()
        case "grpc":
            from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

            return over_grpc.OTLPSpanExporter()
    raise InvalidInput(
        "The setting OTEL_EXPORTER_OTLP_PROTOCOL is wrong: it should be grpc or http/protobuf."
    )


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._redact = Redactor(settings)

    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith("opentelemetry"):
            record.exc_info = None  # It reports a wrong setting, or a lost collector, with a stack.
        return self._redact(super().format(record))

    def formatMessage(self, record: logging.LogRecord) -> str:
        line, trace_id = super().formatMessage(record), current_trace_id()
        return f"{line} trace_id={trace_id}" if trace_id else line


def start_logging(settings: Settings) -> None:
    """Log to stderr. Libraries stay at warnings: their debug lines can hold keys and text."""
    handler, level = logging.StreamHandler(), settings.ponder_log_level
    handler.setFormatter(_Formatter(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for part in ("orchestration", "decomposition", "retrieval", "evaluation", "gateway", "cli"):
        logging.getLogger(f"ponder_{part}").setLevel(level.upper())
    logging.getLogger("ponder").setLevel(level.upper())
