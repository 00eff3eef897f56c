import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder_retrieval.reading.pdf import read
from tests.support.papers import drawn, made_up_sentences, put, typeset

STROKES = ["1pt", "none", "(x, y) => if y < 2 { (top: 1pt) }", "(x, y) => (y: 1pt)"]
WORK = "Dredging of the channel and the turning basin, with removal of spoil"


def table(rows, options):
    cells = ", ".join(f"[{cell}]" for row in rows for cell in row)
    return typeset(f"Before.\n\n#table({options}, {cells})\n\nAfter.")


def named(header, *rows):
    pairs = (zip(header, row, strict=True) for row in rows)
    return [f"| {' | '.join(f'{name}: {cell}' for name, cell in row)} |" for row in pairs]


def rows_in(content):
    return re.findall(r"^\| .* \|$", read(content).text, re.MULTILINE)


@pytest.mark.parametrize("align", ["top", "horizon"])
@pytest.mark.parametrize("stroke", STROKES)
def test_a_wrapped_cell_stays_in_its_row(stroke, align):
    rows = [("Site", "Work", "Cost"), ("Pier A", WORK, 370), ("Pier B", "Paint", 74)]
    rows += [("North quay", WORK, "1,110")]
    content = table(rows, f"columns: (3cm, 5cm, 2cm), stroke: {stroke}, align: {align}")
    assert read(content).text == "\n\n".join(["Before.", "\n".join(named(*rows)), "After."])


def test_merged_cells_are_said_for_each_row_and_column_that_they_cover():
    source = """#table(columns: 4,
      table.cell(rowspan: 2)[*Region*], table.cell(rowspan: 2)[*Depot*],
      table.cell(colspan: 2)[*Actual*], [*Q1*], [*Q2*],
      table.cell(rowspan: 2)[North], [Brill], [120], [142], [Cray], [80], [91])"""
    assert rows_in(typeset(source)) == named(
        ("Region", "Depot", "Actual Q1", "Actual Q2"),
        ("North", "Brill", 120, 142),
        ("North", "Cray", 80, 91),
    )


@pytest.mark.parametrize("repeated", ["true", "false"])
@pytest.mark.parametrize("stroke", STROKES[:2])
def test_a_table_keeps_its_header_over_pages(stroke, repeated):
    rows = [(f"Pier {n}", "Leeds", n * 37) for n in range(1, 23)]
    cells = ", ".join(f"[{cell}]" for row in rows for cell in row)
    source = f"""#set page(height: 8cm, numbering: "1")
      #table(columns: (1fr,) * 3, stroke: {stroke},
        table.header(repeat: {repeated})[Site][Town][Cost], {cells})"""
    assert rows_in(typeset(source)) == named(("Site", "Town", "Cost"), *rows)
    assert len({part.page for part in read(typeset(source)).outline.parts}) == 3


def test_a_number_that_all_but_touches_the_next_column_stays_in_its_own():
    rows = [("Depot", "Units", "Town"), ("Brill", "1200", "York"), ("Cray", "3450", "Hull")]
    page = "".join(
        put(72, 700 - 14 * n, depot) + put(200, 700 - 14 * n, units) + put(231, 700 - 14 * n, town)
        for n, (depot, units, town) in enumerate(rows)
    )
    assert rows_in(drawn(page)) == named(*rows)


def test_a_right_to_left_table_begins_at_the_right():
    rows = [("שם", "עיר", "מחיר"), ("דנה", "חיפה", "120"), ("יוסי", "אילת", "95")]
    page = "".join(
        put(400 - 100 * across, 700 - 16 * down, cell if cell.isascii() else cell[::-1])
        for down, row in enumerate(rows)
        for across, cell in enumerate(row)
    )
    assert rows_in(drawn(page)) == named(*rows)


@pytest.mark.parametrize(
    "source",
    [
        "#grid(columns: (1fr, 1fr), gutter: 1cm, [{0}], [{0}])",
        "#set par(justify: true)\n#block(width: 3.3cm)[{0}]",
        '#set heading(numbering: "1")\n#outline()\n= Tides\n= Fog\n#pagebreak()\n= Ferries',
        "#set enum(body-indent: 1cm)\n+ Drain the tank\n+ Swap the filter\n+ Refill it",
        '#set math.equation(numbering: "(1)")\n$ a = b + c $ $ x = y^2 $ $ u = sin v $',
        "$ mat(a, b, c; d, e, f; g, h, i; column-gap: #1cm) $",
        "$ mat(R sin u, R cos v, 0; R cos u, R sin v, 1; 0, R cos u, 1; column-gap: #1cm) $",
    ],
)
def test_prose_contents_lists_and_equations_are_no_tables(source):
    assert not read(typeset(source.format(" ".join(made_up_sentences(4))))).outline.tables


NAMES = st.sampled_from(["Brill", "Cray", "Dent Works", "North Quay", "Ek and Sons"])
FIGURES = st.sampled_from(["7", "120", "1,250.75", "7.5%", "£96", "3.2"])


@settings(max_examples=25)
@given(
    st.lists(st.tuples(NAMES, FIGURES, NAMES, FIGURES), min_size=2, max_size=6),
    st.integers(3, 4),
    st.sampled_from(STROKES),
    st.sampled_from(["left", "center", "right"]),
)
def test_any_table_comes_back_row_by_row(body, width, stroke, align):
    rows = [row[:width] for row in [("Depot", "Cost", "Firm", "Share"), *body]]
    content = table(rows, f"columns: (3cm,) * {width}, stroke: {stroke}, align: {align}")
    assert rows_in(content) == named(*rows)


