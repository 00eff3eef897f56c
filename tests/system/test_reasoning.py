"""The loop as a caller sees it, through the gateway, with the real models."""

import re

import pytest

from tests.support import films, harbour
from tests.support.organisations import Organisation
from tests.support.processes import Server

PEOPLE = [
    ("Ada Lind", "Ada Lind (born 3 May 1931) is a Swedish painter."),
    ("Bo Ek", "Bo Ek (born 9 June 1924) is a Swedish chemist."),
]
GUIDE = """# Relay

Relay is a small server that forwards webhooks to internal services.

## Retries

Relay retries a failed delivery five times, and waits twice as long after each attempt.
A delivery that fails every retry goes to the dead letter queue, where it stays for a week.
Receivers should be idempotent, because a retry can deliver the same event twice.

## Rotating the signing key

1. Create a new key with `relay keys new`.
2. Give the new key to every receiver [2].
3. Retire the old key:

```sh
relay keys retire --older-than 7d [1]
```

## Logging

Relay writes one <b>JSON</b> line for each delivery.
"""
CALL = """WEBVTT

00:00:05.000 --> 00:00:09.000
Ada Lind: Good morning, let us begin.

00:14:05.000 --> 00:14:09.000
Bo Ek: The migration will cost 40,000 euros.
"""
# Each mentions the pump and its servicing more often than the one passage that answers.
PUMP_NOTES = [
    f"The Elmby pump was serviced in {month}. The service of the Elmby pump went well."
    for month in "January February March April May June July August September October".split()  # noqa: SIM905
]


def titled(pairs):
    return [{"id": title, "title": title, "text": text} for title, text in pairs]


def untitled(texts):
    return [{"id": f"note{number}", "text": text} for number, text in enumerate(texts)]


def ask(organisation, query, route="/api/chat", **fields):
    with organisation.http() as http:
        reply = http.post(route, json={"query": query, "mode": "agentic", **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()


def cited(run):
    return [citation["documentId"] for citation in run["answer"]["citations"]]


@pytest.fixture(scope="module")
def library(new_organisation):
    organisation = new_organisation()
    guide = {"id": "relay.md", "title": "Relay", "text": GUIDE}
    organisation.ingest([*films.DOCUMENTS, *titled(PEOPLE), guide])
    with organisation.http() as http:
        assert http.post("/api/documents", files={"files": ("call.vtt", CALL)}).status_code == 200
    return organisation


def test_two_hops_cite_the_exact_words_of_each(library):
    run = ask(library, films.QUESTION)
    answer = run["answer"]
    assert (answer["verdict"], answer["shortAnswer"]) == ("answered", "Ilse Maddock")
    assert cited(run) == ["film", "director"]
    texts = {document["id"]: document["text"] for document in films.DOCUMENTS}
    for citation in answer["citations"]:
        assert (
            citation["quote"] == texts[citation["documentId"]][citation["start"] : citation["end"]]
        )
    assert (
        "".join(answer["text"][s["start"] : s["end"]] for s in answer["sections"]) == answer["text"]
    )
    assert all(section["supported"] for section in answer["sections"])

    agentic = run["agentic"]
    assert agentic["subQueries"][1]["text"] == "Who is the mother of Tobias Verrin?"
    assert (agentic["iterations"], agentic["stopReason"]) == (2, "sufficient")
    assert [agentic["citationMap"][p["id"]] for p in run["results"]] in (
        [["q1"], ["q2"]],
        [["q2"], ["q1"]],
    )
    assert any("Found Tobias Verrin" in thought["text"] for thought in run["thinking"])


def test_a_hop_needs_neither_titles_nor_a_plan(organisation):
    organisation.ingest(
        untitled(
            [
                "Checkout stalled on Tuesday, and the logs were full of ERR_CONN_42.",
                "Page the storage team for ERR_CONN_42.",
                "Page the network team for ERR_DNS_7.",
                "Page the security team for ERR_TLS_9.",
            ]
        )
    )
    run = ask(organisation, "Which team do we page about the checkout stall?", threshold=0)
    assert {passage["documentId"] for passage in run["results"][:2]} == {"note0", "note1"}
    assert any(t["strategy"] == "hop" and "ERR_CONN_42" in t["text"] for t in run["thinking"])


def test_a_comparison_keeps_both_sides_and_gives_a_verdict(library):
    run = ask(library, "Who was born first, Ada Lind or Bo Ek?", limit=2)
    assert run["answer"]["shortAnswer"] == "Bo Ek"
    assert {passage["documentId"] for passage in run["results"]} == {"Ada Lind", "Bo Ek"}
    assert cited(run) == ["Ada Lind", "Bo Ek"]


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("Are Ada Lind and Bo Ek both painters?", "no"),
        ("Are Ada Lind and Bo Ek both Swedish?", "yes"),
        ("Do Ada Lind and Bo Ek have the same profession?", "no"),
    ],
)
def test_whether_both_or_the_same_is_settled_side_by_side(library, query, verdict):
    assert ask(library, query)["answer"]["shortAnswer"] == verdict


