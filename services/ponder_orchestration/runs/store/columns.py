"""A run as a row of `agentic_search_logs`.

`run` is the proto. The other columns repeat what is searched by, averaged, or read with SQL.
"""

import json
from collections.abc import Iterable

from ponder.codec import Json, to_json, word_for
from ponder.v1.documents_pb2 import Importance, Passage
from ponder.v1.plan_pb2 import Intent
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder_orchestration.runs.gist import question_key
from ponder_orchestration.runs.measures import measures_of
from ponder_orchestration.runs.store.database import Batch


def changing_columns(run: Run) -> dict[str, object]:
    measures = measures_of(run)
    return {
        "status": word_for(RunStatus, run.status),
        "intent": word_for(Intent, run.plan.intent),
        "sub_queries": _array(map(to_json, run.search.agentic.sub_queries or run.plan.sub_queries)),
        "results": _array(map(_result, run.search.results)),
        "reasoning": run.search.agentic.reasoning,
        "plan_ms": measures.plan_ms,
        "iterations": measures.rounds,
        "confidence": measures.confidence,
        "duration_ms": measures.latency_ms,
        "refined": measures.refined,
        "succeeded": measures.succeeded,
        "rating": measures.rating,
        "question_key": question_key(run),
        "run": run.SerializeToString(),
    }


def overwriting(organisation: str, run: Run) -> Batch:
    columns = changing_columns(run)
    return Batch(
        f"""UPDATE agentic_search_logs SET {", ".join(f"{name} = ?" for name in columns)}
            WHERE organisation = ? AND id = ?""",
        [(*columns.values(), organisation, run.search.run_id)],
    )


def _result(passage: Passage) -> Json:
    return {
        "id": passage.id,
        "documentId": passage.document_id,
        "collection": passage.collection,
        "score": passage.score,
        "importance": word_for(Importance, passage.importance) or None,
    }


def _array(objects: Iterable[Json]) -> str:
    """jsonb cannot hold NUL."""
    return json.dumps(
        [
            {key: v.replace("\0", "\ufffd") if isinstance(v, str) else v for key, v in each.items()}
            for each in objects
        ],
        ensure_ascii=False,
    )
