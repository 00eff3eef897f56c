"""After a purge, no byte that the server or NATS keeps on disk spells the document's words."""

import json
import uuid

import pytest

from tests.support import harbour
from tests.support.disk import files_holding
from tests.support.http import ask, events, problem
from tests.support.nats import NatsServer
from tests.support.processes import Server

MANAGER, *ROOMS = harbour.DOCUMENTS
WORDS = ("Varga", "Bergen", "spring flood", "Zqxwvut")
DRAFT = "The manager of the harbour was once Zqxwvut."


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    return tmp_path_factory.mktemp("purge")


@pytest.fixture(scope="module")
def http(disk, nats_binary):
    with (
        NatsServer(nats_binary, disk) as nats,
        Server(disk / "data", PONDER_NATS_URL=nats.url, PONDER_LOG_LEVEL="info") as server,
        server.http() as http,
    ):
        yield http
        assert "Traceback" not in server.output, server.output


def send(http, name, text, collection="default"):
    """With a companion, or deleting it would empty its part of the keyword index."""
    files = [("files", (name, text)), ("files", (f"{uuid.uuid4()}.txt", "Nothing much."))]
    options = {"collection": collection, "replace": True}
    http.post("/api/documents", files=files, params=options).raise_for_status()


def stored(http, run):
    path = f"/api/runs/{run['runId']}"
    return http.get(path).json(), events(http, f"{path}/events")


def test_a_deleted_document_is_hidden_and_once_purged_is_erased(http, disk):
    http.post("/api/documents", json={"documents": ROOMS}).raise_for_status()
    send(http, "bees.txt", "Bees make honey from nectar.", "other")
    unrelated = ask(http, "What do bees make?", collections=["other"])
    send(http, "staff.txt", DRAFT)
    of_the_draft = ask(http, "Who was the manager?", mode="keyword")
    send(http, "staff.txt", MANAGER["text"])
    run = ask(http, harbour.QUESTION)
    rated = http.post(f"/api/runs/{run['runId']}/feedback", json={"rating": 5}).json()
    assert rated["remembered"]
    direct = ask(http, "Who is the manager of the harbour?")
    follow_up = ask(http, "Where is she from?", conversationId=direct["conversationId"])
    assert "Varga" in follow_up["standaloneQuery"]
    before, untouched = stored(http, direct), stored(http, unrelated)

    assert http.delete("/api/documents/staff.txt").status_code == 204

    assert "Varga" not in str([stored(http, each) for each in (run, direct, follow_up)])
    assert "Varga" in before[0]["answer"]["citations"][0]["quote"]
    assert "Varga" not in str(ask(http, "Who is the manager of the harbour?"))
    for store in ("data/library/catalogue", "data/library/index", "data/runs", "jetstream"):
        assert store in str(files_holding(disk, *WORDS))

    assert http.delete("/api/documents/staff.txt?purge=true").status_code == 204

    assert files_holding(disk, *WORDS) == []
    for each in (of_the_draft, run, direct, follow_up):
        erased, log = stored(http, each)
        assert (erased["purged"], erased["query"], log[-1][1]) == (True, each["query"], "done")
    assert [event[:2] for event in stored(http, direct)[1]] == [event[:2] for event in before[1]]
    assert http.get("/api/collections/default/rewrites").json() == {"rewrites": []}
    assert stored(http, unrelated) == untouched
    assert ask(http, "kitchen", mode="keyword")["results"][0]["documentId"] == "kitchen"
    problem(http.delete("/api/documents/never.txt?purge=true"), 404)


def test_a_purged_collection_leaves_nothing_even_of_runs_that_were_deleted(http, disk):
    send(http, "vault.txt", "The vault is opened by Jkqwyzzb.", "vault")
    deleted, kept = (ask(http, "Who opens the vault?", collections=["vault"]) for _ in range(2))
    assert "Jkqwyzzb" in kept["answer"]["text"]
    assert http.delete(f"/api/runs/{deleted['runId']}").status_code == 204

    assert http.delete("/api/collections/vault?purge=true").status_code == 204

    assert files_holding(disk, "Jkqwyzzb") == []
    assert "purged" in stored(http, kept)[0]["answer"]["text"]


def test_a_purge_by_path_reaches_a_line_that_its_file_lost_even_after_a_remove(http, disk):
    kept = {"id": "kept", "text": "The mill is closed."}
    lost = {"id": "lost", "text": "The mill is owned by Vvqxjzzk."}
    send(http, "/old/mill.jsonl", f"{json.dumps(kept)}\n{json.dumps(lost)}", "mills")
    run = ask(http, "Who owns the mill?", collections=["mills"], mode="keyword")
    assert "Vvqxjzzk" in str(run)
    send(http, "/old/mill.jsonl", json.dumps(kept), "mills")
    folder = {"collection": "mills", "path": "/old"}
    assert http.delete("/api/files", params=folder).json() == {"ids": ["kept"]}
    assert files_holding(disk, "Vvqxjzzk")

    purged = http.delete("/api/files", params=folder | {"purge": True})

    assert (sorted(purged.json()["ids"]), files_holding(disk, "Vvqxjzzk")) == (["kept", "lost"], [])
