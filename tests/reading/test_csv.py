import pytest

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
