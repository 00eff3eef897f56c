"""Lays out what a query gave: the result, the operation in words, and the rows."""

import re
from collections.abc import Sequence

from ponder.text import heading_of
from ponder.v1.answer_pb2 import VERDICT_ANSWERED, VERDICT_INSUFFICIENT, Answer
from ponder.v1.documents_pb2 import IMPORTANCE_HIGH, IMPORTANCE_LOW, Importance
from ponder.v1.evidence_pb2 import Tabulation
from ponder.v1.tables_pb2 import Working
from ponder_orchestration.reasoning.markdown import literal
from ponder_orchestration.reasoning.writer import citation_of

_LONGEST_CELL = 300


def from_tables(tabulations: Sequence[Tabulation]) -> Answer:
    """The last gives the answer, and any before it found what that needed."""
    *earlier, last = tabulations
    answer = Answer(verdict=VERDICT_INSUFFICIENT if last.missing else VERDICT_ANSWERED)
    if last.missing:
        answer.missing.extend(last.missing)
        listed = "".join(f"\n- {literal(gap)}" for gap in last.missing)
        _add(answer, "I did not find the answer.")
        _add(answer, f"Not found:\n{listed}{_markers_of_the_rest(answer, last)}")
    else:
        if last.HasField("short_answer"):
            short, cited = literal(last.short_answer), [_cite(answer, last, 1)]
            answer.short_answer = last.short_answer
            if last.sure:
                _add(answer, f"**{short}** [{cited[0]}]", IMPORTANCE_HIGH, cited)
            else:
                _add(answer, f"The likeliest answer is “{short}”, but check it.")
        if all(each.HasField("confidence") for each in tabulations):
            answer.quality = min(each.confidence for each in tabulations)
        add_working(answer, last)
    for each in earlier:
        add_working(answer, each)
    return answer


def add_working(answer: Answer, found: Tabulation) -> None:
    """The answer's own `working` is the first that it is given."""
    working, first = Working(), found.rows[0]
    working.CopyFrom(found.working)
    for row in working.rows:
        row.citations[:] = [_cite(answer, found, place) for place in row.citations]
    place = literal(heading_of(first.title, first.section))
    lead = f"{found.part} is {found.short_answer}: " if found.part else ""
    operation = lead + working.operation
    if re.match("[a-z]+ ", operation):  # A name such as `unit_price` keeps its case.
        operation = operation[0].upper() + operation[1:]
    _add(answer, f"{literal(operation)} in *{place}*.{_markers_of_the_rest(answer, found)}")
    if working.rows:
        rule = [
            "---:" if at in found.numeric_columns else "---" for at in range(len(working.columns))
        ]
        lines = [_line(working.columns, []), f"| {' | '.join(rule)} | --- |"]
        lines += [_line(row.cells, row.citations) for row in working.rows]
        cited = list(dict.fromkeys(number for row in working.rows for number in row.citations))
        _add(answer, "\n".join(lines), IMPORTANCE_HIGH, cited)
    more = working.row_count - len(working.rows)
    notes = [*([f"And {more:,} more"] if more > 0 else []), *map(literal, found.notes)]
    if notes:
        _add(answer, ". ".join(notes) + ".")
    if not answer.HasField("working"):
        answer.working.CopyFrom(working)


def _markers_of_the_rest(answer: Answer, found: Tabulation) -> str:
    """For the rows that only stand for their tables."""
    shown = {place for row in found.working.rows for place in row.citations}
    rest = (place for place in range(1, len(found.rows) + 1) if place not in shown)
    return "".join(f" [{_cite(answer, found, place)}]" for place in rest)


def _line(cells: Sequence[str], citations: Sequence[int]) -> str:
    shown = (literal(cell[:_LONGEST_CELL] + "…" * bool(cell[_LONGEST_CELL:])) for cell in cells)
    return f"| {' | '.join(shown)} | {''.join(f'[{number}]' for number in citations)} |"


def _add(
    answer: Answer,
    text: str,
    importance: Importance.ValueType = IMPORTANCE_LOW,
    cited: Sequence[int] = (),
) -> None:
    if answer.sections:
        answer.text += "\n\n"
        answer.sections[-1].end = len(answer.text)
    start, answer.text = len(answer.text), answer.text + text
    answer.sections.add(start=start, end=len(answer.text), importance=importance, citations=cited)


def _cite(answer: Answer, found: Tabulation, place: int) -> int:
    row = found.rows[place - 1]
    for known in answer.citations:
        if known.passage_id == row.id:
            return known.number
    answer.citations.append(citation_of(row, 0, len(row.text), len(answer.citations) + 1))
    return len(answer.citations)
