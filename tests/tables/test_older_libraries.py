"""The tables in a library of 0.1.0 are typed when it is read again."""

import sqlite3
from contextlib import closing

from ponder.v1.documents_pb2 import Document
from ponder.v1.tables_pb2 import COLUMN_KIND_NUMBER, ReadRowsRequest
from tests.released import sample
from tests.retrieval.test_rereading import finished

# By id: its file if that was kept, and its text. Neither has a layout, or blocks.
HELD = {
    "piers.csv": (
        b"Pier,Fee\nEast,4\nWest,6\n",
        "| Pier: East | Fee: 4 |\n| Pier: West | Fee: 6 |",
    ),
    "piers.md": (None, "| Pier | Fee |\n| --- | --- |\n| East | 4 |\n| West | 6 |"),
}


def add_to_the_catalogue(data):
    with closing(sqlite3.connect(data / sample.EMBEDDED["catalogue"])) as catalogue, catalogue:
        for name, (file, text) in HELD.items():
            key = "acme", "default", name
            record = Document(id=name, collection="default", source=name, source_type=1)
            halves = record.SerializeToString(), Document(text=text).SerializeToString()
            sql = "INSERT INTO documents VALUES (?, ?, ?, 'v1', ?, ?, ?)"
            catalogue.execute(sql, (*key, *halves, file and name))
            catalogue.execute(
                "UPDATE collections SET documents = documents + 1 WHERE name = 'default'"
            )
            if file:
                catalogue.execute("INSERT INTO originals VALUES (NULL, ?, ?, ?, ?)", (*key, file))


async def test_a_csv_and_a_markdown_table_gain_their_columns(opened, tmp_path):
    sample.restore_embedded(sample.HERE / "0.1.0", tmp_path)
    add_to_the_catalogue(tmp_path)
    async with opened() as library:
        await finished(library)
        for name, (_, text) in HELD.items():
            request = ReadRowsRequest(document_id=name, at=text.index("West"))
            reply = await library.ask("ReadRows", request)
            assert [row.cells for row in reply.rows] == [["East", "4"], ["West", "6"]]
            fee = reply.table.columns[1]
            assert (fee.name, fee.kind, fee.most) == ("Fee", COLUMN_KIND_NUMBER, 6)
