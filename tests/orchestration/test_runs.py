"""The run manager on a real store, with work that each test scripts."""

import asyncio
from contextlib import aclosing

import pytest

from ponder.bus import events_topic
from ponder.calls import Call, acting_as, within
from ponder.errors import NotFound, Overloaded, PonderError, Unavailable
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.plan_pb2 import Thinking
from ponder.v1.runs_pb2 import RunStatus
from ponder_orchestration.runs.retention import retaining
from tests.support.runs import Work, log_of, put, run_named, start, start_and_let_think
from tests.support.waiting import until


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture
async def runs(replica):
    return await replica(ponder_max_concurrent_runs=1, ponder_max_queued_runs=1)


@pytest.fixture
def store(runs):
    return runs.store


async def test_watchers_and_the_bus_see_one_numbered_log(runs):
    work = Work()
    run_id = await start_and_let_think(runs, work)
    watchers = asyncio.gather(log_of(runs, run_id), log_of(runs, run_id, after=2))
    work.released.set()
    log = [(1, "run"), (2, "thinking"), (3, "thinking"), (4, "done")]
    assert await watchers == [log, log[2:]]
    assert await log_of(runs, run_id, after=4) == []
    async with aclosing(runs.bus.follow(events_topic("acme", run_id), Event)) as published:
        assert [await anext(published) for _ in log] == [e async for e in runs.watch(run_id, 0)]


async def test_thinking_is_readable_while_it_runs(runs, store):
    run = await store.get("acme", await start_and_let_think(runs, Work()))
    assert run.status == RunStatus.RUN_STATUS_RUNNING
    assert [thinking.text for thinking in run.thinking] == ["first"]


async def test_a_burst_of_events_is_one_write(runs, store, monkeypatch):
    batches, save = [], store.leases.save

    async def counting(lease, events):
        batches.append(len(events))
        return await save(lease, events)

    async def burst(question, run, emit, cancelled):
        for _ in range(500):
            emit(Event(thinking=Thinking()))

    monkeypatch.setattr(store.leases, "save", counting)
    await runs.result(await start(runs, burst))
    assert sum(batches) == 501
    assert max(batches) >= 500


async def test_a_run_outlives_its_caller_and_their_deadline(runs, store):
    work = Work()
    with within(0):
        run_id = await start_and_let_think(runs, work)
    waiting = asyncio.create_task(runs.result(run_id))
    await asyncio.sleep(0)
    waiting.cancel()
    work.released.set()
    assert (await runs.result(run_id)).status == RunStatus.RUN_STATUS_COMPLETED
    assert work.call == Call("acme", "ada", "write", run_id)


async def test_a_caller_who_leaves_during_admission_strands_nothing(runs, store):
    starting = asyncio.create_task(start(runs, Work(released=True)))
    await asyncio.sleep(0)
    starting.cancel()
    await runs.worker.drain(60)
    (run,) = (await store.history("acme", ListRunsRequest(limit=9))).runs
    assert run.status == RunStatus.RUN_STATUS_COMPLETED


async def test_excess_is_refused_before_it_is_stored(runs, store):
    first, second = Work(), Work(released=True)
    await start_and_let_think(runs, first)
    queued = await start(runs, second)
    with pytest.raises(Overloaded, match="PONDER_MAX_QUEUED_RUNS"):
        await start(runs, Work())
    assert len((await store.history("acme", ListRunsRequest(limit=9))).runs) == 2
    assert (await store.get("acme", queued)).status == RunStatus.RUN_STATUS_QUEUED
    first.released.set()
    assert (await runs.result(queued)).status == RunStatus.RUN_STATUS_COMPLETED
    assert await start(runs, Work())


async def test_a_cancelled_run_still_answers(runs):
    run_id = await start_and_let_think(runs, Work())
    run = await runs.cancel(run_id)
    assert (run.status, run.answer.text) == (RunStatus.RUN_STATUS_CANCELLED, "An answer.")
    assert (await log_of(runs, run_id))[-1] == (4, "done")


async def test_a_queued_run_is_cancelled_without_waiting_its_turn(runs):
    await start_and_let_think(runs, Work())
    queued = await start(runs, never := Work())
    assert (await runs.cancel(queued)).status == RunStatus.RUN_STATUS_CANCELLED
    assert await log_of(runs, queued) == [(1, "run"), (2, "done")]
    assert never.call is None


