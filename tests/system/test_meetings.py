"""Questions as people type them, over a team's meetings and its changelog."""

from pathlib import Path

import pytest

from tests.support import calls, town
from tests.support.http import ask

MEETINGS = Path(__file__).parents[2] / "examples/meetings"
CHANGELOG = """# Booking app changelog

## 2.1.0 - 2026-04-20

- The refund window is now 48 hours before departure.
- Added a map of the piers.

## 2.0.0 - 2026-01-12

- The refund window is 24 hours before departure.
- Fixed a crash on the payment screen.
"""

# With the transcripts, they make a library as mixed as a real one.
OTHERS = {
    "minutes.md": """# Operations meeting

Date: 1 June 2026

## Dogs

Owners say that the open deck is too cold.

## Decisions

- Dogs will be allowed in the forward saloon.
- Paint the Heron in September.

## Action items

- Priya: move the bowls to the forward saloon by 8 June

Next meeting: 6 July 2026
""",
    "note.eml": "From: Ida <ida@example.org>\nSubject: Fuel\n"
    "Date: Wed, 3 Jun 2026 09:00:00 +0000\n\n"
    "Diesel goes up to 92 pence a litre. Please send me the forecast by Friday.\n",
    "crossings.csv": "month,passengers\nApril,310\nMay,420\n",
}


@pytest.fixture(scope="module")
def http(new_organisation):
    with new_organisation().http() as http:
        spoken = {path.name: path.read_text() for path in MEETINGS.iterdir()}
        collections = {"default": spoken, "mixed": spoken | OTHERS, "app": {"log.md": CHANGELOG}}
        for name, files in collections.items():
            sent = [("files", file) for file in files.items()]
            http.post("/api/documents", files=sent, data={"collection": name}).raise_for_status()
        yield http


def answer_to(http, query, **options):
    answer = ask(http, query, **options)["answer"]
    assert all(section["supported"] for section in answer["sections"])
    return answer


def test_the_last_meetings_decisions_are_what_was_agreed_and_the_plan_shows_its_filter(http):
    run = ask(http, "what did we decide in the last meeting")
    [step], text = run["plan"]["subQueries"], run["answer"]["text"]
    assert (step["after"], step["before"], step["wants"]) == (
        "2026-05-05",
        "2026-05-05",
        "decisions",
    )
    assert "5 May 2026" in run["plan"]["reasoning"]
    assert 0.5 < run["iterations"][0]["confidence"] < 1
    assert "Dana Okoro (0:40): Then we decided to move the bookings to Harbourline" in text
    assert "keep dogs on the open deck" in text
    for other in ("paper tickets", "get started", "evening crossing", "migration plan"):
        assert other not in text


def test_a_decision_on_a_topic_is_the_outcome(http):
    text = answer_to(http, "what did we agree about the evening crossing")["text"]
    outcome = text.partition("Outcome")[2].partition("Discussion")[0]
    assert "9th of June" in outcome
    assert "5th of May" not in outcome


def test_what_was_only_proposed_is_never_the_short_answer(http):
    answer = answer_to(http, "when does the evening crossing start")
    assert answer["shortAnswer"] in ("9th of June", None)
    assert "9th of June" in answer["text"]


def test_a_single_pass_keeps_to_the_questions_date_and_reads_a_meeting_whole(http):
    text = answer_to(http, "what did we decide in the last meeting", mode="hybrid", limit=1)["text"]
    assert "Harbourline" in text
    assert "evening crossing" not in text


def test_someone_who_was_not_there_said_nothing(http):
    assert answer_to(http, "what did morgan say about the dogs")["verdict"] == "insufficient"


def test_action_items_say_who_does_what_by_when(http):
    text = answer_to(http, "action items from the may meeting")["text"]
    assert "Priya Nair (0:50): I'll write the migration plan by next Tuesday." in text
    assert "order the new signs" in text
    assert "share my screen" not in text


def test_someones_tasks_are_theirs_alone_from_the_recent_meetings(http):
    text = answer_to(http, "what are priyas action items")["text"]
    assert text.index("migration plan") < text.index("Earlier") < text.index("grant application")
    assert "new signs" not in text


def test_a_summary_has_each_topic_and_no_filler_and_its_citations_are_exact(http):
    answer = answer_to(http, "recap of the call on 5 may pls")
    assert "bookings" in answer["text"]
    assert "dogs" in answer["text"]
    for filler in ("Um", "Uh", "the the", "Mm-hmm", "thanks everyone"):
        assert filler not in answer["text"]
    text = http.get("/api/documents/2026-05-05-operations.vtt").json()["text"]
    assert all(text[c["start"] : c["end"]] == c["quote"] for c in answer["citations"])


