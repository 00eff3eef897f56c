"""The contract that every run store keeps."""

from contextlib import closing

import pytest
from google.protobuf.timestamp_pb2 import Timestamp

from ponder.errors import InvalidInput, NotFound
from ponder.v1.analytics_pb2 import Figures, GetAnalyticsRequest
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.plan_pb2 import Intent
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import SearchResult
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


def measured(run_id, second=0, *, total_ms=100, refinements=0, agentic=None, **fields):
    run = run_named(run_id, second, **fields)
    run.search.timings.total_ms, run.search.metadata.refinements = total_ms, refinements
    if agentic:
        run.search.MergeFrom(SearchResult(agentic=agentic, timings={"plan_ms": total_ms // 10}))
    return run


async def analysed(store, *runs, **filters):
    for run in runs:
        await store.save("acme", run, [])
    return await store.analytics("acme", GetAnalyticsRequest(**filters))


async def test_each_figure_is_over_the_runs_that_measured_it(store):
    answered, partial = {"verdict": "VERDICT_ANSWERED"}, {"verdict": "VERDICT_PARTIAL"}
    sufficient = {"iterations": 1, "stop_reason": "STOP_REASON_SUFFICIENT"}
    analytics = await analysed(
        store,
        measured("answered", agentic={**sufficient, "confidence": 1}, answer=answered),
        measured("partial", agentic={"iterations": 4, "confidence": 0}, answer=partial),
        measured("search", total_ms=400, agentic=sufficient, refinements=2),
        measured("single-pass", total_ms=200, answer=answered),
        measured("failed", status="RUN_STATUS_FAILED"),
        measured("cancelled", total_ms=600, agentic=sufficient, status="RUN_STATUS_CANCELLED"),
        measured("running", agentic=sufficient, status=RUNNING),
    )
    assert analytics.overall == Figures(
        count=6,
        decomposition_ms=30,
        rounds=2,
        confidence=0.5,
        latency_ms=200,
        latency_p95_ms=400,
        refinement_rate=1 / 3,
        success_rate=3 / 5,
    )


async def test_what_was_not_measured_is_absent(store):
    await store.save("other", measured("a"), [])
    nothing = await analysed(store)
    assert nothing.HasField("overall")
    assert (nothing.overall, len(nothing.intents), len(nothing.days)) == (Figures(), 0, 0)
    failure = await analysed(store, measured("a", status="RUN_STATUS_FAILED"))
    assert failure.overall == Figures(count=1, success_rate=0)


async def test_figures_follow_a_run_as_it_ends_is_rated_and_is_deleted(store):
    await analysed(store, measured("a", status=RUNNING), measured("a"), measured("b"))
    for rating in (1, 4):
        await store.rate("acme", measured("a", feedback={"rating": rating}), [])
    overall = (await analysed(store)).overall
    assert (overall.count, overall.rating, overall.rating_count) == (2, 4, 1)
    await store.delete("acme", "a")
    assert not (await analysed(store)).overall.HasField("rating")


async def test_figures_are_grouped_by_intent_and_by_day_and_filtered(store):
    how_to, day = {"intent": Intent.INTENT_HOW_TO}, 24 * 3600
    steady = [measured(f"r{n}", day - 1, total_ms=n, plan=how_to) for n in range(1, 41)]
    analytics = await analysed(store, measured("slow", day, total_ms=900, user="ada"), *steady)

    def rows(groups, key):
        return [(getattr(g, key), g.figures.count, g.figures.latency_p95_ms) for g in groups]

    assert rows(analytics.intents, "intent") == [(0, 1, 900), (Intent.INTENT_HOW_TO, 40, 38)]
    assert rows(analytics.days, "day") == [("1970-01-01", 40, 38), ("1970-01-02", 1, 900)]
    assert analytics.overall.latency_p95_ms == 39
    assert (await analysed(store, user="ada")).overall.count == 1
    assert (await analysed(store, since=Timestamp(seconds=day))).overall.count == 1
    assert (await analysed(store, until=Timestamp(seconds=day))).overall.count == 40
