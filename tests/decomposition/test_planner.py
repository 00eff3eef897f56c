import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder.conventions.steps import needs_of
from ponder.text import letters
from ponder.v1 import plan_pb2 as pb
from ponder.v1.evidence_pb2 import Vocabulary
from ponder_decomposition.plan.planner import plan_for
from ponder_decomposition.words import words_of

NAMES = (  # noqa: SIM905
    "The Mother of Tears|Quillon Harbour|Salt Roads|War and Peas|Ada Lind|Bo Ek|Cy Todd|Acme|Kafka"
    "|Elm Tower|Ash Tower|Elm FC|Ash FC"
).split("|")


def planned(question, limit=5):
    return plan_for(words_of(question, Vocabulary(names=NAMES)), limit)


def assert_steps(plan, expected):
    assert [letters(step.text) for step in plan.sub_queries] == [*map(letters, expected)]


@pytest.mark.parametrize(
    ("question", "wants"),
    [
        ("Who is the director of The Mother of Tears?", "NAME"),
        ("Which team owns billing?", "NAME"),
        ("How large is the installer for Windows?", "NUMBER"),
        ("When is payday?", "DATE"),
        ("Can I use the rest of the budget that I saved?", "YES_NO"),
        ("30 hrs a week, do I still get benefits?", "YES_NO"),
        ("Which brands are we banned from using?", "LIST"),
        ("Lost a receipt, how do I get paid back?", "STEPS"),
        ("The upload stalls, what should I do?", "STEPS"),
        ("Why did it fail?", "SUMMARY"),
        ("Stat holidays Ontario", "UNSPECIFIED"),
        ("KeyError: 'port' is missing", "UNSPECIFIED"),
        ("How does it tell that a page hasn't changed on disk?", "SUMMARY"),
    ],
)
def test_a_simple_question_is_one_step_with_a_type(typed, question, wants):
    plan = planned(typed(question))
    assert_steps(plan, [question])
    assert pb.AnswerType.Name(plan.sub_queries[0].wants) == f"ANSWER_TYPE_{wants}"


def test_names_are_spelled_as_the_corpus_has_them():
    [step] = planned("when was ada lind born").sub_queries
    assert step.text == "When was Ada Lind born?"


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        (
            "Who is the mother of the director of Quillon Harbour?",
            ["Who is the director of Quillon Harbour?", "Who is the mother of #1?"],
        ),
        (
            "Who manages the team that owns billing?",
            ["Which team owns billing?", "Who manages #1?"],
        ),
        (
            "What is the timeout of the database of the invoice service?",
            ["What is the database of the invoice service?", "What is the timeout of #1?"],
        ),
        (
            "The timeout of the database of the invoice service",
            ["What is the database of the invoice service?", "the timeout of #1"],
        ),
        (
            "When did the town where the author of Salt Roads died become a city?",
            [
                "Who is the author of Salt Roads?",
                "What is the town where #1 died?",
                "When did #2 become a city?",
            ],
        ),
        (
            "Which river crosses the capital of the province where Ada Lind's husband was born?",
            [
                "Who is the husband of Ada Lind?",
                "In which province was #1 born?",
                "What is the capital of #2?",
                "Which river crosses #3?",
            ],
        ),
        (
            "Who is Ada Lind's maternal grandfather?",
            ["Who is the mother of Ada Lind?", "Who is the father of #1?"],
        ),
        ("Who founded Acme and where was she born?", ["Who founded Acme?", "Where was #1 born?"]),
    ],
)
def test_descriptions_are_looked_up_from_the_inside_out(typed, question, steps):
    plan = planned(typed(question))
    assert_steps(plan, steps)
    assert [step.dependency for step in plan.sub_queries] == [
        f"q{number}" if number else "" for number in range(len(steps))
    ]


@pytest.mark.parametrize(
    ("question", "criterion", "first_steps"),
    [
        (
            "Which film's director was born first, Salt Roads or War and Peas?",
            pb.CRITERION_EARLIER,
            ["Who is the director of Salt Roads?", "When was #1 born?"],
        ),
        ("Who died later, Ada Lind or Bo Ek?", pb.CRITERION_LATER, ["When did Ada Lind die?"]),
        ("Which is taller, Elm Tower or Ash Tower?", pb.CRITERION_MORE, ["How tall is Elm Tower?"]),
        ("Which costs more, tea or coffee?", pb.CRITERION_MORE, ["How much does tea cost?"]),
        ("Which costs more, a or b?", pb.CRITERION_MORE, ["How much does a cost?"]),
        ("Is tea or coffee cheaper?", pb.CRITERION_LESS, ["How much does tea cost?"]),
        (
            "Which club has fewer members, Elm FC or Ash FC?",
            pb.CRITERION_LESS,
            ["How many members does Elm FC have?"],
        ),
        (
            "Are Ada Lind and Bo Ek of the same nationality?",
            pb.CRITERION_SAME,
            ["What nationality is Ada Lind?"],
        ),
        ("Are both Ada Lind and Bo Ek painters?", pb.CRITERION_BOTH, ["Is Ada Lind painters?"]),
    ],
)
def test_a_comparison_asks_the_same_of_each_side(typed, question, criterion, first_steps):
    plan = planned(typed(question))
    assert (plan.criterion, len(plan.sub_queries)) == (criterion, 2 * len(first_steps))
    del plan.sub_queries[len(first_steps) :]
    assert_steps(plan, first_steps)