def test_a_comparison_that_the_words_do_not_decide_quotes_both_sides(library):
    answer = (run := ask(library, "Who is taller, Ada Lind or Bo Ek?"))["answer"]
    assert answer["shortAnswer"] is None
    assert set(cited(run)[:2]) == {"Ada Lind", "Bo Ek"}
    assert answer["verdict"] != "answered"


def test_a_broken_chain_says_which_link_is_missing(library):
    run = ask(library, "When did the director of the film Quillon Harbour die?")
    answer = run["answer"]
    assert (answer["verdict"], answer["shortAnswer"]) == ("insufficient", None)
    assert answer["missing"] == ["No document mentions “die”"]
    assert run["agentic"]["stopReason"] == "no_progress"
    searches = [
        (i["query"], i["mode"], i["strategy"]) for i in run["iterations"] if i["subQueryId"]
    ]
    assert len(searches) == len(set(searches))


def test_a_chain_that_grammar_only_imagined_gives_way_to_the_whole_question(organisation):
    texts = [
        "Nora Quill objected to the idea of the Alder Merger at the March meeting.",
        "The Alder Merger was completed in May.",
    ]
    organisation.ingest(untitled(texts))
    query = "Who objected to the idea of the Alder Merger?"
    run = ask(organisation, query)
    assert [step["text"] for step in run["plan"]["subQueries"]] == [query]
    assert run["answer"]["verdict"] == "answered" and cited(run) == ["note0"]
    assert any("read the question whole" in thought["text"] for thought in run["thinking"])


def test_one_unanswerable_part_leaves_a_partial_answer(library):
    run = ask(library, "When was Bo Ek born, and how deep is Lake Orrin?")
    assert run["answer"]["verdict"] == "partial"
    assert run["answer"]["missing"] == ["No document mentions “deep” or “lake” or “orrin”"]


def test_a_run_cut_short_does_not_blame_the_documents(library):
    run = ask(library, films.QUESTION, maxIterations=1)
    assert run["agentic"]["stopReason"] == "max_iterations"
    assert "did not find" not in run["answer"]["text"]


def test_filters_hold_in_every_hop(library):
    run = ask(library, films.QUESTION, documentIds=["film", "bread"], threshold=0)
    assert {passage["documentId"] for passage in run["results"]} <= {"film", "bread"}
    assert run["answer"]["verdict"] == "insufficient"


def test_steps_and_code_come_in_source_order_and_brackets_stay_text(library):
    answer = ask(library, "How do I rotate the signing key?")["answer"]
    assert re.findall(r"^\d\. \w+", answer["text"], re.M) == ["1. Create", "2. Give", "3. Retire"]
    assert "```sh\nrelay keys retire --older-than 7d [1]\n```" in answer["text"]
    assert r"receiver \[2\]." in answer["text"]
    assert answer["citations"][0]["section"] == "Rotating the signing key"


