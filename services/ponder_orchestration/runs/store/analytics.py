"""Analytics, as one query over the columns that hold each run's `Measures`."""

from collections.abc import Sequence
from datetime import tzinfo
from itertools import starmap

from ponder.codec import word_for
from ponder.v1.analytics_pb2 import Figures, GetAnalyticsResponse
from ponder.v1.plan_pb2 import Intent
from ponder_orchestration.runs.store.database import Database
from ponder_orchestration.runs.store.days import day_number_sql, day_numbered

_INTENT_NUMBERS = " ".join(f"WHEN '{word_for(Intent, n)}' THEN {n}" for n in Intent.values())
_GROUPINGS = {
    "overall": "CAST(0 AS integer)",
    "intent": f"CASE intent {_INTENT_NUMBERS} ELSE 0 END",
}
_ENDS = ("min", "max")
_MEASURES = "plan_ms, iterations, confidence, duration_ms, refined, succeeded, rating"


def _mean(column: str) -> str:
    return f"avg(CAST({column} AS double precision))"


# By field of Figures. SQL's aggregates pass over NULL, and give NULL where all are.
_AGGREGATES = {
    "count": "count(*)",
    "decomposition_ms": _mean("plan_ms"),
    "rounds": _mean("iterations"),
    "confidence": _mean("confidence"),
    "latency_ms": _mean("duration_ms"),
    "latency_p95_ms": "min(duration_ms) FILTER (WHERE latency_rank * 100 >= latency_count * 95)",
    "refinement_rate": _mean("refined"),
    "success_rate": _mean("succeeded"),
    "rating": _mean("rating"),
    "rating_count": "count(rating)",
}


async def aggregate(
    database: Database, organisation: str, condition: str, values: Sequence[object], zone: tzinfo
) -> GetAnalyticsResponse:
    # Apart, so that each is one step in an index.
    ends = [f"(SELECT {e}(created_us) FROM agentic_search_logs WHERE {condition})" for e in _ENDS]
    [(first, last)] = await database.read(
        organisation, f"SELECT {', '.join(ends)}", *values, *values
    )
    groupings = _GROUPINGS | {"day": day_number_sql(zone, first or 0, last or first or 0)}
    rows = await database.read(
        organisation,
        f"""WITH chosen AS (SELECT intent, created_us, {_MEASURES} FROM agentic_search_logs
                            WHERE status NOT IN ('queued', 'running') AND {condition})
            {" UNION ALL ".join(starmap(_grouped_by, groupings.items()))} ORDER BY bucket""",
        *values,
    )
    analytics = GetAnalyticsResponse(overall=Figures())
    for grouping, bucket, *aggregates in rows:
        figures = Figures(**dict(zip(_AGGREGATES, aggregates, strict=True)))
        if grouping == "intent":
            analytics.intents.add(intent=bucket, figures=figures)
        elif grouping == "day":
            analytics.days.add(day=str(day_numbered(bucket)), figures=figures)
        else:
            analytics.overall.CopyFrom(figures)
    return analytics


def _grouped_by(grouping: str, bucket: str) -> str:
    return f"""
        SELECT '{grouping}', bucket, {", ".join(_AGGREGATES.values())}
        FROM (SELECT *, {bucket} AS bucket,
                     row_number() OVER (alike ORDER BY duration_ms NULLS LAST) AS latency_rank,
                     count(duration_ms) OVER alike AS latency_count
              FROM chosen WINDOW alike AS (PARTITION BY {bucket})) AS ranked
        GROUP BY bucket"""
