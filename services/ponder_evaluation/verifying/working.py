"""Checks an answer from a table: its figures are computed again, and its cells are looked up."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

from ponder.text import words
from ponder.v1 import evidence_pb2 as pb
from ponder.v1.answer_pb2 import Answer
from ponder.v1.evaluation_pb2 import VerifyRequest, VerifyResponse

_COMPUTED: dict[int, Callable[[Sequence[float]], float]] = {
    pb.AGGREGATE_COUNT: len,
    pb.AGGREGATE_DISTINCT: lambda operands: len(set(operands)),
    pb.AGGREGATE_SUM: math.fsum,
    pb.AGGREGATE_MEAN: lambda operands: math.fsum(operands) / len(operands),
    pb.AGGREGATE_LEAST: min,
    pb.AGGREGATE_MOST: max,
    pb.AGGREGATE_SPREAD: lambda operands: max(operands) - min(operands),
}
_COUNTS = (pb.AGGREGATE_COUNT, pb.AGGREGATE_DISTINCT)
# Not a date or a time, which is no multiple of its value.
_PLAIN_NUMBER = re.compile(r"(-?)[^\d-]*([\d,]+(?:\.(\d+))?)[^\d]*\d?")


def verify_working(request: VerifyRequest) -> VerifyResponse:
    response = VerifyResponse(answer=request.answer)
    answer, figures = response.answer, request.figures
    problems = [*filter(None, map(_wrong_with, figures)), *_strays(answer, figures)]
    rows = {citation.number for citation in answer.citations if citation.HasField("row")}
    for section in answer.sections:
        if problems and rows.intersection(section.citations):
            section.problem = problems[0]
        if rows.issuperset(section.citations):
            section.supported = not section.problem
    if count := sum(len(figure.operands) for figure in figures):
        outcome = problems[0] if problems else "it agrees"
        said = f"I computed it again from {count:,} values, and {outcome}."
        response.thinking.add(service="evaluation", text=said)
    return response


def _wrong_with(figure: pb.Figure) -> str | None:
    if figure.aggregate not in _COMPUTED or not (figure.operands or figure.aggregate in _COUNTS):
        return "there is nothing to compute it from"
    value = _COMPUTED[figure.aggregate](figure.operands)
    written = _PLAIN_NUMBER.fullmatch(figure.said)
    if written and ":" not in figure.said:
        said, decimals = float(written[1] + written[2].replace(",", "")), len(written[3] or "")
        if not math.isclose(said, value, rel_tol=1e-9, abs_tol=0.51 * 10**-decimals):
            return f"its rows give {value:,.{decimals}f}, not {figure.said}"
    agrees = math.isclose(value, figure.value, rel_tol=1e-9, abs_tol=1e-6)
    return None if agrees else f"its rows give {value:,g}, not {figure.value:,g}"


def _strays(answer: Answer, figures: Sequence[pb.Figure]) -> Iterator[str]:
    """A group's cells are computed. Any other row's must be in the rows that it cites."""
    computed = {figure.said for figure in figures}
    quotes = {citation.number: citation.quote for citation in answer.citations}
    for row in (row for row in answer.working.rows if computed.isdisjoint(row.cells[1:2])):
        known = set(words(" ".join(quotes.get(number, "") for number in row.citations)))
        for cell in (cell for cell in row.cells if not known.issuperset(words(cell))):
            yield f"its row does not have “{cell[:60]}”"
