import io
import tracemalloc
import zipfile
from datetime import datetime

import docx
import openpyxl
import pptx
import pytest
from lxml import etree

from ponder_retrieval.reading import read_file

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def read(name, made):
    saved = io.BytesIO()
    made.save(saved)
    [document] = read_file(name, saved.getvalue())
    return document


def parts(document):
    return [
        (part.page, part.section, document.text[part.start : part.end].strip())
        for part in document.outline.parts
    ]


def fill(table, rows):
    for down, row in enumerate(rows):
        for across, words in enumerate(row):
            table.cell(down, across).text = words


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


def test_slides_are_pages_with_their_tables_and_notes():
    made = pptx.Presentation()
    made.slides.add_slide(made.slide_layouts[0]).shapes.title.text = "Roadmap"
    slide = made.slides.add_slide(made.slide_layouts[1])
    slide.shapes.title.text = "Dates"
    slide.placeholders[1].text = "We ship in May."
    fill(slide.shapes.add_table(2, 2, 0, 0, 99, 99).table, [("Team", "Week"), ("Core", "19")])
    slide.notes_slide.notes_text_frame.text = "Mention the risk."
    document = read("a.pptx", made)
    assert document.title == "Roadmap"
    assert parts(document)[1:] == [
        (2, "Dates", "We ship in May.\n\n| Team: Core | Week: 19 |\n\nMention the risk.")
    ]


def test_sheets_are_sections_whose_rows_name_their_columns():
    made = openpyxl.Workbook()
    sheet = made.create_sheet("Costs")
    for row in (["Costs for 2024"], [], ["Id", "Due", "Share"], [7.0, datetime(2024, 3, 1), 0.07]):
        sheet.append(row)
    sheet["C4"].number_format = "0%"
    assert parts(read("a.xlsx", made)) == [
        (0, "Costs", "Costs for 2024\n\n| Id: 7 | Due: 2024-03-01 | Share: 7% |")
    ]


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.xlsx"])
def test_an_archive_that_unpacks_past_the_limit_is_refused_unopened(name, monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_UNPACKED_BYTES", 2**23)
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part.xml", b" " * 2**24)
    list(read_file(name, b"loads the reader"))
    tracemalloc.start()
    [outcome] = read_file(name, saved.getvalue())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "Unpacked, it is over the limit of 8 MiB" in outcome.error
    assert peak < 2**22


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
