"""Which documents' words a run may hold, so that a purge can find it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ponder.errors import NotFound
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.documents_pb2 import Passage
from ponder.v1.runs_pb2 import DocumentKey, Run
from ponder_orchestration.runs.store import RunStore


def note_passages(run: Run, passages: Iterable[Passage]) -> None:
    _note(run, (DocumentKey(collection=p.collection, id=p.document_id) for p in passages))


async def inherit_from_turns(
    store: RunStore, organisation: str, run: Run, run_ids: Sequence[str]
) -> None:
    """A follow-up is restated with words of the answers before it."""
    await _inherit(store, organisation, run, set(run_ids))


async def inherit_from_rewrites(
    store: RunStore, organisation: str, run: Run, rewrites: Sequence[Rewrite]
) -> None:
    """A remembered rewrite is worded as the documents of its own run were."""
    used = [r for r in rewrites if any(r.rewritten in thought.text for thought in run.thinking)]
    await _inherit(store, organisation, run, {rewrite.run_id for rewrite in used})


async def _inherit(store: RunStore, organisation: str, run: Run, run_ids: set[str]) -> None:
    for run_id in sorted(run_ids):
        with suppress(NotFound):
            _note(run, (await store.get(organisation, run_id)).consulted)


def _note(run: Run, keys: Iterable[DocumentKey]) -> None:
    known = {(key.collection, key.id) for key in run.consulted}
    for key in keys:
        if (key.collection, key.id) not in known:
            known.add((key.collection, key.id))
            run.consulted.append(key)
