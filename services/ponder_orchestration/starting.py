"""Starts a run for a question: once, however often it is sent under one idempotency key.

The run's id is a digest of the caller, the key and the question, so the store's primary key keeps
a second run out on every replica, and nothing else has to be remembered.
"""

import hashlib
import json
import uuid
from collections.abc import Awaitable, Callable

from ponder.calls import current_call
from ponder.conventions.questions import ALL_COLLECTIONS, checked_name, checked_question
from ponder.errors import NotFound, Overloaded
from ponder.shares import Asker
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import SEARCH_MODE_AGENTIC, Question
from ponder_orchestration.conversations import keep_scope
from ponder_orchestration.runs.manager import RunManager
from ponder_orchestration.runs.worker import Worker
from ponder_orchestration.work import RunWork


class Starter:
    def __init__(self, work: RunWork, worker: Worker, runs: RunManager) -> None:
        self._work = work
        self._worker = worker
        self._runs = runs

    async def search(self, question: Question, key: str) -> Run:
        """A run that writes no answer. The question has been checked."""
        run_id = _run_id("search", question, key)
        return await self._once(run_id, lambda: self._start(run_id, question, None))

    async def ask(
        self,
        asked: Question,
        key: str,
        *,
        in_background: bool = False,
        anywhere_by_default: bool = False,
    ) -> Run:
        question = checked_question(asked, SEARCH_MODE_AGENTIC)
        conversation_id = question.conversation_id or uuid.uuid4().hex
        checked_name(conversation_id, "conversationId")
        # Before it takes the scope of the last turn, which a repetition would find changed.
        run_id = _run_id("ask anywhere" if anywhere_by_default else "ask", question, key)

        async def start() -> Run:
            follows = bool(question.conversation_id) and await keep_scope(
                self._work.store, conversation_id, question.filter
            )
            if anywhere_by_default and not (follows or question.filter.HasField("collections")):
                question.filter.collections.values.append(ALL_COLLECTIONS)
            return await self._start(run_id, question, conversation_id, in_background=in_background)

        return await self._once(run_id, start)

    async def _once(self, run_id: str, start: Callable[[], Awaitable[Run]]) -> Run:
        if run := await self._find(run_id):
            return run
        try:
            return await start()
        except Overloaded:  # The run that is in its way may be its own, sent at the same moment.
            if run := await self._find(run_id):
                return run
            raise

    async def _find(self, run_id: str) -> Run | None:
        try:
            run = await self._work.store.get(current_call().organisation, run_id)
        except NotFound:
            return None
        await self._work.reader.show([run])
        return run

    async def _start(
        self,
        run_id: str,
        question: Question,
        conversation_id: str | None,
        *,
        in_background: bool = False,
    ) -> Run:
        asker = Asker(current_call().organisation, current_call().user)
        await self._worker.check_room(asker, in_background=in_background)  # A refusal is cheap.
        work = await self._work.prepared(question, conversation_id)
        return await self._runs.start(
            question, work, conversation_id, in_background=in_background, run_id=run_id
        )


def _run_id(purpose: str, question: Question, key: str) -> str:
    call = current_call()
    sender = json.dumps([call.organisation, call.user, purpose, key or uuid.uuid4().hex])
    content = question.SerializeToString(deterministic=True)
    return hashlib.sha256(sender.encode() + content).hexdigest()[:32]