def test_a_comparison_may_have_three_sides(typed):
    plan = planned(typed("Who is older, Ada Lind, Bo Ek or Cy Todd?"))
    assert [step.topic for step in plan.sub_queries] == ["Ada Lind", "Bo Ek", "Cy Todd"]


@pytest.mark.parametrize(
    ("question", "sides"),
    [
        (
            "Compare the retry policies of the invoice service and the toll service",
            ["retry policies of the invoice service", "retry policies of the toll service"],
        ),
        ("What is the difference between pausing and draining?", ["pausing", "draining"]),
        ("Priority 1 vs 2, what's the difference?", ["priority 1", "priority 2"]),
        ("Compare sync and async clients", ["sync clients", "async clients"]),
    ],
)
def test_a_contrast_asks_about_each_side_alone(typed, question, sides):
    plan = planned(typed(question))
    assert (plan.intent, len(plan.sub_queries)) == (pb.INTENT_COMPARISON, 2)
    for step, side in zip(plan.sub_queries, sides, strict=True):
        assert letters(step.text) in (letters(f"what is {side}"), letters(f"what is the {side}"))


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        (
            "What is Kafka and how does it store messages?",
            ["What is Kafka?", "How does Kafka store messages?"],
        ),
        (
            "When are annual reviews and what tool do we use?",
            ["When are annual reviews?", "What tool do we use (annual reviews)?"],
        ),
        (
            "How long is a sprint and what comes after it?",
            ["How long is a sprint?", "What comes after sprint?"],
        ),
        (
            "What is the default port and where does the server keep its log file?",
            ["What is the default port?", "Where does the server keep its log file?"],
        ),
        (
            "How much notice do I give and is there a moving allowance for families abroad?",
            ["How much notice do I give?", "Is there a moving allowance for families abroad?"],
        ),
        (
            "Explain authentication, show code examples, and list best practices",
            [
                "Explain authentication",
                "show code examples (authentication)",
                "list best practices (authentication)",
            ],
        ),
    ],
)
def test_every_part_keeps_the_subject(question, steps):
    assert_steps(planned(question), steps)


@pytest.mark.parametrize(
    ("question", "searched"),
    [("Tell me about retries", "retries"), ("Which meetings discussed EIP-7732?", "EIP-7732")],
)
def test_open_questions_search_for_their_theme(typed, question, searched):
    plan = planned(typed(question))
    assert (plan.intent, plan.listing) == (pb.INTENT_EXPLORATION, "meetings" in question)
    assert_steps(plan, [searched])


def test_a_number_sign_in_the_question_is_no_reference():
    first, second = planned("Who wrote the song that was #1 in 1999?").sub_queries
    assert (first.text, first.HasField("template")) == ("Which song was #1 in 1999?", False)
    assert second.template == "Who wrote {q1}?"


def test_a_chain_past_the_limit_says_that_it_is_incomplete():
    question = "Who is the mother of the director of Quillon Harbour?"
    assert "MAX_SUBQUERIES" in planned(question, 1).incomplete
    assert not planned(question, 2).incomplete


def test_parts_past_the_limit_share_the_last_step():
    *_, last = planned("Who made Elm? Who made Ash? Who made Oak? Who made Yew?", 3).sub_queries
    assert "Oak" in last.text and "Yew" in last.text


PIECES = (
    "who|what|which|is|was|did|the|of|and|or|that|where|it|both|same|compare|vs|first|mother|city"
    "|director|born|Ada Lind|Elm's|,|?|(|\"|{q1}|{}|\\1|अग्नि|explain|examples|grandfather|more|how"
    "|between|in|one|s|list|documents|mention|longer|for|are"
)


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=40), st.integers(1, 6))
def test_any_text_gives_a_sound_plan(pieces, limit):
    plan = planned(" ".join(pieces), limit)
    ids = [step.id for step in plan.sub_queries]
    assert ids == [f"q{number + 1}" for number in range(len(ids))]
    assert 1 <= len(ids) <= limit
    assert 1 <= plan.complexity <= 5
    for at, step in enumerate(plan.sub_queries):
        assert step.text.strip()
        assert needs_of(step) <= set(ids[:at])
