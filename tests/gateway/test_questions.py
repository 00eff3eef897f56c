import pytest

from tests.support.http import events, problem
from tests.support.town import DOCUMENTS, QUESTION

TEXTS = {document["id"]: document["text"] for document in DOCUMENTS}


@pytest.mark.parametrize("mode", [None, "keyword", "hybrid", "agentic"])
def test_search_in_each_mode(http, mode):
    body = {"query": "Who founded the Quince Bakery?", "mode": mode, "limit": 2}
    result = http.post("/api/search", json=body).raise_for_status().json()

    best = result["results"][0]
    assert (result["mode"], result["count"]) == (mode or "standard", len(result["results"]))
    assert (best["documentId"], best["sourceType"]) == ("bakery", "document")
    assert best["text"] == TEXTS["bakery"][best["start"] : best["end"]]
    assert bool(result["runId"]) == ("agentic" in result) == (mode == "agentic")


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"documentIds": ["varga"]}, {"varga"}),
        ({"documentIds": []}, set()),
        ({"metadata": {"kind": "place", "year": 1931}}, {"bridge"}),
        ({"sourceType": "transcript"}, set()),
        ({"collections": ["*"]}, set(TEXTS)),
    ],
)
def test_filters_reach_retrieval(http, filters, found):
    result = http.post("/api/search", json={"query": "bridge", **filters}).json()
    assert {passage["documentId"] for passage in result["results"]} == found


def test_chat_returns_the_run_with_exact_quotes(http, run):
    assert (run["status"], run["mode"], run["query"]) == ("completed", "agentic", QUESTION)
    assert run["conversationId"]
    assert run["answer"]["citations"]
    for citation in run["answer"]["citations"]:
        assert (
            citation["quote"] == TEXTS[citation["documentId"]][citation["start"] : citation["end"]]
        )
    assert http.get(f"/api/runs/{run['runId']}").json() == run


def test_chat_streams_its_events(http):
    streamed = events(http, "/api/chat", method="POST", json={"query": QUESTION})

    ids, kinds, data = zip(*streamed, strict=True)
    assert ids == tuple(str(n) for n in range(1, len(ids) + 1))
    assert (kinds[0], kinds[-1], data[-1]["status"]) == ("run", "done", "completed")
    assert {"plan", "thinking", "iteration", "evidence", "answer"} <= set(kinds)
    (run_id,) = {event["runId"] for event in data}
    assert events(http, f"/api/runs/{run_id}/events") == streamed


def test_a_watcher_resumes_and_gets_204_past_the_end(http, run):
    url = f"/api/runs/{run['runId']}/events"
    everything = events(http, url)

    assert events(http, url, headers={"Last-Event-ID": "3"}) == everything[3:]
    for last in (everything[-1][0], "9" * 20):
        assert http.get(url, headers={"Last-Event-ID": last}).status_code == 204
    assert problem(http.get(url, headers={"Last-Event-ID": "x"}), 400)["field"] == "Last-Event-ID"


def test_a_run_outlives_its_connection(http):
    with http.sse("/api/chat", method="POST", json={"query": QUESTION}) as source:
        run_id = next(iter(source)).json()["runId"]
    assert events(http, f"/api/runs/{run_id}/events")[-1][2]["status"] == "completed"


def test_the_debug_stream_holds_the_services_own_words(http, run):
    *heard, last = events(http, f"/api/runs/{run['runId']}/debug")
    assert last[1] == "done"
    assert {"decomposition", "evaluation"} <= {data["service"] for _, _, data in heard}


def test_runs_are_listed_cancelled_and_deleted(http):
    body = {"query": QUESTION, "conversationId": "listed"}
    accepted = [http.post("/api/runs", json=body) for _ in range(2)]
    assert [reply.status_code for reply in accepted] == [202, 202]
    older, newer = (reply.headers["location"] for reply in accepted)

    assert http.post(f"{newer}/cancel").status_code == 200
    assert events(http, f"{newer}/events")[-1][1] == "done"
    query = {"conversationId": "listed", "user": "ada", "since": "2020-01-01", "limit": 1}
    page = http.get("/api/runs", params=query).json()
    assert [run["runId"] for run in page["runs"]] == [accepted[1].json()["runId"]]
    assert page["nextCursor"]
    assert http.delete(older).status_code == 204
    problem(http.get(older), 404)


def test_a_callers_trace_is_continued(http):
    trace_id = "4bf92f3577b34da6a3ce929d0e0e4736"
    headers = {"traceparent": f"00-{trace_id}-00f067aa0ba902b7-01"}
    assert (
        http.post("/api/search", json={"query": "a"}, headers=headers).json()["traceId"] == trace_id
    )
