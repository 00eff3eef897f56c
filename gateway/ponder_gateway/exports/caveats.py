"""What a reader should know before trusting an answer, with no code or setting of the server's."""

from ponder.providers.failures import Reason
from ponder.v1.runs_pb2 import RUN_STATUS_CANCELLED, Run

# By the part that `degraded` names.
_LOSSES = {
    "decomposition": "The planner was out of reach, so the question was searched as typed.",
    "evaluation": "The judge was out of reach, so nothing here was checked.",
    "retrieval": "The library was out of reach, so what came from it is hidden.",
    "index": "Documents were still being indexed, so some were not searched.",
    "filter": "Some of the documents that were asked for do not exist, so the rest were searched.",
    "calibration": "The models in use are not calibrated, so relevance is only a guess.",
    "embedder": "Search by meaning was not available, so keywords found the passages.",
    "reranker": "The passages could not be ranked closely, so better ones may have been missed.",
    "reader": "The passages could not be read closely.",
    "llm": "The language model could not do its part, so Ponder's own models did.",
}
_UNREAD = "The models do not read this language, so keywords decided."
_OTHER = "Part of Ponder was not available."


def caveats_of(run: Run) -> list[str]:
    said = [
        run.status == RUN_STATUS_CANCELLED and "The run was stopped early.",
        run.purged and "Parts of this record were erased when a document was purged.",
        run.withheld and "Parts of this record are hidden, with a document they came from.",
        *map(_loss, run.search.degraded),
    ]
    return list(dict.fromkeys(sentence for sentence in said if sentence))


def _loss(name: str) -> str:
    part, _, reason = name.partition(":")
    return _UNREAD if reason == Reason.LANGUAGE else _LOSSES.get(part.partition(".")[0], _OTHER)
