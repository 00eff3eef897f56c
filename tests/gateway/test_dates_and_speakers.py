"""Dates, speakers and ranges on each way in."""

import datetime
import json

import grpc
import pytest
from click.testing import CliRunner

from ponder import Ponder
from ponder.v1.retrieval_pb2 import RetrievalServiceSearchRequest
from ponder.v1.retrieval_pb2_grpc import RetrievalServiceStub
from ponder_cli.main import main
from tests.support.calls import CALLS, EARLIER, LATER, QUESTION
from tests.support.plugs import mcp_over_http, messages, openai_client, use


@pytest.fixture(scope="module")
def calls(new_organisation):
    organisation = new_organisation()
    organisation.ingest(CALLS)
    return organisation


def command(organisation, *arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), env=organisation.command_settings())


@pytest.mark.parametrize(
    ("conditions", "flags", "meant"),
    [
        ({"after": "2026-03-04"}, ["--after", "2026-03-04"], LATER),
        ({"before": "2026-03-03"}, ["--before", "2026-03-03"], EARLIER),
        ({"speakers": ["okoro", "Nils"]}, ["--speaker", "okoro", "--speaker", "Nils"], LATER),
        (
            {"metadata": {"number": {"gt": 8, "lte": 9}}},
            ["--metadata", "number>8", "--metadata", "number <= 9"],
            EARLIER,
        ),
    ],
)
def test_each_way_in_takes_them(calls, conditions, flags, meant):
    with calls.http() as http, Ponder(calls.server.url, calls.key()) as ponder:
        [found] = http.post("/api/search", json={"query": "pier", **conditions}).json()["results"]
        assert (found["documentId"], found["date"]) == (meant["id"], meant["date"])
        assert [p.id for p in ponder.search("pier", **conditions).results] == [found["id"]]
        if "metadata" not in conditions:
            assert [d.id for d in ponder.list_documents(**conditions)] == [meant["id"]]
            listed = command(calls, "documents", "list", *flags).stdout
            assert listed == f"{meant['id']}\t{meant['title']}\t1\n"
    printed = command(calls, "search", "pier", *flags)
    assert f"  {meant['date']} · " in printed.stdout and "1 passage ·" in printed.stderr


async def test_the_tools_take_them(calls):
    async with mcp_over_http(calls.server.url, calls.key()) as client:
        found = await use(client, "search", query="pier", after="2026-03-04", speakers=["Sam"])
        empty = await use(client, "search", query="pier", speakers=["Sma"])
        read = await use(client, "read_document", documentId=LATER["id"])
    assert [passage["date"] for passage in found["passages"]] == [read["date"]] == [LATER["date"]]
    assert "“Sma”" in empty["whyEmpty"]


async def test_a_follow_up_keeps_them_and_citations_show_the_day(calls):
    conditions = {"before": "2026-03-09", "speakers": ["Sam"]}
    async with openai_client(calls.server.url, calls.key()) as client:
        reply = await client.chat.completions.create(
            model="ponder:default",
            messages=messages(QUESTION),
            extra_body={"ponder": {**conditions, "mode": "hybrid", "conversationId": "pier"}},
        )
    said = reply.choices[0].message.content
    assert "40,000" in said and "2026-03-03" in said and "55,000" not in said
    with calls.http() as http:
        asked = {"query": QUESTION, "conversationId": "pier"}
        run = http.post("/api/chat", json=asked).json()
        assert run["filter"].items() >= conditions.items()
        assert {citation["date"] for citation in run["answer"]["citations"]} == {"2026-03-03"}
        assert "2026-03-03 · " in http.get(f"/api/runs/{run['runId']}/export").text


@pytest.mark.parametrize(
    ("conditions", "why"),
    [
        ({"speakers": ["Sma"]}, "Nobody called “Sma” speaks in the documents searched."),
        ({"after": "2026-04-01"}, "2026-04-01 or later; the last before that is dated 2026-03-10."),
        ({"before": "2026-01-01"}, "is dated 2026-01-01 or earlier; they are later."),
        ({"speakers": ["Lee"], "after": "2026-03-04"}, "in which “Lee” speaks is dated"),
        ({"after": "2026-01-01", "documentIds": ["memo"]}, "documents searched has a date."),
    ],
)
def test_an_empty_result_says_why(calls, conditions, why):
    with calls.http() as http:
        found = http.post("/api/search", json={"query": "pier", **conditions}).json()
    assert why in found["whyEmpty"] and not found["results"]


@pytest.mark.parametrize("mode", ["agentic", "hybrid"])
def test_so_does_an_answer(calls, mode):
    ended = command(calls, "ask", QUESTION, "--speaker", "Sma", "--mode", mode, "--json")
    answer = json.loads(ended.stdout)["answer"]
    assert answer["verdict"] == "insufficient"
    assert answer["text"].startswith("Nobody called “Sma” speaks in the documents searched.\n")


