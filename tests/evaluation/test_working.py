"""An answer from a table is computed again, and its cells are looked up."""

import pytest

from ponder.v1.answer_pb2 import Answer
from ponder.v1.evaluation_pb2 import VerifyRequest
from ponder.v1.evidence_pb2 import AGGREGATE_COUNT, AGGREGATE_MEAN, AGGREGATE_SUM, Figure
from ponder_evaluation.verifying.working import verify_working


def checked(aggregate, value, said, cell="Legal"):
    answer = Answer(text=f"**{said}** [1]")
    answer.sections.add(end=len(answer.text), citations=[1])
    answer.citations.add(number=1, row=2, quote="Team: Legal | Budget: $1,000.50")
    answer.working.rows.add(cells=[cell, "$1,000.50"], citations=[1])
    figure = Figure(aggregate=aggregate, operands=[1000.5, 200, 0.25], value=value, said=said)
    [section] = verify_working(VerifyRequest(answer=answer, figures=[figure])).answer.sections
    return section.supported, section.problem


@pytest.mark.parametrize(
    "figure",
    [
        (AGGREGATE_SUM, 1200.75, "$1,200.75"),
        (AGGREGATE_MEAN, 400.25, "400"),
        (AGGREGATE_COUNT, 3, "3"),
    ],
)
def test_a_right_figure_is_supported(figure):
    assert checked(*figure) == (True, "")


@pytest.mark.parametrize(("value", "said"), [(1300.75, "$1,300.75"), (1200.75, "$1,300.75")])
def test_one_that_is_computed_or_written_wrongly_is_not(value, said):
    assert checked(AGGREGATE_SUM, value, said) == (False, "its rows give 1,200.75, not $1,300.75")


def test_a_cell_must_be_in_the_row_that_it_cites():
    assert checked(AGGREGATE_COUNT, 3, "3", "Design") == (False, "its row does not have “Design”")
