import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder.errors import InvalidInput
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.tables import Cell, Grid, add_grid, add_sheet
from ponder_retrieval.reading.tables.table import Table, tables_in_sheet


def cells(drawn):
    """Rows end at ` / `. `Plus>2` spans two columns, and `North^2` two rows."""

    def cell(text):
        words, down, across = re.fullmatch(r"(.*?)(?:\^(\d+))?(?:>(\d+))?", text).groups()
        return Cell(words, int(down or 1), int(across or 1))

    return [[cell(text) for text in row.split(",")] for row in drawn.split(" / ")]


def lines(draft):
    return [line.strip("| ") for line in draft.document().text.split("\n") if line]


def sheet(drawn, marked=()):
    draft, grid = Draft(), Grid.of(cells(drawn))
    grid.marked_rows.update(marked)
    add_sheet(draft, grid)
    return lines(draft)


def in_document(drawn, header_rows=0):
    draft = Draft()
    add_grid(draft, cells(drawn), header_rows=header_rows)
    return lines(draft)


def test_a_table_has_notes_names_and_numbered_rows():
    [table] = tables_in_sheet(Grid.of(cells("Fees /  / Name,Fee / Ada,1 /  / Bo,2")))
    assert table == Table(["Fees"], ["Name", "Fee"], [(4, ["Ada", "1"]), (6, ["Bo", "2"])])


@pytest.mark.parametrize(
    ("drawn", "last"),
    [
        ("Name,Town / Ada,York / Bo,Hull", "Name: Bo | Town: Hull"),
        ("Line,2023,2024 / Rent,1990,2010 / Power,70,65", "Line: Power | 2023: 70 | 2024: 65"),
        ("Line,Jan-25,Feb-25 / Rent,9,8", "Line: Rent | Jan-25: 9 | Feb-25: 8"),
        ("Who,2025-01-01 / Ada,early / Bo,late", "Who: Bo | 2025-01-01: late"),
        ("Who,1,2,3,4 / Ada,8,8,0,7", "Who: Ada | 1: 8 | 2: 8 | 3: 0 | 4: 7"),
        (",North,South / Rent,9,8", "Rent | North: 9 | South: 8"),
        ("Name,Age,Fee / ,,$ / Ada,7,1 / Bo,8,2", "Name: Bo | Age: 8 | Fee $: 2"),
        ("Name,Age,Fee / ,n/a,- / Ada,7,1 / Bo,8,2", "Name: Bo | Age: 8 | Fee: 2"),
        ("Depth / 9 / 4", "Depth: 4"),
        ("Full Name,Town / Ada Moss,York / Bo Ek,Hull", "Full Name: Bo Ek | Town: Hull"),
        ("Year,Who,Car,Link / 1991,Ada,Fox,Link", "Year: 1991 | Who: Ada | Car: Fox | Link: Link"),
        (
            "Who,1.62,Won / " + " / ".join(f"{n},xo,q" for n in "ABCDE"),
            "Who: E | 1.62: xo | Won: q",
        ),
        (
            "Who,Trial, / ,Speed,Time / Ada,3 kn,9 s / Bo,4 kn,7 s",
            "Who: Bo | Trial Speed: 4 kn | Time: 7 s",
        ),
        (
            "Towns,Men,Women,All / Ely,1,2,3 / Farms,Men,Women,All / Lea,4,5,9",
            "Towns: Lea | Men: 4 | Women: 5 | All: 9",
        ),
        ("Name,Fee / Ada,1 / Name,Fee / Bo,2 / Name,Fee", "Name: Bo | Fee: 2"),
        ("Name,Fee,Note / Ada,absent,x / Bo,2,y / Cy,3,z", "Name: Cy | Fee: 3 | Note: z"),
    ],
)
def test_a_header_names_the_values_beneath_it(drawn, last):
    assert sheet(drawn)[-1] == last


@pytest.mark.parametrize(
    "drawn",
    [
        "Alder,Leeds,open / Birch,York,shut / Cedar,Hull,open",
        "Alder,Leeds,Kent,12 / Birch,York,Avon,7",
        "Alder,Leeds,$1.50 / Birch,York,$2.00",
        "Alder,Leeds,2024-01-05 / Birch,York,2024-02-11",
        "Alder,Leeds,1998 / Birch,York,2004",
        "Rent,1950,2000 / Power,70,65",
        "INV-7,Leeds / INV-12,York",
        "Ada,ada@a.example / Bo,bo@b.example",
        "Customer:,Alder / Town:,Leeds",
        "Customer,Alder / Due,2024-01-05 / Total,900 / Town,Leeds",
        "Alder / Birch / Cedar",
    ],
)
def test_a_first_row_of_data_names_nothing(drawn):
    assert sheet(drawn) == drawn.replace(",", " | ").split(" / ")


@pytest.mark.parametrize(
    "header",
    [
        "Shop^2,Plan>2,Actual>2 / Q1,Q2,Q1,Q2",
        ",Plan>2,Actual>2 / Shop,Q1,Q2,Q1,Q2",
        "Shop,Plan,,Actual, / ,Q1,Q2,Q1,Q2",
        ",Plan,,Actual, / Shop,Q1,Q2,Q1,Q2",
        "Shop,Plan,Plan,Actual,Actual / ,Q1,Q2,Q1,Q2",
        ",Plan,Plan,Actual,Actual / Shop,Q1,Q2,Q1,Q2",
        "Sales>5 / Shop^2,Plan>2,Actual>2 / Q1,Q2,Q1,Q2",
    ],
)
@pytest.mark.parametrize("read", [sheet, in_document, lambda drawn: in_document(drawn, 1)])
def test_a_header_in_two_rows_is_read_downwards(header, read):
    row = "Shop: Quay | Plan Q1: 5 | Plan Q2: 7 | Actual Q1: 6 | Actual Q2: 9"
    assert read(f"{header} / Quay,5,7,6,9") == ["Sales"] * header.startswith("Sales") + [row]


