"""Replicated services, NATS and PostgreSQL: one event log, one trace, and what each fault costs."""

import json
from contextlib import contextmanager
from itertools import islice

import grpc
import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from ponder.v1.orchestration_pb2 import AskRequest, CancelRunRequest, GetRunRequest
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder.v1.runs_pb2 import RunStatus
from ponder.v1.search_pb2 import STOP_REASON_DEADLINE
from tests.support.cluster import RUNS_PER_ORGANISATION, SERVICES, WORKERS, Cluster
from tests.support.films import DOCUMENTS, QUESTION
from tests.support.http import ask, problem
from tests.support.postgres import PASSWORD
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, nats_binary, postgres):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, nats_binary, postgres.new_database()) as cluster:
        cluster.start_all()
        yield cluster
        for server in cluster.servers.values():
            server.process.terminate()
        for server in cluster.servers.values():
            assert server.wait() == 0, server.output
        for log in folder.glob("*.log"):
            assert "Traceback" not in log.read_text(), log.read_text()
            assert PASSWORD not in log.read_text()


@pytest.fixture(scope="module")
def http(cluster):
    http = cluster.http("gateway")
    wait_until(lambda: http.get("/readyz").is_success, "the gateway")
    http.post("/api/documents", json={"documents": DOCUMENTS}).raise_for_status()
    return http


def start_run(http):
    return http.post("/api/runs", json={"query": QUESTION}).raise_for_status().json()["runId"]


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


def stages_of(http, run_id):
    return [stage["name"] for stage in http.get(f"/api/runs/{run_id}").json()["stages"]]


def ending_of(log):
    """The last event's data, once the log is seen to have no gap and exactly one ending."""
    assert [number for number, _, _ in log] == list(range(1, len(log) + 1))
    assert [number for number, kind, _ in log if kind in ("done", "error")] == [len(log)]
    return log[-1][2]


def wait_until_whole(http):
    """On each worker: calls take turns among them."""

    def whole():
        reply = http.post("/api/chat", json={"query": QUESTION})
        return reply.is_success and not reply.json()["degraded"]

    wait_until(lambda: all(whole() for _ in WORKERS), "the services to find each other again")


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

    kinds = [kind for _, kind, _ in log]
    assert (kinds[0], ending_of(log)["status"]) == ("run", "completed")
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
    assert {span.name for _, span in spans.values()} >= {"index nearest", "index matching"}

    everything = "".join(str(span) for _, span in list(cluster.traces.received)).lower()
    assert not [word for word in ("quillon", "verrin", "maddock") if word in everything]
    assert f"trace_id={trace_id}" in "".join(cluster.servers[name].output for name in WORKERS)


def test_each_service_publishes_its_own_thinking(cluster, http):
    run = ask(http, QUESTION)
    thinkers = {thinking["service"] for thinking in run["thinking"]}
    with watching(http, run["runId"], stream="debug") as events:
        published = {data["service"] for _, kind, data in events if kind != "done"}
    assert published >= thinkers > {"evaluation"}


def test_a_run_is_cancelled_midway(cluster, http):
    with cluster.frozen("evaluation"):
        run_id = start_run(http)
        channel = grpc.insecure_channel(cluster.addresses[cluster.worker_of(run_id)])
        stub = OrchestrationServiceStub(cluster.enter_context(channel))
        with watching(http, run_id) as events:
            list(islice(events, 2))
        stub.GetRun(GetRunRequest(run_id=run_id))
        cancelling = stub.CancelRun.future(CancelRunRequest(run_id=run_id))
        stub.GetRun(GetRunRequest(run_id=run_id))  # It follows the cancel down one connection.
    assert cancelling.result().run.status == RunStatus.RUN_STATUS_CANCELLED
    done = ending_of(log_of(http, run_id))
    assert (done["status"], done["stopReason"]) == ("cancelled", "cancelled")


def test_a_stream_whose_gateway_dies_resumes_on_another(cluster, http):
    doomed = cluster.http("gateway-2")
    with cluster.frozen("evaluation"):
        accepted = doomed.post("/api/runs", json={"query": QUESTION}).json()
        with watching(doomed, accepted["runId"]) as events:
            before = list(islice(events, 2))
            cluster.servers["gateway-2"].kill()
    cluster.start("gateway-2")
    with watching(http, accepted["runId"], after=2) as events:
        log = before + list(events)
    assert ending_of(log)["status"] == "completed"
    cluster.servers["gateway-2"].ready()
    wait_until(lambda: doomed.get("/readyz").is_success, "the gateway")
    assert log_of(doomed, accepted["runId"]) == log


def test_without_nats_questions_are_answered_and_watchers_get_an_ending(cluster, http):
    with cluster.frozen("evaluation"), watching(http, run_id := start_run(http)) as events:
        log = list(islice(events, 2))
        cluster.nats.kill()
        cluster.thaw("evaluation")
        log += events
    assert ending_of(log)["status"] == "completed"
    assert log == log_of(http, run_id)
    assert http.post("/api/search", json={"query": QUESTION, "mode": "agentic"}).json()["count"]
    assert ending_of(log_of(http, start_run(http)))["status"] == "completed"
    assert http.get("/readyz").is_success

    cluster.start_nats()
    for server in cluster.servers.values():
        server.wait_for_output("Connected to NATS")
    with watching(http, ask(http, QUESTION)["runId"], stream="debug") as events:
        assert next(events)[1] == "debug"