def test_an_account_keeps_to_its_topic(library):
    answer = ask(library, "Explain how Relay retries deliveries")["answer"]
    assert (answer["verdict"], answer["shortAnswer"]) == ("answered", None)
    assert all(words in answer["text"] for words in ("five times", "dead letter", "idempotent"))
    assert {citation["documentId"] for citation in answer["citations"]} == {"relay.md"}
    assert "<b>" not in answer["text"].replace(r"\<b>", "")


def test_a_listing_names_each_document_once(library):
    assert cited(ask(library, "Which documents mention Tobias Verrin?")) in (
        ["film", "director"],
        ["director", "film"],
    )


def test_a_citation_of_a_recording_has_its_time_and_speaker(library):
    citations = ask(library, "How much will the migration cost?")["answer"]["citations"]
    [citation] = [cited for cited in citations if "40,000 euros" in cited["quote"]]
    place = (citation["recordingId"], citation["startMs"], citation["speaker"])
    assert place == ("call", 845_000, "Bo Ek")


def assert_rescued(organisation, query, strategy, cause, answer, **fields):
    unaided = ask(organisation, query, enableSelfReflection=False, **fields)
    assert answer not in unaided["answer"]["text"]
    run = ask(organisation, query, **fields)
    assert run["answer"]["verdict"] == "answered" and answer in run["answer"]["text"]
    assert (2, strategy) in [(i["round"], i["strategy"]) for i in run["iterations"]]
    assert any(t["strategy"] == strategy and cause in t["text"] for t in run["thinking"])


RELAX_CASE = (
    untitled(
        [
            *PUMP_NOTES,
            *(note.replace("went well", "took a day") for note in PUMP_NOTES[:8]),
            "Among the many errands of a long and rainy year, with its fairs, floods and council "
            "meetings, Ines Duarte serviced the Elmby pump.",
        ]
    ),
    "Who serviced the Elmby pump?",
)


def test_relaxing_reaches_a_passage_below_the_first_pool(organisation):
    documents, query = RELAX_CASE
    organisation.ingest(documents)
    assert_rescued(organisation, query, "relax", "further down", "Ines Duarte")


def test_a_slip_of_the_keys_is_read_as_the_documents_spell_it(organisation):
    texts = ["The Quince Bakery was founded by Tom Hale.", "The Marlow tunnel is closed."]
    organisation.ingest(untitled(texts))
    run = ask(organisation, "Who founded the Quinse Bakry?")
    assert run["standaloneQuery"] == "Who founded the Quince Bakery?"
    assert run["answer"]["shortAnswer"] == "Tom Hale"


def test_a_term_that_ends_in_a_word_of_the_documents_is_not_a_slip(organisation):
    organisation.ingest(untitled(["Each host has a name, which its owner chooses."]))
    run = ask(organisation, "Who chooses the cname?")
    assert "cname" in run["agentic"]["subQueries"][0]["text"]
    assert not run["answer"]["shortAnswer"]


def test_rewriting_finds_the_documents_own_word(organisation):
    organisation.ingest(harbour.DOCUMENTS)
    assert_rescued(organisation, harbour.QUESTION, "rewrite", "lacks “boss”", "Ilse Varga")


def test_pivoting_turns_to_the_callers_other_collections(organisation):
    organisation.ingest(untitled(PUMP_NOTES), "diary")
    organisation.ingest(RELAX_CASE[0][-1:], "minutes")
    cause = "I looked only in diary"
    assert_rescued(organisation, RELAX_CASE[1], "pivot", cause, "Ines Duarte", collections=["*"])


def test_without_replanning_it_relaxes_mechanically(tmp_path):
    settings = {"ENABLE_REPLANNING": "false", "SUBQUERY_PARALLEL_EXECUTION": "false"}
    with Server(tmp_path / "data", PONDER_API_KEYS="solo-ada-key:solo", **settings) as server:
        organisation = Organisation(server.ready(), "solo")
        documents, query = RELAX_CASE
        organisation.ingest(documents)
        assert_rescued(organisation, query, "relax", "stands at confidence", "Ines Duarte")
