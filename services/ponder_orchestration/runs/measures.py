"""What analytics averages of one run. The store keeps each in a column, so that it loads no run."""

from typing import NamedTuple

from ponder.v1.answer_pb2 import VERDICT_ANSWERED
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_FAILED, Run
from ponder.v1.search_pb2 import STOP_REASON_SUFFICIENT


class Measures(NamedTuple):
    """None where the run has no part in a figure. `Figures` in analytics.proto says when."""

    plan_ms: int | None
    rounds: int | None
    confidence: float | None
    latency_ms: int | None
    refined: bool | None
    succeeded: bool | None
    rating: int | None


def measures_of(run: Run) -> Measures:
    timings, summary = run.search.timings, run.search.agentic
    completed = run.status == RUN_STATUS_COMPLETED
    looped = completed and run.search.HasField("agentic")
    return Measures(
        plan_ms=timings.plan_ms if timings.HasField("plan_ms") else None,
        rounds=summary.iterations if looped else None,
        confidence=summary.confidence if looped and summary.HasField("confidence") else None,
        latency_ms=timings.total_ms if completed else None,
        refined=run.search.metadata.refinements > 0 if looped else None,
        succeeded=_succeeded(run),
        rating=run.feedback.rating or (run.reviews[-1].feedback.rating if run.reviews else None),
    )


def _succeeded(run: Run) -> bool | None:
    if run.status != RUN_STATUS_COMPLETED:
        return False if run.status == RUN_STATUS_FAILED else None
    if run.HasField("answer"):
        return run.answer.verdict == VERDICT_ANSWERED
    return run.search.agentic.stop_reason == STOP_REASON_SUFFICIENT
