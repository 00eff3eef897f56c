"""Writes what the loop has done into the run, as callers see it."""

from collections.abc import Sequence

from ponder.codec import word_for
from ponder.conventions.runs import REFINEMENTS
from ponder.conventions.scores import LIKELY, calibrated
from ponder.conventions.steps import in_words
from ponder.text import label
from ponder.v1.answer_pb2 import Answer
from ponder.v1.documents_pb2 import IMPORTANCE_LOW, Passage
from ponder.v1.events_pb2 import Event, NewEvidence
from ponder.v1.evidence_pb2 import Ranked, Search
from ponder.v1.plan_pb2 import Strategy
from ponder.v1.runs_pb2 import Iteration, PassageVerdict
from ponder.v1.search_pb2 import StopReason
from ponder_orchestration.reasoning.state import RunState

_VERDICTS_SHOWN = 8


def ranking_of(state: RunState) -> list[Ranked]:
    """The judge's order, and after it whatever the judge never saw, in the reranker's."""
    judged = {ranked.passage_id for ranked in state.judgement.ranking}
    scores: dict[str, float] = {}
    for search in state.gathered.searches:
        for hit in search.hits:
            if hit.passage_id not in judged and not (search.probe.anchor_id or hit.continues):
                score = calibrated(hit.relevance) if hit.HasField("relevance") else hit.similarity
                scores[hit.passage_id] = max(score, scores.get(hit.passage_id, 0.0))
    unjudged = [
        Ranked(passage_id=key, score=score, importance=IMPORTANCE_LOW, reason="It was not judged.")
        for key, score in sorted(scores.items(), key=lambda item: -item[1])
    ]
    return [*state.judgement.ranking, *unjudged]


def scored_passages(state: RunState, floor: float | None = None) -> list[Passage]:
    """Those that reach the floor or, without one, those that the judge takes for evidence."""
    passages = state.passages
    found = []
    for ranked in ranking_of(state):
        if ranked.importance != IMPORTANCE_LOW if floor is None else ranked.score >= floor:
            found.append(Passage())
            found[-1].CopyFrom(passages[ranked.passage_id])
            found[-1].score, found[-1].importance = ranked.score, ranked.importance
    return found


class RoundLog:
    """Reports each round, and tells whether it brought anything."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._searches_seen = 0
        self._evidence: set[str] = set()
        self._confidence: dict[str, float] = {}

    def close_round(self, max_rounds: int) -> bool:
        state = self._state
        ranking = ranking_of(state)
        for search in state.gathered.searches[self._searches_seen :]:
            iteration = self._iteration(search, ranking, max_rounds)
            state.run.iterations.append(iteration)
            state.emit(Event(iteration=iteration))
        self._searches_seen = len(state.gathered.searches)

        evidence = scored_passages(state)
        if new := [passage for passage in evidence if passage.id not in self._evidence]:
            state.emit(Event(evidence=NewEvidence(passages=new)))
            self._evidence.update(passage.id for passage in new)
        before = self._confidence
        self._confidence = {key: finding.confidence for key, finding in state.findings.items()}
        surer = any(now > before.get(key, -1) + 0.05 for key, now in self._confidence.items())
        return bool(new) or surer

    def _iteration(self, search: Search, ranking: Sequence[Ranked], max_rounds: int) -> Iteration:
        state, probe = self._state, search.probe
        passages = state.passages
        found = {hit.passage_id for hit in search.hits}
        verdicts = [
            PassageVerdict(
                passage_id=ranked.passage_id,
                title=passages[ranked.passage_id].title,
                relevant=ranked.importance != IMPORTANCE_LOW,
                score=ranked.score,
                reason=ranked.reason,
            )
            for ranked in ranking
            if ranked.passage_id in found
        ]
        iteration = Iteration(
            round=state.round,
            max_rounds=max_rounds,
            sub_query_id=probe.sub_query_id,
            query=probe.text,
            strategy=probe.strategy,
            mode=probe.mode,
            passages=verdicts[:_VERDICTS_SHOWN],
            start_ms=search.start_ms,
            duration_ms=search.duration_ms,
        )
        if finding := state.findings.get(probe.sub_query_id):
            iteration.confidence = finding.confidence
            iteration.gaps.extend(finding.gaps)
            if finding.settled and finding.phrase_confidence >= LIKELY:
                iteration.short_answer = finding.phrase
        return iteration


def record_search(state: RunState, stop: StopReason.ValueType) -> None:
    question, result, searches = state.question, state.run.search, state.gathered.searches
    floor = None if state.judgement.ranking else 0.0
    floor = question.threshold if question.HasField("threshold") else floor
    result.results.extend(scored_passages(state, floor)[: question.limit])
    result.count = len(result.results)

    summary = result.agentic
    summary.intent, summary.stop_reason = state.gathered.plan.intent, stop
    summary.iterations = result.metadata.iteration_count = state.round
    summary.sub_queries.extend(state.sub_queries)
    summary.reasoning = _path(state, stop)
    if state.judgement.conclusion.HasField("confidence"):
        summary.confidence = state.judgement.conclusion.confidence
    for passage in result.results:
        summary.citation_map[passage.id].values.extend(_finders(state, passage.id))

    result.metadata.chunks_retrieved = len(state.gathered.passages)
    result.metadata.refinements = sum(s.probe.strategy in REFINEMENTS for s in searches)
    result.metadata.sub_queries_executed = len({s.probe.sub_query_id for s in searches} - {""})


def record_answer(state: RunState, answer: Answer) -> None:
    ranking = {ranked.passage_id: ranked for ranked in ranking_of(state)}
    for citation in answer.citations:
        if ranked := ranking.get(citation.passage_id):
            citation.score, citation.importance = ranked.score, ranked.importance
        citation.sub_query_ids.extend(_finders(state, citation.passage_id))
    state.run.answer.CopyFrom(answer)
    state.emit(Event(answer=answer))


def _finders(state: RunState, passage_id: str) -> list[str]:
    """The sub-queries that it proves; else those that found it; else the last of the plan."""
    findings = state.judgement.findings
    proved = [f.sub_query_id for f in findings if f.settled and f.passage_ids[0] == passage_id]
    queried = {step.id for step in state.sub_queries if step.table_query}
    proved += [
        f.sub_query_id
        for f in findings
        if f.sub_query_id in queried and passage_id in f.passage_ids[1:]
    ]
    found = [
        search.probe.sub_query_id
        for search in state.gathered.searches
        if search.probe.sub_query_id and any(hit.passage_id == passage_id for hit in search.hits)
    ]
    return proved or list(dict.fromkeys(found)) or [sub.id for sub in state.sub_queries[-1:]]


def _path(state: RunState, stop: StopReason.ValueType) -> str:
    passages = state.passages
    lines = [state.gathered.plan.reasoning]
    for number, sub_query in enumerate(state.sub_queries, 1):
        finding, searches = state.findings.get(sub_query.id), state.searches_for(sub_query)
        outcome = "not settled" if finding else "not judged" if searches else "not searched"
        if finding and finding.settled:
            source = label(passages[finding.passage_ids[0]])
            found = finding.phrase if finding.phrase_confidence >= LIKELY else "evidence"
            outcome = f"{found} in {source}"
        tried = [word_for(Strategy, s.probe.strategy) for s in searches[1:]]
        after = f" (after {', '.join(tried)})" if tried else ""
        lines.append(f"{number}. {in_words(sub_query)} → {outcome}{after}")
    reason = word_for(StopReason, stop).replace("_", " ")
    lines.append(f"Stopped in round {state.round}: {reason}.")
    return "\n".join(filter(None, lines))
