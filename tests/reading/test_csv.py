import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder_retrieval.reading import read_file


@pytest.mark.parametrize(
    "content",
    [
        'Name,Fee\nAda,"1,5"\nBo,2\n',
        "Name;Fee\r\n\r\nAda;1,5\r\n;\r\nBo;2",
        "Name\tFee\nAda\t1,5\nBo\t2\n",
        "sep=|\nName|Fee\nAda|1,5\nBo|2\n",
        "Fees, by member;\n\nName;Fee\nAda;1,5\nBo;2\n",
    ],
)
def test_rows_keep_their_headers_however_they_were_saved(content):
    [document] = read_file("a.csv", content.encode())
    rows = "| Name: Ada | Fee: 1,5 |\n| Name: Bo | Fee: 2 |"
    assert document.text.removeprefix("Fees, by member\n\n") == rows


def test_a_table_that_grows_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_CHARACTERS", 1000)
    [outcome] = read_file("a.csv", b"x" * 100 + b",y\n" + b"a,b\n" * 100)
    assert "over the limit of 1,000 characters" in outcome.error


@pytest.mark.parametrize(
    ("content", "last_row"),
    [
        ("Name,Fee\nAda,1\n\nPiers\nPier,Depth\nEast,9", "| Pier: East | Depth: 9 |"),
        ("Name,Fee\nAda,1\n\nBo,n/a\nCy,9", "| Name: Cy | Fee: 9 |"),
        ("Name,Fee\nAda,1\n\nBo,12 a month\nCy,9", "| Name: Cy | Fee: 9 |"),
        ("Who,,In,,Out\nA,B,C,D,E\nx,y,1,2,3", "| A: x | B: y | C: 1 | D: 2 | E: 3 |"),
    ],
)
def test_a_row_is_named_by_the_header_of_its_own_table(content, last_row):
    [document] = read_file("a.csv", content.encode())
    assert document.text.split("\n")[-1] == last_row


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize(
    ("first", "last", "read_as"),
    [
        ('"Urgent', "Fine", '"Urgent'),
        ('"Urgent', 'A 5" pipe', '"Urgent'),
        ('"Urgent', 'Pipe of 5"', '"Urgent'),
        ('"Big" Jim', "Fine", '"Big" Jim'),
        ('"A 5" pipe"', "Fine", 'A 5" pipe'),
        ('"Say \\"no\\""', "Fine", 'Say "no"'),
        ('"Two\nlines" ', "Fine", "Two lines"),
        ('="007"', "Fine", "007"),
    ],
)
def test_a_stray_quote_stays_in_its_cell(first, last, read_as, delimiter):
    rows = ["Id|Note|State", f"1|{first}|open", "2|Lamp|shut", f"3|{last}|open"]
    [document] = read_file("a.csv", "\n".join(rows).replace("|", delimiter).encode())
    assert document.text.split("\n") == [
        f"| Id: 1 | Note: {read_as} | State: open |",
        "| Id: 2 | Note: Lamp | State: shut |",
        f"| Id: 3 | Note: {last} | State: open |",
    ]


WORDS = st.lists(st.sampled_from(["oar", "é", '"', '5"', "a,", "b;", "\n"]), min_size=1).map(
    lambda words: f"x {' '.join(words)} x"
)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=2), st.sampled_from(",;\t"))
def test_whatever_is_written_as_csv_is_read_back(notes, delimiter):
    saved = io.StringIO()
    rows = [("Id", "In", "Out"), *((n, *pair) for n, pair in enumerate(notes))]
    csv.writer(saved, delimiter=delimiter).writerows(rows)
    [document] = read_file("a.csv", saved.getvalue().encode())
    assert document.text.split("\n") == [
        " ".join(f"| Id: {n} | In: {a} | Out: {b} |".split()) for n, a, b in rows[1:]
    ]


def test_amounts_that_run_on_by_chance_are_no_header():
    rows = (
        "Item,Plan,Plan,Actual,Actual\n,H1,H2,H1,H2\nTea,10,11,12,13\nJam,20,25,21,29\nOil,3,9,4,8"
    )
    [document] = read_file("a.csv", rows.encode())
    assert document.text.startswith("| Item: Tea | Plan H1: 10 | Plan H2: 11 |")
