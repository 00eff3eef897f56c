"""Runs whose work a test scripts."""

import asyncio
from contextlib import aclosing

from ponder.calls import current_call
from ponder.v1.events_pb2 import Event
from ponder.v1.gathering_pb2 import CheckDocumentsResponse
from ponder.v1.plan_pb2 import Thinking
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import Question
from ponder_orchestration.runs.manager import RunManager
from ponder_orchestration.runs.reader import RunReader
from ponder_orchestration.runs.store import Lease
from ponder_orchestration.runs.worker import Worker
from tests.support.waiting import IN_PROCESS_PATIENCE_SECONDS

RUNNING, COMPLETED = RunStatus.RUN_STATUS_RUNNING, RunStatus.RUN_STATUS_COMPLETED
QUESTION = Question(query="Why?", limit=7)


class Work:
    """Thinks once, waits to be released or cancelled, and then thinks again or fails."""

    def __init__(self, *, released=False, error=None):
        self.released, self.error, self.call = asyncio.Event(), error, None
        self.questions, self.under_way = [], 0
        if released:
            self.released.set()

    async def __call__(self, question, run, emit, cancelled):
        def think(text):
            run.thinking.append(Thinking(text=text))
            emit(Event(thinking=run.thinking[-1]))

        self.call = current_call()
        self.questions.append(question)
        run.consulted.add(collection="default", id=str(id(self)))
        think("first")
        self.under_way += 1
        try:
            while not (self.released.is_set() or cancelled.is_set()):  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        finally:
            self.under_way -= 1
        if self.error:
            raise self.error
        think("second")
        run.answer.text = "An answer."


class Replica(RunManager):
    """An orchestration service, without its loop. `work` is what it does with others' runs."""

    def __init__(self, store, bus, settings, work, *, lasts=True):
        self.store, self.bus, self.work = store, bus, work
        self.worker = Worker(store, bus, settings, work, lasts=lasts)
        self.library_is_empty = False
        super().__init__(store, RunReader(store, self._check_documents), bus, self.worker)

    async def _check_documents(self, request):
        held = [] if self.library_is_empty else request.documents
        return CheckDocumentsResponse(readable=[{"key": key} for key in held])


def run_named(run_id, second=0, status=COMPLETED, **fields):
    return Run(search={"run_id": run_id}, created_at={"seconds": second}, status=status, **fields)


async def put(store, run, events=(), organisation="acme"):
    """Store a run as a worker would have. Its log starts with an event of its own."""
    lease = Lease(organisation, run, QUESTION)
    await store.leases.accept(lease, Event(sequence=1))
    await store.leases.save(lease, events)
    return lease


async def start(runs, work, *, in_background=False):
    return (await runs.start(QUESTION, work, "talk", in_background=in_background)).search.run_id


async def start_and_let_think(runs, work):
    run_id = await start(runs, work)
    async with aclosing(runs.watch(run_id, after=1)) as events:
        await anext(events)
    return run_id


async def log_of(runs, run_id, after=0):
    async with asyncio.timeout(IN_PROCESS_PATIENCE_SECONDS):
        return [(e.sequence, e.WhichOneof("kind")) async for e in runs.watch(run_id, after)]
