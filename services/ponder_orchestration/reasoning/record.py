"""Writes what the loop has done into the run, as callers see it."""

from collections.abc import Sequence

from ponder.codec import word_for
from ponder.conventions.runs import REFINEMENTS
from ponder.conventions.scores import calibrated
from ponder.text import label
from ponder.v1.answer_pb2 import Answer
from ponder.v1.documents_pb2 import IMPORTANCE_LOW, Passage
from ponder.v1.events_pb2 import Event, NewEvidence
from ponder.v1.evidence_pb2 import Ranked, Search
from ponder.v1.plan_pb2 import Strategy
from ponder.v1.runs_pb2 import Iteration, PassageVerdict
from ponder.v1.search_pb2 import StopReason
from ponder_orchestration.reasoning.inquiry import Inquiry

_VERDICTS_SHOWN = 8


def ranking_of(inquiry: Inquiry) -> list[Ranked]:
    """The judge's order, and after it whatever the judge never saw, in the reranker's."""
    judged = {ranked.passage_id for ranked in inquiry.judgement.ranking}
    scores: dict[str, float] = {}
    for search in inquiry.dossier.searches:
        for hit in search.hits:
            if hit.passage_id not in judged and not search.probe.anchor_id:
                score = calibrated(hit.relevance) if hit.HasField("relevance") else hit.similarity
                scores[hit.passage_id] = max(score, scores.get(hit.passage_id, 0.0))
    unjudged = [
        Ranked(passage_id=key, score=score, importance=IMPORTANCE_LOW, reason="It was not judged.")
        for key, score in sorted(scores.items(), key=lambda item: -item[1])
    ]
    return [*inquiry.judgement.ranking, *unjudged]


def scored_passages(inquiry: Inquiry, floor: float) -> list[Passage]:
    passages = {passage.id: passage for passage in inquiry.dossier.passages}
    found = []
    for ranked in ranking_of(inquiry):
        if ranked.score >= floor:
            found.append(Passage())
            found[-1].CopyFrom(passages[ranked.passage_id])
            found[-1].score, found[-1].importance = ranked.score, ranked.importance
    return found


