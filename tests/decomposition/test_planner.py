import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder.v1 import plan_pb2 as pb
from ponder_decomposition.local.planner import plan_for


def texts(question, limit=5):
    return [sub_query.text for sub_query in plan_for(question, limit).sub_queries]


@pytest.mark.parametrize(
    "question",
    [
        "What is authentication?",
        "Who is the director of The Mother of Tears?",
        "Why did it fail?",
        "How large is the installer for Windows?",
    ],
)
def test_a_simple_question_stays_as_it_was_typed(question):
    assert texts(question) == [question]
    assert plan_for(question, 5).intent == pb.INTENT_SINGLE_FACT


@pytest.mark.parametrize(
    "question",
    [
        "KeyError: 'port' is missing, and what is more the file is empty",
        "fatal: not a repository",
        "Install the agent behind a proxy",
        "The upload stalls, what should I do?",
    ],
)
def test_an_error_message_or_a_task_asks_for_steps(question):
    assert (plan_for(question, 5).intent, texts(question)) == (pb.INTENT_HOW_TO, [question])


def test_a_contrast_asks_about_each_side():
    plan = plan_for("Compare authentication and authorization and explain when to use each", 5)
    assert plan.intent == pb.INTENT_COMPARISON
    assert [(sub.topic, sub.text) for sub in plan.sub_queries[:4]] == [
        ("authentication", "What is authentication?"),
        ("authorization", "What is authorization?"),
        ("authentication", "When to use authentication?"),
        ("authorization", "When to use authorization?"),
    ]


def test_every_part_keeps_the_subject():
    plan = plan_for("Explain authentication, show code examples, and list best practices", 5)
    assert plan.intent == pb.INTENT_MULTI_PART
    assert [sub.text for sub in plan.sub_queries] == [
        "authentication",
        "code examples for authentication",
        "best practices for authentication",
    ]
    assert plan.sub_queries[1].intent == pb.INTENT_HOW_TO


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        (
            "Who is the mother of the director of Quillon Harbour?",
            ["Who is the director of Quillon Harbour?", "Who is the mother of #1?"],
        ),
        (
            "who manages the team that owns billing",
            ["Which team owns billing?", "Who manages #1?"],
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
def test_descriptions_are_looked_up_from_the_inside_out(question, steps):
    plan = plan_for(question, 5)
    assert [sub.text for sub in plan.sub_queries] == steps
    assert [sub.dependency for sub in plan.sub_queries] == [
        f"q{number}" if number else "" for number in range(len(steps))
    ]


def test_a_pronoun_after_a_definition_is_the_thing_defined():
    assert texts("What is Kafka and how does it store messages?") == [
        "What is Kafka?",
        "How does Kafka store messages?",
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
        ("Are both Ada Lind and Bo Ek painters?", pb.CRITERION_BOTH, ["Ada Lind painters"]),
    ],
)
def test_a_comparison_asks_the_same_of_each_side(question, criterion, first_steps):
    plan = plan_for(question, 5)
    assert plan.criterion == criterion
    assert [sub.text for sub in plan.sub_queries[: len(first_steps)]] == first_steps
    assert len(plan.sub_queries) == 2 * len(first_steps)


def test_a_comparison_may_have_three_sides():
    plan = plan_for("Who is older, Ann Lee, Bob Ray or Cy Todd?", 5)
    assert [sub.topic for sub in plan.sub_queries] == ["Ann Lee", "Bob Ray", "Cy Todd"]


@pytest.mark.parametrize(
    ("question", "intent", "searched"),
    [
        ("How do I set a proxy?", pb.INTENT_HOW_TO, "How do I set a proxy?"),
        ("Tell me about retries", pb.INTENT_EXPLORATION, "retries"),
        ("What was said about the gas limit?", pb.INTENT_EXPLORATION, "the gas limit"),
        ("Which meetings discussed EIP-7732?", pb.INTENT_EXPLORATION, "EIP-7732"),
    ],
)
def test_open_questions_search_for_their_theme(question, intent, searched):
    assert plan_for(question, 5).intent == intent
    assert texts(question) == [searched]


def test_a_number_sign_in_the_question_is_no_reference():
    first, second = plan_for("Who wrote the song that was #1 in 1999?", 5).sub_queries
    assert (first.text, first.HasField("template")) == ("Which song was #1 in 1999?", False)
    assert second.template == "Who wrote {q1}?"


def test_parts_past_the_limit_share_the_last_sub_query():
    *_, last = texts("Who made Elm? Who made Ash? Who made Oak? Who made Yew?", limit=3)
    assert "Oak" in last
    assert "Yew" in last


PIECES = (
    "who|what|which|is|was|did|the|of|and|or|that|where|it|both|same|compare|vs|first|mother|city"
    "|director|born|Ada Lind|Elm's|,|?|(|\"|{q1}|{}|\\1|\ue000|अग्नि|explain|examples|grandfather"
)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=40), st.integers(1, 6))
def test_any_text_gives_a_sound_plan(pieces, limit):
    plan = plan_for(" ".join(pieces), limit)
    ids = [sub.id for sub in plan.sub_queries]
    assert ids == [f"q{number + 1}" for number in range(len(ids))]
    assert 1 <= len(ids) <= limit
    assert 1 <= plan.complexity <= 5
    for at, sub_query in enumerate(plan.sub_queries):
        assert sub_query.text.strip()
        assert sub_query.dependency in ["", *ids[:at]]
        assert len(ids) == 1 or not re.search("[\ue000-\uf8ff]", sub_query.text)
