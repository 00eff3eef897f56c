"""Puts findings into words, for the thinking that the user watches."""

from collections.abc import Iterator, Sequence

from ponder.text import label
from ponder.v1.documents_pb2 import IMPORTANCE_MEDIUM
from ponder.v1.evaluation_pb2 import Conclusion
from ponder.v1.evidence_pb2 import Finding, Judgement
from ponder.v1.plan_pb2 import Thinking
from ponder_evaluation.case import Case

SERVICE = "evaluation"


def comments(case: Case, judgement: Judgement, sub_query_ids: Sequence[str]) -> Iterator[Thinking]:
    for finding in judgement.findings:
        if finding.sub_query_id in sub_query_ids:
            text = f"{_describe(case, finding)} (confidence {finding.confidence:.2f})."
            yield Thinking(service=SERVICE, text=text, sub_query_id=finding.sub_query_id)
    if "" in sub_query_ids:
        for ranked in judgement.ranking:
            if ranked.reached_from and ranked.importance == IMPORTANCE_MEDIUM:
                name = label(case.passages[ranked.passage_id])
                yield Thinking(service=SERVICE, text=f"{name} fits the chain. {ranked.reason}")


def _describe(case: Case, finding: Finding) -> str:
    asked = f"“{case.sub_queries[finding.sub_query_id].text}”"
    if not finding.passage_ids:
        return f"Nothing came back for {asked}"
    source = label(case.passages[finding.passage_ids[0]])
    if finding.settled and finding.HasField("answer"):
        return f"Found {finding.answer.text} in {source}, for {asked}"
    if finding.settled:
        return f"{source} speaks to {asked}"
    if finding.HasField("answer"):
        return f"{source} suggests {finding.answer.text} for {asked}, but does not settle it"
    lacking = ", ".join(f"“{word}”" for word in finding.missing_words[:3])
    shortfall = f"says nothing of {lacking}" if lacking else "does not answer it"
    return f"Nothing yet for {asked}: the closest passage, {source}, {shortfall}"


def on_conclusion(case: Case, conclusion: Conclusion) -> Iterator[Thinking]:
    if case.plan.HasField("criterion") and not conclusion.missing:
        text = "Every side is found, but their words do not decide it, so I quote each."
        if conclusion.short_answer:
            text = f"Set side by side, they give the answer: {conclusion.short_answer}."
        yield Thinking(service=SERVICE, text=text)
