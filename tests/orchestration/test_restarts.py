"""What the next owner of an embedded store does with the runs that the last one left."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from ponder.v1.runs_pb2 import RunStatus
from ponder.v1.search_pb2 import Question
from ponder_orchestration.runs.purge import Purge
from ponder_orchestration.runs.worker import MAX_TAKEOVERS
from tests.support.runs import COMPLETED, RUNNING, Work, log_of, start, start_and_let_think
from tests.support.waiting import until

# With this lease, only a worker that does not wait for it takes a run over.
FOR_EVER = {"ponder_run_lease_ms": 10**9}
RESUMED = list(enumerate(["run", "thinking", "reset", "thinking", "thinking", "done"], 1))


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture
def process(replica, tmp_path):
    """Starts one on the store as it is just now, which is how a kill of the last would leave it."""
    folders = []

    async def next_owner(work=None, **chosen):
        (folder := tmp_path / str(len(folders))).mkdir()
        if folders:
            with closing(sqlite3.connect(folders[-1] / "runs.sqlite")) as left:
                left.execute("VACUUM INTO ?", [str(folder / "runs.sqlite")])
        folders.append(folder)
        return await replica(work, ponder_data=folder, **FOR_EVER, **chosen)

    return next_owner


@pytest.mark.parametrize("orderly", [False, True])
async def test_a_restart_resumes_the_runs_that_had_begun_and_those_that_waited(process, orderly):
    first = await process(ponder_max_concurrent_runs=1)
    begun, waiting = await start_and_let_think(first, Work()), await start(first, Work())
    if orderly:
        await first.worker.drain(0)
    second = await process()
    assert await log_of(second, begun) == RESUMED
    assert list(dict(await log_of(second, waiting)).values()) == ["run", *["thinking"] * 2, "done"]
    run = await second.result(begun)
    assert [thought.text for thought in run.thinking] == ["first", "second"]


@pytest.mark.parametrize(("orderly", "ending"), [(False, "error"), (True, "done")])
async def test_only_a_run_that_keeps_killing_the_server_is_given_up(process, orderly, ending):
    server = await process()
    run_id = await start_and_let_think(server, Work())
    for left in reversed(range(MAX_TAKEOVERS + 1)):
        if orderly:
            await server.worker.drain(0)
        server = await process(work := Work(released=not left))
        if left:
            await until(lambda work=work: work.under_way)
    assert (await log_of(server, run_id))[-1][1] == ending
    assert bool(work.questions) == orderly


async def test_a_start_that_fails_to_load_its_models_leaves_the_runs_as_they_are(process):
    run_id = await start_and_let_think(await process(), Work())
    asked = asyncio.Event()

    async def never():
        asked.set()
        await asyncio.Event().wait()

    failing = await process(warm_up=never)
    await asked.wait()
    await failing.worker.drain(60)
    assert await log_of(await process(), run_id) == RESUMED


async def test_a_cancelled_run_is_not_resumed(process):
    first = await process()
    run_id = await start_and_let_think(first, Work())
    await first.store.leases.request_cancel("acme", run_id)
    second = await process(lasts=False)
    assert (await second.store.get("acme", run_id)).status == RunStatus.RUN_STATUS_CANCELLED
    assert not second.work.questions


async def test_commands_neither_take_up_nor_lose_a_servers_runs(process):
    run_id = await start_and_let_think(await process(), Work())
    for _ in range(MAX_TAKEOVERS + 1):
        command = await process(lasts=False)
        await command.result(await start(command, Work(released=True), in_background=True))
        await command.worker.drain(60)
        assert not command.work.questions
    assert await log_of(await process(), run_id) == RESUMED


@pytest.mark.parametrize("orderly", [False, True])
async def test_a_commands_own_question_ends_with_it(process, orderly):
    command = await process(lasts=False)
    run_id = await start_and_let_think(command, Work())
    if orderly:
        await command.worker.drain(0)
    server = await process()
    assert await log_of(server, run_id) == [(1, "run"), (2, "thinking"), (3, "error")]


async def test_a_command_purges_a_run_that_waits_and_finishes_one_that_was_told_turns(process):
    server = await process()
    plain = await start_and_let_think(server, Work())
    question = Question(query="Why?", history={"values": [{"answer": "A secret."}]})
    told = (await server.start(question, Work(), "talk", in_background=False)).search.run_id
    command = await process(lasts=False)
    command.library_is_empty = True
    await command.purge(Purge("default", None))
    left = await command.store.get("acme", plain)
    assert (left.status, left.thinking[0].text) == (RUNNING, "(erased)")
    assert (await command.store.get("acme", told)).status == COMPLETED
    assert not await command.store.leases.has_history("acme", told)
    assert (await (await process()).result(plain)).answer.text == "An answer."