def test_ranges_and_wrapped_words_are_names_too():
    assert sheet(",Men,,Women, / ,0-17,18+,0-17,18+ / York,5,7,6,9") == [
        "York | Men 0-17: 5 | Men 18+: 7 | Women 0-17: 6 | Women 18+: 9"
    ]
    assert sheet(",Total,Unit / ,Cost,Cost / Ada,5,7") == ["Ada | Total Cost: 5 | Unit Cost: 7"]


def test_a_header_may_have_three_rows():
    drawn = "Shop^3,2024>4 / Plan>2,Actual>2 / Q1,Q2,Q1,Q2 / Quay,5,7,6,9"
    assert sheet(drawn)[0].endswith("| 2024 Actual Q1: 6 | 2024 Actual Q2: 9")


def test_a_merged_cell_belongs_to_each_row_and_column_that_it_covers():
    drawn = "Area,Depot,Day,Night / North^2,Ashby,shut>2 / Brill,4,4 / Total>2,4,4"
    assert in_document(drawn, 1) == [
        "Area: North | Depot: Ashby | Day: shut | Night: shut",
        "Area: North | Depot: Brill | Day: 4 | Night: 4",
        "Area: Total | Day: 4 | Night: 4",
    ]


def test_a_merged_cell_is_not_doubled_where_no_name_tells_its_places_apart():
    assert in_document("Owner,Ada>2 / Budget>2,900") == ["Owner | Ada", "Budget | 900"]
    assert in_document("Who,Note>2 / Ada^2,late^2>2 / ", 1) == ["Who: Ada | Note: late"]


def test_signs_in_cells_of_their_own_join_their_figures():
    drawn = ",2024>2,,2023>2, / Sales,$,410,,$,(38,) / Wages,,205,,190>2,"
    assert in_document(drawn) == [
        "Sales | 2024: $410 | 2023: $(38)",
        "Wages | 2024: 205 | 2023: 190",
    ]
    assert sheet("Item,In,Fee / Oar,$,4") == ["Item: Oar | In: $ | Fee: 4"]


def test_tables_side_by_side_are_read_in_turn():
    assert sheet("Port>5 / Fees,,,Piers / Name,Fee,,Pier,Depth / Ada,1,,East,9 / Bo,2") == [
        *("Port", "Fees", "Name: Ada | Fee: 1", "Name: Bo | Fee: 2"),
        *("Piers", "Pier: East | Depth: 9"),
    ]


def test_a_blank_column_within_a_table_does_not_part_it():
    assert sheet("Name,Town,,In,Out / Ada,York,,1,2") == ["Name: Ada | Town: York | In: 1 | Out: 2"]


@pytest.mark.parametrize(
    ("drawn", "marked", "last"),
    [
        ("Name,Fee / Ada,1 /  / Pier,Keeper / East,Bo", (), "Pier: East | Keeper: Bo"),
        ("Name,Fee / Ada,1 / Piers / Pier,Depth / East,9", (), "Pier: East | Depth: 9"),
        ("Name,Town / Ada,York /  / Pier,Depth / East,9", (), "Pier: East | Depth: 9"),
        ("Name,Town / Ada,York /  / Pier,Use / East,Fish", (0, 3), "Pier: East | Use: Fish"),
        ("Name,Town / Ada,York /  / Bo,Hull / Cy,Ely", (0,), "Name: Cy | Town: Ely"),
        ("Name,Fee / Ada,1 /  / Fees leave out tax", (), "Fees leave out tax"),
    ],
)
def test_a_table_beneath_another_has_its_own_header(drawn, marked, last):
    assert sheet(drawn, marked)[-1] == last


def test_vast_spans_are_cut_to_the_table_or_refused(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_CHARACTERS", 10**5)
    assert in_document("a^999999999>999999999 / b") == ["a", "a | b"]
    with pytest.raises(InvalidInput, match="over the limit"):
        add_grid(Draft(), [[Cell("a", 10**6, 1000)]] * 10**4)


SPANS = st.sampled_from([1, 1, 1, 1, 2, 3])
TEXTS = st.sampled_from(["", "", "w{}x", "w{}x", "7{}7", "$", "20{}"])


@given(st.lists(st.lists(st.tuples(TEXTS, SPANS), max_size=6), max_size=8), st.integers(0, 3))
def test_no_cell_is_lost_however_a_table_is_laid_out(drawn, header_rows):
    rows = [
        [Cell(text.format(f"{down}{at}"), 1, span) for at, (text, span) in enumerate(row)]
        for down, row in enumerate(drawn)
    ]
    draft = Draft()
    add_grid(draft, rows, header_rows=header_rows)
    text = draft.document().text
    assert [cell.text for row in rows for cell in row if cell.text not in text] == []


@pytest.mark.parametrize(
    "drawn",
    [
        "Ada Moss,Engineer,Leeds / Ben Okoro,Designer,York / Cara Diaz,Driver,Hull",
        "Company,Alder Ltd / Founded,1998 / Staff,42 / City,Leeds",
    ],
)
def test_a_list_of_people_or_of_facts_has_no_header(drawn):
    assert sheet(drawn) == drawn.replace(",", " | ").split(" / ")


def test_two_columns_in_a_document_have_a_header_if_it_stands_over_figures_only():
    assert in_document("City,Rate / Ely,£80 / York,£95 / Hull,£70")[-1] == "City: Hull | Rate: £70"
    assert in_document("Tenant,Ada / Rent,£80 / Rooms,3 / Town,Ely")[-1] == "Town | Ely"
