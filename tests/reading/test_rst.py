import re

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
        (
            ".. code-block:: sh\n   :caption: A\n\n   $ up\n    * Ready",
            "A\n\n```\n$ up\n * Ready\n```",
        ),
        (">>> 1 + 1\n2", "```\n>>> 1 + 1\n2\n```"),
        ("Call :func:`~relay.start` with\n``--now``.", "Call `start` with `--now`."),
        (
            "See `the site <https://example.com>`_, :ref:`Keys <k>`, :pep:`8`.",
            "See the site, Keys, PEP 8.",
        ),
        (
            "Hi.\n\n.. _top:\n.. a comment\n   of two lines\n.. image:: a.png\n   :alt: A",
            "Hi.\n\nA",
        ),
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
        ("-v, --loud  Says more.", "- -v, --loud: Says more."),
        ("3. One\n#. Two\n\n   (b) In\n   (#) Out", "3. One\n4. Two\n   (b) In\n   (c) Out"),
        ("iv. ::\n\n      go\n\nv. Stop", "iv.\n\n```\ngo\n```\n\nv. Stop"),
        ("*So* **very** \\*plain, relay_.", "So very *plain, relay."),
        ("10\\ :sup:`6`, 10\\ :sub:`2`, H\\ :sub:`2`\\ O", "10^6, 10_2, H2O"),
        (":math:`\\pi r^2` in :class:`a\\<b>`", "`\\pi r^2` in `a<b>`"),
        (
            "|Fee| |c| |release|\n\n.. |fee| replace:: **750**\n.. |c| unicode:: 0xA9",
            "750 © |release|",
        ),
        ("See [#a]_.\n\n.. [#a] The log.", "See [1].\n\n[1] The log."),
        ("| 1 Pier Road\n| Oban", "1 Pier Road\nOban"),
        (".. sectnum::\n\nUp\n==\n\nGo\n--\n\nDown\n====", "# 1 Up\n\n## 1.1 Go\n\n# 2 Down"),
        (".. tab:: The *old* way\n\n   Go.", "The old way:\n\nGo."),
        (
            ".. note:: It is\n   slow.\n.. deprecated:: 2 Go.",
            "Note: It is slow.\n\nDeprecated 2: Go.",
        ),
        (".. only:: html\n\n   Setup\n   -----\n\n   Go.", "# Setup\n\nGo."),
        (".. confval:: port\n   :default: 80\n\n   Where.", "## port\n\n- default: 80\n\nWhere."),
        (".. code::\n\n   :set: on", "```\n:set: on\n```"),
        (".. parsed-literal::\n\n   go *to*\n   it", "```\ngo to\nit\n```"),
        ("An *open mark and `another.", "An *open mark and `another."),
        ("Setting up\n=====\n\nGo.", "# Setting up\n\nGo."),
        ("== ==\na  b\nlonger", "```\n== ==\na  b\nlonger\n```"),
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


def test_a_merged_cell_goes_with_each_of_its_rows():
    rule = "+------+------+-------+"
    rows = ["| Port | Pier | Depth |", rule.replace("-", "="), "| Oban | East | 9     |"]
    rows += ["|      +------+-------+", "|      | West | 4     |"]
    assert read("\n".join([rule, *rows, rule])).text == (
        "| Port: Oban | Pier: East | Depth: 9 |\n| Port: Oban | Pier: West | Depth: 4 |"
    )


def test_what_is_shown_and_not_read_is_counted():
    document = read(
        "It is :strike:`500` 750.\n\n.. image:: a.png\n.. raw:: html\n\n   <p>Hi</p>\n"
        ".. raw:: html\n\n   <style>p {}</style><br>"
    )
    assert document.text == "It is 750."
    assert document.warnings.values == [
        "Not read: 1 struck-out passage, 1 picture, 1 raw HTML block."
    ]


def test_no_other_file_is_read(tmp_path, monkeypatch):
    (other := tmp_path / "other.txt").write_text("elsewhere")
    (tmp_path / "docutils.conf").write_text(
        "[general]\nfile_insertion_enabled: yes\nsectnum_xform: no"
    )
    monkeypatch.chdir(tmp_path)
    document = read(
        f".. sectnum::\n\nGo.\n\nUp\n==\n\n.. include:: {other}\n.. literalinclude:: {other}\n"
        f".. csv-table::\n   :file: {other}\n.. raw:: html\n   :file: {other}"
    )
    assert document.text == "Go.\n\n# 1 Up"
    assert document.warnings.values == ["Not read: 4 included files."]


def test_substitutions_cannot_grow_without_end(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_CHARACTERS", 10_000)
    doubling = "".join(f".. |s{n}| replace:: |s{n + 1}| |s{n + 1}|\n" for n in range(60))
    assert "over the limit" in read(f"|s0|\n\n{doubling}").error
    assert read("|a|\n\n.. |a| replace:: again |a|").text == "again |a|"


def test_deep_nesting_is_refused():
    assert "nested deeper" in read("* " * 300 + "Go.").error


def test_a_vast_page_is_kept_as_it_is_written(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.rst.reader._MAX_LINES", 30)
    document = read("* Go.\n" * 40)
    assert document.text == "* Go.\n" * 40
    assert "too long to parse" in document.warnings.values[0]


PIECES = [
    *("\n", "\n\n", "\n   ", "\n\n   ", "::", "* ", "#. ", "| ", ":a: ", "`", "*", ">>> ", '"'),
    *("\n====\n", "\n----\n", "\n== ==\n", "\n+--+\n", "\n\n.. data:: ", "\n\n.. tab:: "),
    *(f"\n\n.. {name}::\n\n   " for name in ("note", "list-table", "csv-table", "code", "odd")),
]


@settings(max_examples=100)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=3), min_size=1, max_size=8))
def test_broken_markup_loses_no_word_and_adds_none(marks):
    source = "".join(f"w{n}x {''.join(after)}" for n, after in enumerate(marks))
    words = set(re.findall(r"[a-z]\w*", read(source).text.lower()))
    assert {f"w{n}x" for n in range(len(marks))} <= words <= set(re.findall(r"\w+", source))


def test_raised_and_lowered_figures_stay_apart():
    assert read(r"3\ :sup:`1`/:sub:`4` and 10\ :sup:`6`\ 5").text == "3 1/4 and 10^6 5"


@pytest.mark.parametrize("source", ["- a\n" * 30, "*a " * 300], ids=["blocks", "marks"])
def test_a_page_that_would_take_too_long_keeps_its_markup(source, monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.rst.parsing._MAX_WORK", 100_000)
    document = read(source)
    assert document.text.strip() == source.strip()
    assert "too long to parse" in document.warnings.values[0]
