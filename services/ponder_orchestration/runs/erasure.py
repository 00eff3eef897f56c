"""Takes a purged document's words out of one run and its events.

They can be anywhere in what the run wrote: a name in a later query, a title in a reason. So all
of that goes. The question, the numbers and other documents' passages stay.
"""

from collections.abc import Callable, MutableSequence, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ponder.v1.answer_pb2 import VERDICT_ANSWERED, Answer, AnswerSection, Citation
from ponder.v1.documents_pb2 import IMPORTANCE_LOW, Passage
from ponder.v1.events_pb2 import Event
from ponder.v1.plan_pb2 import Plan, SubQuery
from ponder.v1.runs_pb2 import DocumentKey, Iteration, Run

T = TypeVar("T")

ERASED = "(erased)"
ERASED_ANSWER = "This answer was erased, because a document that it drew on was purged."


@dataclass(frozen=True)
class Erasure:
    collection: str
    document_id: str | None  # None: all of the collection's

    def concerns(self, run: Run) -> bool:
        return any(map(self._names, run.consulted))

    def apply(self, run: Run, events: Sequence[Event]) -> None:
        search = run.search
        evidence = [*search.results, *(p for event in events for p in event.evidence.passages)]
        drew_on_it = any(map(self._holds, evidence)) or any(map(self._holds, run.answer.citations))
        if run.HasField("answer") and (drew_on_it or not _stands_on_its_citations(run)):
            self._erase_answer(run.answer)

        run.purged = True
        run.ClearField("standalone_query")
        _drop(run.consulted, self._names)
        for passage in filter(self._holds, search.results):
            if passage.id in search.agentic.citation_map:
                del search.agentic.citation_map[passage.id]
        _drop(search.results, self._holds)
        search.count = len(search.results)
        if search.HasField("agentic"):
            search.agentic.reasoning = ERASED
            _erase_sub_queries(search.agentic.sub_queries)
        if run.HasField("plan"):
            _erase_plan(run.plan)
        for thought in run.thinking:
            thought.text = ERASED
        for iteration in run.iterations:
            _erase_iteration(iteration)
        for failure in run.usage.failures:
            failure.message = ERASED
        for event in events:
            self._erase_event(event, run)

    def _erase_event(self, event: Event, run: Run) -> None:
        """Each keeps its place, so that the log's numbers mean what they did."""
        match event.WhichOneof("kind"):
            case "plan":
                _erase_plan(event.plan)
            case "thinking":
                event.thinking.text = ERASED
            case "iteration":
                _erase_iteration(event.iteration)
            case "evidence":
                _drop(event.evidence.passages, self._holds)
            case "answer_delta":
                event.answer_delta.text = ""
            case "answer":
                event.answer.CopyFrom(run.answer)
            case "reset":
                event.reset.reason = ERASED

    def _erase_answer(self, answer: Answer) -> None:
        whole = AnswerSection(end=len(ERASED_ANSWER), importance=IMPORTANCE_LOW, problem=ERASED)
        kept = [citation for citation in answer.citations if not self._holds(citation)]
        answer.CopyFrom(
            Answer(verdict=answer.verdict, text=ERASED_ANSWER, citations=kept, sections=[whole])
        )

    def _names(self, key: DocumentKey) -> bool:
        return key.collection == self.collection and self.document_id in (None, key.id)

    def _holds(self, place: Passage | Citation) -> bool:
        return self._names(DocumentKey(collection=place.collection, id=place.document_id))


def _stands_on_its_citations(run: Run) -> bool:
    """Gaps, unsupported claims and a restated question have no source to vouch for their words."""
    answer = run.answer
    return (
        answer.verdict == VERDICT_ANSWERED
        and not (answer.missing or run.standalone_query)
        and all(section.supported for section in answer.sections)
    )


def _erase_plan(plan: Plan) -> None:
    plan.reasoning = ERASED
    _erase_sub_queries(plan.sub_queries)


def _erase_sub_queries(sub_queries: Sequence[SubQuery]) -> None:
    for sub_query in sub_queries:
        sub_query.text = ERASED
        sub_query.ClearField("template")
        sub_query.ClearField("topic")


def _erase_iteration(iteration: Iteration) -> None:
    iteration.query = ERASED
    iteration.ClearField("gaps")
    iteration.ClearField("short_answer")
    for verdict in iteration.passages:
        verdict.title = verdict.reason = ERASED


def _drop(items: MutableSequence[T], unwanted: Callable[[T], bool]) -> None:
    for at in reversed(range(len(items))):
        if unwanted(items[at]):
            del items[at]
