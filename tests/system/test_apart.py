"""Five processes and a real nats-server: one event log, one trace, and what a lost part costs."""

import json
from contextlib import contextmanager
from itertools import islice

import grpc
import httpx2
import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from ponder.v1.orchestration_pb2 import CancelRunRequest, GetRunRequest
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder.v1.runs_pb2 import RunStatus
from tests.support.cluster import SERVICES, Cluster
from tests.support.films import DOCUMENTS, QUESTION
from tests.support.processes import PATIENCE_SECONDS, wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, nats_binary):
    with Cluster(tmp_path_factory.mktemp("cluster"), nats_binary) as cluster:
        cluster.start_all()
        yield cluster
        for server in cluster.servers.values():
            assert server.stop() == 0, server.output
            assert "Traceback" not in server.output, server.output


@pytest.fixture(scope="module")
def http(cluster):
    url = cluster.servers["gateway"].url
    with httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False) as http:
        wait_until(lambda: http.get("/readyz").is_success, "the gateway")
        http.post("/api/documents", json={"documents": DOCUMENTS}).raise_for_status()
        yield http


def start_run(http):
    return http.post("/api/runs", json={"query": QUESTION}).raise_for_status().json()["runId"]


def ask(http):
    return http.post("/api/chat", json={"query": QUESTION}).raise_for_status().json()


def parse(lines):
    fields = {}
    for line in lines:
        name, _, value = line.partition(": ")
        fields[name] = value
        if not line and "data" in fields:
            yield int(fields.get("id", 0)), fields["event"], json.loads(fields.pop("data"))


@contextmanager
def watching(http, run_id, after=None, stream="events"):
    headers = {"Last-Event-ID": str(after)} if after else {}
    with http.stream("GET", f"/api/runs/{run_id}/{stream}", headers=headers) as reply:
        assert reply.status_code == 200, reply.read()
        yield parse(reply.iter_lines())


def log_of(http, run_id):
    with watching(http, run_id) as events:
        return list(events)


def restart(cluster, http, name):
    cluster.start(name).ready()

    def whole():
        reply = http.post("/api/chat", json={"query": QUESTION})
        return reply.is_success and not reply.json()["degraded"]

    wait_until(whole, f"the others to find {name} again")


def test_watchers_get_the_same_events_even_across_a_reconnection(cluster, http):
    with cluster.frozen("evaluation"):
        run_id = start_run(http)
        with watching(http, run_id) as events:
            before = list(islice(events, 2))
        assert http.get(f"/api/runs/{run_id}").json()["status"] == "running"
        with (
            watching(http, run_id) as first,
            watching(http, run_id) as second,
            watching(http, run_id, after=before[-1][0]) as resumed,
        ):
            cluster.thaw("evaluation")
            log = list(first)
            assert list(second) == log
            assert before + list(resumed) == log

    assert [number for number, _, _ in log] == list(range(1, len(log) + 1))
    kinds = [kind for _, kind, _ in log]
    assert (kinds[0], kinds[-1], kinds.count("done")) == ("run", "done", 1)
    assert {"plan", "thinking", "iteration", "evidence", "answer"} <= set(kinds)
    (answer,) = [data for _, kind, data in log if kind == "answer"]
    assert {citation["documentId"] for citation in answer["citations"]} == {"film", "director"}
    assert log_of(http, run_id) == log


