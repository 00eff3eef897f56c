"""One `ponder serve` with every guard on, logging and tracing all that it can."""

from types import SimpleNamespace

import grpc
import openai
import pytest

from ponder.v1.retrieval_pb2 import ListCollectionsRequest
from ponder.v1.retrieval_pb2_grpc import RetrievalServiceStub
from tests.access.identity import Issuer, SigningKey
from tests.support import providers
from tests.support.http import events, problem
from tests.support.otlp import TraceReceiver
from tests.support.plugs import mcp_over_http, mcp_refusal, openai_client, use
from tests.support.processes import Server
from tests.support.scraping import samples
from tests.support.town import DOCUMENTS, QUESTION
from tests.support.waiting import wait_until

BURST = 20
LISTED_KEY, SERVICE_TOKEN, METRICS_TOKEN = "a-listed-key", "a-service-token", "a-metrics-token"
URL_PASSWORD = "a-proxys-password"


def mount_keys(folder, version, text):
    """As the kubelet does: the file is a link through `..data`, and only that link is swapped."""
    (folder / version).mkdir()
    (folder / version / "keys").write_text(text)
    (folder / "..new").symlink_to(version)
    (folder / "..new").replace(folder / "..data")


@pytest.fixture(scope="module")
def ponder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    mount_keys(folder, "..1", "the-first-key:acme")
    (folder / "keys").symlink_to("..data/keys")
    with Issuer() as issuer, TraceReceiver() as traces, providers.Provider() as provider:
        provider.script = lambda call: providers.Says(error="key")  # whose message quotes the key
        settings = {
            **{name.upper(): value for name, value in issuer.settings().items()},
            **traces.settings(),
            "PONDER_API_KEYS": f"{LISTED_KEY}:listed",
            "PONDER_API_KEYS_FILE": folder / "keys",
            "PONDER_SERVICE_TOKEN": SERVICE_TOKEN,
            "PONDER_METRICS_TOKEN": METRICS_TOKEN,
            "PONDER_RATE_LIMIT": 1,
            "PONDER_RATE_BURST": BURST,
            "PONDER_LLM": "openai:model",
            "PONDER_OPENAI_API_KEY": providers.KEY,
            "PONDER_OPENAI_BASE_URL": f"{provider.url}/v1".replace(
                "//", f"//proxy:{URL_PASSWORD}@"
            ),
            "PONDER_LOG_LEVEL": "debug",
        }
        with Server(folder / "data", **settings) as server:
            yield SimpleNamespace(
                server=server.ready(), issuer=issuer, traces=traces, folder=folder
            )


def over_grpc(ponder, credential):
    """The call, once it has ended."""
    with grpc.insecure_channel(ponder.server.address_of("retrieval")) as channel:
        metadata = [("authorization", f"Bearer {credential}")]
        listing = RetrievalServiceStub(channel).ListCollections
        call = listing.future(ListCollectionsRequest(), metadata=metadata)
        call.exception()
        return call


def status_for(ponder, credential):
    with ponder.server.http(credential) as http:
        return http.get("/api/me").status_code


def test_a_jwt_works_over_http_and_grpc_with_its_role(ponder):
    token = ponder.issuer.token(org="signed-in", role="read")
    with ponder.server.http(token) as http:
        me = http.get("/api/me").json()
        problem(http.post("/api/documents", json={"documents": DOCUMENTS}), 403)
    assert (me["organisation"], me["user"], me["role"]) == ("signed-in", "ada", "read")
    assert over_grpc(ponder, token).code() == grpc.StatusCode.OK


def test_a_swapped_key_file_takes_effect_and_an_emptied_one_does_not(ponder):
    assert (status_for(ponder, "the-first-key"), status_for(ponder, "the-next-key")) == (200, 401)
    mount_keys(ponder.folder, "..2", "the-next-key:acme")
    ponder.server.wait_for_output("1 added, 1 removed")
    assert (status_for(ponder, "the-first-key"), status_for(ponder, "the-next-key")) == (401, 200)
    assert over_grpc(ponder, "the-first-key").code() == grpc.StatusCode.UNAUTHENTICATED

    mount_keys(ponder.folder, "..3", "")
    ponder.server.wait_for_output("ERROR.*holds no keys")
    assert (status_for(ponder, None), status_for(ponder, "the-next-key")) == (401, 200)


