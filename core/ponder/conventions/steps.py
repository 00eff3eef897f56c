"""How a plan's steps refer to one another, and what follows from their types."""

import re
from collections.abc import Mapping

from ponder.v1 import plan_pb2 as pb

_PLACEHOLDER = re.compile(r"\{q(\d+)\}")
_DIGESTS = (
    pb.ANSWER_TYPE_DISCUSSION,
    pb.ANSWER_TYPE_DECISIONS,
    pb.ANSWER_TYPE_ACTIONS,
    pb.ANSWER_TYPE_TIMELINE,
)
# No phrase would answer these.
ACCOUNTS = (pb.ANSWER_TYPE_LIST, pb.ANSWER_TYPE_STEPS, pb.ANSWER_TYPE_SUMMARY, *_DIGESTS)


def is_digest(step: pb.SubQuery) -> bool:
    """Whether its answer is sentences chosen from a long stretch, and lies in no one place."""
    return step.whole or step.wants in _DIGESTS


def is_scoped(step: pb.SubQuery) -> bool:
    """Whether the question chose its documents, dates or speakers."""
    return bool(step.document_ids.values or step.after or step.before or step.speakers.values)


def has_clues(plan: pb.Plan) -> bool:
    """Whether its steps are the clauses of one long question, and not the sides of a choice."""
    return plan.sub_queries[0].clue and not plan.criterion


def placeholder(step_id: str) -> str:
    """What stands for a step's answer in the template of another."""
    return f"{{{step_id}}}"


def shown(template: str) -> str:
    return _PLACEHOLDER.sub(r"#\1", template)


def in_words(step: pb.SubQuery, answers: Mapping[str, str] | None = None) -> str:
    """For a person, to whom `#1` means nothing."""
    if not is_waiting(step):
        return step.text
    return _PLACEHOLDER.sub(r"[the answer to step \1]", filled(step.template, answers or {}))


def numbered(plan: pb.Plan) -> str:
    return " ".join(f"({at}) {in_words(step)}" for at, step in enumerate(plan.sub_queries, 1))


def filled(template: str, answers: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: answers.get(f"q{found[1]}", found[0]), template)


def needs_of(step: pb.SubQuery) -> set[str]:
    numbers = _PLACEHOLDER.findall(step.template)
    return {step.dependency, *(f"q{number}" for number in numbers)} - {""}


def is_waiting(step: pb.SubQuery) -> bool:
    """A dependent step reads as it was planned until it is filled in."""
    return step.HasField("dependency") and step.text == shown(step.template)


def ends_of(plan: pb.Plan) -> list[pb.SubQuery]:
    """The steps that no other needs, whose answers make the question's."""
    needed = {key for step in plan.sub_queries for key in needs_of(step)}
    return [step for step in plan.sub_queries if step.id not in needed]


def chain_to(end: pb.SubQuery, plan: pb.Plan) -> list[pb.SubQuery]:
    """The steps that lead to it, and then itself."""
    before = [step for step in plan.sub_queries if step.id == end.dependency != end.id]
    return [*(chain_to(before[0], plan) if before else []), end]
