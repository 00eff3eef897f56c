"""Reads values separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import MAX_CHARACTERS
from ponder_retrieval.reading.tables import Grid, add_sheet

csv.field_size_limit(MAX_CHARACTERS)


def read(content: bytes) -> Document:
    text = decode(content)
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint.
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = max("\t;,|", key=lambda mark: _regularity(text[: 2**16], mark))
    draft, grid = Draft(), Grid()
    for down, row in enumerate(_rows(text, delimiter)):
        grid.put_row(down, row)
    add_sheet(draft, grid)
    return draft.document()


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows it cuts to one width. `csv.Sniffer` is misled by titles and decimal commas."""
    widths = Counter(len(row) for row in islice(_rows(sample, delimiter), 100) if len(row) > 1)
    return max(widths.values(), default=0)