def test_an_organisations_users_share_a_rate_over_http_and_grpc(ponder):
    ada, bo = (ponder.issuer.token(org="busy", sub=user) for user in ("ada", "bo"))
    with ponder.server.http(ada) as http:
        for _ in range(BURST - 1):  # Each counts once, though it leads to a gRPC call.
            assert http.get("/api/collections").status_code == 200
        assert over_grpc(ponder, bo).code() == grpc.StatusCode.OK
        refused, call = http.get("/api/collections"), over_grpc(ponder, bo)
        assert http.get("/readyz").status_code == 200

    assert problem(refused, 429)["retryable"]
    assert 1 < int(refused.headers["retry-after"]) <= 60
    assert call.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert 1 < int(dict(call.trailing_metadata())["retry-after"]) <= 60
    assert status_for(ponder, ponder.issuer.token(org="quiet")) == 200


async def test_the_other_protocols_draw_on_the_same_rate(ponder):
    url, token = ponder.server.url, ponder.issuer.token(org="plugged")
    with ponder.server.http(token) as http:
        for _ in range(BURST - 3):
            assert http.get("/api/me").status_code == 200
    async with mcp_over_http(url, token, "2026-07-28") as host:
        await use(host, "list_collections")  # The client then lists the tools, to check it.
    async with openai_client(url, token) as client:
        await client.models.list()
        with pytest.raises(openai.RateLimitError) as refusal:
            await client.models.list()

    assert 1 < int(refusal.value.response.headers["retry-after"]) <= 60
    assert "over its limit" in (await mcp_refusal(url, token)).message


@pytest.fixture(scope="module")
def asked(ponder):
    """A rated run, for which the provider refused its key."""
    with ponder.server.http(LISTED_KEY) as http:
        http.post("/api/documents", json={"documents": DOCUMENTS}).raise_for_status()
        accepted = http.post("/api/runs", json={"query": QUESTION}).json()
        with ponder.server.http() as browser:
            log = events(browser, accepted["eventsUrl"])
        at = f"/api/runs/{accepted['runId']}"
        http.post(f"{at}/feedback", json={"rating": 4}).raise_for_status()
        return SimpleNamespace(url=accepted["eventsUrl"], log=log, run=http.get(at).json())


def test_the_metrics_token_reads_the_processs_counts_and_nothing_else(ponder, asked):
    with ponder.server.http(METRICS_TOKEN) as http:
        problem(http.get("/api/analytics"), 401)
        reply = http.get("/metrics")
    found, run = samples(reply), asked.run
    intent = (run["agentic"]["intent"],)

    assert found["ponder_runs_total"] == {(*intent, "completed"): 1}
    for name, value in {
        "decomposition_seconds": run["timings"]["planMs"] / 1000,
        "latency_seconds": run["timings"]["totalMs"] / 1000,
        "rounds": run["agentic"]["iterations"],
        "confidence": run["agentic"]["confidence"],
        "refined": run["metadata"]["refinements"] > 0,
        "succeeded": run["answer"]["verdict"] == "answered",
        "rating": 4,
    }.items():
        assert found[f"ponder_run_{name}_count"] == {intent: 1}
        assert found[f"ponder_run_{name}_sum"] == {intent: pytest.approx(float(value), abs=1e-3)}
    assert found["ponder_http_requests_total"]["POST", "/api/runs/{id}/feedback", "200"] == 1
    assert found["ponder_http_requests_total"]["GET", "/api/analytics", "401"] == 1
    assert found["ponder_grpc_calls_total"]["ok", "ponder.v1.OrchestrationService/RateRun"] == 1
    assert "listed" not in reply.text and run["runId"] not in reply.text


def test_no_secret_reaches_a_log_a_span_or_a_reply(ponder, asked):
    issuer, run_token = ponder.issuer, asked.url.partition("token=")[2]
    tokens = [issuer.token(), issuer.token(exp=1), issuer.token(SigningKey()), issuer.token(org="")]
    credentials = [*tokens, LISTED_KEY, "a-mistyped-key", SERVICE_TOKEN, METRICS_TOKEN, run_token]
    replies = [str(asked.log), str(asked.run)]
    for credential in credentials:
        with ponder.server.http(credential) as http, ponder.server.http() as browser:
            replies.append(http.post("/api/search", json={}).text)
            replies.append(browser.get("/api/runs/x/events", params={"token": credential}).text)
            replies.append(browser.get("/nowhere", params={"token": credential}).text)
        replies.append(str(over_grpc(ponder, credential).details()))
    with ponder.server.http(LISTED_KEY) as http:
        last = http.post("/api/search", json={"query": "bridge"}).json()["traceId"]
    wait_until(lambda: ponder.traces.trace(last), "the spans up to the last request")

    log, spans = ponder.server.output, [str(span) for _, span in list(ponder.traces.received)]
    assert "PONDER_OPENAI_API_KEY" in log and any("/api/runs/{id}/events" in span for span in spans)
    everything = "\n".join([log, *spans, *replies])
    secrets = [*credentials, "the-first-key", providers.KEY, URL_PASSWORD]
    assert [secret for secret in secrets if secret.rpartition(".")[2] in everything] == []
