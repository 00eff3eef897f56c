"""The embedded run store's analytics: one query over the columns of `Measures`."""

from collections.abc import Mapping
from datetime import date, timedelta

from ponder.sqlite import Database
from ponder.v1.analytics_pb2 import Figures, GetAnalyticsResponse
from ponder_orchestration.runs.measures import Measures

_EPOCH = date(1970, 1, 1)
_DAY_US = 24 * 3600 * 10**6
_GROUPINGS = {"overall": "0", "intent": "intent", "day": f"created_us / {_DAY_US}"}
# By field of Figures. SQL's aggregates pass over NULL, and give NULL where all are.
_AGGREGATES = {
    "count": "count(*)",
    "decomposition_ms": "avg(plan_ms)",
    "rounds": "avg(rounds)",
    "confidence": "avg(confidence)",
    "latency_ms": "avg(latency_ms)",
    "latency_p95_ms": "min(CASE WHEN latency_rank * 100 >= latency_count * 95 THEN latency_ms END)",
    "refinement_rate": "avg(refined)",
    "success_rate": "avg(succeeded)",
    "rating": "avg(rating)",
    "rating_count": "count(rating)",
}


async def aggregate(
    database: Database, conditions: Mapping[str, tuple[object, ...]]
) -> GetAnalyticsResponse:
    rows = await database.read(
        f"""WITH chosen AS (SELECT intent, created_us, {", ".join(Measures._fields)} FROM runs
                            WHERE ended = 1 AND {" AND ".join(conditions)})
            {" UNION ALL ".join(map(_grouped_by, _GROUPINGS))} ORDER BY bucket""",
        *(value for values in conditions.values() for value in values),
    )
    analytics = GetAnalyticsResponse(overall=Figures())
    for grouping, bucket, *aggregates in rows:
        figures = Figures(**dict(zip(_AGGREGATES, aggregates, strict=True)))
        if grouping == "intent":
            analytics.intents.add(intent=bucket, figures=figures)
        elif grouping == "day":
            analytics.days.add(day=str(_EPOCH + timedelta(days=bucket)), figures=figures)
        else:
            analytics.overall.CopyFrom(figures)
    return analytics


def _grouped_by(grouping: str) -> str:
    bucket = _GROUPINGS[grouping]
    return f"""
        SELECT '{grouping}', bucket, {", ".join(_AGGREGATES.values())}
        FROM (SELECT *, {bucket} AS bucket,
                     row_number() OVER (alike ORDER BY latency_ms NULLS LAST) AS latency_rank,
                     count(latency_ms) OVER alike AS latency_count
              FROM chosen WINDOW alike AS (PARTITION BY {bucket})) AS ranked
        GROUP BY bucket"""
