import pytest

from ponder.v1.documents_pb2 import Passage
from ponder_evaluation.structure.entries import stated_value
from ponder_evaluation.structure.units import sentence_around, units_of

TABLE = """Set these first.

| Name | Meaning |
| --- | --- |
| `PORT` | Where it listens. It must be free. |
| `HOST` | |

Then start it."""


def test_a_table_is_quoted_by_whole_rows_without_its_heading():
    assert [unit.text for unit in units_of(Passage(text=TABLE))] == [
        "Set these first.",
        "| `PORT` | Where it listens. It must be free. |",
        "| `HOST` | |",
        "Then start it.",
    ]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Run:\n\n```sh\nmake. Then\nmore", "```sh\nmake. Then\nmore"),
        ("make. Then\nmore\n```\n\nIt is built.", "make. Then\nmore\n```"),
        ("Run:\n```\nmake\n```\nIt is built.", "```\nmake\n```"),
    ],
)
def test_code_is_still_code_where_a_passage_cuts_it(text, code):
    assert [unit.text for unit in units_of(Passage(text=text)) if unit.is_code] == [code]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("It waits. (Or not) It tries 7 times.", "(Or not) It tries 7 times."),
        ("It waits. The most tries. (Default 7)", "The most tries. (Default 7)"),
        ("It waits.\n\n(There are 7.)", "(There are 7.)"),
    ],
)
def test_an_aside_is_quoted_with_the_sentence_that_it_follows(text, quote):
    start, end = sentence_around(text, text.index("7"), text.index("7") + 1)
    assert text[start:end] == quote


def test_front_matter_is_not_quoted():
    text = "---\ntitle: Relay and its many uses\n---\n\nIt forwards."
    assert [unit.text for unit in units_of(Passage(text=text))] == ["It forwards."]


@pytest.mark.parametrize(
    ("text", "section", "value"),
    [
        ("| Name | Default |\n| - | - |\n| `MAX_AGE_S` | 5 |\n| `MAX_AGE` | `60` |", "", "60"),
        ("| Name: MAX_AGE | Default: 60 | Unit: s |", "", "60"),
        ("How long it is kept.\n\nDefault: `60`", "Settings > MAX_AGE", "60"),
        ("Like `MAX_AGE`, in days.\n\nDefault: `1`", "Settings > MAX_DAYS", None),
        ("| Name | Unit |\n| - | - |\n| `MAX_AGE` | s |", "", None),
    ],
)
def test_a_value_comes_only_from_the_entry_and_field_asked_for(text, section, value):
    span = stated_value(Passage(text=text, section=section), "What is the default of MAX_AGE?")
    assert (span and (span.text, text[span.start : span.end].strip("`"))) == (
        value and (value, value)
    )
