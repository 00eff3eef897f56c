"""The rows that an answer was worked out from, as CSV in which no cell can run as a formula."""

import csv
import io
import re

from ponder.conventions.places import full_name_of, without_folders
from ponder.errors import FailedPrecondition
from ponder.v1.runs_pb2 import Run
from ponder_gateway.exports.report import check_exportable
from ponder_gateway.exports.tree import line

_NEGATIVE_NUMBER = re.compile(r"-(?:[.,]?[0-9])+(?:[eE][-+]?[0-9]+)?%?")
# Where commas are decimal marks, Excel starts a new cell at a semicolon, even between quotes.
# So does LibreOffice at a comma of the first cell, if it takes the byte order mark for letters.
_BEFORE_A_FORMULA = re.compile(
    r'(?:^|(?<=;))(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])|(?<=,)(?=[ "]*=)'
)


def render(run: Run) -> bytes:
    check_exportable(run)
    working = run.answer.working
    if not working.rows:
        raise FailedPrecondition(
            "Only an answer that shows rows of a table can be exported as csv, and this run has "
            "none. Export it as md, html or pdf."
        )
    places = {each.number: full_name_of(without_folders(each)) for each in run.answer.citations}
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_inert, [*working.columns, "Source"]))
    for row in working.rows:
        sources = "; ".join(places[number] for number in row.citations if number in places)
        writer.writerow(map(_inert, [*row.cells, sources]))
    return file.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def _inert(cell: str) -> str:
    words = line("td", cell).words  # It has no tab, return or other control character.
    return words if _NEGATIVE_NUMBER.fullmatch(words) else _BEFORE_A_FORMULA.sub("'", words)
