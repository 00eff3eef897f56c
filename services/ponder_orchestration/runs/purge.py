"""Which of a run's documents a purge is for."""

from collections.abc import Iterable

from ponder.conventions.paths import alias_of
from ponder.v1.runs_pb2 import Run
from ponder_orchestration.runs.provenance import Key, key_of


class Purge:
    def __init__(self, collection: str, names: Iterable[str] | None) -> None:
        """Each name is of a document, or of the file that some came from. None is all of them."""
        self._collection = collection
        # A run holds a path only if it is its asker's, and otherwise the alias.
        self._names = None if names is None else set(map(alias_of, names))

    def named_in(self, run: Run) -> set[Key]:
        sources = {key_of(passage): passage.source for passage in run.search.results}
        sources |= {key_of(t.document): t.source for t in run.provenance.traces if t.source}
        return {key for key in map(key_of, run.consulted) if self._covers(key, sources.get(key))}

    def _covers(self, key: Key, source: str | None) -> bool:
        collection, document_id = key
        names = map(alias_of, filter(None, [document_id, source]))
        return collection == self._collection and (
            self._names is None or not self._names.isdisjoint(names)
        )
