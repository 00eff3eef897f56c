import pytest

from tests.support import town
from tests.support.http import ask, problem
from tests.support.plugs import mcp_over_http, use

METALS = ("iron", "zinc")


@pytest.mark.parametrize("mode", ["agentic", "hybrid"])
def test_a_follow_up_is_answered_and_the_history_keeps_its_searches(http, mode):
    first = ask(http, "Who designed the Larkspur Bridge?", mode=mode)
    second = ask(http, "and when was she born?", mode=mode, conversationId=first["conversationId"])

    assert second["answer"]["shortAnswer"] == "1889"
    assert second["query"] == "and when was she born?"
    assert "When was Ilse Varga born?" in second["thinking"][0]["text"]
    conversation = http.get(f"/api/conversations/{first['conversationId']}").json()
    assert (conversation["title"], conversation["turnCount"]) == (first["query"], 2)
    assert [(turn["searchTerms"][0], turn["shortAnswer"]) for turn in conversation["turns"]] == [
        ("Who designed the Larkspur Bridge?", "Ilse Varga"),
        ("When was Ilse Varga born?", "1889"),
    ]


def test_conversations_are_listed_paged_and_deleted(organisation, http):
    organisation.ingest(town.DOCUMENTS[:1])
    with organisation.http("ada") as ada, organisation.http("bo") as bo:
        for client, name in ((ada, "a-1"), (ada, "a-2"), (bo, "b"), (bo, "a-1")):
            last = ask(client, "steel", mode="keyword", conversationId=name)

        def listed(client, **params):
            page = client.get("/api/conversations", params=params).json()
            return [each["id"] for each in page["conversations"]], page.get("nextCursor")

        first, cursor = listed(ada, limit=1)
        assert (first, listed(ada, cursor=cursor)) == (["a-2"], (["a-1"], None))
        assert listed(bo)[0] == ["a-1", "b"]
        problem(ada.get("/api/conversations?cursor=x"), 400)
        problem(http.get("/api/conversations/a-1"), 404)
        problem(http.delete("/api/conversations/a-1"), 404)

        with organisation.http("admin") as admin:
            assert listed(admin)[0] == ["a-1", "b", "a-2", "a-1"]
            assert listed(admin, mine="true")[0] == []
            whose = [admin.get(f"/api/conversations/a-1{q}").json() for q in ("", "?user=bo")]
            assert [(one["user"], one["turnCount"]) for one in whose] == [("ada", 1), ("bo", 1)]
            problem(ada.get("/api/conversations/a-1?user=bo"), 403)
            problem(ada.delete("/api/conversations/a-1?user=bo"), 403)

            assert ada.delete("/api/conversations/a-1").status_code == 204
            assert (listed(ada)[0], listed(bo)[0]) == (["a-2"], ["a-1", "b"])
            assert admin.delete("/api/conversations/a-1").status_code == 204
        problem(bo.get(f"/api/runs/{last['runId']}"), 404)


async def test_a_follow_up_keeps_the_scope_of_the_turn_before_it(organisation):
    organisation.ingest([{"text": "The pier is made of oak."}])
    organisation.ingest([{"id": k, "text": f"The pier is made of {k}."} for k in METALS], "plans")
    url, key = organisation.server.url, organisation.key()
    with organisation.http() as http:

        def found(**fields):
            run = ask(http, "pier", mode="keyword", conversationId="talk", **fields)
            return {passage["text"].split()[-1] for passage in run["results"]}

        assert found(collections=["plans"], documentIds=["iron"]) == found() == {"iron."}
        assert found(documentIds=["zinc"]) == {"zinc."}

        async with mcp_over_http(url, key) as session:
            await use(session, "ask", query="What is the pier made of?", conversationId="talk")
        chat = {"model": "ponder", "messages": [{"role": "user", "content": "pier"}]}
        named = {"conversationId": "talk", "mode": "keyword"}
        http.post("/v1/chat/completions", json=chat | {"ponder": named}).raise_for_status()
        turns = http.get("/api/conversations/talk").json()["turns"]
        scope = {"collections": ["plans"], "documentIds": ["zinc"]}
        assert [{name: turn["filter"][name] for name in scope} for turn in turns[2:]] == [scope] * 3

        with organisation.http("admin") as admin:
            assert admin.delete("/api/collections/plans").status_code == 204
        refused = http.post("/api/chat", json={"query": "pier", "conversationId": "talk"})
        assert "plans" in problem(refused, 404)["detail"]
        assert found(collections=["default"]) == {"oak."}
