"""Questions as people type them, over the sample notes and a small handbook."""

from pathlib import Path

import pytest

from tests.support.http import ask

NOTES = Path(__file__).parents[2] / "examples/notes"
HANDBOOK = """# Staff handbook

## Medical leave

Employees have twelve days of paid medical leave a year.

However, days of leave do not build up during probation.

## Termination

An employee whose contract is terminated receives six weeks of severance pay.

## Forbidden on site

You must never do any of these:

- Smoke in the warehouse
- Lend your badge to a visitor
- Drive a forklift without a licence

## Passwords

A password must have at least 14 characters.

## Canteen

| Drink | Price |
| --- | --- |
| Tea | $2 |
| Coffee | $3 |

## Desks

| Name | Extension |
| --- | --- |
| Priya Raman | 4411 |
| Tom Hale | 4412 |

## Filing

Each pallet is stacked by the door before its papers are filed.
"""


@pytest.fixture(scope="module")
def http(new_organisation):
    files = [(f"notes/{path.name}", path.read_text()) for path in NOTES.iterdir()]
    with new_organisation().http() as http:
        sent = [("files", file) for file in [*files, ("handbook.md", HANDBOOK)]]
        assert http.post("/api/documents", files=sent).status_code == 200
        yield http


def converse(http, *queries):
    runs = []
    for query in queries:
        runs.append(ask(http, query, conversationId=runs[0]["conversationId"] if runs else None))
        assert all(section["supported"] for section in runs[-1]["answer"]["sections"])
    return [run["answer"] for run in runs]


@pytest.mark.parametrize(
    "query",
    [
        "Where was the designer of the Larkspur Bridge born?",
        "where was the designer of the larkspur bridge born",
        "WHERE WAS THE DESIGNER OF THE LARKSPUR BRIDGE BORN",
        "where was the desinger of the larkspr bridge born",
    ],
)
def test_the_plan_and_the_answer_do_not_depend_on_the_typing(http, query):
    run = ask(http, query)
    steps = [step["text"].lower() for step in run["agentic"]["subQueries"]]
    assert steps == ["who is the designer of the larkspur bridge?", "where was ilse varga born?"]
    assert run["answer"]["shortAnswer"] == "Tromsø"


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("how many days can i be off sick", "twelve days"),
        ("what do i get paid if im sacked", "six weeks"),
        ("min pasword length", "14 characters"),
    ],
)
def test_their_words_need_not_be_the_documents(http, query, words):
    run = ask(http, query)
    assert run["answer"]["verdict"] == "answered" and words in run["answer"]["text"]
    assert "stacked" not in run.get("standaloneQuery", "")


def test_a_name_that_is_not_there_is_not_answered_from_anothers_row(http):
    [known] = converse(http, "what is the extension of tom hale")
    [unknown] = converse(http, "what is the extension of nadia okafor")
    assert known["verdict"] == "answered" and "4412" in known["text"]
    assert (unknown["verdict"], unknown["shortAnswer"]) == ("insufficient", None)
    assert "“okafor”" in unknown["missing"][0]


def test_an_item_comes_with_its_lead_in_and_heading(http):
    [answer] = converse(http, "can i lend my badge to a visitor")
    assert answer["shortAnswer"] in ("no", None)
    places = [answer["text"].index(w) for w in ("Forbidden on site", "must never", "- Lend your")]
    assert places == sorted(places)


def test_a_rule_comes_with_its_exception(http):
    [answer] = converse(http, "How many days of medical leave do employees have?")
    assert "twelve days" in answer["text"] and "However, days of leave" in answer["text"]


def test_a_word_that_the_plan_has_understood_need_not_be_in_the_documents(organisation):
    texts = {"Ada Lind": "Ada Lind is married to Per Holm.", "Per Holm": "His father is Jon Holm."}
    organisation.ingest([{"id": name, "title": name, "text": t} for name, t in texts.items()])
    with organisation.http() as http:
        [answer] = converse(http, "who is the fatherinlaw of ada lind")
    assert (answer["verdict"], answer["shortAnswer"]) == ("answered", "Jon Holm")