@pytest.mark.parametrize("lost", ["decomposition", "evaluation"])
def test_a_run_that_loses_a_helper_degrades_and_says_so(cluster, http, lost):
    with cluster.frozen(lost):
        cluster.worker_of(run_id := start_run(http))
        cluster.servers[lost].kill()
    done = ending_of(log_of(http, run_id))
    assert (done["status"], done["degraded"]) == ("completed", [lost])
    run = http.get(f"/api/runs/{run_id}").json()
    assert "film" in {passage["documentId"] for passage in run["results"]}
    if lost == "evaluation":
        assert (run["agentic"]["confidence"], run["answer"]["quality"]) == (None, None)
    assert http.get("/readyz").json()["degraded"] == [lost]
    cluster.start(lost).ready()
    wait_until_whole(http)


def test_a_run_that_loses_retrieval_fails_clearly(cluster, http):
    with cluster.frozen("evaluation"):
        cluster.worker_of(run_id := start_run(http))
        cluster.servers["retrieval"].kill()
    error = ending_of(log_of(http, run_id))
    assert (error["code"], error["retryable"]) == ("unavailable", True)
    assert "retrieval" in error["message"]
    assert "retrieval" in problem(http.post("/api/search", json={"query": "film"}), 503)["detail"]
    problem(http.get("/readyz"), 503)
    cluster.start("retrieval").ready()
    wait_until_whole(http)


def test_a_run_outlasts_postgresql(cluster, http, postgres):
    with cluster.frozen("evaluation"), watching(http, run_id := start_run(http)) as events:
        log = list(islice(events, 2))
        # Retrieval uses it too, and a search that meets the outage would fail the run.
        wait_until(lambda: "judge" in stages_of(http, run_id), "a lull")
        with postgres.down():
            refusal = problem(http.post("/api/runs", json={"query": QUESTION}), 503)
            assert "PostgreSQL" in refusal["detail"]
            wait_until(lambda: http.get("/readyz").status_code == 503, "readiness to fall")
        wait_until(lambda: http.get("/readyz").is_success, "readiness to return")
        cluster.thaw("evaluation")
        log += events
    assert ending_of(log)["status"] == "completed"
    assert log == log_of(http, run_id)
    wait_until_whole(http)


def test_a_dead_workers_run_is_finished_by_another(cluster, http):
    with cluster.frozen("evaluation"), watching(http, run_id := start_run(http)) as events:
        log = list(islice(events, 2))
        cluster.servers[dead := cluster.worker_of(run_id)].kill()
        cluster.thaw("evaluation")
        log += events
    cluster.start(dead)
    assert ending_of(log)["status"] == "completed"
    assert [data["everything"] for _, kind, data in log if kind == "reset"] == [True]
    assert log == log_of(http, run_id)
    assert "Maddock" in http.get(f"/api/runs/{run_id}").json()["answer"]["text"]
    cluster.servers[dead].ready()


def test_a_rolling_restart_drops_no_run_and_the_organisations_limit_holds_through_it(cluster, http):
    with cluster.frozen("evaluation"):
        run_ids = [start_run(http) for _ in range(RUNS_PER_ORGANISATION)]
        for name in WORKERS:
            assert cluster.servers[name].stop() == 0
            cluster.start(name).ready()
        for gateway in (http, cluster.http("gateway-2")):

            def refusal(gateway=gateway):
                reply = gateway.post("/api/runs", json={"query": QUESTION})
                return reply.status_code != 503 and reply

            assert "its limit" in problem(reply := wait_until(refusal, "a worker"), 429)["detail"]
            assert int(reply.headers["Retry-After"]) >= 1
    for run_id in run_ids:
        assert ending_of(log_of(http, run_id))["status"] == "completed"
    wait_until_whole(http)


def test_nothing_waits_past_its_deadline_for_a_part_that_hangs(cluster, http, postgres):
    """It stands last, since it leaves a worker too hasty for the others."""
    hasty = dict.fromkeys(("AGENTIC_TIMEOUT_MS", "ANSWER_TIMEOUT_MS"), 500)
    assert cluster.servers["orchestration-2"].stop() == 0
    cluster.start("orchestration-2", PONDER_STORE_TIMEOUT_MS=1500, **hasty).ready()
    with grpc.insecure_channel(cluster.addresses["orchestration-2"]) as channel:
        stub = OrchestrationServiceStub(channel)
        with cluster.frozen("evaluation"):
            run = stub.Ask(AskRequest(question={"query": QUESTION}), timeout=60).run
        assert run.search.agentic.stop_reason == STOP_REASON_DEADLINE
        with postgres.frozen(), pytest.raises(grpc.RpcError, match="PostgreSQL did not answer"):
            stub.GetRun(GetRunRequest(run_id="any"), timeout=60)
