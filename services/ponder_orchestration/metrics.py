"""The measures of analytics, counted for Prometheus as runs end here, over all organisations."""

from prometheus_client import Counter, Histogram

from ponder.codec import word_for
from ponder.telemetry.metrics import SECONDS
from ponder.v1.plan_pb2 import Intent
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder_orchestration.runs.measures import measures_of


def _histogram(name: str, description: str, buckets: tuple[float, ...]) -> Histogram:
    return Histogram(f"ponder_run_{name}", description, ["intent"], buckets=buckets)


_ONE_TO_FIVE = (1, 2, 3, 4, 5)
_RUNS = Counter("ponder_runs", "Runs that have ended.", ["intent", "status"])
_DECOMPOSITION = _histogram("decomposition_seconds", "The time to plan a run.", SECONDS)
_LATENCY = _histogram("latency_seconds", "The time that a completed run took.", SECONDS)
_ROUNDS = _histogram("rounds", "A run's rounds of search.", _ONE_TO_FIVE)
_CONFIDENCE = _histogram("confidence", "A run's confidence.", (0.3, 0.6, 0.75, 0.9, 1))
_REFINED = _histogram("refined", "1 if a run relaxed, rewrote or pivoted a search, else 0.", (0,))
_SUCCEEDED = _histogram("succeeded", "1 if a run answered, 0 if it did not or it failed.", (0,))
_RATING = _histogram("rating", "Ratings, as they are given.", _ONE_TO_FIVE)


def count_ending(run: Run) -> None:
    intent, measures = _intent_of(run), measures_of(run)
    _RUNS.labels(intent, word_for(RunStatus, run.status)).inc()
    for histogram, value in (
        (_DECOMPOSITION, measures.plan_ms and measures.plan_ms / 1000),
        (_LATENCY, measures.latency_ms and measures.latency_ms / 1000),
        (_ROUNDS, measures.rounds),
        (_CONFIDENCE, measures.confidence),
        (_REFINED, measures.refined),
        (_SUCCEEDED, measures.succeeded),
    ):
        if value is not None:
            histogram.labels(intent).observe(value)


def count_rating(run: Run, rating: int) -> None:
    _RATING.labels(_intent_of(run)).observe(rating)


def _intent_of(run: Run) -> str:
    return word_for(Intent, run.plan.intent) or "none"
