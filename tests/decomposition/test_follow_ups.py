import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder.text import letters
from ponder.v1.conversations_pb2 import Turn
from ponder.v1.evidence_pb2 import Vocabulary
from ponder_decomposition.follow_up import stand_alone
from ponder_decomposition.words import question_of, words_of

NAMES = (
    "Larkspur Bridge|Ilse Varga|Tromsø|Tern Viaduct|Omar Reyes|Quince Bakery|Tobias Verrin|MAX_AGE"
    "|Osprey|Heron"
)
VOCABULARY = Vocabulary(names=NAMES.split("|"))


def turn(question, answer=None, *searched):
    return Turn(standalone_query=question, short_answer=answer, search_terms=searched)


DESIGNER = [turn("Who designed the Larkspur Bridge?", "Ilse Varga")]
BORN = [*DESIGNER, turn("Where was Ilse Varga born?", "Tromsø")]
CHAIN = [
    turn(
        "Where was the designer of the Larkspur Bridge born?",
        "Tromsø",
        "Who is the designer of the Larkspur Bridge?",
        "Where was Ilse Varga born?",
    )
]
QUOTED = [Turn(standalone_query=DESIGNER[0].standalone_query, answer="It is by Ilse Varga. [1]")]
SIZE = [turn("What was the population of Tromsø in 1990?", "51,000")]
TOLLS = [turn("What is the retry policy of the toll service?")]
BOTH = [*TOLLS, turn("What is the retry policy of the invoice service?")]
LOGGING = [turn("How do I configure logging?")]


def alone(follow_up, turns):
    return question_of(stand_alone(words_of(follow_up, VOCABULARY), turns, VOCABULARY))


@pytest.mark.parametrize(
    ("turns", "follow_up", "expected"),
    [
        (DESIGNER, "and when was she born?", "When was Ilse Varga born?"),
        (QUOTED, "and when was she born?", "When was Ilse Varga born?"),
        (DESIGNER, "When did it open?", "When did the Larkspur Bridge open?"),
        (DESIGNER, "Who was her teacher?", "Who was Ilse Varga's teacher?"),
        (DESIGNER, "Did Omar Reyes know her?", "Did Omar Reyes know Ilse Varga?"),
        (DESIGNER, "How long is the bridge?", "How long is the Larkspur Bridge?"),
        (DESIGNER, "What about the Tern Viaduct?", "Who designed the Tern Viaduct?"),
        (DESIGNER, "When?", "When did Ilse Varga design the Larkspur Bridge?"),
        (DESIGNER, "Tell me more", "Tell me about Ilse Varga"),
        (BORN, "When?", "When was Ilse Varga born?"),
        (BORN, "When did she die?", "When did Ilse Varga die?"),
        (BORN, "Who else lived there?", "Who else lived in Tromsø?"),
        (BORN, "And Omar Reyes?", "Where was Omar Reyes born?"),
        (CHAIN, "What was her profession?", "What was Ilse Varga's profession?"),
        (CHAIN, "When did the bridge open?", "When did the Larkspur Bridge open?"),
        (SIZE, "And in 2020?", "What was the population of Tromsø in 2020?"),
        (SIZE, "how about 1900", "What was the population of Tromsø in 1900?"),
        (TOLLS, "What about the invoice service?", BOTH[1].standalone_query),
        (
            BOTH,
            "Compare them",
            "Compare the retry policy of the toll service and the invoice service",
        ),
        ([turn("What does MAX_AGE do?")], "What is its default?", "What is MAX_AGE's default?"),
        (
            [turn("How do I run Relay with Osprey?")],
            "And with Heron?",
            "How do I run Relay with Heron?",
        ),
        (LOGGING, "And on Windows?", "How do I configure logging on Windows?"),
        (LOGGING, "How do I turn it off?", "How do I turn it off (configure logging)?"),
        (LOGGING, "Show me an example", "Show me an example (configure logging)"),
    ],
)
def test_a_follow_up_is_made_to_stand_alone(typed, turns, follow_up, expected):
    assert letters(alone(typed(follow_up), turns)) == letters(expected)


@pytest.mark.parametrize(
    "question",
    [
        "Who founded the Quince Bakery?",
        "And who founded the Quince Bakery?",
        "Who is Omar Reyes, and when was he born?",
        "What did Omar Reyes sell in his shop?",
        "Which team lost its coach?",
        "Is it possible to bake rye bread without yeast?",
        "How long does it take to bake a bun?",
        "How many buns are there in a dozen?",
        "sourdough starter",
        "बहिष्कार क्या है?",
    ],
)
def test_a_question_that_stands_alone_is_left_as_it_is(question):
    assert alone(question, BORN) == alone(question, [])


def test_turns_that_the_caller_tells_of_are_read_as_runs_would_have():
    told = [
        Turn(query=DESIGNER[0].standalone_query, short_answer="Ilse Varga"),
        Turn(query="When?"),
    ]
    assert alone("Why?", told) == "Why did Ilse Varga design the Larkspur Bridge?"


PIECES = "and what about who she its the of in there Heron 's ( ? \\1 {q1} 5 more that compare them"
PHRASES = st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=7).map(" ".join)


@settings(max_examples=1000)
@given(PHRASES, PHRASES, PHRASES)
def test_any_words_give_a_question(earlier, answer, follow_up):
    assert alone(follow_up, [turn(answer), turn(earlier, answer)]).strip()