def test_what_someone_said_is_only_their_turns(http):
    answer = answer_to(http, "what did sam say about the family fare")
    assert "too high" in answer["text"]
    assert {citation["speaker"] for citation in answer["citations"]} == {"Sam Whitlock"}


@pytest.mark.parametrize(
    ("query", "speaker", "words"),
    [
        ("who objected to paper tickets", "Priya Nair", "I object"),
        ("who proposed starting the evening crossing in may", "Sam Whitlock", "I propose"),
        ("who asked what the lease would cost", "Sam Whitlock", "lease would cost"),
    ],
)
def test_who_said_it_is_answered_from_the_speaker(http, query, speaker, words):
    answer = answer_to(http, query)
    assert answer["shortAnswer"] in (speaker, None)
    assert [c["speaker"] for c in answer["citations"] if words in c["quote"]] == [speaker]


def test_a_question_that_nobody_answered_is_no_answer(http):
    assert answer_to(http, "what would the lease cost")["verdict"] == "insufficient"


def test_a_misheard_name_is_found(http):
    assert "eighteen thousand" in answer_to(http, "how much is the quarnsea repair")["text"]


def test_the_newest_leads_and_the_older_is_shown_as_earlier(http):
    answer = answer_to(http, "how much is a bicycle ticket")
    text = answer["text"]
    assert text.index("7 April 2026") < text.index("costs five pounds") < text.index("Earlier")
    assert text.index("Earlier") < text.index("3 March 2026") < text.index("four pounds")
    assert answer["shortAnswer"] == "five pounds"
    cited = [answer["citations"][number - 1] for number in answer["sections"][0]["citations"]]
    assert {citation["date"] for citation in cited} == {"2026-04-07"}


def test_a_date_finds_what_held_then(http):
    text = answer_to(http, "how much was a bicycle ticket on 3 march")["text"]
    assert "four pounds" in text
    assert "five pounds" not in text


def test_a_day_with_no_meeting_is_declined_by_name(http):
    answer = answer_to(http, "what did we decide on 14 april")
    assert answer["verdict"] == "insufficient"
    assert "14 April 2026" in answer["missing"][0]


def test_the_callers_filter_holds_when_the_question_has_its_own(http):
    answer = answer_to(http, "what did we decide in the last meeting", before="2026-03-31")
    assert {citation["date"] for citation in answer["citations"]} == {"2026-03-03"}


def test_a_changelog_gives_the_newest_first_and_a_timeline_the_oldest(http):
    text = answer_to(http, "how long is the refund window", collections=["app"])["text"]
    assert text.index("48 hours before") < text.index("Earlier") < text.index("24 hours")
    text = answer_to(http, "how did the refund window change", collections=["app"])["text"]
    order = [
        text.index(each) for each in ("12 January 2026", "24 hours", "20 April 2026", "48 hours")
    ]
    assert order == sorted(order)


@pytest.mark.parametrize(
    ("query", "said", "unsaid"),
    [
        ("action items from the last meeting", "move the bowls", ["forecast", "Next meeting"]),
        ("what does priya need to do from mondays meeting", "move the bowls", ["migration"]),
        ("what did the latest email say", "92 pence", ["saloon"]),
        ("who sent the latest email", "Ida", ["saloon"]),
    ],
)
def test_in_a_mixed_library_minutes_are_meetings_and_mail_is_not(http, query, said, unsaid):
    text = answer_to(http, query, collections=["mixed"])["text"]
    assert said in text
    assert not [words for words in unsaid if words in text]


def test_a_later_decision_is_the_outcome_and_its_neighbour_is_not(http):
    text = answer_to(http, "what did we decide about dogs", collections=["mixed"])["text"]
    outcome = text.partition("Outcome")[2].partition("###")[0]
    assert ("forward saloon" in outcome, "Paint" in outcome) == (True, False)
    assert text.index("Earlier") < text.index("keep dogs on the open deck")


def test_a_table_neither_declines_for_a_meeting_nor_wins_a_single_pass_unweighed(http):
    answer = answer_to(http, "what did we decide in the 14 april meeting", collections=["mixed"])
    assert "14 April 2026" in answer["missing"][0]
    answer = answer_to(http, "how much is diesel", collections=["mixed"], mode="hybrid")
    assert "92 pence" in answer["text"]


def test_calls_in_a_small_library_do_not_make_a_question_one_of_meetings(organisation):
    organisation.ingest([*town.DOCUMENTS[:2], calls.EARLIER, calls.LATER])
    with organisation.http() as http:
        assert answer_to(http, town.QUESTION)["shortAnswer"] == "Tromsø"
