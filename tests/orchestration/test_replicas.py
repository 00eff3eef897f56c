"""Several workers on one PostgreSQL, with work that each test scripts."""

import asyncio
from contextlib import aclosing

import pytest

from ponder.bus import events_topic
from ponder.calls import Call, acting_as
from ponder.errors import NotFound, Overloaded, Unavailable
from ponder.v1.events_pb2 import Event
from ponder.v1.runs_pb2 import RunStatus
from ponder_orchestration.runs.purge import Purge
from tests.support.nats import NatsServer
from tests.support.runs import (
    COMPLETED,
    QUESTION,
    RUNNING,
    Work,
    log_of,
    put,
    run_named,
    start,
    start_and_let_think,
)
from tests.support.waiting import until

BRISK = {"ponder_run_lease_ms": 1500}
# A worker with this lease looks at the store only when it is woken.
SLEEPY = {"ponder_run_lease_ms": 10**9}
ONE_SLOT = {"ponder_max_concurrent_runs": 1}
TAKEN_OVER = list(enumerate(["run", "thinking", "reset", "thinking", "thinking", "done"], 1))


@pytest.fixture
def backend():
    return "postgres"


async def test_a_silent_workers_run_is_taken_over_and_its_late_writes_are_refused(replica):
    silent = await replica(**SLEEPY)
    run_id = await start_and_let_think(silent, late := Work())
    watcher = asyncio.create_task(log_of(silent, run_id))
    await silent.store.leases.expire_all()
    heir = await replica(Work())
    await until(lambda: heir.work.under_way)

    late.released.set()
    await silent.worker.find("acme", run_id).ended()
    assert (await heir.store.get("acme", run_id)).status != COMPLETED
    heir.work.released.set()

    assert await watcher == await log_of(heir, run_id) == TAKEN_OVER
    assert (await heir.store.events("acme", run_id, 2)).events[0].reset.everything
    run = await silent.result(run_id)
    assert [thought.text for thought in run.thinking] == ["first", "second"]
    assert (run.user, run.conversation_id, len(run.consulted)) == ("ada", "talk", 2)
    assert heir.work.questions == [QUESTION]


async def test_any_replica_searches_with_the_askers_role_and_groups(replica):
    full = await replica(**SLEEPY, **ONE_SLOT)
    await start_and_let_think(full, Work())
    with acting_as(Call("acme", "bo", "admin", groups=("legal", "the board"))):
        run_id = await start(full, Work(), in_background=True)
        heir = await replica()
        await heir.result(run_id)
    assert heir.work.call == Call("acme", "bo", "admin", run_id, groups=("legal", "the board"))


async def test_a_lease_expires_unless_it_is_renewed(replica):
    busy, idle = await replica(**BRISK, **ONE_SLOT), await replica(**BRISK)
    renewed = await start_and_let_think(busy, work := Work())
    await put(busy.store, run_named("orphan", status=RUNNING, user="ada"))
    assert (await busy.result("orphan")).status == COMPLETED
    work.released.set()
    assert "reset" not in dict(await log_of(idle, renewed)).values()


@pytest.mark.parametrize(("earlier_takeovers", "ending"), [(2, "done"), (3, "error")])
async def test_a_run_is_taken_over_three_times_at_most(store, replica, earlier_takeovers, ending):
    await put(store, run_named("fatal", status=RUNNING, user="ada"))
    for _ in range(earlier_takeovers):
        await store.leases.expire_all()
        await store.leases.claim("acme", "fatal")
    await store.leases.expire_all()
    last = await replica()
    assert (await log_of(last, "fatal"))[-1][1] == ending
    assert bool(last.work.questions) == (ending == "done")


