from hypothesis import given, settings
from hypothesis import strategies as st

from ponder.text.dictionary import dictionary
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Passage
from ponder_retrieval.gathering.mishearing import misheard
from ponder_retrieval.library.turn_taking import Sentence, cuts_in


def turns(*said):
    return [Sentence(words, 40, opens_turn=True) for words in said]


def test_a_cut_falls_where_the_topic_changes():
    boats = ["The ferry engine leaks.", "That ferry engine is old.", "A new engine, then."]
    food = [
        "The cafe menu grew.",
        "Soup is on the menu.",
        "The cafe needs soup.",
        "Menu done.",
        "Cafe.",
    ]
    assert cuts_in(turns(*boats, *food), target=160, room=230) == [0, 3]


def test_a_question_stays_with_its_reply():
    said = ["One.", "Two.", "Three.", "Four.", "Five.", "Six.", "Seven.", "Eight."]
    assert cuts_in(turns(*said), target=160, room=230) == [0, 4]
    said[3] = "Four?"
    assert 4 not in cuts_in(turns(*said), target=160, room=230)


@settings(derandomize=True, max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(["Yes.", "Why?", "A boat."]), st.integers(1, 90), st.booleans())
    )
)
def test_every_sentence_is_in_one_passage_that_fits(said):
    cuts = cuts_in([Sentence(*each) for each in said], target=60, room=100)
    passages = [said[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=False)]
    assert [each for passage in passages for each in passage] == said
    assert all(sum(tokens for _, tokens, _ in passage) <= 100 for passage in passages)


def test_what_sounds_like_a_term_is_taken_for_it_and_real_or_typed_words_are_not():
    text = "Heikota follows Glam Saddam. The test suite calls toLocaleUpperCase on the heater."
    wanted = ["hegota", "glamsterdam", "testnets", "tolocalelowercase"]
    spoken = Passage(text=text, source_type=SOURCE_TYPE_TRANSCRIPT)
    found = misheard(wanted, [spoken], dictionary().__contains__)
    assert found == {"heikota": "hegota", "glam saddam": "glamsterdam"}
    assert not misheard(wanted, [Passage(text=text)], dictionary().__contains__)
