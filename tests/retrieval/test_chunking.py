from hypothesis import given, settings
from hypothesis import strategies as st

from ponder_retrieval.chunking import Chunker, first_heading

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


def test_markdown_is_cut_at_its_headings_and_never_inside_code():
    chunks = CHUNKER.chunks(GUIDE, first_heading(GUIDE), markdown=True)
    assert first_heading(GUIDE) == "Guide"
    assert [chunk.section for chunk in chunks] == ["", "Setup > Proxy", "Usage"]
    assert GUIDE[chunks[1].start : chunks[1].end].endswith("export PROXY=1\n```")


def test_a_document_of_headings_alone_is_still_searchable():
    [chunk] = CHUNKER.chunks("# Only\n## Headings", "Only", markdown=True)
    assert (chunk.start, chunk.end) == (0, 18)


PIECES = [
    "word",
    "A sentence ends.",
    " ",
    "\n",
    "\n\n",
    "```",
    "x" * 400,
    "😀",
    "句子。",
    "- item",
    ":",
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=120).map("".join))
def test_no_text_is_lost_repeated_or_over_the_limit(text):
    pieces = [text[chunk.start : chunk.end] for chunk in CHUNKER.chunks(text, "", markdown=False)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < CHUNKER.count_tokens(piece) <= LIMIT for piece in pieces)
