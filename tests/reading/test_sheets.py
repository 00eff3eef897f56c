import io
import struct
import zipfile
from datetime import datetime
from itertools import groupby
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msoffcrypto.format.ooxml import OOXMLFile

from ponder_retrieval.reading import read_file
from tests.support.office import parts, read

SAVED = Path(__file__).parent / "saved"
FORMATS = ("xlsx", "xls", "ods")
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text")
)


def workbook(*rows):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append(row)
    return made


def zipped(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def xlsx(rows, after="", others=None):
    """With its sheet's XML written by hand, as exporters do."""
    saved = io.BytesIO()
    workbook().save(saved)
    archive = zipfile.ZipFile(saved)
    sheet = f'<worksheet><dimension ref="A1"/><sheetData>{rows}</sheetData>{after}</worksheet>'
    files = {name: archive.read(name) for name in archive.namelist()}
    files["xl/worksheets/sheet1.xml"] = sheet
    links = [f'<Relationship Id="{k}" Type="a/{k}" Target="/{k}"/>' for k in others or ()]
    files["xl/worksheets/_rels/sheet1.xml.rels"] = f"<links>{''.join(links)}</links>"
    return zipped(files | (others or {}))


def ods(rows):
    table = f'<table:table table:name="Sheet">{rows}</table:table>'
    return zipped({"content.xml": f"<office:spreadsheet {ODF}>{table}</office:spreadsheet>"})


def xml_2003(rows):
    style = '<Style ss:ID="a"><NumberFormat ss:Format="Percent"/></Style>'
    sheet = f'<Worksheet ss:Name="Sheet"><Table>{rows}</Table></Worksheet>'
    return f'<Workbook xmlns:ss="urn:ss"><Styles>{style}</Styles>{sheet}</Workbook>'.encode()


def xls(rows, claimed_strings):
    """The least that Excel 97 would save for rows of text."""

    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def start(kind):
        return record(0x809, struct.pack("<HHHH8x", 0x600, kind, 1, 1997))

    cells = [(down, at, t) for down, row in enumerate(rows) for at, t in enumerate(row) if t]
    strings = [struct.pack("<HB", len(text), 1) + text.encode("utf-16-le") for *_, text in cells]
    head = start(5) + record(0x31, bytes(14) + b"\1\0A") + record(0xE0, bytes(20))
    tail = record(0xFC, struct.pack("<II", 0, claimed_strings) + b"".join(strings)) + record(0x0A)
    tab = record(0x85, struct.pack("<IHBB5s", len(head + tail) + 17, 0, 5, 0, b"Sheet"))
    body = [record(0xFD, struct.pack("<HHHI", *cell[:2], 0, n)) for n, cell in enumerate(cells)]
    return head + tab + tail + start(0x10) + b"".join(body) + record(0x0A)


def lines(document):
    return [line for line in document.text.split("\n") if line and not line.startswith("## ")]


def lines_in(name, content):
    [document] = read_file(name, content)
    return lines(document)


def test_sheets_are_sections_whose_rows_name_their_columns():
    made = openpyxl.Workbook()
    sheet = made.create_sheet("Costs")
    for row in (["Costs for 2024"], [], ["Id", "Due", "Share"], [7.0, datetime(2024, 3, 1), 0.07]):
        sheet.append(row)
    sheet["B4"].number_format = "mm-dd-yy"  # The built-in one, which follows the computer's.
    sheet["C4"].number_format = "0%"
    assert parts(read("a.xlsx", made)) == [
        (0, "Costs", "Costs for 2024\n\n| Id: 7 | Due: 2024-03-01 | Share: 7% |")
    ]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_workbook_reads_as_libreoffice_shows_it(kind):
    [document] = read_file(f"a.{kind}", (SAVED / f"workbook.{kind}").read_bytes())
    shown = [
        "| Area: North | Depot: Brill | Plan Q1: £210.00 | Plan Q2: £220.00 |",
        "| Actual Q1: £3,333.33 | Actual Q2: (£41.50) |",
        "| Area: Total | Plan Q1: £1,471.50 |",
        "Prices leave out tax",
        "Comment on C5 (£1,250.50): Agreed in March",
        *(f"| Sample: {text} |" for text in ("7.5%", "3 1/4", "37:30", "01.01.2025", "TRUE")),
        "| Kind: secret | Remark: ok |",
        "| Item: Oar | Remark: now 750 pounds |",
        "| Item: Dye | Price: 4 | Remark: 10^6 cells, 50 μg |\n| Item: Rope |",
        "| Port: Ely | State: shut |",  # A filter hides it.
        "| Pier: East | Depth: 9 |\n\n| Keeper: Ada | Shift: early |",
        *["Spending by depot", "Map of the quay"] * (kind != "xls"),
    ]
    assert [words for words in shown if words not in document.text] == []
    assert "Secret" not in document.text
    [warning] = document.warnings.values
    assert ("1 chart, 2 pictures" if kind == "xls" else "1 picture") in warning
    assert warning.endswith("1 hidden row, 1 hidden column, 2 struck-out passages, 1 hidden sheet.")


@pytest.mark.parametrize("iso_dates", [False, True])
def test_dates_may_count_from_1904_or_be_spelt_out(iso_dates):
    made = workbook(["Boat", "Due"], ["Tern", datetime(2024, 3, 1)])
    made.epoch, made.iso_dates = datetime(1904, 1, 1), iso_dates
    made.active["B2"].number_format = "d mmm yyyy"
    assert lines(read("a.xlsx", made)) == ["| Boat: Tern | Due: 1 Mar 2024 |"]


def test_a_formula_with_no_saved_value_is_computed_or_else_shown():
    made = workbook(["Fee", "Twice", "Odd", "Day"], [4, "=SUM(A2,A2)", "=ODDITY(A2)", "=TODAY()"])
    document = read("a.xlsx", made)
    assert lines(document) == ["| Fee: 4 | Twice: 8 | Odd: =ODDITY(A2) | Day: =TODAY() |"]
    computed, unread = document.warnings.values
    assert "computed" in computed and "not read" in unread


def test_a_zero_is_no_result_in_a_workbook_that_asks_to_be_computed():
    cells = '<c r="A1"><v>4</v></c><c r="B1"><f>A1*2</f><v>0</v></c>'
    content = xlsx(f'<row r="1">{cells}</row>')
    assert lines_in("a.xlsx", content) == ["| 4 | 8 |"]


def test_formulas_that_take_too_long_are_shown(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.xlsx.formulas._SECONDS", 0)
    assert lines(read("a.xlsx", workbook([4, "=A1*2"]))) == ["| 4 | =A1*2 |"]


def test_threads_and_check_boxes_are_read_with_their_cells():
    comment = '<threadedComment ref="A1"><text>{}</text></threadedComment>'
    box = "<Anchor>1, 0, 0, 0, 2, 0, 1, 0</Anchor><Checked>1</Checked>"
    others = {
        "threadedComment": f"<all>{comment.format('Sure?')}{comment.format('Yes.')}</all>",
        "vmlDrawing": "<xml><shape><textbox>Paid<br>up</textbox>"
        f'<ClientData ObjectType="Checkbox">{box}</ClientData></shape></xml>',
    }
    content = xlsx("<row><c><v>7</v></c></row>", others=others)
    assert lines_in("a.xlsx", content) == ["| 7 | ☒ Paid up |", "Comment on A1 (7): Sure?", "Yes."]


def test_an_exported_ods_may_have_values_without_their_text():
    values = [
        'office:value-type="float" office:value="2.5"',
        'office:value-type="date" office:date-value="2024-03-01T00:00:00"',
        'office:value-type="time" office:time-value="PT37H30M00S"',
        'table:formula="of:=SUM([.A1:.B1])"',
    ]
    cells = "".join(f"<table:table-cell {value}/>" for value in values)
    [document] = read_file("a.ods", ods(f"<table:table-row>{cells}</table:table-row>"))
    assert lines(document) == ["| 2.5 | 2024-03-01 | 37:30:00 | =SUM(A1:B1) |"]
    assert "no saved value" in document.warnings.values[0]


@pytest.mark.parametrize(
    "content",
    [
        b"Pier\tFull\nEast\t7.50%",
        b"<table><tr><th>Pier<th>Full<tr><td>East<td>7.50%</table>",
        xml_2003(
            "<Row><Cell><Data>Pier</Data></Cell><Cell><Data>Full</Data></Cell></Row>"
            "<Row><Cell><Data><S>West </S>East</Data></Cell>"
            '<Cell ss:StyleID="a"><Data ss:Type="Number">0.075</Data></Cell></Row>'
        ),
    ],
)
def test_what_programs_export_as_xls_is_read_as_what_it_is(content):
    assert lines_in("a.xls", content) == ["| Pier: East | Full: 7.50% |"]


@pytest.mark.parametrize(("kind", "name"), [("xls", "xlsx"), ("ods", "xls"), ("xlsx", "csv")])
def test_a_workbook_is_read_under_another_ones_extension(kind, name):
    content = (SAVED / f"workbook.{kind}").read_bytes()
    assert "| Pier: East | Depth: 9 |" in lines_in(f"a.{name}", content)


@pytest.mark.parametrize(("password", "error"), [("VelvetSweatshop", ""), ("ours", "encrypted")])
def test_only_a_password_that_excel_would_ask_for_is_refused(password, error):
    locked = io.BytesIO()
    OOXMLFile(io.BytesIO((SAVED / "workbook.xlsx").read_bytes())).encrypt(password, locked)
    [found] = read_file("a.xlsx", locked.getvalue())
    assert error in found.error if error else "Pier: East" in found.text


def repeated(rows, columns):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}"><text:p>a</text:p>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">'
    return ods(f"{row}{cell}</table:table-cell></table:table-row>")


@pytest.mark.parametrize(
    "content",
    [
        repeated(10**6, 10**4),
        repeated(10**12, 1),
        repeated(1, 10**9),
        xlsx('<row><c r="ZZZZ1"><v>1</v></c></row>'),
        xlsx(
            '<row><c r="XFD1"><v>1</v></c></row><row r="999999"><c><v>1</v></c></row>',
            '<mergeCell ref="A1:XFD999999"/>',
        ),
    ],
    ids=range(5),
)
def test_a_few_bytes_that_claim_vast_numbers_of_cells_are_refused(content):
    [outcome] = read_file("a.xlsx", content)
    assert "the limit of" in outcome.error


def as_xlsx(rows):
    def cell(at, text):
        return f'<c r="{"ABC"[at]}" t="inlineStr"><is><t>{text}</t></is></c>' * bool(text)

    return xlsx("".join(f"<row>{''.join(map(cell, range(3), row))}</row>" for row in rows))


def as_ods(rows):
    def cell(text, count):
        start = f'<table:table-cell table:number-columns-repeated="{count}">'
        return start + f"<text:p>{text}</text:p>" * bool(text) + "</table:table-cell>"

    cells = ("".join(cell(text, len([*run])) for text, run in groupby(row)) for row in rows)
    return ods("".join(f"<table:table-row>{row}</table:table-row>" for row in cells))


def as_xml_2003(rows):
    def cell(at, text):
        return f'<Cell ss:Index="{at + 1}"><Data>{text}</Data></Cell>' * bool(text)

    return xml_2003("".join(f"<Row>{''.join(map(cell, range(3), row))}</Row>" for row in rows))


VALUES = st.sampled_from(["", "7", "7", "3.5", "41"])


@pytest.mark.parametrize("save", [as_xlsx, as_ods, as_xml_2003, lambda rows: xls(rows, 5)])
@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["Oar", "Łódź", "舟"]), VALUES, VALUES), max_size=6))
def test_each_value_is_read_under_its_own_name(save, rows):
    names, rows = ("Item", "In", "Out"), [("Buoy", "1", "2"), *rows]
    assert lines_in("a.xls", save([names, *rows])) == [
        f"| {' | '.join(f'{n}: {v}' for n, v in zip(names, row, strict=True) if v)} |"
        for row in rows
    ]
