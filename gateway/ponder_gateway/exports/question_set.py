"""Rated questions as a set for `ponder eval`, asserting no more than each rating said.

A good rating vouches for the answer. A bad one does not say that its words are false, nor that the
documents hold a better one: only that the same reply would not do again.
"""

import json
from collections.abc import Iterable

from ponder.codec import Json, to_json
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT, Answer
from ponder.v1.documents_pb2 import IMPORTANCE_HIGH
from ponder.v1.unanswered_pb2 import RatedQuestion


def render(questions: Iterable[RatedQuestion]) -> bytes:
    lines = filter(None, map(_line, questions))
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def _line(rated: RatedQuestion) -> Json:
    """Empty if there is nothing to assert."""
    labels = _vouched_for(rated.answer) if rated.approved else {"rejected": _reply(rated.answer)}
    scope = {name: value for name, value in to_json(rated.filter).items() if value is not None}
    return labels and {
        "question": rated.question,
        "kind": "rated well" if rated.approved else "rated badly",
        **labels,
        "filter": scope,
        "comment": rated.comment or None,
        "runId": rated.run_id,
    }


def _vouched_for(answer: Answer) -> Json:
    if answer.verdict == VERDICT_INSUFFICIENT:
        return {"must": []}
    labels: Json = {"short": [answer.short_answer]} if answer.short_answer else {}
    if answer.short_answer and answer.short_answer.casefold() in answer.text.casefold():
        return labels | {"must": [[answer.short_answer]]}
    key = [each for each in answer.citations if each.importance == IMPORTANCE_HIGH]
    quotes = [each.quote for each in key or answer.citations]
    return labels | {"mustCite": quotes} if quotes else {}


def _reply(answer: Answer) -> Json:
    if answer.verdict == VERDICT_INSUFFICIENT:
        return {"declined": True}
    return {"short": answer.short_answer, "quotes": [each.quote for each in answer.citations]}
