"""What becomes of a conversation when one of its documents goes."""

import re

import pytest

from ponder.v1.orchestration_pb2 import DeleteQuotesRequest
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from tests.support.http import ask, events
from tests.support.town import DOCUMENTS

OF_THE_BRIDGE = re.compile("steel|footbridge|1931")
DESIGNER = "Who designed the Larkspur Bridge?"


def records(http, run):
    at = f"/api/runs/{run['runId']}"
    return [http.get(at).json(), events(http, f"{at}/events"), http.get(f"{at}/export").text]


def erase_quotes(organisation, **request):
    with organisation.channel("orchestration") as channel:
        erase = OrchestrationServiceStub(channel).DeleteQuotes
        erase(DeleteQuotesRequest(**request), metadata=organisation.metadata("bo"))


@pytest.fixture
def http(organisation):
    with organisation.http() as client:
        yield client


def test_its_words_go_and_other_documents_turns_stay(organisation, http):
    organisation.ingest(DOCUMENTS)
    questions = (DESIGNER, "When was she born?", "Who founded the Quince Bakery?")
    designer, born, bakery = (ask(http, query, conversationId="talk") for query in questions)
    assert born["standaloneQuery"] == "When was Ilse Varga born?"
    assert {"collection": "default", "id": "bridge"} in bakery["consulted"]

    for purge, flag in ((False, "withheld"), (True, "purged")):
        deleted = http.post("/api/documents/delete", json={"ids": ["bridge", "no"], "purge": purge})
        assert deleted.json() == {"ids": ["bridge"], "notFound": ["no"]}

        first, second, third = (records(http, run) for run in (designer, born, bakery))
        assert first[0][flag] and "Varga" not in str(first)
        assert [event[:2] for event in first[1]][-2:] == [
            (str(len(first[1]) - 1), "answer"),
            (str(len(first[1])), "done"),
        ]
        # Who "she" is came from the bridge's page, and her year of birth from her own.
        assert "standaloneQuery" not in second[0] and "When was Ilse" not in str(second)
        assert second[0]["answer"] == born["answer"]
        kept = ("answer", "thinking", "plan", "results")
        assert [third[0][name] for name in kept] == [bakery[name] for name in kept]
        assert flag not in third[0] and "Larkspur" not in str(third)

        listed = [http.get(f"/api/{path}").text for path in ("runs", "conversations/talk")]
        assert not OF_THE_BRIDGE.search(str([first, second, third, listed]))
        assert "When was Ilse" not in str(listed)


def test_no_follow_up_draws_on_a_hidden_answer(organisation, http):
    organisation.ingest([DOCUMENTS[0], DOCUMENTS[2]])
    chat = {"model": "ponder", "messages": [{"role": "user", "content": DESIGNER}]}
    reply = http.post("/v1/chat/completions", json=chat).json()["choices"][0]["message"]
    assert "Varga" in reply["content"]

    assert http.delete("/api/documents/bridge").status_code == 204

    following = {"mode": "keyword", "conversationId": reply["ponder"]["conversationId"]}
    run = ask(http, "Where was she born?", **following)
    assert "Varga" not in str(run) and "withheld" not in run  # It had nothing to hide.
    chat["messages"] += [
        {"role": "assistant", "content": reply["content"]},
        {"role": "user", "content": "Where was she born?"},
    ]
    sent_back = http.post("/v1/chat/completions", json=chat | {"ponder": {"mode": "keyword"}})
    assert "Varga" not in sent_back.raise_for_status().text


def test_a_spelling_goes_with_its_document_though_no_search_returned_that(organisation, http):
    fares = {"id": "fares", "text": "The ferry fare for a bicycle is two euros."}
    organisation.ingest([fares, {"id": "staff", "text": "Kowalczyk retired last winter."}])
    run = ask(http, "What ferry fare does Kowalcyzk pay for a bicycle?", mode="standard", limit=1)
    assert "kowalczyk" in run["standaloneQuery"].lower()
    assert [passage["documentId"] for passage in run["results"]] == ["fares"]

    assert http.delete("/api/documents/staff").status_code == 204

    assert "kowalczyk" not in str(records(http, run)).lower()


def test_quotes_are_erased_by_their_file_and_only_once_it_is_gone(organisation, http):
    line = {"id": "7", "text": "The vault opens at nine.", "source": "/srv/log.jsonl"}
    organisation.ingest([line, DOCUMENTS[2]])
    run = ask(http, "vault", mode="keyword")

    erase_quotes(organisation, document_id="7")
    assert records(http, run)[0] == run

    assert http.delete("/api/documents/7").status_code == 204
    erase_quotes(organisation, document_ids=["/srv/log.jsonl"])
    assert records(http, run)[0]["purged"]
