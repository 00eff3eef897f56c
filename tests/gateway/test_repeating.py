"""A question that is sent again under its idempotency key starts no second run."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from ponder.client import Client, sending
from ponder.codec import from_json
from ponder.errors import Unavailable
from ponder.v1.http_pb2 import DocumentBatch
from ponder.v1.orchestration_pb2 import StartRunRequest
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder.v1.search_pb2 import Question
from tests.support.http import LOOPBACK, events

# With nothing to read, a run costs next to nothing.
ASKED = {"query": "Who baked it?", "mode": "keyword", "documentIds": []}
KEY = {"Idempotency-Key": "one"}


@pytest.fixture
def bakery(organisation):
    organisation.ingest([{"text": "Omar bakes."}])
    return organisation


def run_ids(http):
    return [run["runId"] for run in http.get("/api/runs").json()["runs"]]


def test_every_route_gives_the_first_run_again(bakery):
    def send(_):
        with bakery.http() as own:
            return own.post("/api/runs", json=ASKED, headers=KEY).raise_for_status().json()

    with ThreadPoolExecutor(4) as threads, bakery.http() as http:
        (accepted,) = {(r["runId"], r["conversationId"]) for r in threads.map(send, range(4))}
        whole = http.post("/api/chat", json=ASKED, headers=KEY).json()
        assert (whole["runId"], whole["conversationId"]) == accepted
        assert whole["status"] == send(0)["status"] == "completed"
        streamed = events(http, "/api/chat", method="POST", json=ASKED, headers=KEY)
        assert streamed == events(http, f"/api/runs/{whole['runId']}/events")
        assert run_ids(http) == [whole["runId"]]


def test_a_key_stands_for_one_users_one_question(bakery):
    agentic = {**ASKED, "mode": "agentic"}
    with bakery.http() as ada, bakery.http("bo") as bo:
        sent = [
            (ada, "/api/chat", agentic, KEY),
            (ada, "/api/search", agentic, KEY),
            (ada, "/api/chat", {**agentic, "limit": 3}, KEY),
            (ada, "/api/chat", agentic, {"Idempotency-Key": "two"}),
            (bo, "/api/chat", agentic, KEY),
        ]
        first, again = (
            [
                who.post(path, json=body, headers=key).json()["runId"]
                for who, path, body, key in sent
            ]
            for _ in range(2)
        )
    assert first == again and len(set(first)) == len(sent)


def test_a_turn_is_known_again_though_the_conversation_has_moved_on(bakery):
    named = {"conversationId": "talk", "mode": "keyword", "documentIds": []}
    chat = {"model": "ponder", "messages": [{"role": "user", "content": "Who?"}], "ponder": named}
    with bakery.http() as http:
        first = http.post("/v1/chat/completions", json=chat, headers=KEY).raise_for_status()
        http.post("/api/chat", json={**ASKED, **named, "collections": ["default"]})
        again = http.post("/v1/chat/completions", json=chat, headers=KEY)
        assert again.json()["choices"] == first.json()["choices"]
        assert len(run_ids(http)) == 2


def test_a_run_that_is_given_again_holds_only_what_callers_may_see(bakery):
    request = StartRunRequest(question={"query": "Who bakes?"}, idempotency_key="one")
    with bakery.channel("orchestration") as channel, bakery.http() as http:
        start = OrchestrationServiceStub(channel).StartRun
        run_id = start(request, metadata=bakery.metadata()).run.search.run_id
        events(http, f"/api/runs/{run_id}/events")
        http.delete("/api/documents/" + http.get("/api/documents").json()["documents"][0]["id"])
        again = start(request, metadata=bakery.metadata()).run
    assert again.search.run_id == run_id and again.withheld
    assert "Omar" not in str(again) and not again.HasField("provenance")


async def test_the_python_client_sends_again_what_it_safely_can(bakery, monkeypatch):
    monkeypatch.setattr(sending, "_RECONNECT_DELAYS", (0, 0))
    losses = []

    async def lose(reply):
        """Ponder has done what it was asked, and its reply goes astray."""
        match losses and losses.pop():
            case "cut":
                raise httpx2.ReadError("The gateway died.")
            case "proxy":
                reply.status_code, reply.headers["content-type"] = 502, "text/html"

    key = {"Authorization": f"Bearer {bakery.key()}"}
    async with httpx2.AsyncClient(
        base_url=bakery.server.url, headers=key, event_hooks={"response": [lose]}, **LOOPBACK
    ) as http:
        client, question = Client(http), from_json(ASKED, Question)
        losses += ["proxy", "cut"]
        asked = (await client.ask(question)).search.run_id
        losses += ["cut"]
        started = (await client.start_run(question)).run_id
        losses += ["cut"]
        await client.get_run(started)
        losses += ["cut"]
        with pytest.raises(Unavailable):
            await client.add_documents(DocumentBatch(documents=[{"text": "Ada bakes."}]))
    with bakery.http() as http:
        assert run_ids(http) == [started, asked]
