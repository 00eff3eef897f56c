import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder.v1.conversations_pb2 import Turn
from ponder_decomposition.understanding.follow_ups import stand_alone

DESIGNER = [("Who designed the Larkspur Bridge?", "Ilse Varga")]
BORN = [*DESIGNER, ("Where was Ilse Varga born?", "Tromsø")]
MOTHER = [("Who is the mother of Tobias Verrin?", "Ilse Maddock")]
CHAIN = [("Where was the designer of the Larkspur Bridge born?", "Tromsø")]
FILM = [("When was the film Quillon Harbour released?", "1987")]
SIZE = [("What was the population of Tromsø in 1990?", "51,000")]
LOGGING = [("How do I configure logging?", None)]
HOOK = [("What is a hook?", None)]
SETTING = [("What does MAX_AGE do?", "The longest time that an event is kept")]
PAIRED = [("How do I run Relay with Osprey?", None)]


def turns(history):
    return [Turn(standalone_query=question, short_answer=answer) for question, answer in history]


@pytest.mark.parametrize(
    ("history", "follow_up", "expected"),
    [
        (DESIGNER, "and when was she born?", "When was Ilse Varga born?"),
        (DESIGNER, "When did it open?", "When did the Larkspur Bridge open?"),
        (DESIGNER, "Who was her teacher?", "Who was Ilse Varga's teacher?"),
        (DESIGNER, "Did Omar Reyes know her?", "Did Omar Reyes know Ilse Varga?"),
        (DESIGNER, "How long is the bridge?", "How long is the Larkspur Bridge?"),
        (DESIGNER, "What about the Tern Viaduct?", "Who designed the Tern Viaduct?"),
        (DESIGNER, "When?", "When did Ilse Varga design the Larkspur Bridge?"),
        (DESIGNER, "Tell me more", "Tell me about Ilse Varga"),
        (DESIGNER, "Tell me about her work", "Tell me about Ilse Varga's work"),
        (DESIGNER, "And its length?", "What is the Larkspur Bridge's length?"),
        (BORN, "When?", "When was Ilse Varga born?"),
        (BORN, "When did she die?", "When did Ilse Varga die?"),
        (BORN, "Who else lived there?", "Who else lived in Tromsø?"),
        (BORN, "How large is that city?", "How large is Tromsø?"),
        (BORN, "And Omar Reyes?", "Where was Omar Reyes born?"),
        (BORN, "What about her husband?", "Where was Ilse Varga's husband born?"),
        (MOTHER, "When was she born?", "When was Ilse Maddock born?"),
        (MOTHER, "When was he born?", "When was Tobias Verrin born?"),
        (MOTHER, "What about his father?", "Who is the father of Tobias Verrin?"),
        (MOTHER, "What is the name of his wife?", "What is the name of Tobias Verrin's wife?"),
        (CHAIN, "And when did she die?", "When did the designer of the Larkspur Bridge die?"),
        (FILM, "Who was the director?", "Who was the director of the film Quillon Harbour?"),
        (SIZE, "And in 2020?", "What was the population of Tromsø in 2020?"),
        (SIZE, "how about 1900", "What was the population of Tromsø in 1900?"),
        (SIZE, "What about the area?", "What was the area of Tromsø in 1990?"),
        (HOOK, "How do I add one?", "How do I add a hook?"),
        (HOOK, "When should I not use one?", "When should I not use a hook?"),
        (HOOK, "Who wrote chapter one?", "Who wrote chapter one?"),
        (SETTING, "What is its default?", "What is MAX_AGE's default?"),
        (PAIRED, "And with Heron?", "How do I run Relay with Heron?"),
        (LOGGING, "What about tracing?", "How do I configure tracing?"),
        (LOGGING, "How do I turn it off?", "How do I turn logging off?"),
        (LOGGING, "Show me an example", "Show me an example of logging"),
        (LOGGING, "And on Windows?", "How do I configure logging on Windows?"),
    ],
)
def test_a_follow_up_is_made_to_stand_alone(history, follow_up, expected):
    assert stand_alone(follow_up, turns(history)) == expected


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
    assert stand_alone(question, turns(BORN)) == question


def test_a_first_question_has_nothing_to_lean_on():
    assert stand_alone("When was she born?", []) == "When was she born?"


PIECES = "and what about who she its the of in there Ann 's ( ? \\1 {q1} \ue000 5 more that"
PHRASES = st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=7).map(" ".join)


@given(PHRASES, PHRASES, PHRASES)
def test_any_words_give_a_question(earlier, answer, follow_up):
    assert stand_alone(follow_up, turns([(earlier, answer)])).strip()
