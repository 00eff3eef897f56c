import pytest

from tests.support.http import problem

ASKING = ["/api/search", "/api/chat", "/api/runs"]


@pytest.mark.parametrize("route", ASKING)
@pytest.mark.parametrize(
    ("body", "status", "hint"),
    [
        ({}, 400, "query is blank"),
        ({"query": " \n"}, 400, "query is blank"),
        ({"query": "why " * 1000}, 400, "Shorten it to 2,000"),
        ({"query": "a", "mode": "fast"}, 400, "mode must be standard, keyword"),
        ({"query": "a", "collections": ["nowhere"]}, 404, "nowhere"),
        ({"query": "a", "collections": ["a.b"]}, 400, "not a valid name"),
        ({"query": "a", "limit": 0}, 400, "limit must be from 1 to 100"),
        ({"query": "a", "threshold": 1.5}, 400, "threshold must be from 0 to 1"),
        ({"query": "a", "maxIterations": 6}, 400, "maxIterations must be from 1 to 5"),
        ({"query": "a", "max_iterations": 2}, 400, "Did you mean maxIterations?"),
    ],
)
def test_a_wrong_question_is_told_why(http, route, body, status, hint):
    assert hint in problem(http.post(route, json=body), status)["detail"]


@pytest.mark.parametrize(
    ("content", "hint"), [(b"", "empty"), (b'{"query": "a",}', "line 1"), (b"\xff\xfe\x00", "JSON")]
)
def test_malformed_json(http, content, hint):
    assert hint in problem(http.post("/api/search", content=content), 400)["detail"]


@pytest.mark.parametrize("route", ASKING)
def test_an_empty_index_says_what_to_do_first(empty, route):
    reply = empty.post(route, json={"query": "Why?"}, headers={"Accept": "text/event-stream"})
    assert "ingest" in problem(reply, 409)["detail"]
    assert empty.get("/api/runs").json() == {"runs": []}


@pytest.mark.parametrize(
    ("url", "field"),
    [
        ("/api/runs?limit=many", "limit"),
        ("/api/runs?limit=0", "limit"),
        ("/api/runs?intent=gossip", "intent"),
        ("/api/runs?since=yesterday", "since"),
        ("/api/runs?cursor=%00%ff", "cursor"),
        ("/api/documents?colection=a", "colection"),
        ("/api/documents/a?collection=a%20b", "collection"),
    ],
)
def test_a_wrong_parameter_is_named(http, url, field):
    assert problem(http.get(url), 400)["field"] == field


@pytest.mark.parametrize("odd", ["nothing", "%00", "%ff", "a.b.%3E", "a%2Fb", "%E2%9C%93"])
def test_any_unknown_id_is_a_404(http, odd):
    for route in ("runs/{}", "runs/{}/events", "runs/{}/debug", "jobs/{}/events", "documents/{}"):
        problem(http.get(f"/api/{route.format(odd)}"), 404)


def test_unknown_routes_and_methods(http):
    assert "/openapi.json" in problem(http.get("/api/nothing"), 404)["detail"]
    refused = http.put("/api/runs")
    problem(refused, 405)
    assert {"GET", "POST"} <= set(refused.headers["allow"].split(", "))


def test_a_body_over_the_limit_is_refused_with_or_without_a_length(http):
    chunks = [b" " * 2**20] * 5
    for content in (b"".join(chunks), iter(chunks)):
        assert "4 MiB" in problem(http.post("/api/search", content=content), 413)["detail"]
