import pytest

from ponder_gateway.routes import OPERATIONS
from tests.support.http import events, problem
from tests.support.processes import Server, run_ponder
from tests.support.scraping import samples
from tests.support.town import QUESTION

FRIEND = "http://localhost:5173"
TRACE_URL = "http://localhost:16686/trace/{trace_id}"
KEYLESS_SETTINGS = {"PONDER_MAX_UPLOAD_MB": 1, "PONDER_TRACE_URL": TRACE_URL}


@pytest.fixture
def stranger(server):
    with server.http() as client:
        yield client


@pytest.fixture(scope="module")
def keyless(tmp_path_factory):
    data = tmp_path_factory.mktemp("keyless") / "data"
    with (
        Server(data, PONDER_CORS_ORIGINS=f"{FRIEND}/", **KEYLESS_SETTINGS) as server,
        server.http() as client,
    ):
        yield client


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_every_api_route_needs_a_key(stranger, headers):
    for operation in OPERATIONS:
        path = operation.path.replace("{id:path}", "x").replace("{id}", "x")
        reply = stranger.request(operation.method, path, headers=headers)
        if path.removeprefix("/api/sign-in/") in ("start", "finish", "renew", "end"):
            assert reply.is_client_error and "API key" not in reply.text
        elif path not in ("/", "/openapi.json", "/healthz", "/readyz", "/api/sign-in"):
            assert reply.status_code == 401 and "API key" in reply.text
            if operation.dialect == "problem":
                problem(reply, 401)
            assert reply.headers["www-authenticate"] == "Bearer"
        else:
            assert reply.status_code == 200


def test_another_organisations_things_are_not_found(empty, run):
    at = f"/api/runs/{run['runId']}"
    for path in (at, f"{at}/events", f"{at}/debug", "/api/documents/varga"):
        problem(empty.get(path), 404)
    for path in (at, "/api/documents/varga"):
        problem(empty.delete(path), 404)
    problem(empty.post(f"{at}/cancel"), 404)


def test_a_key_that_only_reads_cannot_ingest(town):
    with town.http("reader") as reader:
        problem(reader.post("/api/documents", json={"documents": [{"text": "a"}]}), 403)


def test_the_events_url_reads_its_run_and_nothing_else(http, stranger, run):
    accepted = http.post("/api/runs", json={"query": QUESTION}).json()
    url = accepted["eventsUrl"]

    assert events(stranger, url)[-1][1] == "done"
    problem(stranger.get(url.replace(accepted["runId"], run["runId"])), 401)
    problem(stranger.post(url.replace("/events", "/cancel")), 401)
    problem(stranger.get(url[:-1]), 401)
    problem(stranger.get(url + "é"), 401)


@pytest.mark.parametrize("host", ["localhost:8080", "127.0.0.1", "[::1]:80"])
def test_without_keys_this_machine_and_its_own_page_are_served(keyless, host):
    reply = keyless.get("/api/collections", headers={"Host": host, "Origin": f"http://{host}"})
    assert reply.status_code == 200


@pytest.mark.parametrize(
    ("header", "value", "fix"),
    [
        ("Host", "site.example", "PONDER_API_KEYS"),
        ("Host", "localhost.site.example", "PONDER_API_KEYS"),
        ("Origin", "https://site.example", "PONDER_CORS_ORIGINS"),
        ("Origin", "http://localhost:9999", "PONDER_CORS_ORIGINS"),
        ("Origin", "null", "PONDER_CORS_ORIGINS"),
    ],
)
def test_without_keys_other_sites_are_refused(keyless, header, value, fix):
    reply = keyless.post("/api/documents", files={"f": ("a.txt", b"a")}, headers={header: value})
    assert fix in problem(reply, 403)["detail"]
    assert "access-control-allow-origin" not in reply.headers


def test_a_listed_origin_may_call_and_read_errors(keyless):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "prefer"}
    preflight = keyless.options("/api/documents", headers={"Origin": FRIEND, **asking})
    refused = keyless.post("/api/search", json={}, headers={"Origin": FRIEND})

    assert (preflight.status_code, refused.status_code) == (200, 400)
    for reply in (preflight, refused):
        assert reply.headers["access-control-allow-origin"] == FRIEND


def test_a_file_over_the_upload_limit_fails_alone(keyless, tmp_path):
    (tmp_path / "huge.txt").write_text("word " * 4_000_000)
    (tmp_path / "small.txt").write_text("A few words.")

    ended = run_ponder(tmp_path / "data", "ingest", tmp_path, PONDER_URL=keyless.base_url)

    assert ended.returncode == 1
    assert "huge.txt: The request is over 1 MiB" in ended.stderr
    assert "1 added, 1 failed" in ended.stdout


def test_without_keys_the_caller_owns_the_server_and_sees_its_settings(keyless):
    me = keyless.get("/api/me").json()
    assert (me["organisation"], me["role"], me["keysRequired"]) == ("default", "admin", False)
    assert (me["traceUrl"], me["maxUploadBytes"]) == (TRACE_URL, 2**20)


def test_without_keys_the_owner_reads_both_kinds_of_metrics(keyless):
    keyless.get("/api/analytics")
    reply = keyless.get("/metrics")
    assert samples(reply)["ponder_http_requests_total"]["GET", "/api/analytics", "200"] == 1
    assert "# TYPE ponder_analytics_success_rate gauge" in reply.text
