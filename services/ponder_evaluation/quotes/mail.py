"""A message opens with its sender, date and subject, which are seldom what was asked for."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ponder.conventions.meetings import is_mail
from ponder.text import terms
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Proof
from ponder.v1.plan_pb2 import ANSWER_TYPE_DATE, ANSWER_TYPE_NAME, ANSWER_TYPE_SPEAKER
from ponder_evaluation.evidence import Evidence

_IN_HEADERS = (ANSWER_TYPE_NAME, ANSWER_TYPE_SPEAKER, ANSWER_TYPE_DATE)


def end_of_headers(passage: Passage) -> int:
    """0 in any passage but a message's first."""
    opens_mail = passage.start == 0 and is_mail(passage.document_id, passage.source)
    return passage.blocks.values[0].end if opens_mail and passage.blocks.values else 0


def words_first(evidence: Evidence, proofs: Sequence[Proof], phrases: str) -> Iterator[Proof]:
    """Headers follow a message's words, and only if they may hold some of what was asked."""

    def held(some: Sequence[Proof]) -> set[str]:
        quotes = (evidence.passages[p.passage_id].text[p.start : p.end] for p in some)
        return set(terms(" ".join(quotes)))

    for _, group in groupby(proofs, lambda proof: evidence.document_of(proof.passage_id)):
        own = list(group)
        headers = [p for p in own if p.end <= end_of_headers(evidence.passages[p.passage_id])]
        body = [proof for proof in own if proof not in headers]
        yield from body
        if headers:
            subject = terms(evidence.passages[headers[0].passage_id].title)  # It is the heading.
            wanted = set(terms(evidence.question)).difference(subject).union(terms(phrases))
            may_answer = evidence.ends[-1].wants in _IN_HEADERS
            if not body or may_answer or wanted & (held(headers) - held(body)):
                yield from headers
