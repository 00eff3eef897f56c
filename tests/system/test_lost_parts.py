"""With a part of the loop missing, the first link of a chain is never passed off as its end."""

import json
from pathlib import Path

import pytest

from ponder.errors import Unavailable
from ponder.v1.answer_pb2 import VERDICT_PARTIAL
from ponder_decomposition.planning import LocalPlanner
from tests.support.hosted import hosted
from tests.support.http import ask

NOTES = Path(__file__).parents[2] / "examples/notes"
DOCUMENTS = [
    *({"id": path.name, "text": path.read_text()} for path in sorted(NOTES.glob("*.md"))),
    *map(json.loads, (NOTES / "services.jsonl").read_text().splitlines()),
]
QUESTION = "Where was the designer of the Larkspur Bridge born?"


@pytest.fixture(scope="module")
def http(new_organisation):
    organisation = new_organisation()
    organisation.ingest(DOCUMENTS)
    with organisation.http() as http:
        yield http


@pytest.mark.parametrize("mode", ["standard", "keyword", "hybrid", "hierarchical"])
def test_a_single_pass_reads_every_step_in_what_it_found(http, mode):
    run = ask(http, QUESTION, mode=mode)
    assert run["answer"]["shortAnswer"] == "Tromsø"
    assert [stage["name"] for stage in run["stages"]].count("search") == 1


@pytest.mark.parametrize("mode", ["hybrid", "agentic"])
def test_the_first_link_alone_is_no_answer(http, mode):
    answer = ask(http, QUESTION, mode=mode, documentIds=["bridge.md"])["answer"]
    assert (answer["verdict"], answer["shortAnswer"]) == ("insufficient", None)
    assert "Ilse Varga" in answer["text"] and "**" not in answer["text"]


async def test_without_a_whole_plan_an_answer_is_partial(tmp_path, monkeypatch):
    async def down(planner, request):
        raise Unavailable("The planner is down.")

    async with hosted(tmp_path, max_subqueries=1) as ponder:
        await ponder.ingest(DOCUMENTS)
        crowded, _ = await ponder.ask(QUESTION)
        monkeypatch.setattr(LocalPlanner, "plan", down)
        unplanned, _ = await ponder.ask(QUESTION)
        simple, _ = await ponder.ask("Who designed the Larkspur Bridge?")
    for run in (crowded, unplanned, simple):
        assert not run.answer.HasField("short_answer") and not run.answer.HasField("quality")
        assert "**" not in run.answer.text
    assert "MAX_SUBQUERIES" in crowded.plan.incomplete
    assert list(unplanned.search.degraded) == ["decomposition"]
    assert simple.answer.verdict == VERDICT_PARTIAL and "Ilse Varga" in simple.answer.text
    assert "planner was out of reach" in simple.answer.missing[0]
