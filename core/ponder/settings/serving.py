"""The settings that say where Ponder listens, and where it keeps things."""

from typing import Annotated, Literal

import platformdirs
from pydantic import AfterValidator, Field, SecretStr

from ponder.addresses import Address
from ponder.settings.checks import (
    AbsolutePath,
    HostAndPort,
    Replicas,
    Token,
    WeaviateUrl,
    database_url,
    nats_urls,
    trace_url,
)
from ponder.settings.group import Group

GATEWAY = "gateway"
MONITORING = "monitoring"


def address_variable(service: str) -> str:
    return f"PONDER_{service.upper()}_ADDR"


class Stores(Group):
    """The catalogue is the record of the documents, and the index is derived from it. Runs are kept
    beside the catalogue. All three are embedded unless these say otherwise.
    """

    ponder_data: AbsolutePath = Field(default_factory=lambda: platformdirs.user_data_path("ponder"))
    """The folder of the embedded stores: `library/`, `runs.sqlite`, `service-token`, and the locks
    in `owners/`. They are closed to other users. By default the user's data folder, which on Linux
    is `~/.local/share/ponder`."""
    ponder_database_url: Annotated[SecretStr, AfterValidator(database_url)] | None = None
    """PostgreSQL 14 or later, for the catalogue and the runs, as
    `postgresql://ROLE:PASSWORD@HOST/DATABASE?sslmode=require`. The role must own the database, and
    be no superuser. The schemas `ponder_catalogue` and `ponder_runs` are made and migrated at
    start, under a lock, so replicas may start together."""
    ponder_database_connections: int = Field(default=10, ge=1)
    """The most connections that each store of each process opens, beside one that holds its locks.
    A pooler in between must be in session mode."""
    ponder_weaviate_url: WeaviateUrl | None = None
    """The HTTP address of Weaviate 1.32 or later, for the index. It needs `PONDER_DATABASE_URL`. A
    library's collections are named `Ponder_LIBRARY_...`, after a random name in its catalogue, and
    have a tenant for each organisation. So libraries can share a server, but a copy of a database
    needs another. Reads and writes ask for a quorum."""
    ponder_weaviate_grpc_url: WeaviateUrl | None = None
    """Weaviate's gRPC address. `https://` turns TLS on. Unset: port 50051 of the same host."""
    ponder_weaviate_api_key: Token | None = None
    """The key that Weaviate asks for."""
    ponder_store_timeout_ms: int = Field(default=5000, ge=1)
    """How long a request waits for PostgreSQL or Weaviate. A write that is under way waits up to a
    minute for Weaviate, and ten for PostgreSQL."""
    ponder_ingestion_lease_ms: int = Field(default=60_000, ge=100)
    """An ingestion that shows no sign of life for this long has failed. The index is checked
    against the catalogue, and repaired, as often."""


class Serving(Group):
    """Each address is `HOST:PORT`. It says where a service listens, and where the others reach it.
    For replicas, give a name that has several addresses, or `IP:PORT`s with commas between, and
    start each with its own `--host` or `--port`. A gRPC service with no address takes a free port
    on loopback.
    """

    ponder_gateway_addr: HostAndPort | None = None
    """The page and the HTTP API. Unset: 127.0.0.1:8080."""
    ponder_orchestration_addr: Replicas | None = None
    """The service that runs the loop and keeps the runs."""
    ponder_decomposition_addr: Replicas | None = None
    """The service that plans."""
    ponder_retrieval_addr: Replicas | None = None
    """The service that keeps and searches the documents."""
    ponder_evaluation_addr: Replicas | None = None
    """The service that reads and verifies."""
    ponder_run_lease_ms: int = Field(default=15000, ge=100, le=10**9)
    """How long a silent worker keeps its runs, before another starts them again. After three such
    takeovers a run fails. Workers look for cancels and free runs 15 times in this time."""
    ponder_drain_timeout_ms: int = Field(default=20000, ge=0)
    """How long each stage of a shutdown waits: for HTTP requests, orchestration's calls, its runs,
    and then the other services. In Kubernetes, keep `terminationGracePeriodSeconds` above twice
    this, plus 5 s."""

    def address_of(self, service: str) -> Address | None:
        return next(iter(self.replicas_of(service)), None)

    def replicas_of(self, service: str) -> list[Address]:
        value = getattr(self, address_variable(service).lower())
        return [Address.parse(each) for each in value.split(",")] if value else []


class NATS(Group):
    """Services that run apart need NATS with JetStream. Ponder makes three streams there, and in a
    cluster gives each three copies. Delivery is best effort: the run's log is the record.

    - `PONDER` has a `ponder.v1.Event` on each `ponder.ORG.RUN.events.TYPE`, and a
      `ponder.v1.DebugEvent` on each `ponder.ORG.RUN.debug.SERVICE`. Both carry `traceparent`.
    - `PONDER_WORK` wakes the durable consumer `workers`, with `ponder.ORG.RUN.queued`.
    - `PONDER_RATES` keeps the rate limit's counts, on `ponder.ORG.rate`.
    """

    ponder_nats_url: Annotated[SecretStr, AfterValidator(nats_urls)] | None = None
    """`nats://HOST:PORT`, or `tls://HOST:PORT` to insist on TLS. Put `USER:PASSWORD@` or `TOKEN@`
    before the host, percent-encoded. Name every node of a cluster, with commas between, or a
    Service in front of them. Unset, the bus is inside the process."""
    ponder_nats_creds: AbsolutePath | None = None
    """A `.creds` file, with a user's JWT and seed."""
    ponder_nats_ca: AbsolutePath | None = None
    """A PEM file of the authority that signed the server's certificate. It insists on TLS."""
    ponder_nats_cert: AbsolutePath | None = None
    """A client certificate's PEM file."""
    ponder_nats_key: AbsolutePath | None = None
    """That certificate's PEM key."""
    ponder_events_max_age_ms: int | None = Field(default=None, ge=1000, le=10**12)
    """How long the stream of events keeps a message. Unset, a new stream keeps it for an hour, and
    one that exists is left as it is."""
    ponder_events_max_mb: int | None = Field(default=None, ge=1, le=10**9)
    """The most that it keeps, in MiB. The oldest go first. Unset, a new stream keeps 256."""


class Monitoring(Group):
    """Traces follow OpenTelemetry's own variables, such as those for headers and samplers.

    - `OTEL_EXPORTER_OTLP_ENDPOINT` turns export on, unless `OTEL_TRACES_EXPORTER` is `none`.
    - `OTEL_EXPORTER_OTLP_PROTOCOL` is `http/protobuf`, the default, or `grpc`.
    - `OTEL_SERVICE_NAME` defaults to `ponder`, or to `ponder-SERVICE` for a service alone.
    - `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY` puts the question and the
      answer on the run's span. Otherwise spans hold no question, document or error text.
    """

    ponder_trace_url: Annotated[str, AfterValidator(trace_url)] | None = None
    """Links each run in the page to your trace viewer, as in
    `http://127.0.0.1:16686/trace/{trace_id}`. Every caller can read it, so put no secret in it."""
    ponder_monitoring_addr: HostAndPort | None = None
    """Where any `ponder serve` process also serves its own `/healthz`, `/readyz` and `/metrics`."""
    ponder_metrics_token: Token | None = None
    """The secret that reads a process's own metrics. Unset, `PONDER_MONITORING_ADDR` gives them
    only if it is on loopback."""
    ponder_log_level: Literal["debug", "info", "warning", "error"] = "warning"
    """`info` adds a line for each run. Logs go to stderr, without secrets, and a line that was
    written for a request ends with its `trace_id=`."""
