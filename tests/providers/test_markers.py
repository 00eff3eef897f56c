"""A model's Markdown on its way to the reader."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ponder.v1.documents_pb2 import Passage
from ponder_orchestration.reasoning.composing import compose
from ponder_orchestration.reasoning.markers import MarkerStream

SOURCES = [
    Passage(id="bridge", text="The bridge opened in 1931.", start=40),
    Passage(id="varga", text="Ilse Varga was born in Tromsø."),
    Passage(id="code", text="Call `rows[2]`."),
]
PIECES = [
    *"[]()`~\n\\<>!:,- a",
    "1",
    "2",
    "9",
    "*",
    "**",
    "```",
    "[3]",
    "http://a.example",
    "<b>",
    "    ",
]


def streamed(pieces):
    stream = MarkerStream(len(SOURCES))
    shown = "".join(map(stream.feed, pieces)) + stream.close()
    assert shown == stream.text
    return stream


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("A [3]. B [1]. C [3].", "A [1]. B [2]. C [1]."),
        ("A [2, 3]. B [1-3].", "A [1][2]. B [3][1][2]."),
        ("A [7]. In [1931] [sic].", r"A . In \[1931\] \[sic\]."),
        ("Use `rows[2]` or ``a`[9]`` [3].", "Use `rows[2]` or ``a`[9]`` [1]."),
        ("```py\nrows[2] < 9\n```\n[3]", "```py\nrows[2] < 9\n```\n[1]"),
        ("1. Run:\n   ~~~\n   a[9]\n   ~~~", "1. Run:\n   ~~~\n   a[9]\n   ~~~"),
        ("```\nrows[2]", "```\nrows[2]\n```"),
        ("A stray ` tick [3].", r"A stray \` tick [1]."),
        ("![a](http://x) <b> [3](http://x)", r"!\[a\](http://x) \<b> [1]\(http://x)"),
    ],
)
def test_markers_resolve_and_code_stays(written, shown):
    assert streamed([written]).text.rstrip() == shown
    assert streamed(written).text.rstrip() == shown


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=24))
def test_however_text_is_cut_it_comes_out_the_same_and_inert(pieces):
    stream = streamed(["".join(pieces)])
    assert streamed(pieces).text == streamed("".join(pieces)).text == stream.text
    html = MarkdownIt("commonmark").render(stream.text)
    assert not any(tag in html for tag in ("<a ", "<img", "<b>"))
    if stream.text.strip():
        answer = compose(stream, SOURCES, set())
        edges = [0, *(section.end for section in answer.sections)]
        assert [(s.start, s.end) for s in answer.sections] == list(pairwise(edges))
        assert edges[-1] == len(answer.text)
        cited = {number for section in answer.sections for number in section.citations}
        assert cited == {citation.number for citation in answer.citations}


def test_bold_text_is_shown_only_when_it_is_whole():
    stream = MarkerStream(len(SOURCES))
    tokens = ["**", "19", "31", "*", "*", " [1]", "\n2 **", " 3 is **", "eig"]
    assert list(map(stream.feed, tokens)) == [*[""] * 4, "**1931**", " [1]", "\n2 ", "** 3 is ", ""]
    assert stream.close(finished=False) == "\n"


def test_each_sentence_is_a_section_and_an_uncited_one_finds_its_source():
    written = (
        "**Yes**\n\n## Facts\nVarga was born in Tromsø. [2] The bridge opened in 1931. Pigs fly."
    )
    answer = compose(streamed(written), SOURCES, {"varga"})
    assert answer.short_answer == "yes"
    assert [(answer.text[s.start : s.end].strip(), list(s.citations)) for s in answer.sections] == [
        ("**Yes** [1]", [1]),
        ("## Facts", []),
        ("Varga was born in Tromsø. [1]", [1]),
        ("The bridge opened in 1931. [2]", [2]),
        ("Pigs fly.", []),
    ]
    assert [(c.passage_id, c.start) for c in answer.citations] == [("varga", 0), ("bridge", 40)]
