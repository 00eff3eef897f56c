"""A run's work: gather what it knows beforehand, then go round the loop."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from google.protobuf.timestamp_pb2 import Timestamp

from ponder.calls import current_call, within
from ponder.runtime import Runtime
from ponder.v1.events_pb2 import Event
from ponder.v1.gathering_pb2 import CheckFilterRequest
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import Question
from ponder_orchestration.conversations import recent_turns, told_turns
from ponder_orchestration.loop import run_loop
from ponder_orchestration.reasoning.background import Background
from ponder_orchestration.runs.provenance import inherit_from_rewrites, inherit_from_turns
from ponder_orchestration.runs.store import RunStore


@dataclass(frozen=True)
class RunWork:
    """A run that belongs to no conversation is a search, and writes no answer."""

    runtime: Runtime
    store: RunStore
    background: Background | None = None  # None for a run that comes from the store

    async def prepared(self, question: Question, conversation_id: str | None) -> Self:
        """Raises if the question's collections cannot be searched."""
        background = await self._background(question, conversation_id, until=None)
        await self.runtime.warm_up()
        return replace(self, background=background)

    async def __call__(
        self, question: Question, run: Run, emit: Callable[[Event], None], cancelled: asyncio.Event
    ) -> None:
        organisation = current_call().organisation
        if (background := self.background) is None:
            await self.runtime.warm_up()
            with within(self.runtime.settings.agentic_timeout_ms / 1000):
                background = await self._background(question, run.conversation_id, run.created_at)
        await inherit_from_turns(self.store, organisation, run, background.earlier_run_ids)
        await run_loop(
            question,
            run,
            background=background,
            runtime=self.runtime,
            emit=emit,
            cancelled=cancelled,
            write_answer=bool(run.conversation_id),
        )
        await inherit_from_rewrites(self.store, organisation, run, background.rewrites)

    async def _background(
        self, question: Question, conversation_id: str | None, until: Timestamp | None
    ) -> Background:
        organisation = current_call().organisation
        request = CheckFilterRequest(filter=question.filter)
        searched = await self.runtime.peers.retrieval.CheckFilter(request)
        stored, turns = [], []
        if conversation_id:
            stored = await recent_turns(self.store, organisation, conversation_id, until)
            turns = told_turns(question.history) if question.HasField("history") else stored
        rewrites = await self.store.rewrites(organisation, searched.collections)
        earlier_run_ids = [turn.run_id for turn in stored] if turns else []
        return Background(turns, searched.profiles, rewrites, earlier_run_ids)
