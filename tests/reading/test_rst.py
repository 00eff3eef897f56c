import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder_retrieval.reading import read_file


def read(text):
    [document] = read_file("a.rst", text.encode())
    return document


def sections(document):
    return [(p.section, document.text[p.start : p.end].strip()) for p in document.outline.parts]


def test_levels_come_from_the_order_of_the_underlines():
    document = read(
        "=====\nGuide\n=====\n\nHi.\n\nSetup\n~~~~~\n\nProxy\n=====\n\nSet.\n\nUse\n~~~\nGo."
    )
    assert document.title == "Guide"
    assert sections(document) == [("", "Hi."), ("Setup > Proxy", "Set."), ("Use", "Go.")]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "Run::\n\n    if up:\n\n        go()\n\nDone.",
            "Run:\n\n```\nif up:\n\n    go()\n```\n\nDone.",
        ),
        ("Like so. ::\n\n  go", "Like so.\n\n```\ngo\n```"),
        (".. code-block:: sh\n   :caption: A\n\n   $ up\n    * Ready", "```\n$ up\n * Ready\n```"),
        (">>> 1 + 1\n2", "```\n>>> 1 + 1\n2\n```"),
        ("Call :func:`~relay.start` with\n``--now``.", "Call `start` with `--now`."),
        (
            "See `the site <https://example.com>`_, :ref:`Keys <k>`, :pep:`8`.",
            "See the site, Keys, PEP 8.",
        ),
        ("Hi.\n\n.. _top:\n.. a comment\n   of two lines\n.. image:: a.png\n   :alt: A", "Hi."),
        (".. warning::\n   It is\n   slow.", "Warning: It is slow."),
        (".. versionadded:: 1.2", "Version added 1.2"),
        (".. unheard-of:: Its words\n\n   are kept.", "Its words\n\nare kept."),
        (
            "#. Stop it,\n   gently.\n* Wait::\n\n    sleep 1",
            "1. Stop it, gently.\n- Wait:\n\n```\nsleep 1\n```",
        ),
        (
            "spool\n    Where events wait.\n\n:Owner: Ada",
            "- spool: Where events wait.\n- Owner: Ada",
        ),
    ],
)
def test_markup_becomes_what_a_reader_sees(source, text):
    assert read(source).text == text


@pytest.mark.parametrize(
    "table",
    [
        "==== =====\nPier Depth\n==== =====\nEast 9 at\n     noon\nWest 4\n==== =====",
        "+------+-------+\n| Pier | Depth |\n+======+=======+\n| East | 9 at  |\n|      | noon  |\n"
        "+------+-------+\n| West | 4     |\n+------+-------+",
        ".. list-table::\n   :header-rows: 1\n\n   * - Pier\n     - Depth\n   * - East\n"
        "     - 9 at\n       noon\n   * - West\n     - 4",
        '.. csv-table::\n   :header: "Pier", "Depth"\n\n   East, "9 at noon"\n   West, 4',
    ],
)
def test_each_kind_of_table_names_its_columns(table):
    rows = "| Pier: East | Depth: 9 at noon |\n| Pier: West | Depth: 4 |"
    assert read(f"{table}\n\nAfter.").text == f"{rows}\n\nAfter."


def test_each_documented_name_is_a_section():
    source = (
        "Guide\n=====\n\n.. py:data:: PORT\n\n   Where.\n\n.. function:: go(to)\n\n   Goes.\n\nBye."
    )
    assert sections(read(source)) == [
        ("PORT", "Where."),
        ("go", "```\ngo(to)\n```\n\nGoes."),
        ("", "Bye."),
    ]


PIECES = [
    *(
        "\n",
        "\n\n",
        "  ",
        "word",
        "::",
        "* ",
        "1. ",
        ":a: ",
        "`",
        ">>>",
        "===",
        "== ==",
        "+--+",
        "|",
    ),
    *(".. ", ".. note::", ".. data:: X", ".. list-table::", ".. csv-table::", ".. code::", '"'),
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_broken_markup_is_still_read(pieces):
    assert read("Go.\n\n" + "".join(pieces)).text.startswith("Go.")
