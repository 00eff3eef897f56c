"""Cells become numbers, dates and empties, and totals are set aside."""

import csv
import io
import json

import docx
import openpyxl
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder.v1.tables_pb2 import COLUMN_KIND_DATE, COLUMN_KIND_NUMBER, COLUMN_KIND_TEXT
from ponder_retrieval.reading.draft import Draft, one_line
from ponder_retrieval.tables.building import tables_of
from ponder_retrieval.tables.dates import date_of
from ponder_retrieval.tables.layouts import cells_in
from ponder_retrieval.tables.sheet import Sheet
from tests.support import office
from tests.support.packages import read_one
from tests.support.papers import typeset

PIERS = [["Pier", "Use", "Fee"], ["East", "Fish", "£1,200"], ["West", "Ferries", "£350"]]


def sheets(document):
    return [Sheet(*kept) for kept in tables_of(document)]


def from_text(name, text):
    return sheets(read_one(name, text.encode()))


def from_rows(rows):
    csv.writer(saved := io.StringIO()).writerows(rows)
    return from_text("a.csv", saved.getvalue())


def drawn(rows):
    """Rows are parted by slashes, and cells by commas."""
    return from_rows(row.split(",") for row in rows.split(" / "))


def names(sheet):
    return [column.name for column in sheet.table.columns]


def values(sheet, field, of="records"):
    return [value for (value,) in sheet.run(f"SELECT {field} FROM {of}")]


def column_of(cells):
    draft = Draft()
    draft.table(["Name", "Value"], enumerate([["x", cell] for cell in cells.split(" | ")]))
    [sheet] = sheets(draft.document())
    column = sheet.table.columns[1]
    return column, values(sheet, "n1" if column.measured else "t1")


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        ("$1,200.50 | $7 | -$3 | $-4", [1200.5, 7, -3, -4], ("$", "")),
        ("1.234,50 € | 7,5 € | 1.200 €", [1234.5, 7.5, 1200], ("", " €")),
        ("USD 5 | USD 1,000", [5, 1000], ("USD ", "")),
        ("12 kg | 0.5 kg | 7", [12, 0.5, 7], ("", " kg")),
        ("5% | 12.5% | −1%", [5, 12.5, -1], ("", "%")),
        ("1 234 567 | 1'000 | 12,34,567", [1234567, 1000, 1234567], ("", "")),
        ("(1,200) | (£3) | £(4.50) | £9 (est)", [-1200, -3, -4.5, 9], ("£", "")),
        ("120.50- | 7.00 | 3.25", [-120.5, 7, 3.25], ("", "")),
        ("70k | 1.5M | 2 million", [70e3, 1.5e6, 2e6], ("", "")),
        ("£1.5m | £700k | £2bn", [1.5e6, 7e5, 2e9], ("£", "")),
        ("１２．５ | ３，０００ | 7", [12.5, 3000, 7], ("", "")),
        ("12m | 9m", [12, 9], ("", "m")),
        ("1.5e3 | 2E-2 | 1e+21", [1500, 0.02, 1e21], ("", "")),
        ("4 |  | N/A | - | TBD | 0", [4, None, None, None, None, 0], ("", "")),
        ("4 | 5 | 6 | see note 3 | about 7 | 8 | 9", [4, 5, 6, None, 7, 8, 9], ("", "")),
        ("1:30 | 0:45", [90, 45], ("", ":")),
    ],
)
def test_numbers(cells, numbers, unit):
    column, found = column_of(cells)
    assert (column.kind, found, column.doubt) == (COLUMN_KIND_NUMBER, numbers, "")
    assert (column.prefix, column.suffix) == unit


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        ("2024-03-01 | 2024/3/2 | 2024-03-03T23:59:59Z", [1, 2, 3]),
        ("1 March 2024 | Mar 2, 2024 | Sun, 3rd Mar 2024 | 04-Mar-24", [1, 2, 3, 4]),
        ("01/03/2024 | 13/03/2024", [1, 13]),
        ("03/01/2024 | 3/13/24", [1, 13]),
        ("01.03.2024 | 02.03.2024", [1, 2]),
        ("20240301 | 20240302", [1, 2]),
    ],
)
def test_dates(cells, days):
    column, found = column_of(cells)
    assert (column.kind, column.doubt) == (COLUMN_KIND_DATE, "")
    assert [str(date_of(day)) for day in found] == [f"2024-03-{day:02}" for day in days]


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ("01/03/2024 | 02/04/2024", "either way round, as in 01/03/2024"),
        ("13/03/2024 | 03/14/2024 | 01/02/2024", "either way round, as in 01/02/2024"),
        ("950 | 1.200", "thousands or decimals"),
        ("$5 | €6", "mixes units"),
        ("5 kg | 600 g", "mixes units"),
    ],
)
def test_what_cannot_be_told_is_said(cells, doubt):
    assert doubt in column_of(cells)[0].doubt


