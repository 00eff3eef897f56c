"""The contract that every run store keeps."""

import asyncio
import time
from dataclasses import replace

import pytest
from google.protobuf.timestamp_pb2 import Timestamp

from ponder.errors import InvalidInput, NotFound, Overloaded
from ponder.v1.analytics_pb2 import Figures, GetAnalyticsRequest
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import ListConversationsRequest, ListRunsRequest
from ponder.v1.plan_pb2 import Intent
from ponder.v1.runs_pb2 import Feedback, Review
from ponder.v1.search_pb2 import Question, SearchResult
from ponder_orchestration.runs.store import Lease, LeaseLost, open_store, records
from tests.support.runs import COMPLETED, RUNNING, put, run_named

FIRST = Event(sequence=1)
HELPFUL = Feedback(rating=5)


def events(*sequences):
    return [Event(sequence=sequence) for sequence in sequences]


async def listed(store, **filters):
    page = await store.history("acme", ListRunsRequest(limit=10, **filters))
    return "".join(run.search.run_id for run in page.runs)


async def test_a_run_and_its_log_are_read_back(store):
    lease = await put(store, run_named("a", status=RUNNING), events(2))
    assert not (await store.events("acme", "a", 0)).ended
    await store.leases.save(replace(lease, run=run_named("a")), events(3))
    log = await store.events("acme", "a", 1)
    assert (list(log.events), log.ended) == (events(2, 3), True)
    assert not (await store.events("acme", "a", 3)).events
    assert await store.get("acme", "a") == run_named("a")


async def test_a_write_whose_outcome_was_in_doubt_may_be_repeated(store):
    lease = await put(store, run_named("a", status=RUNNING), events(2))
    await store.leases.save(lease, events(2, 3))
    assert list((await store.events("acme", "a", 0)).events) == events(1, 2, 3)


async def test_only_the_latest_attempt_writes_and_only_until_the_run_ends(store):
    stale = await put(store, run_named("a", status=RUNNING), events(2))
    assert (await store.leases.free(), await store.leases.claim("acme", "a")) == ([], None)
    await store.leases.expire_all()
    fresh = await store.leases.claim("acme", "a")
    assert fresh == replace(stale, attempt=2, lapses=1, last_sequence=2)

    with pytest.raises(LeaseLost):
        await store.leases.save(replace(stale, run=run_named("a")), events(3))
    with pytest.raises(LeaseLost):
        await store.leases.renew(stale)
    await store.leases.hand_back(stale)
    assert await store.leases.free() == []
    assert (await store.get("acme", "a")).status == RUNNING
    assert list((await store.events("acme", "a", 0)).events) == events(1, 2)

    fresh.run.status = COMPLETED
    await store.leases.save(fresh, events(3))
    with pytest.raises(LeaseLost):
        await store.leases.save(fresh, events(4))


async def test_a_callers_history_is_kept_for_a_takeover_and_no_longer(store):
    question = Question(query="When?", history={"values": [{"answer": "Ilse Varga"}]})
    await store.leases.accept(Lease("acme", run_named("a", status=RUNNING), question, ""), FIRST)
    await store.leases.expire_all()
    lease = await store.leases.claim("acme", "a")
    assert lease.question == question
    await store.leases.save(replace(lease, run=run_named("a")), events(2))
    [(kept,)] = await store._database.transact("acme", "SELECT question FROM agentic_search_logs")
    assert kept == b""


async def test_one_of_many_claims_wins_and_handing_back_is_no_lapse(store):
    await store.leases.hand_back(await put(store, run_named("a", status=RUNNING)))
    claims = await asyncio.gather(*(store.leases.claim("acme", "a") for _ in range(5)))
    assert [(lease.attempt, lease.lapses) for lease in claims if lease] == [(2, 0)]


async def test_a_cancel_reaches_the_holder_and_its_successor(store):
    lease = await put(store, run_named("a", status=RUNNING))
    assert not await store.leases.renew(lease)
    await store.leases.request_cancel("acme", "a")
    assert await store.leases.renew(lease)
    assert await store.leases.save(lease, [])
    await store.leases.hand_back(lease)
    assert (await store.leases.claim("acme", "a")).cancel_requested