@pytest.mark.parametrize(
    ("conditions", "field", "hint"),
    [
        ({"after": "03/04/2026"}, "after", "as in 2026-03-31"),
        ({"before": "2026-02-30"}, "before", "not a day"),
        ({"before": ""}, "before", "not a day"),
        ({"after": "2026-03-04", "before": "2026-03-03"}, "after", "later than before"),
        ({"speakers": ["@"]}, "speakers", "not a name"),
        ({"speakers": ["a"] * 101}, "speakers", "over 100"),
        ({"metadata": {"number": {"gte": "soon"}}}, "metadata", "must be a number, or a day"),
        ({"metadata": {"number": {"$gte": 1}}}, "metadata", "Use gt, gte"),
        ({"metadata": {"number": {"gt": 1, "lt": "2026-03-03"}}}, "metadata", "not of both"),
        ({"metadata": {"number": {"gt": 2, "lt": 1}}}, "metadata", "Swap"),
        ({"metadata": {"number": [{"gt": n} for n in range(21)]}}, "metadata", "over 20 ranges"),
    ],
)
def test_a_bad_one_is_named(calls, conditions, field, hint):
    with calls.http() as http:
        asked = {"query": "pier", **conditions}
        replies = [http.post(f"/api/{to}", json=asked) for to in ("search", "chat", "runs")]
        replies += [http.get("/api/documents", params=conditions)] if field != "metadata" else []
    for reply in replies:
        assert (reply.status_code, reply.json()["field"]) == (400, field)
        assert hint in reply.json()["detail"]


def test_they_hold_within_a_document_and_for_tables(organisation):
    def turn(speaker):
        return f"{speaker}: {'The pier will be mended with oak from the hills. ' * 18}"

    diary = "3 March 2026\nThe pier costs 40 euros.\n\n10 March 2026\nThe pier costs 55 euros."
    talk = {"text": f"{turn('Sam')}\n{turn('Ada')}", "sourceType": "transcript"}
    organisation.ingest([{"text": diary}, talk])
    fees = {"2026-03-03 fees.csv": "4", "2026-03-10 fees.csv": "7"}
    files = [("files", (name, f"boat,fee\nTern,{fee}\nGull,10")) for name, fee in fees.items()]
    with organisation.http() as http:

        def found(**conditions):
            asked = {"query": QUESTION, "mode": "agentic", "threshold": 0, **conditions}
            return http.post("/api/search", json=asked).json()["results"]

        assert {passage["date"] for passage in found(before="2026-03-03")} == {"2026-03-03"}
        assert all("Sam" in passage["speaker"] for passage in found(speakers=["sam"]))
        http.post("/api/documents", files=files).raise_for_status()
        for edge, day, total in (("before", "2026-03-03", "14"), ("after", "2026-03-10", "17")):
            asked = {"query": "What is the total fee?", edge: day}
            answer = http.post("/api/chat", json=asked).json()["answer"]
            assert answer["shortAnswer"] == total
            assert {citation["date"] for citation in answer["citations"]} == {day}


def test_grpc_takes_them(calls):
    with calls.channel("retrieval") as channel:

        def search(**conditions):
            request = RetrievalServiceSearchRequest(question={"query": "a", "filter": conditions})
            return RetrievalServiceStub(channel).Search(request, metadata=calls.metadata()).result

        [found] = search(after="2026-03-01", speakers={"values": ["lee"]}).results
        assert found.date == EARLIER["date"]
        with pytest.raises(grpc.RpcError, match="not a day"):
            search(after="March")


def test_a_file_keeps_a_given_date_until_it_changes(organisation, tmp_path):
    (file := tmp_path / "2020-01-02.txt").write_text("Words.")
    with Ponder(organisation.server.url, organisation.key()) as ponder:

        def days(**how):
            ponder.ingest(tmp_path, **how)
            return [document.date for document in ponder.list_documents()]

        assert days() == ["2020-01-02"]
        assert "1 replaced" in command(organisation, "ingest", file, "--date", "2026-03-03").stdout
        assert days() == ["2026-03-03"]
        file = file.rename(tmp_path / "2020-01-03.txt")
        assert days() == ["2026-03-03"]
        file.write_text("Other words.")
        assert days() == ["2020-01-03"]
        texts = [{"id": "a", "text": "A", "date": datetime.date(2021, 1, 1)}, "B"]
        given = days(texts=texts, date=datetime.datetime(2022, 2, 2, 9))
        assert sorted(given) == ["2021-01-01", "2022-02-02", "2022-02-02"]
        assert len(ponder.search("words", before=datetime.date(2021, 1, 1)).results) == 1
    with organisation.http() as http:
        refused = http.post("/api/documents?date=soon", files={"files": ("a.txt", b"A")})
    assert (refused.status_code, refused.json()["field"]) == (400, "date")


def test_an_answer_names_a_mistyped_document_among_real_ones(calls):
    asked = {"query": "pier", "documentIds": [LATER["id"], "mistyped.md"], "maxIterations": 1}
    with calls.http() as http:
        run = http.post("/api/chat", json=asked).json()
    assert run["degraded"] == ["filter:unknown_document"]
    [failure] = run["usage"]["failures"]
    assert failure["message"] == "No document in the collections searched is called “mistyped.md”."
