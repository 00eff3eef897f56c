"""Turns the steps that a language model proposed into sub-queries that the loop can run."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ponder.conventions.questions import MAX_QUERY_CHARACTERS
from ponder.conventions.steps import placeholder, shown
from ponder.text import words
from ponder.v1.plan_pb2 import ANSWER_TYPE_NAME, INTENT_SINGLE_FACT, AnswerType, SubQuery
from ponder_decomposition.plan.wants import intent_of

_REFERENCE = re.compile(r"#q?(\d{1,6})\b|\{q(\d{1,6})\}")


class Step(NamedTuple):
    id: int
    text: str  # `#2` stands for the answer to the step whose id is 2.
    wants: AnswerType.ValueType


def repaired(steps: Sequence[Step], question: str, limit: int) -> list[SubQuery]:
    """Numbered from q1, each after those that it needs, and none of them twice.

    A repeated id means the last step to bear it before the reference, or else the first. An unknown
    id, or one that closes a cycle, means the step before. A step is dropped if there is no such
    step, or if one that it needs was dropped.
    """
    literal = {found[0] for found in _REFERENCE.finditer(question)}  # As in "ticket #12".
    sub_queries: list[SubQuery] = []
    placed: dict[int, SubQuery | None] = {}
    entered: set[int] = set()

    def place(at: int) -> SubQuery | None:
        if at not in entered:
            entered.add(at)
            placed[at] = build(at)
        return placed[at]

    def resolve(at: int, wanted: int) -> SubQuery | None:
        bearers = [other for other, step in enumerate(steps) if step.id == wanted and other != at]
        for other in [*reversed([other for other in bearers if other < at]), *bearers]:
            if other in placed or other not in entered:
                return place(other)
        return sub_queries[-1] if sub_queries else None

    def build(at: int) -> SubQuery | None:
        text = " ".join(steps[at].text.split())[:MAX_QUERY_CHARACTERS]
        references = [found for found in _REFERENCE.finditer(text) if found[0] not in literal]
        resolved = {found[0]: resolve(at, int(found[1] or found[2])) for found in references}
        needs = {mark: need for mark, need in resolved.items() if need is not None}
        if len(needs) < len(resolved) or not words(_REFERENCE.sub("", text)):
            return None
        sub_query = SubQuery(id=f"q{len(sub_queries) + 1}", text=text, priority=5)
        sub_query.intent, sub_query.wants = intent_of(steps[at].wants), steps[at].wants
        if needs:
            _make_dependent(sub_query, needs)
        twin = next((s for s in sub_queries if words(s.text) == words(sub_query.text)), None)
        if twin or len(sub_queries) == limit:
            return twin
        sub_queries.append(sub_query)
        return sub_query

    for at in range(len(steps)):
        place(at)
    return sub_queries


def _make_dependent(sub_query: SubQuery, needs: dict[str, SubQuery]) -> None:
    sub_query.template = _REFERENCE.sub(
        lambda found: placeholder(needs[found[0]].id) if found[0] in needs else found[0],
        sub_query.text,
    )
    sub_query.text = shown(sub_query.template)
    sub_query.dependency = max((need.id for need in needs.values()), key=lambda key: int(key[1:]))
    sub_query.priority = 4
    for need in needs.values():
        # Only a phrase can fill in another step.
        need.intent, need.wants = INTENT_SINGLE_FACT, ANSWER_TYPE_NAME
