"""What is hidden of a run that has no traces, or when retrieval cannot say what may be read."""

import pytest

from ponder.conventions.paths import alias_of
from ponder.errors import Unavailable
from ponder.v1.events_pb2 import Event
from ponder.v1.gathering_pb2 import CheckDocumentsResponse
from ponder_orchestration.runs.reader import RunReader
from tests.support.runs import COMPLETED, RUNNING, put, run_named

PAY, MENU = ({"collection": "default", "id": name} for name in ("pay", "menu"))
THOUGHT = {"text": "The closest is “Salaries”."}


@pytest.fixture
def backend():
    return "sqlite"


async def shown(store, check, status=COMPLETED):
    """A run that looked at `pay` and cites `menu`, and its log."""
    cited = {"collection": "default", "document_id": "menu", "quote": "Lunch is soup."}
    answer = {"text": "Lunch is soup. [1]", "citations": [cited]}
    run = run_named("a", status=status, user="ada", consulted=[PAY, MENU], answer=answer)
    run.thinking.add(**THOUGHT)
    run.provenance.ended_at.seconds = 100
    log = [Event(sequence=2, thinking=THOUGHT), Event(sequence=3, answer_delta={"text": "Sala"})]
    await put(store, run, log)
    reader = RunReader(store, check)
    await reader.show([run])
    return run, str(await reader.events("a", 0))


def holding(*documents, since=0):
    async def check(_):
        readable = [{"key": key, "since": {"seconds": since}} for key in documents]
        return CheckDocumentsResponse(readable=readable)

    return check


@pytest.mark.parametrize("status", [RUNNING, COMPLETED])
async def test_without_traces_only_the_words_that_a_citation_vouches_for_stay(store, status):
    run, log = await shown(store, holding(MENU), status)
    assert (run.withheld, run.answer.text) == (True, "Lunch is soup. [1]")
    assert "Sala" not in f"{run} {log}"


@pytest.mark.parametrize(("since", "hidden"), [(99, False), (101, True)])
async def test_a_new_document_under_an_old_id_does_not_show_the_old_words(store, since, hidden):
    run, log = await shown(store, holding(PAY, MENU, since=since))
    assert ("soup" not in str(run), "Salaries" not in log) == (hidden, hidden)


async def test_nothing_is_shown_that_retrieval_cannot_vouch_for(store):
    async def down(_):
        raise Unavailable("Retrieval is down.")

    run, log = await shown(store, down)
    assert "soup" not in str(run) and "Sala" not in f"{run} {log}"
    assert (run.withheld, run.search.degraded) == (True, ["retrieval"])
    assert "until the retrieval service" in run.answer.text
    assert "soup" in str(await store.get("acme", "a"))


async def test_a_run_from_before_paths_had_owners_shows_none(store):
    key = {"collection": "default", "id": "/home/bo/pay.md"}
    run = run_named("a", user="ada", consulted=[key])
    await RunReader(store, holding(key)).show([run])
    assert run.consulted[0].id == alias_of(key["id"]) != key["id"]
