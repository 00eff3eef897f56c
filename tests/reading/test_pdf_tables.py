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
