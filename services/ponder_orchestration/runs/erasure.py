"""Takes some documents' words out of one run and its events: for good, or from one reader's copy.

If the run relied on one of them, its words can be anywhere in what the run wrote, and in other
words. So all of that goes. If it only looked at them, just the texts that repeat them go. The
question, the numbers and other documents' passages stay.
"""

import re
from collections.abc import Callable, Iterable, MutableSequence, Sequence, Set
from typing import NamedTuple, TypeVar

from ponder.conventions.runs import ERASED_TEXT, HIDDEN_TEXT
from ponder.text import WORD, terms
from ponder.v1.answer_pb2 import VERDICT_ANSWERED, Answer, AnswerSection, Citation
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.documents_pb2 import IMPORTANCE_LOW, Passage
from ponder.v1.events_pb2 import Event
from ponder.v1.plan_pb2 import SubQuery
from ponder.v1.runs_pb2 import DocumentKey, Iteration, Run, Trace
from ponder_orchestration.runs.prose import (
    Place,
    places_in_event,
    places_in_run,
    texts_at,
    words_of,
)
from ponder_orchestration.runs.provenance import Key, Phrases, key_of, quoted_in, relied_on

T = TypeVar("T")

# Of a list in brackets that has lost some of its words.
_LEFT_OVER = re.compile(r" \([, ]*\)|(?<=\()[, ]+|[, ]+(?=\))")


class Notice(NamedTuple):
    """What stands in place of a text, and of an answer."""

    text: str
    answer: str


PURGED = Notice(
    ERASED_TEXT, "This answer was erased, because a document that it drew on was purged."
)
HIDDEN = Notice(
    HIDDEN_TEXT,
    "This answer is hidden: it drew on a document that was deleted, or that you may not read.",
)
UNCHECKED = Notice(
    HIDDEN_TEXT,
    "This answer is hidden until the retrieval service can say whether you may read its sources.",
)
_IN_PLACE_OF_WORDS = {text for notice in (PURGED, HIDDEN, UNCHECKED) for text in notice}


def is_notice(text: str) -> bool:
    return text in _IN_PLACE_OF_WORDS


def erase(run: Run, events: Sequence[Event], documents: Set[Key], notice: Notice) -> bool:
    """Returns whether any words went that a reader would miss."""
    erasure = _Erasure(run, documents, notice)
    erasure.from_run()
    for event in events:
        erasure.from_event(event)
    return erasure.missed


def erase_from_rewrite(rewrite: Rewrite, documents: Set[Key]) -> bool:
    """Take their words out of it. Returns whether it still adds some of another document's."""
    traces = rewrite.provenance.traces
    lost = {t for one in traces if key_of(one.document) in documents for t in _terms_of(one)}
    _drop(traces, lambda trace: key_of(trace.document) in documents)
    kept = WORD.sub(lambda w: w[0] if lost.isdisjoint(terms(w[0])) else "", rewrite.rewritten)
    rewrite.rewritten = _LEFT_OVER.sub("", kept)
    asked, others = set(terms(rewrite.query)), {t for one in traces for t in _terms_of(one)}
    return lost.isdisjoint(asked) and bool(others.intersection(terms(kept)) - asked)


def _terms_of(trace: Trace) -> list[str]:
    return " ".join(trace.phrases).split()


class _Erasure:
    def __init__(self, run: Run, documents: Set[Key], notice: Notice) -> None:
        self.missed = self._relied = bool(relied_on(run) & documents)
        self._run = run
        self._documents = documents
        self._notice = notice
        traces = [trace for trace in run.provenance.traces if key_of(trace.document) in documents]
        # A run has no traces until its work is done, nor if it failed, was taken over or is old.
        self._traced = len(traces) == len(documents)
        self._phrases = {phrase for trace in traces for phrase in trace.phrases}
        self._passage_ids = {key for trace in traces for key in trace.passage_ids}
        kept = [citation for citation in run.answer.citations if not self._holds(citation)]
        self._vouched = Phrases([run.search.query, *quoted_in(kept)])

    def from_run(self) -> None:
        run, search = self._run, self._run.search
        if run.HasField("answer") and self._answer_may_repeat_them():
            self._erase_answer(run.answer)
        for passage in filter(self._holds, search.results):
            if passage.id in search.agentic.citation_map:
                del search.agentic.citation_map[passage.id]
        _drop(search.results, self._holds)
        search.count = len(search.results)
        self._drop_names(run.iterations, [*run.plan.sub_queries, *search.agentic.sub_queries])
        self._erase_prose(places_in_run(run))
        _drop(run.consulted, self._holds)
        _drop(run.provenance.traces, lambda trace: self._holds(trace.document))

    def from_event(self, event: Event) -> None:
        """Each keeps its place, so that the log's numbers mean what they did."""
        self._drop_names([event.iteration], event.plan.sub_queries)
        self._erase_prose(places_in_event(event))
        _drop(event.evidence.passages, self._holds)
        if event.HasField("answer"):
            event.answer.CopyFrom(self._run.answer)
        # A delta may hold half a word, of a draft that was thrown away.
        if event.HasField("answer_delta") and (self._relied or self._phrases or not self._traced):
            event.answer_delta.text = ""

    def _drop_names(self, iterations: Iterable[Iteration], steps: Iterable[SubQuery]) -> None:
        for iteration in iterations:
            _drop(iteration.passages, lambda verdict: verdict.passage_id in self._passage_ids)
        for step in steps:
            _drop(step.document_ids.values, {key for _, key in self._documents}.__contains__)

    def _erase_prose(self, places: Iterable[Place]) -> None:
        for place in list(places):
            if not any(map(self._may_repeat_them, texts_at(place))):
                continue
            self.missed, (message, field) = True, place
            if field.is_repeated:
                _drop(getattr(message, field.name), self._may_repeat_them)
            elif field.has_presence:
                message.ClearField(field.name)
            else:
                setattr(message, field.name, self._notice.text)

    def _may_repeat_them(self, text: str) -> bool:
        if is_notice(text) or text == self._run.search.query:
            return False
        if self._relied:
            return True
        said = Phrases([text])
        if not self._traced:
            return not said.terms <= self._vouched.terms
        return any(phrase in said for phrase in self._phrases)

    def _answer_may_repeat_them(self) -> bool:
        """An earlier turn's name may stay where the answer's own sources have it too."""
        if self._relied:
            return True
        said = Phrases([words_of(self._run.answer)])
        if not self._traced:
            return not (said.terms <= self._vouched.terms or _stands_on_its_citations(self._run))
        return any(phrase in said and phrase not in self._vouched for phrase in self._phrases)

    def _erase_answer(self, answer: Answer) -> None:
        self.missed, text = True, self._notice.answer
        whole = AnswerSection(end=len(text), importance=IMPORTANCE_LOW)
        kept = [citation for citation in answer.citations if not self._holds(citation)]
        answer.CopyFrom(Answer(verdict=answer.verdict, text=text, citations=kept, sections=[whole]))

    def _holds(self, place: DocumentKey | Passage | Citation) -> bool:
        return key_of(place) in self._documents


def _stands_on_its_citations(run: Run) -> bool:
    """Gaps, unsupported claims and a restated question have no source to vouch for their words."""
    answer = run.answer
    return (
        answer.verdict == VERDICT_ANSWERED
        and not (answer.missing or run.standalone_query)
        and all(section.supported for section in answer.sections)
    )


def _drop(items: MutableSequence[T], unwanted: Callable[[T], bool]) -> None:
    for at in reversed(range(len(items))):
        if unwanted(items[at]):
            del items[at]