class RoundLog:
    """Reports each round, and tells whether it brought anything."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._searches_seen = 0
        self._round_began_ms = 0
        self._evidence: set[str] = set()
        self._confidence: dict[str, float] = {}

    def close_round(self, max_rounds: int) -> bool:
        inquiry = self._inquiry
        ranking = ranking_of(inquiry)
        for search in inquiry.dossier.searches[self._searches_seen :]:
            iteration = self._iteration(search, ranking, max_rounds)
            inquiry.run.iterations.append(iteration)
            inquiry.emit(Event(iteration=iteration))
        self._searches_seen, self._round_began_ms = (
            len(inquiry.dossier.searches),
            inquiry.elapsed_ms,
        )

        evidence = scored_passages(inquiry, inquiry.settings.relevance_threshold)
        if new := [passage for passage in evidence if passage.id not in self._evidence]:
            inquiry.emit(Event(evidence=NewEvidence(passages=new)))
            self._evidence.update(passage.id for passage in new)
        before = self._confidence
        self._confidence = {key: finding.confidence for key, finding in inquiry.findings.items()}
        surer = any(now > before.get(key, -1) + 0.05 for key, now in self._confidence.items())
        return bool(new) or surer

    def _iteration(self, search: Search, ranking: Sequence[Ranked], max_rounds: int) -> Iteration:
        inquiry, probe = self._inquiry, search.probe
        passages = {passage.id: passage for passage in inquiry.dossier.passages}
        found = {hit.passage_id for hit in search.hits}
        verdicts = [
            PassageVerdict(
                passage_id=ranked.passage_id,
                title=passages[ranked.passage_id].title,
                relevant=ranked.score >= inquiry.settings.relevance_threshold,
                score=ranked.score,
                reason=ranked.reason,
            )
            for ranked in ranking
            if ranked.passage_id in found
        ]
        iteration = Iteration(
            round=inquiry.round,
            max_rounds=max_rounds,
            sub_query_id=probe.sub_query_id,
            query=probe.text,
            strategy=probe.strategy,
            mode=probe.mode,
            passages=verdicts[:_VERDICTS_SHOWN],
            start_ms=self._round_began_ms,
            duration_ms=inquiry.elapsed_ms - self._round_began_ms,
        )
        if finding := inquiry.findings.get(probe.sub_query_id):
            iteration.confidence = finding.confidence
            iteration.gaps.extend(finding.gaps)
            if finding.settled and finding.HasField("answer"):
                iteration.short_answer = finding.answer.text
        return iteration


def record_search(inquiry: Inquiry, stop: StopReason.ValueType) -> None:
    question, result, searches = inquiry.question, inquiry.run.search, inquiry.dossier.searches
    floor = inquiry.settings.relevance_threshold if inquiry.judgement.ranking else 0.0
    floor = question.threshold if question.HasField("threshold") else floor
    result.results.extend(scored_passages(inquiry, floor)[: question.limit])
    result.count = len(result.results)

    summary = result.agentic
    summary.intent, summary.stop_reason = inquiry.dossier.plan.intent, stop
    summary.iterations = result.metadata.iteration_count = inquiry.round
    summary.sub_queries.extend(inquiry.sub_queries)
    summary.reasoning = _path(inquiry, stop)
    if inquiry.judgement.HasField("whole"):
        summary.confidence = inquiry.judgement.whole.confidence
    for passage in result.results:
        summary.citation_map[passage.id].values.extend(_finders(inquiry, passage.id))

    result.metadata.chunks_retrieved = len(inquiry.dossier.passages)
    result.metadata.refinements = sum(s.probe.strategy in REFINEMENTS for s in searches)
    result.metadata.sub_queries_executed = len({s.probe.sub_query_id for s in searches} - {""})


def record_answer(inquiry: Inquiry, answer: Answer) -> None:
    ranking = {ranked.passage_id: ranked for ranked in ranking_of(inquiry)}
    for citation in answer.citations:
        if ranked := ranking.get(citation.passage_id):
            citation.score, citation.importance = ranked.score, ranked.importance
        citation.sub_query_ids.extend(_finders(inquiry, citation.passage_id))
    inquiry.run.answer.CopyFrom(answer)
    inquiry.emit(Event(answer=answer))


def _finders(inquiry: Inquiry, passage_id: str) -> list[str]:
    """The sub-queries that it proves; else those that found it; else the last of the plan."""
    findings = inquiry.judgement.findings
    proved = [f.sub_query_id for f in findings if f.settled and f.passage_ids[0] == passage_id]
    found = [
        search.probe.sub_query_id
        for search in inquiry.dossier.searches
        if search.probe.sub_query_id and any(hit.passage_id == passage_id for hit in search.hits)
    ]
    return proved or list(dict.fromkeys(found)) or [sub.id for sub in inquiry.sub_queries[-1:]]


def _path(inquiry: Inquiry, stop: StopReason.ValueType) -> str:
    passages = {passage.id: passage for passage in inquiry.dossier.passages}
    lines = [inquiry.dossier.plan.reasoning]
    for sub_query in inquiry.sub_queries:
        finding, searches = inquiry.findings.get(sub_query.id), inquiry.searches_for(sub_query)
        outcome = "not settled" if finding else "not judged" if searches else "not searched"
        if finding and finding.settled:
            source = label(passages[finding.passage_ids[0]])
            outcome = f"{finding.answer.text or 'evidence'} in {source}"
        tried = [word_for(Strategy, s.probe.strategy) for s in searches[1:]]
        after = f" (after {', '.join(tried)})" if tried else ""
        lines.append(f"{sub_query.id}: {sub_query.text} → {outcome}{after}")
    reason = word_for(StopReason, stop).replace("_", " ")
    lines.append(f"Stopped in round {inquiry.round}: {reason}.")
    return "\n".join(filter(None, lines))
