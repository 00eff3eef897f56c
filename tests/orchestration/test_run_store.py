"""The contract that every run store keeps."""

from contextlib import closing

import pytest
from google.protobuf.timestamp_pb2 import Timestamp

from ponder.errors import InvalidInput, NotFound
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.plan_pb2 import Intent
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder_orchestration.runs.sqlite import SqliteRunStore

RUNNING, COMPLETED = RunStatus.RUN_STATUS_RUNNING, RunStatus.RUN_STATUS_COMPLETED


@pytest.fixture
def store(tmp_path):
    with closing(SqliteRunStore(tmp_path / "runs.sqlite")) as store:
        yield store


def run_named(run_id, second=0, status=COMPLETED, **fields):
    return Run(search={"run_id": run_id}, created_at={"seconds": second}, status=status, **fields)


def events(*sequences):
    return [Event(run_id="a", sequence=sequence) for sequence in sequences]


async def listed(store, **filters):
    page = await store.history("acme", ListRunsRequest(limit=10, **filters))
    return "".join(run.search.run_id for run in page.runs)


async def test_a_run_and_its_log_are_read_back(store):
    await store.save("acme", run_named("a", status=RUNNING), events(1, 2))
    assert not (await store.events("acme", "a", 0)).ended
    await store.save("acme", run_named("a"), events(3))
    log = await store.events("acme", "a", 1)
    assert (list(log.events), log.ended) == (events(2, 3), True)
    assert await store.get("acme", "a") == run_named("a")


async def test_a_status_never_commits_without_its_events(store):
    await store.save("acme", run_named("a", status=RUNNING), events(1))
    with pytest.raises(Exception, match=r"(?i)unique"):
        await store.save("acme", run_named("a"), events(2, 1))
    assert (await store.get("acme", "a")).status == RUNNING
    assert list((await store.events("acme", "a", 0)).events) == events(1)


async def test_organisations_are_apart(store):
    await store.save("other", run_named("a", status=RUNNING), events(1))
    with pytest.raises(NotFound):
        await store.get("acme", "a")
    with pytest.raises(NotFound):
        await store.events("acme", "a", 0)
    await store.request_cancel("acme", "a")
    await store.delete("acme", "a")
    assert await listed(store) == ""
    (left,) = await store.unfinished()
    assert (left.organisation, left.last_sequence, left.cancel_requested) == ("other", 1, False)


async def test_deleting_a_run_deletes_its_log(store):
    await store.save("acme", run_named("a"), events(1, 2))
    await store.delete("acme", "a")
    await store.save("acme", run_named("a"), [])
    assert not (await store.events("acme", "a", 0)).events


async def test_pages_skip_and_repeat_nothing_while_runs_arrive(store):
    for run_id, second in zip("abcdef", (1, 2, 2, 2, 3, 4), strict=True):
        await store.save("acme", run_named(run_id, second), [])
    request, pages = ListRunsRequest(limit=3), []
    while not pages or request.cursor:
        page = await store.history("acme", request)
        pages.append("".join(run.search.run_id for run in page.runs))
        request.cursor = page.next_cursor
        await store.save("acme", run_named(f"new{len(pages)}", 9), [])
    assert pages == ["fed", "cba"]


async def test_history_is_filtered(store):
    how_to = {"intent": Intent.INTENT_HOW_TO}
    await store.save("acme", run_named("a", 1, user="ada", conversation_id="x"), [])
    await store.save("acme", run_named("b", 2, user="ada", plan=how_to), [])
    await store.save("acme", run_named("c", 3, plan=how_to), [])
    assert await listed(store, user="ada") == "ba"
    assert await listed(store, user="") == "c"
    assert await listed(store, user="' OR ''='") == ""
    assert await listed(store, conversation_id="x") == "a"
    assert await listed(store, user="ada", **how_to) == "b"
    assert await listed(store, since=Timestamp(seconds=2), until=Timestamp(seconds=3)) == "b"


@pytest.mark.parametrize("cursor", ["nonsense", "9" * 30 + "-a", "1-"])
async def test_a_made_up_cursor_is_bad_input(store, cursor):
    with pytest.raises(InvalidInput, match="cursor"):
        await listed(store, cursor=cursor)
