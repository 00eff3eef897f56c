"""One text and one presentation, which LibreOffice has saved in each of their formats."""

from pathlib import Path

import pytest

from tests.support.office import parts
from tests.support.packages import read_one

SAVED = Path(__file__).parent / "saved"
RUNS = """The deposit is 750 pounds.

Add 50 μg to 10^6 litres of H2O. Tested ✓

Zażółć gęślą, Привет, 港口."""
ROWS = """| Berth: North | Season: Summer | Fee: 310 |
| Berth: North | Season: Winter | Fee: 185 |
| Berth: South | Season: Closed for dredging"""


def saved(name):
    return read_one(name, (SAVED / name).read_bytes())


@pytest.mark.parametrize("name", ["terms.docx", "terms.odt", "terms.rtf"])
def test_a_text_reads_alike_in_each_format(name):
    document = saved(name)
    sections = {section: words for _, section, words in parts(document)}
    assert document.title == "Mooring terms"
    assert sections["1 Fees"].startswith(
        f"{RUNS}\n\nRent is 120 euros. Power is 16 euros.\n\n"
        f"Due on Friday, within 30 [footnote 1] days.\n\n{ROWS}"
    )
    assert sections["2 Duties > 2.1 Of the owner"] == (
        "(a) Moor safely.\n   i. Use two lines.\n   ii. Hang fenders.\n(b) Pay on time.\n\n"
        "And also:\n\n(c) Keep insured.\n- No fires."
    )
    assert sections["2 Duties > 2.2 Of the trust"].startswith(
        "Each heir takes 1/4 of the berth.\n\nWe dredge every spring.\n\nClass: Sleeper\n\n"
        "See the tide tables.\n\nGate code 4471"
    )
    assert sections["Footnotes"] == "[footnote 1] Working days only."
    assert sections["Comments"] == "Comment by Ada Lind on “every spring”: Is that often enough?"
    assert sections["Headers and footers"] == "Harbour Trust, form HT-88\n\nPage 1 of 1"
    # Rich text keeps only a picture of a chart.
    assert ("Yachts: 57" in document.text) != ("1 picture" in document.warnings.values[0])
    assert "2 struck-out passages" in document.warnings.values[0]


@pytest.mark.parametrize("name", ["talk.pptx", "talk.odp"])
def test_a_presentation_reads_alike_in_each_format(name):
    document = saved(name)
    first, last = parts(document)
    assert document.title == "Harbour plan"
    assert first[2] == f"{RUNS}\n\nMention the risk.\n\nComment by Ada Lind: Is that enough?"
    assert last[:2] == (3, "Duties")
    assert f"   ii. Hang fenders.\nb) Pay on time.\n\nGate code 4471\n\nSlipway\n\n{ROWS}" in (
        last[2].replace("(", "")
    )
    assert last[2].endswith("Boats moored\n\n| June | Yachts: 42 |\n| July | Yachts: 57 |")
    assert document.warnings.values == ["Not read: 1 struck-out passage, 1 hidden slide."]


@pytest.mark.parametrize(
    ("name", "called"), [("terms.rtf", "a.docx"), ("terms.docx", "a.rtf"), ("talk.odp", "a.pptx")]
)
def test_a_file_is_read_as_what_it_is(name, called):
    assert read_one(called, (SAVED / name).read_bytes()).text == saved(name).text


@pytest.mark.parametrize(("name", "called"), [("talk.pptx", "a.docx"), ("terms.docx", "a.odt")])
def test_a_file_of_another_kind_is_named_as_one(name, called):
    assert "its own extension" in read_one(called, (SAVED / name).read_bytes()).error