async def test_a_draining_worker_hands_its_runs_back(replica):
    leaving = await replica(**SLEEPY, **ONE_SLOT)
    begun, waiting = await start_and_let_think(leaving, Work()), await start(leaving, Work())
    await leaving.worker.drain(0)
    heir = await replica()
    assert await log_of(heir, begun) == TAKEN_OVER
    assert "reset" not in dict(await log_of(heir, waiting)).values()
    assert (await heir.result(waiting)).status == COMPLETED


async def test_any_replica_cancels_and_deletes(replica):
    holder, other = await replica(**BRISK), await replica()
    run = await other.cancel(await start_and_let_think(holder, Work()))
    assert (run.status, run.answer.text) == (RunStatus.RUN_STATUS_CANCELLED, "An answer.")
    await other.delete(run_id := await start_and_let_think(holder, work := Work()))
    assert not work.under_way
    with pytest.raises(NotFound):
        await holder.result(run_id)


async def test_the_queue_is_bounded_and_a_run_in_it_is_cancelled_at_once(replica):
    runs = await replica(Work(), ponder_max_queued_runs=2, **ONE_SLOT)
    await start(runs, Work(), in_background=True)
    await until(lambda: runs.work.under_way)
    await start(runs, Work(), in_background=True)
    burst = (start(runs, Work(), in_background=True) for _ in range(6))
    outcomes = await asyncio.gather(*burst, return_exceptions=True)
    (queued,) = [outcome for outcome in outcomes if not isinstance(outcome, Overloaded)]
    assert (await runs.cancel(queued)).status == RunStatus.RUN_STATUS_CANCELLED
    assert await log_of(runs, queued) == [(1, "run"), (2, "done")]


async def test_a_purge_waits_for_a_run_on_another_replica(replica):
    holder, other = await replica(), await replica()
    run_id = await start_and_let_think(holder, work := Work())
    other.library_is_empty = True
    purging = asyncio.create_task(other.purge(Purge("default", None)))
    assert not (await asyncio.wait([purging], timeout=0.3))[0]
    work.released.set()
    await purging
    assert "An answer." not in str(await holder.store.get("acme", run_id))


async def test_erasing_an_organisation_stops_its_runs_everywhere(replica):
    holder, other = await replica(**BRISK), await replica()
    await put(other.store, run_named("kept"), organisation="other")
    await start_and_let_think(holder, there := Work())
    run_id = await start_and_let_think(other, here := Work())
    assert (await other.delete_organisation(), await other.delete_organisation()) == (2, 0)
    assert not (here.under_way or there.under_way)
    assert await other.store.get("other", "kept")
    other.bus.publish(topic := events_topic("acme", run_id), "plan", Event(sequence=99))
    async with aclosing(other.bus.follow(topic, Event)) as kept:
        assert (await anext(kept)).sequence == 99


async def test_a_run_goes_on_while_postgresql_is_down(replica, postgres):
    runs = await replica()
    run_id = await start_and_let_think(runs, work := Work())
    with postgres.down():
        work.released.set()
        await until(lambda: not work.under_way)
        for refused in (runs.store.check(), start(runs, Work())):
            with pytest.raises(Unavailable, match="PostgreSQL"):
                await refused
    assert await log_of(runs, run_id) == list(enumerate(["run", "thinking", "thinking", "done"], 1))


async def test_the_queue_wakes_an_idle_replica_and_the_table_stands_in_for_it(
    replica, nats_binary, tmp_path
):
    with NatsServer(nats_binary, tmp_path) as nats:
        busy = await replica(ponder_nats_url=nats.url, **SLEEPY, **ONE_SLOT)
        await start_and_let_think(busy, Work())
        woken = await replica(ponder_nats_url=nats.url, **SLEEPY)
        for _ in range(3):
            await log_of(busy, await start(busy, Work(), in_background=True))
        assert woken.work.questions == [QUESTION] * 3
        await woken.worker.drain(0)
        polling = await replica(ponder_nats_url=nats.url, **BRISK)
    await log_of(busy, await start(busy, Work(), in_background=True))
    assert polling.work.questions == [QUESTION]
