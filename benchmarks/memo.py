"""Keeps the local models' outputs on disk, so that asking a set again takes minutes.

A model sees one text at a time, so its output depends on nothing else and results do not change.
Times do: no benchmark of speed may use this.
"""

import hashlib
import pickle
import sqlite3
import threading
from collections.abc import Callable
from typing import Any

from ponder.models.embedder import LocalEmbedder
from ponder.models.reader import Reader
from ponder.models.reranker import LocalReranker
from ponder.settings import load_settings

# A search that ran out of time would make the figures depend on the machine.
UNHURRIED = {"agentic_timeout_ms": 600_000, "answer_timeout_ms": 600_000}


def remember_model_outputs() -> None:
    settings = load_settings()
    models = " ".join([settings.ponder_embedder, settings.ponder_reranker, settings.ponder_reader])
    path = settings.ponder_model_cache / "eval" / f"outputs-{_digest(models).hex()[:12]}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, check_same_thread=False, isolation_level=None, timeout=60)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)"
    )
    lock = threading.Lock()

    def remembering(infer: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def recall(model: Any, given: Any) -> Any:
            key = _digest(infer.__name__ + repr(given))
            with lock:
                row = database.execute("SELECT value FROM outputs WHERE key = ?", [key]).fetchone()
            if row:
                return pickle.loads(row[0])
            output = infer(model, given)
            with lock:
                database.execute("REPLACE INTO outputs VALUES (?, ?)", [key, pickle.dumps(output)])
            return output

        return recall

    for kind, method in ((LocalEmbedder, "_embed"), (LocalReranker, "_score"), (Reader, "_read")):
        setattr(kind, method, remembering(getattr(kind, method)))


def _digest(text: str) -> bytes:
    return hashlib.md5(text.encode(), usedforsecurity=False).digest()