def test_a_compound_typed_as_one_word_is_read_as_the_documents_part_it(organisation):
    organisation.ingest([{"text": "Fixed-term staff get 12 days of leave. Others get 25 days."}])
    with organisation.http() as http:
        [answer] = converse(http, "how many days of leave do fixedterm staff get")
    assert (answer["verdict"], answer["missing"]) == ("answered", [])


def test_a_slip_in_the_only_telling_word_is_found_in_a_library_of_look_alikes(organisation):
    others = [{"text": f"How long is shift {n}? It is {n} hours long."} for n in range(60)]
    organisation.ingest([*others, {"text": "Secondment lasts for eleven weeks."}])
    with organisation.http() as http:
        [answer] = converse(http, "how long is secodnment")
    assert answer["verdict"] == "answered" and "eleven weeks" in answer["text"]


def test_a_yes_or_no_comes_with_its_conditions(organisation):
    rule = "No, you are not allowed to bring a dog to the office. " + "The desks are shared. " * 16
    guides = "Guide dogs are welcome on each floor, at any hour, and need no notice or permit. " * 2
    organisation.ingest([{"title": "Dogs", "text": f"{rule}\n\n{guides}"}])
    with organisation.http() as http:
        [answer] = converse(http, "am i allowed to bring a dog to the office")
    assert answer["shortAnswer"] == "no" and "Guide dogs" in answer["text"]


def test_which_is_more_is_computed(http):
    [dearer] = converse(http, "which costs more tea or coffee")
    [cheaper] = converse(http, "which is cheaper, tea or coffee?")
    assert (dearer["shortAnswer"], cheaper["shortAnswer"]) == ("Coffee", "Tea")


def test_a_decline_says_what_is_missing_and_shows_what_is_close(http):
    [answer] = converse(http, "how many weeks of parental leave")
    assert (answer["verdict"], answer["quality"]) == ("insufficient", None)
    assert answer["text"].startswith("I did not find the answer.")
    assert answer["missing"] == ["No document mentions “parental”"]
    assert "These come closest" in answer["text"] and answer["citations"]


def test_follow_ups_keep_their_subject(http):
    _, job, opened = converse(
        http,
        "Where was the designer of the Larkspur Bridge born?",
        "What was her profession?",
        "When did the bridge open?",
    )
    assert (job["shortAnswer"], opened["shortAnswer"]) == ("civil engineer", "1931")


@pytest.mark.parametrize(
    "queries",
    [
        ["Compare the retry policies of the invoice service and the toll service"],
        [
            "What is the retry policy of the toll service?",
            "What about the invoice service?",
            "Compare them",
        ],
    ],
)
def test_each_side_of_a_comparison_is_under_its_own_heading(http, queries):
    sections = converse(http, *queries)[-1]["text"].split("### ")[1:]
    by_heading = dict(section.split("\n", 1) for section in sections)
    assert by_heading.keys() == {"Invoice service", "Toll service"}
    assert "five attempts" in by_heading["Invoice service"]
    assert "one attempt" in by_heading["Toll service"]


def test_a_file_is_known_by_its_name(http):
    [summary] = converse(http, "Summarize bridge.md")
    assert {citation["documentId"] for citation in summary["citations"]} == {"notes/bridge.md"}
    assert summary["verdict"] == "answered"
    confined = ask(http, "who is the engineer in VARGA.md", threshold=0)
    assert {passage["documentId"] for passage in confined["results"]} == {"notes/varga.md"}


def test_a_file_outside_the_filter_stays_unknown(http):
    run = ask(http, "Summarize bridge.md", documentIds=["handbook.md"], threshold=0)
    assert "notes/bridge.md" not in str(run)


def test_quality_is_the_confidence_in_the_answer_given(http):
    run = ask(http, "Who designed the Larkspur Bridge?")
    assert 0.5 < run["answer"]["quality"] == run["agentic"]["confidence"] < 1
