"""Where a query over a table stands in a run: in place of its searches, before them, or beside."""

from ponder.conventions.questions import RECALLED_TURNS
from ponder.conventions.steps import ends_of, is_digest, is_waiting
from ponder.v1 import plan_pb2
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT
from ponder.v1.documents_pb2 import BLOCK_KIND_ROW, IMPORTANCE_HIGH, IMPORTANCE_LOW
from ponder.v1.events_pb2 import Event, NewEvidence
from ponder.v1.evidence_pb2 import Finding, Ranked, Tabulation
from ponder.v1.gathering_pb2 import TabulateRequest, TabulateResponse
from ponder.v1.plan_pb2 import Plan, SubQuery
from ponder_orchestration.reasoning.state import RunState
from ponder_orchestration.runs.provenance import note_passages

# The plan's own steps are q1, q2 and so on.
STEP = "t1"
# What a reading that has no measured chance counts for, against quotations.
_A_MODELS_READING = 0.7


class TableSteps:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._asked: set[str] = set()
        self._reply = TabulateResponse()
        self._first: TabulateResponse | None = None  # It answers a part that the rest waits for.

    async def settle(self) -> bool:
        """Before any search. True where no text could do better, so that none is needed."""
        state = self._state
        turns = state.background.turns[-RECALLED_TURNS:]
        earlier = [turn.standalone_query or turn.query for turn in turns]
        # One that a run has read already stands alone.
        stands_alone = turns and turns[-1].standalone_query
        await self._ask(state.question.query, earlier[-1:] if stands_alone else earlier)
        if (found := self._reply.tabulation).HasField("part"):
            self._first, self._reply = self._reply, TabulateResponse()
            state.think(*self._first.thinking)
            state.say(f"So “{found.part}” is {found.short_answer}, and I ask “{found.rest}”")
            state.question.query = found.rest
            await self._ask(found.rest, [])
        found = self._reply.tabulation
        is_unrivalled = found.in_sheet and (found.sure or not found.finds_prose)
        if not (_is_of_the_whole(found) and is_unrivalled):
            return False
        if found.missing and state.background.profiles:
            return False  # A glossary may yet put it in the table's words.
        self._adopt()
        return True

    async def weigh(self) -> None:
        """After the searches, which may have found a name that the table needs."""
        state = self._state
        if self._reply.tabulation.missing:
            ends = [
                step.text
                for step in ends_of(state.gathered.plan)
                if step.dependency and not is_waiting(step)
            ]
            reworded = [state.run.standalone_query] if not state.background.turns else []
            for text in filter(None, [*ends[:1], *reworded]):
                before = self._reply
                await self._ask(text, [])
                if self._reply.tabulation.missing or self._reply.tabulation.HasField("part"):
                    self._reply = before
        is_rival = _is_of_the_whole(self._reply.tabulation) and not _asks_of_talk(
            state.gathered.plan
        )
        if is_rival and not state.judgement.ranking:  # A single pass has not been judged yet.
            await state.judge([step.id for step in state.sub_queries])
        if is_rival and self._is_better():
            self._adopt()
        elif self._first:
            self._note(self._first.tabulation)
            self._lead_the_plan(self._first.tabulation)
            state.tabulations = [self._first.tabulation]

    async def _ask(self, question: str, earlier: list[str]) -> None:
        state = self._state
        if question in self._asked:
            return
        self._asked.add(question)
        request = TabulateRequest(question=question, filter=state.question.filter)
        request.earlier_questions.extend(filter(None, earlier))
        request.skip_llm = not state.may_use_llm()
        started = state.elapsed_ms
        self._reply = await state.peers.retrieval.Tabulate(request)
        state.count(self._reply.usage)
        if self._reply.tabulation.rows:
            stage = state.run.stages.add(
                name="search", service="retrieval", start_ms=started, round=max(state.round, 1)
            )
            stage.duration_ms = state.elapsed_ms - started
            note_passages(state.run, self._reply.tabulation.rows)

    def _is_better(self) -> bool:
        """Rows of data that are only quoted say nothing of a total, and may be the wrong ones."""
        state, found = self._state, self._reply.tabulation
        quoted = state.judgement.conclusion
        own = _chance_of(found)
        if quoted.verdict == VERDICT_INSUFFICIENT or not quoted.proofs:
            if found.missing:  # What a table lacks is beside the point where prose came closer.
                closest = [state.passages[each.passage_id] for each in state.judgement.ranking[:1]]
                is_closest = all(each.document_id in found.data_document_ids for each in closest)
                return found.in_sheet and is_closest
            return found.in_sheet or found.computes
        leading = quoted.proofs[0]
        if state.passages[leading.passage_id].document_id in found.data_document_ids:
            return True
        in_rows = leading.kind == BLOCK_KIND_ROW
        if found.missing:
            return found.in_sheet and found.computes and in_rows
        if not found.in_sheet:
            return found.computes and in_rows and (found.sure or own > quoted.confidence)
        return in_rows or own > quoted.confidence

    def _adopt(self) -> None:
        state, found = self._state, self._reply.tabulation
        state.think(*self._reply.thinking)
        if found.HasField("standalone_question"):
            state.question.query = state.run.standalone_query = found.standalone_question
        state.tabulations = [*([self._first.tabulation] if self._first else []), found]
        state.from_tables, state.round = True, max(state.round, 1)
        # The steps that led to it stay, where a search found what it needed.
        searched = [step for step in state.sub_queries if step not in ends_of(state.gathered.plan)]
        steps = [
            _step_of(each, each.part or state.question.query, at)
            for at, each in enumerate(state.tabulations, 1)
        ]
        if steps[1:]:
            steps[1].dependency = steps[0].id
        reasoning = (
            "No query over a table surely fits it." if found.missing else "A table holds it."
        )
        plan = Plan(intent=plan_pb2.INTENT_SINGLE_FACT, complexity=len(steps), reasoning=reasoning)
        plan.sub_queries.extend([*searched, *steps])
        state.adopt(plan)
        state.judgement.ClearField("conclusion")
        if found.HasField("confidence") and not found.missing:
            state.judgement.conclusion.confidence = found.confidence
        for at, each in reversed(list(enumerate(state.tabulations, 1))):
            self._note(each, f"t{at}")

    def _lead_the_plan(self, found: Tabulation) -> None:
        state, plan = self._state, Plan()
        plan.CopyFrom(state.gathered.plan)
        plan.sub_queries.insert(0, _step_of(found, found.part, 1))
        for step in plan.sub_queries[1:]:
            step.dependency = step.dependency or STEP
        state.adopt(plan)

    def _note(self, found: Tabulation, step_id: str = STEP) -> None:
        """Its rows become the run's best evidence."""
        state, known = self._state, self._state.passages
        rows = [row for row in found.rows if row.id not in known]
        state.take(rows)
        score = _chance_of(found)
        importance = IMPORTANCE_LOW if found.missing else IMPORTANCE_HIGH
        for row in reversed(rows):
            row.score, row.importance = score, importance
            reason = "It shows what the table holds." if found.missing else "The query found it."
            state.judgement.ranking.insert(
                0, Ranked(passage_id=row.id, score=score, importance=importance, reason=reason)
            )
        finding = Finding(
            sub_query_id=step_id, confidence=score, settled=not found.missing, gaps=found.missing
        )
        finding.phrase, finding.phrase_confidence = found.short_answer, score
        finding.passage_ids.extend(row.id for row in found.rows)
        state.judgement.findings.append(finding)
        if not found.missing:
            state.emit(Event(evidence=NewEvidence(passages=rows)))


def _asks_of_talk(plan: Plan) -> bool:
    """Of what someone said, or of one meeting. No table holds that, whatever words it shares."""
    is_dated = any(step.after or step.before for step in plan.sub_queries)
    return (is_dated and not plan.dates_in_doubt) or any(
        (is_digest(step) and not step.document_ids.values)
        or step.speakers.values
        or step.attributed_to
        for step in plan.sub_queries
    )


def _chance_of(found: Tabulation) -> float:
    return found.confidence if found.HasField("confidence") else _A_MODELS_READING


def _is_of_the_whole(found: Tabulation) -> bool:
    return bool(found.rows) and not found.HasField("part")


def _step_of(found: Tabulation, text: str, number: int) -> SubQuery:
    step = SubQuery(id=f"t{number}", text=text, intent=plan_pb2.INTENT_SINGLE_FACT, priority=5)
    step.MergeFrom(SubQuery(table_query=found.working.operation or None))
    return step
