"""A run's work: gather what it knows beforehand, then go round the loop."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from google.protobuf.timestamp_pb2 import Timestamp

from ponder.calls import current_call, within
from ponder.conventions.questions import MAX_QUERY_CHARACTERS, RECALLED_TURNS
from ponder.errors import PonderError
from ponder.providers.failures import degradations
from ponder.runtime import Runtime
from ponder.v1.documents_pb2 import Passage
from ponder.v1.events_pb2 import Event
from ponder.v1.gathering_pb2 import CheckFilterRequest, CheckFilterResponse
from ponder.v1.retrieval_pb2 import RetrievalServiceSearchRequest
from ponder.v1.runs_pb2 import Run, Trace
from ponder.v1.search_pb2 import SEARCH_MODE_KEYWORD, Question
from ponder_orchestration.conversations import recent_runs, told_turns, turn_to_follow
from ponder_orchestration.loop import run_loop
from ponder_orchestration.reasoning.background import Background
from ponder_orchestration.runs.provenance import (
    key_of,
    lent_by,
    note_documents,
    record_provenance,
    words_from_elsewhere,
)
from ponder_orchestration.runs.reader import RunReader
from ponder_orchestration.runs.store import RunStore

_RECALL_SECONDS = 60
_LOOK_UP_SECONDS = 5


class _Known(NamedTuple):
    background: Background
    lent: Sequence[Trace]  # where the words of its turns and rewrites came from
    searched: CheckFilterResponse


@dataclass(frozen=True)
class RunWork:
    """A run that belongs to no conversation is a search, and writes no answer."""

    runtime: Runtime
    store: RunStore
    reader: RunReader
    known: _Known | None = None  # None for a run that comes from the store

    async def prepared(self, question: Question, conversation_id: str | None) -> Self:
        """Raises if the question's collections cannot be searched."""
        known = await self._recall(question, conversation_id, until=None)
        await self.runtime.warm_up()
        return replace(self, known=known)

    async def __call__(
        self, question: Question, run: Run, emit: Callable[[Event], None], cancelled: asyncio.Event
    ) -> None:
        known = self.known
        # Its asker may have lost a document while it waited for its turn.
        if known is None or known.lent:
            await self.runtime.warm_up()
            with within(_RECALL_SECONDS):
                known = await self._recall(question, run.conversation_id, run.created_at)
        if known.searched.why_empty:
            run.search.why_empty = known.searched.why_empty
        run.usage.failures.extend(known.searched.failures)
        run.search.degraded.extend(degradations(run.usage))
        # The log of an earlier attempt holds words that this one cannot trace.
        traceable, events = not run.consulted, list[Event]()
        note_documents(run, (key_of(trace.document) for trace in known.lent))

        def emit_and_keep(event: Event) -> None:
            events.append(Event.FromString(event.SerializeToString()))
            emit(event)

        passages = await run_loop(
            question,
            run,
            background=known.background,
            runtime=self.runtime,
            emit=emit_and_keep,
            cancelled=cancelled,
            write_answer=bool(run.conversation_id),
        )
        if traceable:
            unseen = await self._unseen_sources(question, run, passages, known.background)
            record_provenance(run, events, [*passages, *unseen], known.lent)

    async def _unseen_sources(
        self, question: Question, run: Run, passages: Sequence[Passage], background: Background
    ) -> Sequence[Passage]:
        said = [text for turn in background.turns for text in (turn.query, turn.answer)]
        if added := " ".join(words_from_elsewhere(run, passages, said))[:MAX_QUERY_CHARACTERS]:
            asked = Question(query=added, mode=SEARCH_MODE_KEYWORD, filter=question.filter)
            request = RetrievalServiceSearchRequest(question=asked, result_only=True)
            with suppress(PonderError), within(_LOOK_UP_SECONDS):  # The answer stands without it.
                return (await self.runtime.peers.retrieval.Search(request)).result.results
        return []

    async def _recall(
        self, question: Question, conversation_id: str | None, until: Timestamp | None
    ) -> _Known:
        request = CheckFilterRequest(filter=question.filter)
        searched = await self.runtime.peers.retrieval.CheckFilter(request)
        told, earlier = question.HasField("history"), []
        count = len(question.history.values) if told else 0
        if conversation_id and (count or not told):
            earlier = await recent_runs(self.store, conversation_id, count + RECALLED_TURNS, until)
            await self.reader.withhold(earlier)
        stored = list(map(turn_to_follow, earlier))
        rewrites = await self.reader.rewrites(current_call().user, searched.collections)
        lent = [rewrite.provenance for rewrite in rewrites]
        for run, turn in zip(earlier, stored, strict=True):
            texts = [turn.standalone_query, *turn.search_terms, turn.short_answer, turn.answer]
            lent.append(lent_by(run, texts))
        turns = told_turns(question.history, earlier) if told else stored
        traces = [trace for each in lent for trace in each.traces]
        return _Known(Background(turns, searched.profiles, rewrites), traces, searched)
