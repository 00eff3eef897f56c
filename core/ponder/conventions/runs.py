"""Readings of a run's record that services, exports and commands must agree on."""

from ponder.errors import error_with_code
from ponder.v1.answer_pb2 import Answer, AnswerSection
from ponder.v1.events_pb2 import Event
from ponder.v1.plan_pb2 import STRATEGY_HOP
from ponder.v1.retrieval_pb2 import Job
from ponder.v1.runs_pb2 import Iteration, Run, RunStatus

UNFINISHED = (RunStatus.RUN_STATUS_QUEUED, RunStatus.RUN_STATUS_RUNNING)


def doubted_sections(answer: Answer) -> list[AnswerSection]:
    """Those that failed their check, and those that cite and were never checked."""
    return [s for s in answer.sections if s.problem or (s.citations and not s.supported)]


def searches_of(run: Run) -> list[Iteration]:
    """Without its hops, whose query is only what is left of the question."""
    return [iteration for iteration in run.iterations if iteration.strategy != STRATEGY_HOP]


def raise_if_failed(record: Run | Job | Event) -> None:
    if record.HasField("error"):
        raise error_with_code(record.error.code, record.error.message)