async def test_an_organisations_limit_holds_in_a_race_and_binds_no_other(settings):
    async with open_store(settings(ponder_max_runs_per_organisation=2)) as store:
        await put(store, run_named("ended"))
        leases = [Lease("acme", run_named(n, status=RUNNING), Question()) for n in "abcdef"]
        outcomes = await asyncio.gather(
            *(store.leases.accept(lease, FIRST) for lease in leases), return_exceptions=True
        )
        assert sum(isinstance(outcome, Overloaded) for outcome in outcomes) == 4
        assert len(await store.leases.unfinished("acme")) == 2
        await put(store, run_named("a", status=RUNNING), organisation="other")


async def test_organisations_are_apart(store):
    await store.leases.hand_back(
        await put(store, run_named("a", status=RUNNING), organisation="other")
    )
    with pytest.raises(NotFound):
        await store.get("acme", "a")
    with pytest.raises(NotFound):
        await store.events("acme", "a", 0)
    with pytest.raises(NotFound):
        await store.rate("acme", run_named("a"), HELPFUL, [])
    await store.leases.request_cancel("acme", "a")
    await store.delete("acme", "a")
    assert await store.delete_organisation("acme") == 0
    assert (await listed(store), await store.leases.claim("acme", "a")) == ("", None)
    assert not (await store.leases.claim("other", "a")).cancel_requested


async def test_deleting_a_run_deletes_its_log_and_its_rewrites(store):
    await put(store, run_named("a"), events(2))
    await store.rate("acme", run_named("a"), HELPFUL, [Rewrite(collection="docs")])
    await store.delete("acme", "a")
    await put(store, run_named("a"))
    assert list((await store.events("acme", "a", 0)).events) == [FIRST]
    assert await store.rewrites("acme", None, ["docs"]) == []


async def test_an_organisation_is_deleted_whole(store, monkeypatch):
    monkeypatch.setattr(records, "DELETED_AT_ONCE", 2)
    for run_id in "abcde":
        await put(store, run_named(run_id))
    assert (await store.delete_organisation("acme"), await listed(store)) == (5, "")


async def test_retention_takes_every_organisations_old_runs_that_have_ended(store):
    for organisation in ("acme", "other"):
        await put(store, run_named("old"), organisation=organisation)
    await put(store, run_named("U", status=RUNNING))
    await put(store, run_named("N", int(time.time())))
    assert (await store.delete_older_than(3600), await listed(store)) == (2, "NU")


async def test_each_users_newest_rewrite_of_each_query_is_recalled(store):
    def rewrite(text, collection="docs"):
        return Rewrite(collection=collection, query="boss", rewritten=text)

    def erase(run, log):
        run.purged, log[0].run_id = True, "erased"

    for run_id, user in zip("abc", ("ada", "ada", "bo"), strict=True):
        await put(store, run := run_named(run_id, user=user))
        await store.rate("acme", run, HELPFUL, [rewrite(run_id), rewrite(run_id, "mail")])
    assert await store.rewrites("acme", "ada", ["docs"]) == [rewrite("b")]
    assert await store.rewrites("acme", None, ["docs"]) == [rewrite("c"), rewrite("b")]
    assert await store.rewrites("acme", "ada", []) == []
    await store.erase_words("acme", "b", erase)
    assert (await store.get("acme", "b")).purged
    assert (await store.events("acme", "b", 0)).events[0].run_id == "erased"
    await store.delete_rewrites("acme", "ada", "mail")
    assert await store.rewrites("acme", "ada", ["docs", "mail"]) == [rewrite("a")]
    assert await store.rewrites("acme", "bo", ["mail"]) == [rewrite("c", "mail")]


async def test_a_rating_that_races_a_purge_brings_no_word_back(store):
    def erase(run, _):
        run.CopyFrom(run_named("a", purged=True))

    await put(store, read := run_named("a", answer={"text": "secret"}, consulted=[{"id": "pay"}]))
    await store.erase_words("acme", "a", erase)
    await store.rate("acme", read, HELPFUL, [Rewrite(collection="docs", rewritten="secret")])
    assert await store.get("acme", "a") == run_named("a", purged=True, feedback=HELPFUL)
    assert await store.rewrites("acme", None, ["docs"]) == []


