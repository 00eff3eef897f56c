"""What a model gets wrong is repaired, or left to the local planner and judge."""

from contextlib import aclosing

import pytest

from ponder.models import Models
from ponder.settings import Settings
from ponder.v1.decomposition_pb2 import DecomposeRequest
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evaluation_pb2 import Opinion
from ponder.v1.evidence_pb2 import Finding, Gathered, Vocabulary
from ponder.v1.plan_pb2 import ANSWER_TYPE_NAME, CRITERION_EARLIER, Plan, SubQuery
from ponder_decomposition.language_model.planner import ModelPlanner
from ponder_decomposition.language_model.repair import Step, repaired
from ponder_decomposition.planning import LocalPlanner
from ponder_evaluation.evidence import Evidence
from ponder_evaluation.language_model.opinions import weigh_in
from tests.support.providers import Says
from tests.support.scripted_model import QUESTION, STEPS, plan


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([(7, "a"), (3, "b #7")], [("a", ""), ("b #1", "q1")]),
        ([(1, "b #2"), (2, "a")], [("a", ""), ("b #1", "q1")]),
        ([(1, "a"), (1, "b #1"), (1, "c #1")], [("a", ""), ("b #1", "q1"), ("c #2", "q2")]),
        ([(1, "a"), (2, "b #9")], [("a", ""), ("b #1", "q1")]),
        ([(1, "a"), (2, "b #2")], [("a", ""), ("b #1", "q1")]),
        ([(1, "a"), (2, "b #3"), (3, "c #2")], [("a", ""), ("c #1", "q1"), ("b #2", "q2")]),
        ([(1, "a #2"), (2, "b #1")], []),
        ([(1, "a"), (2, "A?"), (3, " "), (4, "b #2")], [("a", ""), ("b #1", "q1")]),
        ([(1, "a"), (2, "b"), (3, "c #1 #2"), (4, "d")], [("a", ""), ("b", ""), ("c #1 #2", "q2")]),
        ([(1, "who closed #12")], [("who closed #12", "")]),
    ],
)
def test_a_plan_is_repaired(steps, expected):
    fixed = repaired([Step(*step, ANSWER_TYPE_NAME) for step in steps], "Ticket #12?", limit=3)
    assert [(sub_query.text, sub_query.dependency) for sub_query in fixed] == expected
    assert [sub_query.id for sub_query in fixed] == ["q1", "q2", "q3"][: len(expected)]


@pytest.fixture
async def planned(provider):
    async def planned(question, reply):
        provider.script = lambda call: Says(reply)
        names = Vocabulary(names=["Larkspur Bridge", "Runa Holt", "Omar Reyes"])
        request = DecomposeRequest(question=question, vocabulary=names)
        return (await ModelPlanner(chat, local).plan(request)).plan, (
            await local.plan(request)
        ).plan

    async with aclosing(Models(Settings(ponder_llm="openai:m", **provider.settings()))) as models:
        chat, local = await models.chat(), LocalPlanner(5)
        yield planned


@pytest.mark.parametrize(
    "steps",
    [
        [QUESTION],
        ["Who founded Alder Mills?", "Who raised #1?", "Where was #2 born?"],
        [STEPS[0], "Who was the mother?", "Where was she born?"],
        ["Who is #2?", "Who is #1?"],
    ],
)
async def test_a_plan_that_is_worse_than_the_rules_is_not_used(planned, steps):
    used, by_rules = await planned(QUESTION, plan(*steps))
    assert used == by_rules


async def test_a_models_comparison_can_still_be_decided_locally(planned):
    steps = ["In which year was Runa Holt born?", "In which year was Omar Reyes born?"]
    question = "Who was born first, Runa Holt or Omar Reyes?"
    used, _ = await planned(question, plan(*steps, intent="comparison"))
    assert [(s.text, s.topic) for s in used.sub_queries] == [
        (steps[0], "Runa Holt"),
        (steps[1], "Omar Reyes"),
    ]
    assert used.criterion == CRITERION_EARLIER


def judged(confidence, **opinion):
    """The local judge has found Ilse in passage a, and thinks little of passage b."""
    asked = SubQuery(id="q1", text="Who designed the old bridge?")
    passages = [Passage(id=key, document_id=key, text=key) for key in "ab"]
    evidence = Evidence(Gathered(plan=Plan(sub_queries=[asked]), passages=passages))
    finding = Finding(sub_query_id="q1", phrase="Ilse", passage_ids=["a", "b"], settled=True)
    finding.confidence = finding.phrase_confidence = confidence
    opinions = [Opinion(sub_query_id="q1", shown_ids=["a", "b"], **opinion)]
    weigh_in(evidence, [finding], {"a": 0.9, "b": 0.05}, opinions)
    return finding.phrase, finding.settled, finding.passage_ids[0]


def test_an_opinion_decides_only_what_the_local_judge_doubts():
    other = {"relevant_ids": ["b"], "answer": "Omar"}
    assert judged(0.95, **other) == ("Ilse", True, "a")
    assert judged(0.5, **other) == ("Omar", True, "b")
    assert judged(0.95, gap="everything") == ("Ilse", True, "a")
    assert judged(0.5, gap="everything") == ("Ilse", False, "a")
