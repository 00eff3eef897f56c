import docx
from lxml import etree

from ponder_retrieval.reading import read_file
from tests.support.office import fill, parts, read

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def test_word_keeps_headings_lists_and_tables_in_order():
    made = docx.Document()
    made.add_heading("Handbook", 0)
    made.add_heading("Setup", 1)
    made.add_heading("Proxy", 2)
    made.add_paragraph("Open it.", "List Number")
    made.add_paragraph("Close it.", "List Number")
    fill(made.add_table(2, 3), [("Host", "Port", "Owner"), ("gate", "3128", "Ada")])
    made.add_heading("Facts", 1)
    fill(made.add_table(2, 2), [("Owner", "Ada"), ("Budget", "900")])
    document = read("a.docx", made)
    assert document.title == "Handbook"
    assert parts(document) == [
        (
            0,
            "Setup > Proxy",
            "1. Open it.\n2. Close it.\n\n| Host: gate | Port: 3128 | Owner: Ada |",
        ),
        (0, "Facts", "| Owner | Ada |\n| Budget | 900 |"),
    ]


def test_tracked_changes_are_read_as_accepted():
    made = docx.Document()
    paragraph = made.add_paragraph("Due on ")._p
    for change in (
        "<del{}><r><delText>Monday</delText></r></del>",
        "<ins{}><r><t>Friday</t></r></ins>",
    ):
        paragraph.append(etree.fromstring(change.format(f' xmlns="{WORD}"')))
    assert read("a.docx", made).text == "Due on Friday"


def test_a_part_that_is_parsed_whole_has_a_lower_limit(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_PARSED_BYTES", 2**20)
    made = docx.Document()
    made.add_paragraph("word " * 2**18)
    assert "over the limit of 1 MiB" in read("a.docx", made).error


def test_an_exponent_does_not_run_into_its_number():
    made = docx.Document()
    paragraph = made.add_paragraph("10")
    paragraph.add_run("0 or 10")
    paragraph.add_run("6").font.superscript = True
    [page] = read_file("a.html", b"<p>10<b>0</b> or 10<sup>6</sup>")
    assert read("a.docx", made).text == page.text == "100 or 10^6"
