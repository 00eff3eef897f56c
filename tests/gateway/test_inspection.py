"""What a client is told of itself, of one run's time, and of all runs together."""

import re
from datetime import UTC, datetime

import pytest

from tests.support.http import problem
from tests.support.town import DOCUMENTS, QUESTION


def test_me_describes_the_key_and_the_server(town):
    with town.http("reader") as http:
        me = http.get("/api/me").json()
    assert {".pdf", ".md", ".vtt"} <= set(me.pop("extensions"))
    assert {".mp3", ".mp4"} <= set(me.pop("recordingExtensions"))
    assert "Save it as .docx" in me.pop("refusals")[".doc"]
    assert me == {
        "organisation": town.name,
        "user": "reader",
        "role": "read",
        "keysRequired": True,
        "maxUploadBytes": 256 * 2**20,
        "maxRecordingBytes": 4 * 2**30,
    }


def test_stages_account_for_a_runs_time(http, run):
    stages, total = run["stages"], run["timings"]["totalMs"]
    assert {(stage["name"], stage["service"]) for stage in stages} >= {
        ("plan", "decomposition"),
        ("search", "retrieval"),
        ("judge", "evaluation"),
    }
    assert [stage["name"] for stage in stages[-2:]] == ["write", "verify"]
    assert stages == sorted(stages, key=lambda stage: stage["startMs"])
    assert all(stage["startMs"] + stage["durationMs"] <= total for stage in stages)
    assert sum(stage["durationMs"] for stage in stages) > total / 2
    for name in ("search", "judge"):  # which run models
        assert sum(stage["durationMs"] for stage in stages if stage["name"] == name) > 0

    searches = {stage["startMs"]: stage for stage in stages if stage["name"] == "search"}
    assert {iteration["round"] for iteration in run["iterations"]} >= {1, 2}
    for own in run["iterations"]:
        stage = searches[own["startMs"]]
        assert stage["round"] == own["round"] and 0 < own["durationMs"] <= stage["durationMs"] + 1
    assert not any(listed["stages"] for listed in http.get("/api/runs").json()["runs"])


def test_what_a_run_tells_people_names_no_step_by_its_id(run):
    told = [thought["text"] for thought in run["thinking"]] + [run["agentic"]["reasoning"]]
    told += [verdict["reason"] for each in run["iterations"] for verdict in each["passages"]]
    assert "Now that I have Ilse Varga, I can ask “Where was Ilse Varga born?”" in told
    assert not re.findall(r"\bq\d|#\d", " ".join(told))


def test_a_single_pass_has_stages_and_full_citations_too(http):
    run = http.post("/api/chat", json={"query": "Who founded the bakery?", "mode": "hybrid"}).json()
    names = [stage["name"] for stage in run["stages"]]
    assert list(dict.fromkeys(names)) == ["plan", "search", "judge", "write", "verify"]
    assert run["answer"]["citations"][0]["subQueryIds"] == ["q1"]


def test_a_citation_says_how_its_passage_was_found_and_judged(run):
    passages = {passage["id"]: passage for passage in run["results"]}
    citations = run["answer"]["citations"]
    assert {c["documentId"]: c["subQueryIds"] for c in citations} == {
        "bridge": ["q1"],
        "varga": ["q2"],
    }
    for citation in citations:
        passage = passages[citation["passageId"]]
        assert (citation["score"], citation["importance"]) == (passage["score"], "high")


def test_analytics_cover_the_organisations_own_runs(organisation, empty, run):
    nothing = empty.get("/api/analytics").json()
    assert (nothing["intents"], nothing["days"]) == ([], [])
    given = {name: value for name, value in nothing["overall"].items() if value is not None}
    assert given == {"count": 0, "ratingCount": 0}

    organisation.ingest(DOCUMENTS)
    own = empty.post("/api/chat", json={"query": QUESTION}).json()
    empty.post(f"/api/runs/{own['runId']}/feedback", json={"rating": 4})
    figures = {
        "count": 1,
        "decompositionMs": own["timings"]["planMs"],
        "rounds": own["agentic"]["iterations"],
        "confidence": own["agentic"]["confidence"],
        "latencyMs": own["timings"]["totalMs"],
        "latencyP95Ms": own["timings"]["totalMs"],
        "refinementRate": min(1, own["metadata"]["refinements"]),
        "successRate": 1,
        "rating": 4,
        "ratingCount": 1,
    }
    assert empty.get("/api/analytics", params={"user": "ada"}).json() == {
        "overall": figures,
        "intents": [{"intent": own["plan"]["intent"], **figures}],
        "days": [{"day": own["createdAt"][:10], **figures}],
    }
    later = {"since": datetime.now(UTC).isoformat()}
    assert empty.get("/api/analytics", params=later).json() == nothing


@pytest.mark.parametrize("field", ["since", "until", "intent"])
def test_a_wrong_analytics_filter_is_named(http, field):
    assert problem(http.get("/api/analytics", params={field: "yesterday"}), 400)["field"] == field
