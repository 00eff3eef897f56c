"""A long table of data is searched only in part, and is typed whole."""

import asyncio
import json

import pytest

from ponder_retrieval.library.chunking import Chunker
from ponder_retrieval.library.sheets import OpenSheets, SheetKey
from ponder_retrieval.reading import read_file
from ponder_retrieval.tables.building import tables_of
from ponder_retrieval.tables.sheet import Sheet
from tests.support.packages import read_one

DATA = "Pier,Fee\n" + "".join(f"P{n},{n}\n" for n in range(100, 200))
REMARK = "The berth was dredged in the spring, and has since been let to a firm that runs ferries."
PROSE = "Pier,Remark\n" + "".join(f'P{n},"{REMARK}"\n' for n in range(40))


@pytest.fixture(autouse=True)
def ten_rows_are_long(monkeypatch):
    line = "| Pier: P100 | Fee: 100 |\n"
    monkeypatch.setattr("ponder_retrieval.tables.coverage.SEARCHED_CHARACTERS", 10 * len(line))


def searched(document):
    chunks = Chunker(len, 250).chunks(document)
    return "\n".join(document.text[chunk.start : chunk.end] for chunk in chunks)


def test_only_its_first_rows_and_what_follows_it_are_searched():
    document = read_one("a.csv", f"{DATA}\nFees leave out tax".encode())
    assert searched(document).split("\n") == [
        *(f"| Pier: P{n} | Fee: {n} |" for n in range(100, 110)),
        "Fees leave out tax",
    ]
    assert document.warnings.values == [
        "Search covers its first 10 rows. Questions about the table cover them all."
    ]
    assert tables_of(document)[0].table.row_count == 100


def test_prose_is_searched_whole_even_among_the_rows_of_data():
    records = [{"pier": n, "log": [{"remark": REMARK}]} for n in range(40)]
    for name, text in [("a.csv", PROSE), ("a.json", json.dumps(records))]:
        document = read_one(name, text.encode())
        assert searched(document).count(REMARK) == 40 and not document.warnings.values


@pytest.mark.parametrize(
    ("limit", "most", "text", "error"),
    [
        ("limits.MAX_CHARACTERS", 1000, DATA, ""),
        ("limits.MAX_CHARACTERS", 2000, PROSE, "limit of 2,000 characters"),
        ("limits.MAX_CHARACTERS", 500, DATA, "or 2,000 with its rows of data"),
        ("limits.MAX_ROWS", 100, DATA, ""),
        ("limits.MAX_ROWS", 99, DATA, "limit of 99 rows"),
        ("limits.MAX_CELLS", 199, DATA, "or 199 cells"),
        ("checking.MAX_DOCUMENT_BYTES", 2000, DATA, "its rows are over the limit"),
    ],
    ids=lambda value: str(value)[:28],
)
def test_rows_of_data_have_limits_of_their_own(monkeypatch, limit, most, text, error):
    monkeypatch.setattr(f"ponder_retrieval.reading.{limit}", most)
    [read] = read_file("a.csv", text.encode())
    assert error in read.error if error else read.text


async def test_the_last_one_opened_stays_open_however_large():
    [kept], sheets, opened = tables_of(read_one("a.csv", DATA.encode())), OpenSheets(room=1), []

    async def get(name):
        async def opening():
            opened.append(name)
            return Sheet(*kept)

        return await sheets.get(SheetKey("acme", "default", name, "v1", 0, b""), opening)

    await asyncio.gather(get("a"), get("a"))
    for name in "abba":
        await get(name)
    assert opened == ["a", "b", "a"]
