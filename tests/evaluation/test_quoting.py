from ponder.v1.documents_pb2 import Passage
from ponder_evaluation.concluding.quoting import units_of

TABLE = """Set these first.

| Name | Meaning |
| --- | --- |
| `PORT` | Where it listens. It must be free. |
| `HOST` | |

Then start it."""


def test_a_table_is_quoted_by_whole_rows_without_its_heading():
    assert [unit.text for unit in units_of(Passage(text=TABLE))] == [
        "Set these first.",
        "| `PORT` | Where it listens. It must be free. |",
        "| `HOST` | |",
        "Then start it.",
    ]
