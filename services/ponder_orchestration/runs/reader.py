"""Runs as the caller may see them now: without the words of documents that they have lost."""

import math
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress

from google.protobuf.timestamp_pb2 import Timestamp

from ponder.calls import current_call, within
from ponder.conventions.paths import hide_paths
from ponder.conventions.runs import UNFINISHED
from ponder.errors import NotFound, PonderError
from ponder.v1.answer_pb2 import Answer
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.events_pb2 import Event
from ponder.v1.gathering_pb2 import CheckDocumentsRequest, CheckDocumentsResponse, ReadableDocument
from ponder.v1.orchestration_pb2 import ListRunEventsResponse
from ponder.v1.runs_pb2 import DocumentKey, Run
from ponder_orchestration.runs.erasure import HIDDEN, UNCHECKED, erase, erase_from_rewrite
from ponder_orchestration.runs.ownership import visible_run
from ponder_orchestration.runs.provenance import Key, key_of, lent_to_rewrite
from ponder_orchestration.runs.store import RunStore

CheckDocuments = Callable[[CheckDocumentsRequest], Awaitable[CheckDocumentsResponse]]

_CHECKED_AT_ONCE = 10_000
# Less than the gateway gives a read, so that a retrieval that hangs cannot hide how a run ended.
_CHECK_SECONDS = 8


class Readable(dict[Key, ReadableDocument]):
    """The documents that the caller may read."""

    def lacking(self, documents: Iterable[DocumentKey], ended_at: Timestamp | None) -> set[Key]:
        """One that was added after a run ended only has the id of the one that the run saw."""
        latest = math.inf if ended_at is None else ended_at.ToMicroseconds()
        keys = map(key_of, documents)
        return {key for key in keys if key not in self or self[key].since.ToMicroseconds() > latest}

    def mark_changes(self, answer: Answer, asked_at: Timestamp) -> None:
        for citation in answer.citations:
            now = self.get(key_of(citation))
            if now and now.updated_at.ToMicroseconds() > asked_at.ToMicroseconds():
                citation.changed = True

    def lost_by(self, run: Run) -> set[Key]:
        ended_at = None if run.status in UNFINISHED else run.provenance.ended_at
        return self.lacking(run.consulted, ended_at)


class RunReader:
    def __init__(self, store: RunStore, check_documents: CheckDocuments) -> None:
        self._store = store
        self._check_documents = check_documents

    async def show(
        self, runs: Sequence[Run], events: Sequence[Event] = (), *, must_know: bool = False
    ) -> None:
        """Make stored runs fit to be sent, or one run and some of its events."""
        await self.withhold(runs, events, must_know=must_know)
        call = current_call()
        for run in runs:
            # Runs from before paths had owners hold everyone's, and lack a provenance.
            anyones_paths = run.status not in UNFINISHED and not run.HasField("provenance")
            run.ClearField("provenance")
            if call.role != "admin":
                run.ClearField("reviews")
            if run.user != call.user or (anyones_paths and call.role != "admin"):
                for message in (run, *events):
                    hide_paths(message)

    async def withhold(
        self, runs: Sequence[Run], events: Sequence[Event] = (), *, must_know: bool = False
    ) -> None:
        """If retrieval cannot say what the caller may read, that is nothing, or else an error."""
        try:
            readable = await self.readable(key for run in runs for key in run.consulted)
            notice = HIDDEN
        except PonderError:
            if must_know:
                raise
            readable, notice = Readable(), UNCHECKED
        for run in runs:
            if (lost := readable.lost_by(run)) and erase(run, events, lost, notice):
                run.withheld = True
            if lost and notice == UNCHECKED and "retrieval" not in run.search.degraded:
                run.search.degraded.append("retrieval")
            for answer in (run.answer, *(event.answer for event in events)):
                readable.mark_changes(answer, run.created_at)

    async def events(self, run_id: str, after: int) -> ListRunEventsResponse:
        # The log first: a run is saved with its events, so it then names all that they may hold.
        organisation = current_call().organisation
        log = await self._store.events(organisation, run_id, after)
        run = await visible_run(self._store, run_id)
        if log.events:
            if run.status not in UNFINISHED:  # A purge may have come between the two.
                log = await self._store.events(organisation, run_id, after)
            await self.show([run], log.events)
        return log

    async def rewrites(self, user: str | None, collections: Sequence[str]) -> list[Rewrite]:
        """With only those of their words that the caller may still read."""
        organisation, found = current_call().organisation, []
        for rewrite in await self._store.rewrites(organisation, user, collections):
            with suppress(NotFound):
                if not rewrite.HasField("provenance"):
                    run = await self._store.get(organisation, rewrite.run_id)
                    lent = lent_to_rewrite(run, rewrite.query, rewrite.rewritten)
                    rewrite.provenance.CopyFrom(lent)
                found.append((rewrite, [trace.document for trace in rewrite.provenance.traces]))
        readable = await self.readable(key for _, sources in found for key in sources)
        return [
            rewrite
            for rewrite, sources in found
            if not (lost := readable.lacking(sources, rewrite.provenance.ended_at))
            or erase_from_rewrite(rewrite, lost)
        ]

    async def readable(self, documents: Iterable[DocumentKey]) -> Readable:
        keys, readable = list({key_of(key): key for key in documents}.values()), Readable()
        for start in range(0, len(keys), _CHECKED_AT_ONCE):
            request = CheckDocumentsRequest(documents=keys[start : start + _CHECKED_AT_ONCE])
            with within(_CHECK_SECONDS):
                reply = await self._check_documents(request)
            readable.update({key_of(one.key): one for one in reply.readable})
        return readable
