"""Puts findings into words, for the thinking that the user watches."""

from collections.abc import Iterator, Sequence

from ponder.conventions.scores import LIKELY
from ponder.conventions.steps import in_words
from ponder.text import label
from ponder.v1.documents_pb2 import IMPORTANCE_MEDIUM
from ponder.v1.evidence_pb2 import Finding, Judgement
from ponder.v1.plan_pb2 import Thinking
from ponder_evaluation.evidence import Evidence

SERVICE = "evaluation"


def comments(
    evidence: Evidence, judgement: Judgement, step_ids: Sequence[str]
) -> Iterator[Thinking]:
    for finding in judgement.findings:
        if finding.sub_query_id in step_ids:
            text = f"{_describe(evidence, finding)} (confidence {finding.confidence:.2f})."
            yield Thinking(service=SERVICE, text=text, sub_query_id=finding.sub_query_id)
    if "" in step_ids:
        for ranked in judgement.ranking:
            if ranked.reached_from and ranked.importance == IMPORTANCE_MEDIUM:
                name = label(evidence.passages[ranked.passage_id])
                yield Thinking(service=SERVICE, text=f"{name} fits the chain. {ranked.reason}")
    if evidence.plan.HasField("criterion") and (verdict := judgement.conclusion.short_answer):
        yield Thinking(service=SERVICE, text=f"Set side by side, they give the answer: {verdict}.")


def _describe(evidence: Evidence, finding: Finding) -> str:
    asked = f"“{in_words(evidence.sub_queries[finding.sub_query_id])}”"
    if not finding.passage_ids:
        return f"Nothing came back for {asked}"
    source = label(evidence.passages[finding.passage_ids[0]])
    if not finding.settled:
        return f"Nothing yet for {asked}. {finding.gaps[0]}"
    if finding.phrase_confidence >= LIKELY:
        return f"Found {finding.phrase} in {source}, for {asked}"
    return f"{source} speaks to {asked}"