async def test_ratings_that_are_given_together_are_all_kept(store):
    await put(store, run := run_named("a", user="ada"))
    await store.review("acme", "a", Review(user="root", feedback={"rating": 3}))
    assert (await analysed(store)).overall.rating == 3
    reviews = [Review(user=user, feedback={"rating": 1}) for user in ("cy", "di", "root")]
    await asyncio.gather(
        store.rate("acme", run, HELPFUL, []), *(store.review("acme", "a", one) for one in reviews)
    )
    stored = await store.get("acme", "a")
    assert (stored.feedback, sorted(stored.reviews, key=str)) == (HELPFUL, reviews)
    assert (await analysed(store)).overall.rating == 5


async def test_each_users_conversations_are_paged_by_their_latest_turn(store):
    turns = [("x", "ada"), ("a", "bo"), ("x", "bo"), ("x", "ada"), (None, "ada")]
    for (conversation, user), second, run_id in zip(turns, (1, 2, 2, 3, 4), "12345", strict=True):
        await put(store, run_named(run_id, second, conversation_id=conversation, user=user))

    async def page(user, **request):
        found = await store.conversations("acme", user, ListConversationsRequest(**request))
        return [(c.id, c.user, c.turn_count) for c in found.conversations], found.next_cursor

    first, cursor = await page(None, limit=2)
    assert first == [("x", "ada", 2), ("x", "bo", 1)]
    assert await page(None, limit=2, cursor=cursor) == ([("a", "bo", 1)], "")
    assert await page("ada", limit=2) == (first[:1], "")


async def test_any_character_is_kept(store):
    odd = "\0 ? $1 '\\u0000 \U0001f600"
    run = run_named("a", user=odd, plan={"sub_queries": [{"text": odd}]})
    run.search.query = run.search.agentic.reasoning = odd
    run.search.results.add(document_id=odd)
    await put(store, run)
    assert (await store.get("acme", "a"), await listed(store, user=odd)) == (run, "a")
    with pytest.raises(NotFound):
        await store.get("acme", odd)


async def test_pages_skip_and_repeat_nothing_while_runs_arrive(store):
    for run_id, second in zip("abcdef", (1, 2, 2, 2, 3, 4), strict=True):
        await put(store, run_named(run_id, second))
    request, pages = ListRunsRequest(limit=3), []
    while not pages or request.cursor:
        page = await store.history("acme", request)
        pages.append("".join(run.search.run_id for run in page.runs))
        request.cursor = page.next_cursor
        await put(store, run_named(f"new{len(pages)}", 9))
    assert pages == ["fed", "cba"]


async def test_history_is_filtered(store):
    how_to = {"intent": Intent.INTENT_HOW_TO}
    await put(store, run_named("a", 1, user="ada", conversation_id="x"))
    await put(store, run_named("b", 2, user="ada", plan=how_to))
    await put(store, run_named("c", 3, plan=how_to))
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
        await put(store, run)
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
    await put(store, measured("a"), organisation="other")
    nothing = await analysed(store)
    assert nothing.HasField("overall")
    assert (nothing.overall, len(nothing.intents), len(nothing.days)) == (Figures(), 0, 0)
    failure = await analysed(store, measured("a", status="RUN_STATUS_FAILED"))
    assert failure.overall == Figures(count=1, success_rate=0)


async def test_figures_follow_a_run_as_it_is_rated_and_is_deleted(store):
    await analysed(store, measured("a"), measured("b"))
    for rating in (1, 4):
        await store.rate("acme", measured("a"), Feedback(rating=rating), [])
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


async def test_questions_are_searched_in_either_order_across_pages(store):
    asked = {"a": "Is Tromsø far?", "b": "Why?", "c": "Far from TROMSO?", "d": "And tromsø?"}
    for second, (name, question) in enumerate(asked.items()):
        run = run_named(name, second, conversation_id="first" if name in "ad" else name)
        run.search.query = question
        await put(store, run)

    async def found(**fields):
        runs, talks = (
            kind(limit=1, **fields) for kind in (ListRunsRequest, ListConversationsRequest)
        )
        ids = []
        while (page := await store.history("acme", runs)).runs:
            ids.append(page.runs[0].search.run_id)
            runs.cursor = page.next_cursor
            if not runs.cursor:
                break
        while (page := await store.conversations("acme", None, talks)).conversations:
            ids.append(page.conversations[0].id)
            talks.cursor = page.next_cursor
            if not talks.cursor:
                break
        return " ".join(ids)

    assert await found(search="tromsø") == "d c a first c"
    assert await found(search="far TROMS", oldest_first=True) == "a c c first"
    assert await found(oldest_first=True) == "a b c d b c first"
    assert await found(search="%") == ""
