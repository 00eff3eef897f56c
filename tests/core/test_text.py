import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder.text import fold, index_terms, names, sentences, stems
from ponder.text.languages import is_foreign_passage, is_foreign_query
from ponder.text.literals import literals


def cut(spans, text):
    return [text[start:end] for start, end in spans(text)]


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. R. Hale left at 5.30 p.m. on Monday. ", "He came back!"],
        ["1. Open it.\n", "2. Close it."],
        ["A line of prose that has been wrapped at about the usual width, just before\nLondon."],
        ["A heading\n", "Its text."],
        ["一句。", "两句。"],
    ],
)
def test_sentences(parts):
    assert cut(sentences, "".join(parts)) == [part.strip() for part in parts]


def test_names_and_identifiers():
    text = "The Bank of Elmby hired J. R. Hale's son, and he fixed ERR_CONN_42 in maxRetries."
    assert cut(names, text) == ["Bank of Elmby", "J. R. Hale", "ERR_CONN_42", "maxRetries"]


@pytest.mark.parametrize(
    ("query", "foreign"),
    [
        ("Wer hat die Brücke gebaut?", True),
        ("¿Dónde nació Ilse Varga?", True),
        ("ERR_CONN_42 是什么", True),
        ("what is कविरासीन्नो", True),
        ("ॐ", True),
        ("Who directed La Casa de los Espíritus?", False),
        ("Tour de France winners", False),
        ("Wat Arun opening hours", False),
        ("α decay half-life", False),
        ("When was the university in Beijing (北京) founded?", False),
    ],
)
def test_a_name_or_a_symbol_does_not_make_a_query_foreign(query, foreign):
    assert is_foreign_query(query) == foreign


def test_a_passage_with_its_translation_is_not_foreign():
    verse = "होता जातवेदसाग्निना सह अग्निः तिष्ठति ॥"
    assert is_foreign_passage(verse)
    assert not is_foreign_passage(f"{verse} The priest stands with the fire.")


def test_ordinary_words_have_their_stems_and_nothing_more():
    text = "The well-known bridges opened in the mid-1990s"
    assert " ".join(index_terms(text)) == "the well known bridg open in the mid 1990s"
    assert literals(text) == ()


@given(st.text("aEßİı Σς’–é\u0301\u0338<ﬁ½Ⅷł१\u0951कि\u200dあ\u3099한\u1100\u1161"))
def test_a_text_folds_as_its_words_do(text):
    assert fold(text) == " ".join(map(fold, text.split(" ")))
    assert stems(f"{text} 橋")[:-1] == stems(text)
