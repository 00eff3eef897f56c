"""The loop's last steps: write what it came to, and verify that."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from ponder.conventions.cues import place_in_speech
from ponder.providers.chat import Chat
from ponder.providers.failures import ProviderError, Reason
from ponder.text import sentences
from ponder.v1 import search_pb2
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT, VERDICT_PARTIAL, Answer
from ponder.v1.documents_pb2 import IMPORTANCE_LOW
from ponder.v1.evaluation_pb2 import VerifyRequest, VerifyResponse
from ponder.v1.events_pb2 import AnswerDelta, Event, Reset
from ponder.v1.evidence_pb2 import Conclusion, Proof
from ponder_orchestration.reasoning.model_writer import PART, ModelWriter
from ponder_orchestration.reasoning.record import ranking_of, record_answer
from ponder_orchestration.reasoning.state import RunState
from ponder_orchestration.reasoning.stopping import unless
from ponder_orchestration.reasoning.table_writer import add_working, from_tables
from ponder_orchestration.reasoning.writer import Brief, QuotingWriter, Writer

_UNJUDGED_PASSAGES = 3
_UNJUDGED_SENTENCES = 3
_POORLY_SUPPORTED = 0.8
_CUT_SHORT = {
    search_pb2.STOP_REASON_DEADLINE: "The search ran out of time",
    search_pb2.STOP_REASON_CANCELLED: "The search was stopped",
    search_pb2.STOP_REASON_MAX_ITERATIONS: "The search ran out of rounds",
}


@dataclass
class Answering:
    state: RunState
    chat: Chat | None
    cancelled: asyncio.Event
    _shown: bool = False

    async def answer(self, stop: search_pb2.StopReason.ValueType) -> None:
        state = self.state
        if state.from_tables:
            answer = from_tables(state.tabulations)
            self._show(answer.text)
        else:
            answer = await self._from_passages(stop)
            for found in state.tabulations:
                shown = len(answer.text)
                add_working(answer, found)
                self._show(answer.text[shown:])
        record_answer(state, await self._recomputed(answer) if state.tabulations else answer)

    async def _recomputed(self, answer: Answer) -> Answer:
        state, checked = self.state, None
        request = VerifyRequest(answer=answer, only_working=True)
        request.figures.extend(figure for found in state.tabulations for figure in found.figures)
        with suppress(TimeoutError):
            checked = await state.consult("verify", lambda: state.peers.evaluation.Verify(request))
        return checked.answer if checked else answer

    async def _from_passages(self, stop: search_pb2.StopReason.ValueType) -> Answer:
        state, conclusion = self.state, None
        with suppress(TimeoutError):
            conclusion = await self._conclude(stop)
        interruption = _CUT_SHORT.get(stop) or ("" if conclusion else "The evidence was not judged")
        interruption = state.run.search.why_empty.removesuffix(".") or interruption
        brief = Brief(
            question=state.run.standalone_query or state.question.query,
            conclusion=conclusion or _unjudged(state),
            gathered=state.gathered,
            evidence_ids=[
                r.passage_id for r in state.judgement.ranking if r.importance != IMPORTANCE_LOW
            ],
            interruption=interruption,
        )
        answer = await self._in_the_models_words(brief)
        if answer is None:
            answer = (await self._write(QuotingWriter(), brief)).answer
            given = answer.verdict != VERDICT_INSUFFICIENT
            if given and brief.conclusion.HasField("confidence"):
                answer.quality = brief.conclusion.confidence
        return answer

    async def _conclude(self, stop: search_pb2.StopReason.ValueType) -> Conclusion | None:
        state = self.state
        if not state.sub_queries:
            return None
        # A single pass has not been judged yet, nor has a round that was cut short.
        if not state.judgement.ranking or len(state.judgement.ranking) < len(
            state.gathered.passages
        ):
            every = [sub_query.id for sub_query in state.sub_queries]
            if stop in _CUT_SHORT or not await unless(self.cancelled, state.judge(every)):
                await state.judge(every, hurried=True)
        return state.judgement.conclusion if state.judgement.HasField("conclusion") else None

    async def _in_the_models_words(self, brief: Brief) -> Answer | None:
        """A model is never asked to write without evidence, nor to reword a text asked for."""
        if brief.conclusion.verdict == VERDICT_INSUFFICIENT or brief.gathered.plan.look_up:
            return None
        best = await self._generate(brief)
        if best is None:
            return None
        poor = best.HasField("supported") and best.supported < _POORLY_SUPPORTED
        if poor and self.state.settings.enable_answer_feedback and self._may_generate():
            self._reset(f"Only {best.supported:.0%} of it is supported, so I write it again.")
            second = await self._generate(replace(brief, critique=best.critique))
            if second and second.supported >= best.supported:
                best = second
                best.answer.regenerated = True
        answer = best.answer
        if best.HasField("supported") and not best.supported:
            answer.verdict = VERDICT_PARTIAL
        unfounded = best.HasField("supported") and not answer.sections[0].supported
        if unfounded or not answer.HasField("short_answer"):
            answer.ClearField("short_answer")
            if brief.conclusion.HasField("short_answer"):
                answer.short_answer = brief.conclusion.short_answer
        return answer

    def _may_generate(self) -> bool:
        return not self.cancelled.is_set() and self.state.may_use_llm(writing=True)

    async def _generate(self, brief: Brief) -> VerifyResponse | None:
        if self.chat is None or not self._may_generate():
            return None
        usage = search_pb2.Usage()
        settings, spent = self.state.settings, self.state.run.usage
        try:
            writer = ModelWriter(self.chat, settings, spent, usage, self.cancelled, self._reset)
            written = await self._write(writer, brief)
            if settings.llm_only_writes and written.supported < 1:
                raise self.chat.remote.error(Reason.UNSUPPORTED)
            return written if written.answer.text else None
        except ProviderError as error:
            error.note(PART, usage)
            self._reset(str(error))
            return None
        finally:
            self.state.count(usage)

    async def _write(self, writer: Writer, brief: Brief) -> VerifyResponse:
        state = self.state
        with state.timed("write"):
            draft = await writer.write(brief, self._show)
        request = VerifyRequest(answer=draft, question=brief.question, generated=writer.generates)
        checked = None
        if draft.text:
            with suppress(TimeoutError):
                checked = await state.consult(
                    "verify", lambda: state.peers.evaluation.Verify(request)
                )
        if checked is None:
            return VerifyResponse(answer=draft)
        passages = {passage.id: passage for passage in brief.gathered.passages}
        for citation in checked.answer.citations:  # The check may have narrowed them.
            place_in_speech(citation, passages[citation.passage_id])
        return checked

    def _show(self, text: str) -> None:
        if text:
            self._shown = True
            self.state.emit(Event(answer_delta=AnswerDelta(text=text)))

    def _reset(self, reason: str) -> None:
        if self._shown:
            self._shown = False
            self.state.emit(Event(reset=Reset(reason=reason)))


def _unjudged(state: RunState) -> Conclusion:
    """With no judge, the openings of the closest passages are the best that can be offered."""
    passages = state.passages
    proofs = []
    for ranked in ranking_of(state)[:_UNJUDGED_PASSAGES]:
        opening = sentences(passages[ranked.passage_id].text)[:_UNJUDGED_SENTENCES]
        proofs.append(Proof(passage_id=ranked.passage_id, start=opening[0][0], end=opening[-1][1]))
    verdict = VERDICT_PARTIAL if proofs else VERDICT_INSUFFICIENT
    return Conclusion(verdict=verdict, proofs=proofs, missing=[state.question.query])