def test_a_question_is_one_trace_across_all_five(cluster, http):
    sse = {"Accept": "text/event-stream"}
    with (
        cluster.frozen("evaluation"),
        http.stream("POST", "/api/chat", json={"query": QUESTION}, headers=sse) as reply,
    ):
        events = parse(reply.iter_lines())
        trace_id = next(events)[2]["traceId"]

        def heard_on_the_bus():
            spans = cluster.traces.trace(trace_id).values()
            return any(span.kind == Span.SPAN_KIND_CONSUMER for _, span in spans)

        wait_until(heard_on_the_bus, "the gateway to follow the bus")
        cluster.thaw("evaluation")
        assert list(events)[-1][1] == "done"

    def whole_trace():
        spans = cluster.traces.trace(trace_id)
        parents = {span.parent_span_id for _, span in spans.values()}
        calls = {id for id, (_, span) in spans.items() if span.kind == Span.SPAN_KIND_CLIENT}
        rpcs = {id for id in calls if spans[id].span.name.startswith("ponder.v1.")}
        return parents - set(spans) == {b""} and rpcs <= parents and spans

    spans = wait_until(whole_trace, "every span's parent, and every call's server")
    (root,) = [received for received in spans.values() if not received.span.parent_span_id]
    assert (root.service, root.span.name) == ("ponder-gateway", "POST /api/chat")

    crossings = set()
    for service, span in spans.values():
        parent = spans.get(span.parent_span_id)
        if parent and parent.service != service:
            crossings.add((parent.service, parent.span.kind, service, span.kind))
            assert span.kind == Span.SPAN_KIND_CONSUMER or span.name == parent.span.name
    gateway, orchestration, *others = (f"ponder-{name}" for name in SERVICES)
    calls = [(gateway, orchestration), *((orchestration, other) for other in others)]
    assert crossings == {
        (orchestration, Span.SPAN_KIND_PRODUCER, gateway, Span.SPAN_KIND_CONSUMER),
        *((a, Span.SPAN_KIND_CLIENT, b, Span.SPAN_KIND_SERVER) for a, b in calls),
    }
    with_models = {s for s, span in spans.values() if "gen_ai.request.model" in str(span)}
    assert with_models >= {"ponder-retrieval", "ponder-evaluation"}

    everything = "".join(str(span) for _, span in list(cluster.traces.received)).lower()
    assert not [word for word in ("quillon", "verrin", "maddock") if word in everything]
    assert f"trace_id={trace_id}" in cluster.servers["orchestration"].output


def test_each_service_publishes_its_own_thinking(cluster, http):
    run = ask(http)
    thinkers = {thinking["service"] for thinking in run["thinking"]}
    with watching(http, run["runId"], stream="debug") as events:
        published = {data["service"] for _, kind, data in events if kind != "done"}
    assert published >= thinkers > {"evaluation"}


def test_a_run_is_cancelled_midway(cluster, http):
    with grpc.insecure_channel(cluster.addresses["orchestration"]) as channel:
        stub = OrchestrationServiceStub(channel)
        with cluster.frozen("evaluation"):
            run_id = start_run(http)
            with watching(http, run_id) as events:
                list(islice(events, 2))
            stub.GetRun(GetRunRequest(run_id=run_id))
            cancelling = stub.CancelRun.future(CancelRunRequest(run_id=run_id))
            stub.GetRun(GetRunRequest(run_id=run_id))  # It follows the cancel down one connection.
        assert cancelling.result().run.status == RunStatus.RUN_STATUS_CANCELLED
    _, kind, done = log_of(http, run_id)[-1]
    assert (kind, done["status"], done["stopReason"]) == ("done", "cancelled", "cancelled")


def test_losing_nats_mid_run_loses_no_event(cluster, http):
    with cluster.frozen("evaluation"), watching(http, run_id := start_run(http)) as events:
        log = list(islice(events, 2))
        cluster.nats.kill()
        cluster.thaw("evaluation")
        log += events
    assert log[-1][2]["status"] == "completed"
    assert log == log_of(http, run_id)
    cluster.start_nats()


@pytest.mark.parametrize("lost", ["decomposition", "evaluation"])
def test_a_lost_service_degrades_runs_until_it_is_back(cluster, http, lost):
    assert cluster.servers[lost].stop() == 0
    run = ask(http)
    assert (run["status"], run["degraded"]) == ("completed", [lost])
    assert "film" in {passage["documentId"] for passage in run["results"]}
    if lost == "evaluation":
        assert (run["agentic"]["confidence"], run["answer"]["quality"]) == (None, None)
    assert http.get("/readyz").is_success
    restart(cluster, http, lost)


def test_sigterm_lets_a_run_finish(cluster, http):
    orchestration = cluster.servers["orchestration"]
    with cluster.frozen("evaluation"):
        run_id = start_run(http)
        orchestration.process.terminate()
        wait_until(lambda: not http.get("/readyz").is_success, "the drain to begin")
    assert orchestration.wait() == 0
    restart(cluster, http, "orchestration")
    assert log_of(http, run_id)[-1][2]["status"] == "completed"


def test_a_crash_ends_its_runs_visibly_after_a_restart(cluster, http):
    with cluster.frozen("evaluation"):
        with watching(http, run_id := start_run(http)) as events:
            before = list(islice(events, 2))
        cluster.servers["orchestration"].kill()
    restart(cluster, http, "orchestration")
    log = log_of(http, run_id)
    assert log[:2] == before
    assert (log[-1][0], log[-1][1], log[-1][2]["retryable"]) == (len(log), "error", True)
    assert http.get(f"/api/runs/{run_id}").json()["status"] == "failed"