@pytest.mark.parametrize("cells", ["NA | DE", "12A | 14C | 9F | 3B", "1.2.3 | 1.10.0", "May | Ada"])
def test_words_stay_words(cells):
    assert column_of(cells)[0].kind == COLUMN_KIND_TEXT


def test_the_other_columns_settle_a_decimal_mark_and_dates_have_no_say():
    rows = [["Tag", "Menge", "Preis"], ["01.02.2024", "1.200", "3,5"], ["02.02.2024", "950", "4"]]
    assert values(from_rows(rows)[0], "n1") == [1200, 950]


@pytest.mark.parametrize(
    ("rows", "asides"),
    [
        ("Pier,Fee / East,4 / West,6 / Total,10", ["Total"]),
        (
            "Pier,Fee / East,4 / West,6 / TOTAL:,11 / Source: the office,",
            ["TOTAL:", "Source: the office"],
        ),
        ("Pier,Fee / Total,15 / East,4 / West,6 / North,5", ["Total"]),
        ("Pier,Fee / East,4 / West,6 / Total,10 / Average,5", ["Total", "Average"]),
        ("Pier,Use / East,40% / West,60% / Total,52%", ["Total"]),
        ("Pier,Fee / East,4 / West,6 / North,5 / ,15", [None]),
        ("Pier,Fee / Ost,4 / West,6 / Nord,5 / Süd,9 / Gesamt,24", ["Gesamt"]),
        (
            "Area,Pier,Fee / A,East,4 / A,West,6 / A total,,10 / B,North,5 / B total,,5 / "
            "Grand total,,15",
            ["A total", "B total", "Grand total"],
        ),
        (
            "Pier,Fee / A,4 / B,6 / Subtotal,10 / C,1 / D,2 / E,4 / F,9 / Subtotal,16",
            ["Subtotal"] * 2,
        ),
        ("Pier,Fee / East,4 / West,6 / ```,", ["```"]),
        ("Firm,Land,Staff / BP,UK,70 / Shell,UK,90 / Total,France,100", []),
        ("Firm,Staff / BP,70 / Shell,90 / Total,80", []),
        ("Firm,Staff / BP,70 / Total,100 / Shell,90", []),
        ("Firm,Staff / Total,80 / BP,70 / Shell,90", []),
        ("Firm,Year,Staff / BP,2024,70 / Total Energies,2024,100 / Shell,2024,90", []),
        ("Pier,Fee / East,1 / West,2 / North,3", []),
        ("Team,Wins / Lions,4 / Pumas,9 / All Blacks,7", []),
    ],
)
def test_totals_and_notes_are_no_records(rows, asides):
    [sheet] = drawn(rows)
    assert values(sheet, "t0", "asides") == asides
    assert sheet.table.row_count == rows.count(" / ") - len(asides) == len(values(sheet, "t0"))


def test_a_header_alone_is_no_table():
    assert drawn("Pier,Fee") == []


def test_a_workbook_with_titles_merged_headers_and_two_tables_on_a_sheet():
    book = openpyxl.Workbook()
    book.active.title = "Fees"
    for row in [
        *(["Fees by pier"], [], ["Pier", "Actual"], [None, "Q1", "Q2"]),
        *(["East", 4, 5], ["West", 6, 7], ["Total", 10, 12], []),
        *(["Boat", "Length"], ["Tern", 12], ["Gull", 9]),
    ]:
        book.active.append([None, *row])
    book.active.merge_cells("C3:D3")
    book.active.merge_cells("B3:B4")
    fees, boats = sheets(office.read("a.xlsx", book))
    assert (fees.table.caption, fees.table.section) == ("Fees by pier", "Fees")
    assert (names(fees), names(boats)) == (["Pier", "Actual Q1", "Actual Q2"], ["Boat", "Length"])
    assert fees.run("SELECT number, n2 FROM records") == [(5, 5), (6, 7)]
    assert boats.run("SELECT number, n1 FROM records") == [(10, 12), (11, 9)]


