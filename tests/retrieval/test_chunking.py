import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder.text import with_heading
from ponder_retrieval.library.chunking import Chunker
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.reading import read_file

LIMIT = 40
CHUNKER = Chunker(lambda text: sum(-(-len(word) // 4) for word in text.split()), LIMIT)
GUIDE = """# Guide

Welcome.

## Setup

### Proxy

Set it like this:

```sh
# not a heading

export PROXY=1
```

Usage
-----

Run it.
"""


def cut(name, text, chunker=CHUNKER):
    [document] = read_file(name, text.encode())
    return document, passages_of(document, "1", chunker)


def test_markdown_is_cut_at_its_headings_and_never_inside_code():
    document, passages = cut("a.md", GUIDE)
    assert document.title == "Guide"
    assert [passage.section for passage in passages] == ["", "Setup > Proxy", "Usage"]
    assert passages[1].text.endswith("export PROXY=1\n```")


def test_a_heading_with_nothing_beneath_it_is_still_searchable():
    _, passages = cut("a.md", "# Only\n## C#\n## Next\nWords.")
    assert [(p.section, p.text) for p in passages] == [("C#", "## C#"), ("Next", "Words.")]


def test_a_table_is_cut_between_rows_and_its_header_goes_with_them():
    rows = [f"| Pier {n} | It is shut. Go round. |" for n in range(20)]
    _, passages = cut("a.md", "\n".join(["| Place | Note |", "| - | - |", *rows]))
    assert [line for p in passages for line in p.text.split("\n")][2:] == rows
    assert all("| Place | Note |" in with_heading(passage) for passage in passages)
    assert len(passages) > 2


def test_code_is_cut_between_definitions():
    function = "def step():\n    first = 1. + Base\n\n    return first + second + third + fourth"
    _, passages = cut("a.py", "\n\n\n".join([function] * 5))
    assert len(passages) > 1
    assert all(p.text.startswith("def") and p.text.endswith("fourth") for p in passages)


PIECES = [
    *("word", "A sentence ends.", " ", "\n", "\n\n", "```", "x" * 400, "😀", "句子。", "- item"),
    *(":", ",", "\n# Top\n", "\n## Sub ", "\n\nName\n====\n", "\n| a | b |", "\n| - | - |"),
    *("<p>", "<h2>", "</h2>", "<li>"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=80).map(lambda pieces: "Go " + "".join(pieces))
# White space costs tokens here, as it does with some tokenizers.
BY_CHARACTER = Chunker(len, 256)


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.rst", "a.py", "a.csv", "a.html"])
@settings(max_examples=60)
@given(text=TEXTS)
def test_offsets_hold_and_no_text_is_lost_repeated_or_over_the_limit(name, text):
    document, passages = cut(name, text, BY_CHARACTER)
    headings = " ".join([document.title, *(passage.section for passage in passages)])
    end = 0
    for passage in passages:
        assert end <= passage.start < passage.end
        assert passage.text == document.text[passage.start : passage.end] == passage.text.strip()
        assert len(with_heading(passage)) <= BY_CHARACTER.max_tokens - 2
        for word in document.text[end : passage.start].split():
            assert word.strip("#=`:") in headings
        end = passage.end
    assert not document.text[end:].strip()
    if name in ("a.txt", "a.py"):
        assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())
