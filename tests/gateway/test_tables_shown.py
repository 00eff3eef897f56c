"""An answer from a table, in each export and in a chat message."""

import csv
import io
import re

import pypdfium2
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ponder_gateway.completions.wording import paragraphs_of, read_back
from ponder_gateway.exports import html, markdown, pdf, spreadsheet
from ponder_gateway.exports.report import report_of
from tests.support.exports import active_markup, body_of, pdf_text, squeezed
from tests.support.workings import COLUMNS, RANKING, tabled

SERIES = [("Jan", "1.200,50 €"), ("Feb", "-400 €"), ("Mar", "0 €")]


def as_html(run):
    content = html.render(report_of(run))
    assert active_markup(content, "html") == []
    return body_of(content, "html")


def as_csv(run):
    text = spreadsheet.render(run).decode()
    assert text.startswith("\ufeff")
    return list(csv.reader(io.StringIO(text[1:])))


@pytest.mark.parametrize(
    "write",
    [lambda run: markdown.render(report_of(run)), lambda run: "".join(paragraphs_of(run)).encode()],
    ids=["export", "chat"],
)
def test_markdown_keeps_the_table_and_names_each_row(write):
    body = body_of(write(tabled()), "md")
    rows = [[cell.text_content() for cell in row] for row in body.iter("tr")]
    assert rows == [[*COLUMNS, ""], *([*row, f"[{n}]"] for n, row in enumerate(RANKING, 1))]
    assert body.xpath("//th[@style='text-align:right']/text()") == ["Profit"]
    assert "row 12 · sales.xlsx" in body.text_content()
    assert "Region: North | East · Profit: £0.00" in body.text_content()


def test_a_table_that_comes_back_in_a_chat_keeps_its_cells_apart():
    turn = read_back("".join(paragraphs_of(tabled())))
    assert turn.short_answer == "West"
    assert "West Zoë £300.00 North | East £0.00" in turn.answer


def test_a_doubted_table_is_flagged_as_a_whole():
    run = tabled()
    run.answer.sections[2].problem = "the total differs"
    assert as_html(run).find(".//table").getnext().text_content().endswith("the total differs")


def test_bars_go_each_way_from_zero():
    figure = as_html(tabled(more=9)).find(".//figure")
    assert " ".join(figure.text_content().split()) == (
        "Profit (3 of 12) West £300.00 North | East £0.00 South -£100.00"
    )
    bars = [(bar.get("x"), bar.get("width")) for bar in figure.iter("rect")]
    assert bars == [("25.00%", "75.00%"), ("25.00%", "0.00%"), ("0.00%", "25.00%")]


@pytest.mark.parametrize(
    ("values", "points", "said"),
    [
        ([1200.5, -400, 0], [(0, 0), (50, 100), (100, 75)], "Sum 1.200,50 € -400 € Jan Mar"),
        ([7], [(50, 50)], "sum of Profit by Region 7 Jan"),
    ],
)
def test_a_series_is_a_line(values, points, said):
    run = tabled(SERIES[: len(values)], ("Month", "Sum"), values=values, chart="CHART_LINE")
    figure = as_html(run).find(".//figure")
    dots = [[round(float(dot.get(a)[:-1])) for a in ("cx", "cy")] for dot in figure.iter("circle")]
    assert list(map(tuple, dots)) == points
    assert " ".join(figure.text_content().split()) == said
    assert squeezed(said) in squeezed(pdf_text(pdf.render(report_of(run))))


def test_a_pdf_draws_the_table_and_its_bars():
    content = pdf.render(report_of(tabled()))
    assert "Region Manager Profit\r\nWest Zoë £300.00 [1]" in pdf_text(content)
    pixels = pypdfium2.PdfDocument(content)[0].render(rev_byteorder=True).to_numpy()[..., :3]
    lengths = (pixels == (0x25, 0x59, 0x9C)).all(axis=2).sum(axis=1)
    gain, *_, loss = lengths[lengths > 20]
    assert gain == pytest.approx(3 * loss, rel=0.05)


def test_csv_has_the_rows_with_their_header_and_sources():
    assert as_csv(tabled()) == [
        [*COLUMNS, "Source"],
        ["West", "Zoë", "£300.00", "Sales > Q1 · row 11 · sales.xlsx"],
        ["North | East", "", "£0.00", "Sales > Q1 · row 12 · sales.xlsx"],
        ["South", "Bo", "'-£100.00", "Sales > Q1 · row 13 · sales.xlsx"],
    ]


@pytest.mark.parametrize("number", ["-5", "-1,200.50", "-1.200,50", "-.5", "-3%", "-2e-05"])
def test_csv_leaves_a_negative_number(number):
    assert as_csv(tabled([(number,)], ("Change",), values=[0]))[1][0] == number


@given(st.text(st.sampled_from('=+-@\t\r\n\0 ;,"1a'), max_size=6))
@example("=1+1")
@example("a;=1+1;")
def test_no_cell_of_a_csv_starts_a_formula(cell):
    run = tabled([(cell, cell)], (cell, cell), values=[0])
    run.answer.citations[0].title = cell
    for field in (field for row in as_csv(run) for field in row):
        # Some spreadsheets also start a cell at each semicolon.
        starts = [part.lstrip(' "')[:1] for part in field.split(";")]
        assert re.fullmatch("-[1,]*1", field) or not set(starts) & set("=+-@\t\r\0")
