"""Sends spans where the standard OTEL_* settings say."""

import os
from typing import TYPE_CHECKING

from opentelemetry import trace

from ponder.errors import InvalidInput
from ponder.settings_files import settings_in_files

if TYPE_CHECKING:
    from opentelemetry.sdk.trace.export import SpanExporter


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
