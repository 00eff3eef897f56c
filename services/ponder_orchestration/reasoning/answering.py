"""The loop's last steps: conclude, write and verify."""

from contextlib import suppress

from ponder.text import sentences
from ponder.v1 import search_pb2
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT, VERDICT_PARTIAL
from ponder.v1.evaluation_pb2 import ConcludeRequest, Conclusion, Proof, VerifyRequest
from ponder.v1.events_pb2 import AnswerDelta, Event
from ponder_orchestration.reasoning.inquiry import Inquiry
from ponder_orchestration.reasoning.record import ranking_of
from ponder_orchestration.reasoning.writer import write

_UNJUDGED_PASSAGES = 3
_UNJUDGED_SENTENCES = 3
_CUT_SHORT = {
    search_pb2.STOP_REASON_DEADLINE: "The search ran out of time",
    search_pb2.STOP_REASON_CANCELLED: "The search was stopped",
}


async def answer(inquiry: Inquiry, stop: search_pb2.StopReason.ValueType) -> None:
    conclusion = None
    with suppress(TimeoutError):
        conclusion = await _conclude(inquiry)
    interruption = _CUT_SHORT.get(stop) or ("" if conclusion else "The evidence was not judged")
    draft = write(conclusion or _unjudged(inquiry), inquiry.dossier, interruption)
    for section in draft.sections:
        inquiry.emit(Event(answer_delta=AnswerDelta(text=draft.text[section.start : section.end])))

    request = VerifyRequest(answer=draft, question=inquiry.question.query)
    with suppress(TimeoutError):
        reply = await inquiry.consult(
            "evaluation", lambda: inquiry.peers.evaluation.Verify(request)
        )
        draft = reply.answer if reply else draft
    inquiry.run.answer.CopyFrom(draft)
    inquiry.emit(Event(answer=draft))


async def _conclude(inquiry: Inquiry) -> Conclusion | None:
    if not inquiry.sub_queries:
        return None
    if len(inquiry.judgement.ranking) < len(inquiry.dossier.passages):
        await inquiry.judge(sub_query.id for sub_query in inquiry.sub_queries)
    request = ConcludeRequest(dossier=inquiry.dossier, judgement=inquiry.judgement)
    reply = await inquiry.consult("evaluation", lambda: inquiry.peers.evaluation.Conclude(request))
    if reply is None:
        return None
    inquiry.count(reply.usage)
    return reply.conclusion


def _unjudged(inquiry: Inquiry) -> Conclusion:
    """With no judge, the openings of the closest passages are the best that can be offered."""
    passages = {passage.id: passage for passage in inquiry.dossier.passages}
    proofs = []
    for ranked in ranking_of(inquiry)[:_UNJUDGED_PASSAGES]:
        opening = sentences(passages[ranked.passage_id].text)[:_UNJUDGED_SENTENCES]
        proofs.append(Proof(passage_id=ranked.passage_id, start=opening[0][0], end=opening[-1][1]))
    verdict = VERDICT_PARTIAL if proofs else VERDICT_INSUFFICIENT
    return Conclusion(verdict=verdict, proofs=proofs, missing=[inquiry.question.query])