@settings(max_examples=60)
@given(
    st.dictionaries(st.tuples(st.integers(0, 4), st.integers(0, 7)), st.booleans(), min_size=1),
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 7), st.integers(1, 4), st.integers(1, 4))),
)
def test_no_arrangement_of_words_and_boxes_loses_a_word(places, boxes):
    words = {
        (x, y): f"{x + 1}.{y}5" if figure else f"Word{x}x{y}" for (x, y), figure in places.items()
    }
    page = "".join(put(75 + 80 * x, 406 + 20 * y, word) for (x, y), word in words.items())
    page += "".join(
        f"{70 + 80 * x} {400 + 20 * y} {80 * w} {20 * h} re S\n" for x, y, w, h in boxes
    )
    assert set(re.findall(r"[\w.]+", read(drawn(page)).text)) == set(words.values())


def test_an_invoices_items_are_a_table_apart_from_its_addresses():
    rows = [("Item", "Qty", "Price", "Amount"), ("Oak", 12, 34, 408), ("Posts", 8, 12, 96)]
    cells = ", ".join(f"[{cell}]" for row in rows for cell in row)
    document = read(
        typeset(rf"""#grid(columns: (1fr, 1fr),
          [Acme Ltd \ Quay Road \ Leeds], [Bo Ek \ Mill Lane \ York])
        #table(columns: (1fr, 2cm, 2cm, 2cm), stroke: none, {cells})""")
    )
    assert document.text.split("\n\n") == [
        *("Acme Ltd Quay Road Leeds", "Bo Ek Mill Lane York", "\n".join(named(*rows)))
    ]


def set_out(rows, top=700, bold=()):
    return "".join(
        put(72 + 120 * across, top - 24 * down, str(cell), "Bold" if down in bold else "Plain")
        for down, row in enumerate(rows)
        for across, cell in enumerate(row)
        if cell
    )


@pytest.mark.parametrize("between", [[], [("Contacts are listed below.",)]])
def test_a_table_does_not_take_in_the_next(between):
    rates = [("City", "Rate"), ("London", "£180"), ("Paris", "£165")]
    owners = [("Topic", "Owner"), ("Payroll", "Ada"), ("Travel", "Ben")]
    page = set_out([*rates, *between, *owners], bold=(0, 3 + len(between)))
    assert rows_in(drawn(page)) == named(*rates) + named(*owners)


@pytest.mark.parametrize("left_over", [1, 2])
def test_the_last_rows_of_a_table_keep_its_header_on_the_next_page(left_over):
    rows = [("Name", "Role", "Town"), ("Ada", "Pilot", "Ely"), ("Ben", "Cook", "York")]
    rows += [("Cara", "Mate", "Hull"), ("Dev", "Clerk", "Bath")]
    pages = set_out(rows[:-left_over], top=150), set_out(rows[-left_over:])
    assert rows_in(drawn(*pages)) == named(*rows)


def test_a_header_over_a_row_with_a_blank_cell_is_no_running_head():
    header = ("Payee", "Out", "In", "Balance")
    page = set_out([header, ("Grocer", 12, "", 88), ("Salary", "", 50, 138)], bold=[0])
    assert rows_in(drawn(page, page)) == 2 * [
        *("| Payee: Grocer | Out: 12 | Balance: 88 |", "| Payee: Salary | In: 50 | Balance: 138 |")
    ]


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (
            "[*Name*], [Ada], [*Make*], [Jeep], [*Town*], [Ely], [*Trim*], [Grey]",
            "Town | Ely | Trim | Grey",
        ),
        (
            "[Surname Moss], wide[Forename Ada], [Age 41], wide[Street Quay], wide[Town Ely]",
            "Street Quay | Town Ely",
        ),
        (
            "wide[*Name*], wide[*Trade*], wide[Ada], wide[Pilot], wide[*Town*], wide[*Land*],"
            "wide[Ely], wide[Wales], wide[*Bank*], wide[*Branch*], wide[Alder], wide[York]",
            "Alder | York",
        ),
    ],
)
def test_the_first_row_of_a_form_is_no_header(cells, last):
    source = f"#let wide = table.cell.with(colspan: 2)\n#table(columns: (3cm,) * 4, {cells})"
    assert rows_in(typeset(source))[-1] == f"| {last} |"


def test_a_frame_around_a_table_is_not_its_grid():
    rows = [("Work", "Hours", "Rate", "Cost"), *((f"Pier {n}", n, 40, 40 * n) for n in range(1, 7))]
    frame = "60 500 500 260 re S 60 500 120 220 re S 60 720 500 40 re S\n"
    assert rows_in(drawn(frame + put(72, 745, "Estimate") + set_out(rows))) == named(*rows)


def test_a_struck_word_leaves_no_gap_for_a_column():
    source = """#table(columns: 3, stroke: none, [Plot], [Depth], [Lead],
      [North field], [10], [4.2], [South field], [25], [1.9])
      The fee is #strike[five hundred] 750 pounds."""
    assert read(typeset(source)).text.endswith("Lead: 1.9 |\n\nThe fee is 750 pounds.")


def test_a_shaded_first_row_is_the_header():
    rows = [("Term", "Meaning"), ("Berth", "A mooring"), ("Beam", "Width"), ("Keel", "Spine")]
    assert rows_in(table(rows, "columns: 2, fill: (x, y) => if y == 0 { silver }")) == named(*rows)
    striped = table(rows, "columns: 2, fill: (x, y) => if calc.even(y) { silver }")
    assert rows_in(striped)[-1] == "| Keel | Spine |"
