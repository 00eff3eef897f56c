"""What Unanswered and the days of Analytics read from the run store, on both databases."""

from datetime import datetime

import pytest

from ponder.errors import InvalidInput, Unavailable
from ponder.v1.analytics_pb2 import GetAnalyticsRequest
from ponder_orchestration.runs.reader import RunReader
from ponder_orchestration.unanswered import Unanswered
from tests.support.runs import put, run_named

DECLINED, ANSWERED = "VERDICT_INSUFFICIENT", "VERDICT_ANSWERED"


async def asked(store, *turns):
    """Each is a question, its verdict, and perhaps its rating. Its place is its id and its time."""
    for place, (question, verdict, *rating) in enumerate(turns):
        run = run_named(str(place), place, answer={"verdict": verdict})
        run.search.query, run.standalone_query = "And that?", question
        run.feedback.rating = sum(rating)
        await put(store, run)


async def missed(store, since_us=0):
    return sorted(int(miss.run_id) for miss in await store.outcomes.misses("acme", since_us))


async def test_a_question_drops_out_only_once_it_has_been_answered_well(store):
    await asked(
        store,
        ("whats the dress code", DECLINED),
        ("What is the Dress Code?", ANSWERED),
        ("leave before a birth", DECLINED),  # 2
        ("leave after a birth", ANSWERED),
        ("Q1 sales", ANSWERED),
        ("Q1 sales", "VERDICT_PARTIAL"),  # 5
        ("Q2 sales", ANSWERED),
        ("parking", ANSWERED, 1),  # 7
        ("parking", ANSWERED),
        ("payday", ANSWERED, 2),
        ("payday", ANSWERED, 4),
        ("wifi", DECLINED),  # 11
        ("wifi", ANSWERED, 1),  # 12
        ("wifi", ANSWERED, 3),
    )
    await put(store, run_named("search", 20))
    await put(store, run_named("stopped", 21, "RUN_STATUS_CANCELLED", answer={"verdict": DECLINED}))
    await put(store, run_named("theirs", 22, answer={"verdict": DECLINED}), organisation="other")
    assert await missed(store) == [2, 5, 7, 11, 12]
    assert await missed(store, since_us=7 * 10**6) == [7, 11, 12]
    assert await store.outcomes.rated("acme", 0, 10) == ["12", "10", "7"]

    await store.delete("acme", "1")
    await store.delete("acme", "2")
    assert await missed(store) == [0, 5, 7, 11, 12]


async def test_runs_from_before_there_were_keys_are_caught_up_with(store):
    await asked(store, ("wifi", DECLINED), ("parking", DECLINED), ("Parking?", ANSWERED))
    await put(store, run_named("search", 3))
    await store._database.transact("acme", "UPDATE agentic_search_logs SET question_key = NULL")
    assert (await store.outcomes.catch_up("acme", -1), await missed(store)) == (False, [])
    assert (await store.outcomes.catch_up("acme", 60), await missed(store)) == (True, [0])


async def test_rated_questions_are_not_exported_while_their_documents_cannot_be_checked(store):
    async def out_of_reach(_):
        raise Unavailable("Retrieval is out of reach.")

    cited = {"collection": "default", "document_id": "a"}
    run = run_named("0", answer={"citations": [cited]}, feedback={"rating": 5})
    run.consulted.add(collection="default", id="a")
    await put(store, run)
    with pytest.raises(Unavailable):
        await Unanswered(store, RunReader(store, out_of_reach), out_of_reach).rated(0)


async def test_days_are_those_of_the_time_zone_with_its_daylight_saving(store):
    # In Oslo, 29 March has 23 hours and 25 October has 25.
    times = ["03-28T22:59", "03-28T23:00", "03-29T21:59", "03-29T22:00"]
    times += ["10-24T21:59", "10-24T22:00", "10-25T22:59", "10-25T23:00"]
    for time in times:
        await put(store, run_named(time, int(datetime.fromisoformat(f"2026-{time}Z").timestamp())))

    async def days(zone):
        analytics = await store.analytics("acme", GetAnalyticsRequest(time_zone=zone))
        return {each.day[5:]: each.figures.count for each in analytics.days}

    in_oslo = {"03-28": 1, "03-29": 2, "03-30": 1, "10-24": 1, "10-25": 2, "10-26": 1}
    assert await days("Europe/Oslo") == in_oslo
    assert await days(None) == {"03-28": 2, "03-29": 2, "10-24": 2, "10-25": 2}
    assert await days("Asia/Katmandu") == {"03-29": 2, "03-30": 2, "10-25": 2, "10-26": 2}
    for wrong in ("Mars/Olympus", "Europe", "../x", "a\0b"):
        with pytest.raises(InvalidInput, match="timeZone"):
            await days(wrong)
