"""Which documents a run consulted, and which of its words came from each.

A run looks at far more than it uses. Knowing what it took from a document lets that alone go when
the document does.
"""

import re
from collections.abc import Iterable, Sequence, Set
from functools import cached_property

from ponder.text import label, stems, terms, with_heading, words
from ponder.v1.answer_pb2 import Citation
from ponder.v1.documents_pb2 import Passage
from ponder.v1.events_pb2 import Event
from ponder.v1.plan_pb2 import STRATEGY_REWRITE
from ponder.v1.runs_pb2 import DocumentKey, Provenance, Run, Trace
from ponder_orchestration.runs.prose import places_in_event, places_in_run, texts_at, words_of

Key = tuple[str, str]  # a collection, and an id in it

_SYNONYMS = re.compile(r"(?<=\w )\([a-z, ]+\)")


class Phrases:
    """Some texts, in which to look for a term, or for several that stand together."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)
        self.terms = {term for text in self._texts for term in terms(text)}

    @cached_property
    def _joined(self) -> str:
        return "\n".join(f" {' '.join(stems(text))} " for text in self._texts)

    def __contains__(self, phrase: str) -> bool:
        return f" {phrase} " in self._joined if " " in phrase else phrase in self.terms


def key_of(place: DocumentKey | Passage | Citation) -> Key:
    return place.collection, place.id if isinstance(place, DocumentKey) else place.document_id


def relied_on(run: Run) -> set[Key]:
    """What it cites or, if it writes no answer, returns."""
    return set(map(key_of, run.answer.citations if run.HasField("answer") else run.search.results))


def quoted_in(citations: Iterable[Citation]) -> list[str]:
    return [text for c in citations for text in (c.quote, c.title, c.section, c.speaker)]


def note_passages(run: Run, passages: Iterable[Passage]) -> None:
    note_documents(run, map(key_of, passages))


def note_documents(run: Run, keys: Iterable[Key]) -> None:
    known = set(map(key_of, run.consulted))
    for key in keys:
        if key not in known:
            known.add(key)
            run.consulted.add(collection=key[0], id=key[1])


def lent_by(run: Run, texts: Iterable[str], own: Set[str] = frozenset()) -> Provenance:
    """Where the words of these texts of an ended run came from, for a later run that takes them."""
    said, traced = Phrases(texts), {key_of(t.document): t for t in run.provenance.traces}
    # Of a run without traces: any word that was not typed, unless a citation accounts for it.
    untyped = said.terms - set(terms(run.search.query))
    unquoted, cited = untyped - own - Phrases(quoted_in(run.answer.citations)).terms, relied_on(run)
    lent = Provenance(ended_at=run.provenance.ended_at)
    for document in run.consulted:
        key = key_of(document)
        known = traced.get(key) or Trace(phrases=untyped if key in cited else unquoted)
        if phrases := sorted(phrase for phrase in known.phrases if phrase in said):
            lent.traces.add(document=document, phrases=phrases, source=known.source)
    return lent


def lent_to_rewrite(run: Run, query: str, rewritten: str) -> Provenance:
    """In a run of 0.1.0 with no language model, the words in brackets came from a thesaurus."""
    is_thesaurus = not (run.HasField("provenance") or run.usage.llm_calls)
    bracketed = " ".join(_SYNONYMS.findall(rewritten)) if is_thesaurus else ""
    return lent_by(run, [query, rewritten], {*terms(bracketed)} - {*terms(query)})


def words_from_elsewhere(run: Run, passages: Sequence[Passage], said: Iterable[str]) -> list[str]:
    """Those that it added to the question, and that neither its passages nor these texts have.

    A corrected spelling, a rewording or a speaker's whole name may come from a document that no
    search then returned.
    """
    rewordings = [step.query for step in run.iterations if step.strategy == STRATEGY_REWRITE]
    speakers = [name for step in run.plan.sub_queries for name in step.speakers.values]
    if not (added := words(" ".join([run.standalone_query, *rewordings, *speakers]))):
        return []
    known = Phrases([run.search.query, *said, *map(_whole, passages)]).terms
    return [word for word in dict.fromkeys(added) if not known.issuperset(terms(word))]


def record_provenance(
    run: Run, events: Sequence[Event], passages: Sequence[Passage], lent: Sequence[Trace]
) -> None:
    """Once its work is done. It keeps only those of the lent documents whose words it took."""
    written = Phrases(_texts_of(run, events))
    typed, cited = Phrases([run.search.query]), relied_on(run)
    in_cited = Phrases(_whole(passage) for passage in passages if key_of(passage) in cited)
    evidence = {key_of(passage) for event in events for passage in event.evidence.passages}
    traces: dict[Key, Trace] = {}

    def add(key: Key, phrases: Iterable[str]) -> Trace:
        empty = Trace(document=DocumentKey(collection=key[0], id=key[1]))
        trace = traces.setdefault(key, empty)
        trace.phrases[:] = sorted({*trace.phrases, *(p for p in phrases if p not in typed)})
        return trace

    for passage in passages:
        key = key_of(passage)
        phrases = list(written.terms.intersection(terms(_whole(passage))))
        if (heading := " ".join(stems(label(passage)))) in written:
            phrases.append(heading)
        if key not in cited:
            phrases = [phrase for phrase in phrases if phrase not in in_cited]
        if key not in cited | evidence:  # or "8 passages" would be traced to any page with an 8
            phrases = [phrase for phrase in phrases if not _is_small_number(phrase)]
        trace = add(key, phrases)
        trace.passage_ids.append(passage.id)
        trace.source = passage.source

    steps = [*(step.query for step in run.iterations), *(s.text for s in run.plan.sub_queries)]
    searched = Phrases([run.standalone_query, *steps])
    for trace in lent:
        repeated = [p for p in trace.phrases if p in written and p not in typed]
        if taken := [p for p in repeated if p in searched or p not in in_cited]:
            add(key_of(trace.document), taken).source = trace.source

    run.provenance.traces.extend(traces.values())
    del run.consulted[:]
    note_documents(run, traces)


def _texts_of(run: Run, events: Sequence[Event]) -> list[str]:
    """A verdict goes by its passage's id, so its title need not be traced."""
    places = [*places_in_run(run), *(place for e in events for place in places_in_event(e))]
    texts = {text for place in places if place[1].name != "title" for text in texts_at(place)}
    return [*texts, words_of(run.answer), "".join(event.answer_delta.text for event in events)]


def _whole(passage: Passage) -> str:
    return "\n".join(filter(None, [with_heading(passage), passage.speaker]))


def _is_small_number(phrase: str) -> bool:
    return phrase.isdigit() and len(phrase) <= 2