def in_word():
    office.fill((made := docx.Document()).add_table(3, 3), PIERS)
    return office.read("a.docx", made)


def in_slides():
    slide = (made := pptx.Presentation()).slides.add_slide(made.slide_layouts[6])
    office.fill(slide.shapes.add_table(3, 3, 0, 0, 10**6, 10**6).table, PIERS)
    return office.read("a.pptx", made)


def in_pdf():
    cells = ", ".join(f"[{cell}]" for row in PIERS for cell in row)
    return read_one("a.pdf", typeset(f"#table(columns: 3, {cells})"))


def in_markdown():
    rows = [PIERS[0], ["---"] * 3, ["**East**", "[Fish](fish.md)", "£1,200"], PIERS[2]]
    return read_one("a.md", "\n".join(f"| {' | '.join(row)} |" for row in rows).encode())


def in_html():
    rows = "".join(f"<tr><td>{'<td>'.join(row)}" for row in PIERS)
    return read_one("a.html", f"<table>{rows}</table>".encode())


def in_json():
    records = [dict(zip(PIERS[0], row, strict=True)) for row in PIERS[1:]]
    return read_one("a.json", json.dumps(records).encode())


@pytest.mark.parametrize("made", [in_word, in_slides, in_pdf, in_markdown, in_html, in_json])
def test_a_table_in_any_format(made):
    [sheet] = sheets(document := made())
    records = sheet.records("TRUE", [])
    assert [names(sheet), *(record.cells for record in records)] == PIERS
    assert values(sheet, "n2") == [1200, 350]
    assert [r.line for r in records] == [document.text[r.start : r.end] for r in records]


def test_json_has_a_table_for_each_path_with_nested_values_as_columns():
    orders = [
        {"id": 1, "owner": {"name": "Ada"}, "fee": None, "items": [{"n": 2}, {"n": 3}]},
        {"fee": 7.5, "id": 2, "items": [{"n": 4}], "notes": [{"by": "Bo"}]},
    ]
    for name, text in [
        ("a.json", json.dumps(orders)),
        ("a.jsonl", "\n".join(map(json.dumps, orders))),
    ]:
        own, items = from_text(name, text)
        assert (names(own), names(items)) == (["id", "owner.name", "fee"], ["items.n"])
        assert own.run("SELECT number, t1, n2 FROM records") == [(1, "Ada", None), (2, None, 7.5)]
        assert (items.table.caption, values(items, "n0")) == ("items", [2, 3, 4])


WORDS = st.text("a1|\\: \n\xa0\u200b-é", max_size=5) | st.sampled_from(["N/A", " | ", "a: "])


@given(st.lists(WORDS, min_size=3, max_size=3), st.lists(st.lists(WORDS, max_size=3), max_size=5))
def test_cells_survive_the_round_trip_through_a_documents_text(header, rows):
    header = [f"{name}{at}" if at or name else "" for at, name in enumerate(header)]
    draft = Draft()
    draft.paragraph("Before.")
    draft.table(header, enumerate([["x", "y", "z"], *rows]))
    [cells] = cells_in(document := draft.document())
    padded = [(*map(one_line, row), "", "", "")[:3] for row in [["x", "y", "z"], *rows]]
    assert list(zip(*cells.columns, strict=True)) == list(filter(any, padded))
    for record in sheets(document)[0].records("TRUE", []):
        assert record.line == document.text[record.start : record.end]


@given(
    st.lists(
        st.dictionaries(st.sampled_from(["a", "b|", "c d", ""]), WORDS | st.none()), max_size=4
    )
)
def test_so_do_the_values_of_json_records(records):
    records = [{"a": "x"}, {"a": "y"}, *records]
    [cells] = cells_in(read_one("a.json", json.dumps(records).encode()))
    expected = [tuple(one_line(r.get(name) or "") for name in cells.names) for r in records]
    assert list(zip(*cells.columns, strict=True)) == list(filter(any, expected))