async def test_cancel_leaves_an_ended_run_as_it_is(runs):
    run_id = await start(runs, Work(released=True))
    assert await runs.result(run_id) == await runs.cancel(run_id)


async def test_a_failure_is_the_last_event_and_the_callers_error(runs):
    run_id = await start(runs, Work(released=True, error=Unavailable("Retrieval is down.")))
    with pytest.raises(Unavailable, match="Retrieval is down"):
        await runs.result(run_id)
    *_, last = [event async for event in runs.watch(run_id, 0)]
    assert (last.error.code, last.error.retryable) == ("unavailable", True)


async def test_a_bug_fails_the_run_without_its_message(runs, caplog):
    with pytest.raises(PonderError) as raised:
        await runs.result(await start(runs, Work(released=True, error=KeyError("private"))))
    assert "private" not in str(raised.value)
    assert "private" in caplog.text


async def test_another_organisation_cannot_touch_a_live_run(runs):
    work = Work()
    run_id = await start_and_let_think(runs, work)
    with acting_as(Call("other", "ada", role="admin")):
        for attempt in (runs.result, runs.cancel, runs.delete, lambda id: log_of(runs, id)):
            with pytest.raises(NotFound):
                await attempt(run_id)
    work.released.set()
    assert (await runs.result(run_id)).status == RunStatus.RUN_STATUS_COMPLETED


async def test_only_its_user_or_an_admin_watches_stops_or_deletes_a_run(runs, store):
    run_id = await start_and_let_think(runs, Work())
    for attempt in (runs.cancel, runs.delete, lambda id: log_of(runs, id)):
        with acting_as(Call("acme", "bo")), pytest.raises(NotFound):
            await attempt(run_id)
    assert (await store.get("acme", run_id)).status == RunStatus.RUN_STATUS_RUNNING
    with acting_as(Call("acme", "bo", role="admin")):
        await runs.delete(run_id)
    await runs.worker.drain(60)
    with pytest.raises(NotFound):
        await store.get("acme", run_id)


async def test_a_drain_refuses_new_runs_and_finishes_the_rest(runs):
    run_id = await start_and_let_think(runs, work := Work())
    draining = asyncio.create_task(runs.worker.drain(60))
    await asyncio.sleep(0)
    with pytest.raises(Unavailable, match="shutting down"):
        await start(runs, Work())
    work.released.set()
    await draining
    assert (await runs.result(run_id)).status == RunStatus.RUN_STATUS_COMPLETED


@pytest.mark.parametrize("failures", [1, 99])
async def test_a_failing_store_loses_no_event_and_hangs_no_one(replica, monkeypatch, failures):
    runs = await replica(ponder_run_lease_ms=300)
    run_id = await start_and_let_think(runs, work := Work())
    save, errors = runs.store.leases.save, [Unavailable("The disk is full.")] * failures

    async def failing(*arguments):
        if errors:
            raise errors.pop()
        return await save(*arguments)

    monkeypatch.setattr(runs.store.leases, "save", failing)
    work.released.set()
    if failures == 1:
        assert [sequence for sequence, _ in await log_of(runs, run_id)] == [1, 2, 3, 4]
        return
    with pytest.raises(Unavailable, match="could not record"):
        await log_of(runs, run_id)
    errors.clear()
    await until(lambda: runs.work.questions)
    assert [kind for _, kind in await log_of(runs, run_id)][2::3] == ["reset", "done"]


async def test_a_worker_that_slept_past_its_lease_keeps_its_own_run(runs, store):
    run_id = await start_and_let_think(runs, work := Work())
    await store.leases.expire_all()
    assert await runs.worker.claim("acme", run_id) is None
    work.released.set()
    assert (await runs.result(run_id)).status == RunStatus.RUN_STATUS_COMPLETED


async def test_old_runs_are_swept_away(runs, store):
    await put(store, run_named("old"))
    new = await runs.result(await start(runs, Work(released=True)))

    async def only_the_new_one():
        left = (await store.history("acme", ListRunsRequest(limit=9))).runs
        return [run.search for run in left] == [new.search]

    with retaining(store, days=1):
        await until(only_the_new_one)
