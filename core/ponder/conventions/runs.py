"""Readings of a run's record that services, exports and commands must agree on."""

from ponder.errors import PonderError, error_with_code
from ponder.v1.answer_pb2 import Answer, AnswerSection
from ponder.v1.events_pb2 import Event
from ponder.v1.plan_pb2 import STRATEGY_HOP, STRATEGY_PIVOT, STRATEGY_RELAX, STRATEGY_REWRITE
from ponder.v1.retrieval_pb2 import Job
from ponder.v1.runs_pb2 import Failure, Iteration, Run, RunStatus

UNFINISHED = (RunStatus.RUN_STATUS_QUEUED, RunStatus.RUN_STATUS_RUNNING)
REFINEMENTS = (STRATEGY_RELAX, STRATEGY_REWRITE, STRATEGY_PIVOT)
# What stands in place of a text whose words came from a document that is gone.
ERASED_TEXT, HIDDEN_TEXT = "(erased)", "(hidden)"


def doubted_sections(answer: Answer) -> list[AnswerSection]:
    """Those that failed their check, and those that cite and were never checked."""
    return [s for s in answer.sections if s.problem or (s.citations and not s.supported)]


def searches_of(run: Run) -> list[Iteration]:
    """Those with words to show. A hop's query is only what is left of the question."""
    return [
        each
        for each in run.iterations
        if each.strategy != STRATEGY_HOP and each.query not in (ERASED_TEXT, HIDDEN_TEXT)
    ]


def as_failure(error: PonderError) -> Failure:
    return Failure(code=error.code, message=str(error), retryable=error.retryable)


def raise_if_failed(record: Run | Job | Event) -> None:
    if record.HasField("error"):
        raise error_with_code(record.error.code, record.error.message)
