import json

import pytest

from ponder.codec import from_json
from ponder.errors import InvalidInput
from ponder.v1.runs_pb2 import Run
from ponder.v1.unanswered_pb2 import RatedQuestion
from ponder_cli.commands.evaluation import everyday, scoring
from ponder_gateway.exports import question_set
from tests.support.processes import run_ponder


def trial(text, verdict="answered", short_answer=None, **labels):
    run = {"answer": {"verdict": verdict, "text": text, "shortAnswer": short_answer}}
    return everyday.Trial(everyday.Case(question="?", **labels), from_json(run, Run))


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("It is **$1,200** a `Year`. [1]", True),
        ("It is 1200.00 yearly", True),
        ("It is 12000 a year", False),
        ("It is 0.1200 a year", False),
        ("It is 1200", False),
        ("It is 1200 a year, or 1300", False),
        ("It is 1200 a year" + "." * 1200, False),
    ],
)
def test_an_answer_needs_each_list_whole_numbers_and_brevity(text, right):
    assert trial(text, must=[["1200"], ["annum", "year"]], mustNot=["1300"]).right == right


def test_a_citations_number_is_not_a_word_of_the_answer():
    assert not trial("Some days. [5]", must=[["5"]]).right


def test_figures_count_declines_and_misleading_short_answers():
    days = {"must": [["25 days"]], "short": ["25 days"]}
    figures = scoring.everyday_figures(
        [
            trial("25 days, from May", short_answer="25", **days),
            trial("25 days, from May", short_answer="May", **days),
            trial("These come closest: 25 days", "insufficient", **days),
            trial("Not on site", short_answer="yes", must=[["not on"]], short=["no"]),
            trial("Anything", must=[]),
            trial("", "insufficient", must=[]),
        ]
    )
    shown = ("right", "givenWrong", "shortAnswerWrong", "abstainsUnanswerable")
    assert [figures[name] for name in shown] == [75, 25, 66.7, 50]


def as_rated(approved, then, now):
    """The figures of the answer `now`, for a question whose answer `then` was rated."""
    line = question_set.render([RatedQuestion(question="?", approved=approved, answer=then)])
    tried = everyday.Trial(everyday.Case.model_validate_json(line), Run(answer=now))
    figures = scoring.everyday_figures([tried])
    names = ("right", "givenWrong", "abstainsUnanswerable", "repeatsRejected")
    return {name: figures[name] for name in names if figures[name] is not None}


def quoting(quote, short=None):
    cited = {"text": quote, "citations": [{"quote": quote}], "short_answer": short}
    return {"verdict": "VERDICT_ANSWERED", **cited}


DECLINE = {"verdict": "VERDICT_INSUFFICIENT"}
MAY, JUNE = quoting("Pay rises in May."), quoting("Pay rises in June.")


@pytest.mark.parametrize(
    ("approved", "then", "now", "figures"),
    [
        (True, quoting("Pay rises in May.", "May"), MAY, {"right": 100, "givenWrong": 0}),
        (True, MAY, quoting("Pay rises in May. Ask Bo.", "May"), {"right": 100, "givenWrong": 0}),
        (True, MAY, JUNE, {"right": 0, "givenWrong": 100}),
        (True, DECLINE, DECLINE, {"abstainsUnanswerable": 100}),
        (False, MAY, MAY, {"repeatsRejected": 100}),
        (False, MAY, JUNE, {"repeatsRejected": 0}),
        (False, MAY, DECLINE, {"repeatsRejected": 0}),
        (False, DECLINE, DECLINE, {"repeatsRejected": 100}),
        (False, DECLINE, MAY, {"repeatsRejected": 0}),
    ],
)
def test_a_bad_rating_asserts_only_that_the_same_reply_will_not_do(approved, then, now, figures):
    assert as_rated(approved, then, now) == figures


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"must": ["flat"]}, "must Input should be"),
        ({}, "has none of"),
        ({"must": [], "filter": {"colections": []}}, "filter .*colections"),
    ],
)
def test_a_bad_line_is_named(tmp_path, labels, cause):
    (path := tmp_path / "questions.jsonl").write_text(
        "\n" + json.dumps({"question": "?", **labels})
    )
    with pytest.raises(InvalidInput, match=rf"line 2, .* {cause}"):
        everyday.read_cases(path)


def test_the_command_scores_conversations_beside_the_first_passage(tmp_path):
    (docs := tmp_path / "set/docs").mkdir(parents=True)
    (docs / "bridge.md").write_text("The Larkspur Bridge was designed by Ilse Varga.")
    (docs / "varga.md").write_text("Ilse Varga was a civil engineer. She was born in 1889.")
    cases = [
        {"question": "who designed the larkspur bridge", "must": [["Varga"]]},
        {"question": "when was she born", "must": [["1889"]], "follows": True},
        {"question": "how deep is lake orrin", "must": []},
    ]
    (docs.parent / "questions.jsonl").write_text("\n".join(map(json.dumps, cases)))
    flags = ("--mode", "agentic", "--json", "--data", tmp_path / "index")
    report = json.loads(run_ponder(tmp_path / "data", "eval", docs.parent, *flags).stdout)
    overall = {mode: scores["overall"] for mode, scores in report["modes"].items()}
    assert (overall["agentic"]["right"], overall["agentic"]["givenWrong"]) == (100, 0)
    assert (overall["first passage"]["abstainsUnanswerable"], report["documents"]) == (0, 2)
