"""What to quote for a question that the reader and the reranker cannot read."""

from collections.abc import Sequence

from ponder.text import sentences
from ponder.text.literals import keyword_evidence
from ponder.v1.evaluation_pb2 import Proof
from ponder.v1.plan_pb2 import SubQuery
from ponder_evaluation.case import Case

_PASSAGES = 3
# A sentence with less of the question than this needs the rest of its passage.
_SELF_SUFFICIENT = 0.6


def keyword_proofs(case: Case, sub_query: SubQuery, evidence: Sequence[str]) -> list[Proof]:
    """From each of the best passages, the sentence with the question's words, or else all of it."""
    proofs = []
    for key in evidence[:_PASSAGES]:
        text = case.passages[key].text
        covered = {
            (start, end): keyword_evidence(sub_query.text, text[start:end], case.rarity)
            for start, end in sentences(text)
        }
        best = max(covered, key=covered.__getitem__)
        start, end = best if covered[best] >= _SELF_SUFFICIENT else (0, len(text))
        proofs.append(Proof(sub_query_id=sub_query.id, passage_id=key, start=start, end=end))
    return proofs
