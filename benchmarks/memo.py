"""Keeps the local models' outputs on disk, so that asking a set again takes minutes.

No benchmark of speed may use this. After a change to a prompt, delete the file.
"""

from ponder.models.embedder import LocalEmbedder
from ponder.models.extractive import ExtractiveReader
from ponder.models.generative import GenerativeReader
from ponder.models.reranker import LocalReranker
from ponder.settings import load_settings
from tests.support.memo.remembering import GENERATIVE_TASKS, remember

# A search that ran out of time would make the figures depend on the machine.
UNHURRIED = {"agentic_timeout_ms": 600_000, "answer_timeout_ms": 600_000}
_INFERENCES = {
    LocalEmbedder: ["_embed"],
    LocalReranker: ["_score"],
    ExtractiveReader: ["_read"],
    GenerativeReader: GENERATIVE_TASKS,
}


def remember_model_outputs() -> None:
    path = load_settings().ponder_model_cache / "eval" / "outputs.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    remember(path, _INFERENCES)
