"""Inside one organisation, what a user asks is theirs, and the admins'."""

import grpc
import pytest

from ponder.v1 import orchestration_pb2 as api
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from tests.support.http import ask, events, problem

FOLDER = "/home/ada/sabbatical"


@pytest.fixture(scope="module")
def team(new_organisation):
    team = new_organisation()
    with team.http() as ada:
        files = {"files": (f"{FOLDER}/leave.txt", "Unpaid leave lasts up to six months.")}
        ada.post("/api/documents", files=files).raise_for_status()
    return team


@pytest.fixture(scope="module")
def run(team):
    with team.http() as ada:
        return ask(ada, "How long does unpaid leave last?", documentIds=[f"{FOLDER}/leave.txt"])


def records_of(run):
    at = f"/api/runs/{run['runId']}"
    conversation = f"/api/conversations/{run['conversationId']}"
    return [at, f"{at}/events", f"{at}/export", conversation]


@pytest.mark.parametrize("user", ["bo", "reader"])
def test_a_colleague_gets_totals_and_nothing_else(team, run, user):
    at = f"/api/runs/{run['runId']}"
    with team.http(user) as http:
        for path in (*records_of(run), f"{at}/debug"):
            problem(http.get(path), 404)
        problem(http.post(f"{at}/cancel"), 404)
        problem(http.post(f"{at}/feedback", json={"rating": 1}), 404)
        for listing in ("runs", "conversations", f"runs?conversationId={run['conversationId']}"):
            assert "unpaid" not in http.get(f"/api/{listing}").raise_for_status().text
        for about_her in ("runs", "analytics"):
            problem(http.get(f"/api/{about_her}?user=ada"), 403)
        assert http.get("/api/analytics").json()["overall"]["count"] >= 1

    with team.channel("orchestration") as channel, pytest.raises(grpc.RpcError) as refused:
        watch = OrchestrationServiceStub(channel).WatchRun
        next(watch(api.WatchRunRequest(run_id=run["runId"]), metadata=team.metadata(user)))
    assert refused.value.code() == grpc.StatusCode.NOT_FOUND


def test_a_colleague_who_sends_your_conversations_id_starts_their_own(team, run):
    with team.http("bo") as bo, team.http() as ada:
        his = ask(bo, "Tell me more", mode="keyword", conversationId=run["conversationId"])
        assert "standaloneQuery" not in his and "documentIds" not in his["filter"]
        assert ada.get(records_of(run)[-1]).json()["turnCount"] == 1


def test_an_admin_keeps_the_log_without_her_paths(team, run):
    with team.http("admin") as admin, team.http() as ada:
        for path in (*records_of(run), "/api/runs?user=ada"):
            assert "six months" in (shown := admin.get(path).text) and FOLDER not in shown, path
        assert FOLDER in ada.get(records_of(run)[0]).text
        said = events(admin, f"/api/runs/{run['runId']}/debug")
        assert {"retrieval", "evaluation"} <= {data.get("service") for *_, data in said}


def test_each_has_a_rating_of_their_own(team, run):
    at, hers = f"/api/runs/{run['runId']}", {"rating": 5, "comment": "Just what I needed."}
    with team.http("admin") as admin, team.http() as ada:
        ada.post(f"{at}/feedback", json=hers).raise_for_status()
        for rating in (1, 2):
            admin.post(f"{at}/feedback", json={"rating": rating, "comment": "Thin."})
        seen = [(r["feedback"], r["reviews"]) for r in (ada.get(at).json(), admin.get(at).json())]
    assert seen == [(hers, []), (hers, [{"user": "admin", "rating": 2, "comment": "Thin."}])]
