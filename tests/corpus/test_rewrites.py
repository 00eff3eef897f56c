import pytest

from tests.support.harbour import DOCUMENTS, QUESTION
from tests.support.http import ask, problem

REWRITES = "/api/collections/default/rewrites"


def rate(http, run, rating, **fields):
    return http.post(f"/api/runs/{run['runId']}/feedback", json={"rating": rating, **fields})


def remembered(http):
    return [rewrite["query"] for rewrite in http.get(REWRITES).json()["rewrites"]]


def test_a_rescue_that_was_rated_helpful_is_tried_first(organisation, http):
    organisation.ingest(DOCUMENTS)
    with organisation.http() as ada, organisation.http("reader") as reader:
        rescued = ask(ada, QUESTION)
        assert rescued["agentic"]["iterations"] > 1 and remembered(ada) == []
        [rewrite] = rate(ada, rescued, 5, comment="Right.").json()["remembered"]
        assert "manager" in rewrite["rewritten"].lower()
        assert (remembered(ada), remembered(http)) == ([QUESTION], [])
        stored = ada.get(f"/api/runs/{rescued['runId']}").json()
        assert stored["feedback"] == {"rating": 5, "comment": "Right."}

        again = ask(ada, QUESTION.lower(), maxIterations=1)
        assert again["results"][0]["documentId"] == "manager"
        assert any("rated helpful" in thought["text"] for thought in again["thinking"])

        with organisation.http("bo") as bo, organisation.http("admin") as admin:
            assert "rated helpful" not in str(ask(bo, QUESTION, maxIterations=1))
            assert (remembered(bo), remembered(admin)) == ([], [QUESTION])
            assert bo.delete(REWRITES).status_code == 204
            assert rate(admin, rescued, 1).json()["remembered"] == []
        assert remembered(ada) == [QUESTION]

        problem(rate(reader, rescued, 1), 404)
        problem(reader.delete(REWRITES), 403)
        rate(ada, rescued, 2)
        assert remembered(ada) == []
        for forget in (REWRITES, f"/api/runs/{rescued['runId']}"):
            rate(ada, rescued, 4)
            assert remembered(ada) == [QUESTION]
            assert ada.delete(forget).status_code == 204
            assert remembered(ada) == []


@pytest.mark.parametrize(
    ("feedback", "field"),
    [({}, "rating"), ({"rating": 6}, "rating"), ({"rating": 3, "comment": "x" * 2001}, "comment")],
)
def test_bad_feedback_names_its_field(http, feedback, field):
    assert problem(http.post("/api/runs/any/feedback", json=feedback), 400)["field"] == field


def test_only_the_organisations_own_run_can_be_rated(http, organisation):
    run = ask(http, "steel", mode="keyword")
    with organisation.http() as stranger:
        problem(rate(stranger, run, 5), 404)
    assert rate(http, run, 5).json() == {"feedback": {"rating": 5}, "remembered": []}
