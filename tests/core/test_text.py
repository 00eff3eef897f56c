import pytest

from ponder.text import names, sentences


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
