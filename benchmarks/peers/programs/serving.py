"""What the peers' programs share. They run in the peers' own environments, without Ponder.

A program is given its setup as JSON in its first argument. It then answers each line of its input,
a method's name with its arguments, with a line that holds the result and the seconds it took.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

Passages = list[dict[str, str]]  # Each has an `id`, a `document` and a `text`.


@dataclass(frozen=True)
class Setup:
    embedder: str
    reranker: str
    leg_depth: int
    candidates: int
    folder: str


class Peer(Protocol):
    def create(self) -> None:
        """An empty index, with the models loaded."""

    def add(self, passages: Passages) -> None: ...

    def finish(self) -> None:
        """Whatever is still needed before a search."""

    def save(self) -> None: ...

    def load(self) -> None: ...

    def search(self, query: str) -> list[str]:
        """The documents of the candidates, reranked."""


class Stopwatch:
    """Adds up the time spent in the models, which no choice of store would save."""

    seconds = 0.0

    @classmethod
    def watch(cls, owner: type, method: str) -> None:
        original = getattr(owner, method)

        def timed(*args: Any, **kwargs: Any) -> Any:
            began = time.perf_counter()
            try:
                return original(*args, **kwargs)
            finally:
                cls.seconds += time.perf_counter() - began

        setattr(owner, method, timed)


def serve(make: Callable[[Setup], Peer]) -> None:
    from sentence_transformers import CrossEncoder, SentenceTransformer

    # Whatever the libraries print must not get among the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    Stopwatch.watch(SentenceTransformer, "encode")
    Stopwatch.watch(CrossEncoder, "predict")
    peer = make(Setup(**json.loads(sys.argv[1])))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        Stopwatch.seconds, began = 0.0, time.perf_counter()
        result = getattr(peer, method)(*arguments)
        reply = [result, time.perf_counter() - began, Stopwatch.seconds]
        print(json.dumps(reply), file=replies, flush=True)
