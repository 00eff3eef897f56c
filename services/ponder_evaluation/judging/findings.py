"""The local judge: a score for every passage, and a finding for every sub-query."""

from collections import Counter
from dataclasses import dataclass

from ponder.text import STOP_WORDS, label, stem, words
from ponder.v1 import documents_pb2 as documents
from ponder.v1.evidence_pb2 import Finding, Judgement, Ranked
from ponder.v1.plan_pb2 import SubQuery
from ponder_evaluation.case import Case, is_open
from ponder_evaluation.judging.enumerations import enumeration_for
from ponder_evaluation.judging.extraction import extracts, wants_phrase
from ponder_evaluation.judging.features import (
    Features,
    answer_features,
    chain_features,
    clue_features,
    direct_features,
    pair_features,
)
from ponder_evaluation.judging.weights import Weights, probability
from ponder_evaluation.spelling import spellings

# Below this the reader is guessing, and its words are not worth a search of their own.
_LEAST_MARGIN = -6.0
_SETTLED_CONFIDENCE = 0.4
# Asked for a default, the reader takes any. One from this far off the topic is of something else.
_ASTRAY = 0.2
_FURTHER_PASSAGE = 0.8
_CONTINUATION = 0.95
_NOT_EVIDENCE = 0.5  # Of the threshold.
_ASKING = frozenset(
    "explain describe show list give tell compare many much name please work".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Judge:
    weights: Weights
    relevance_threshold: float

    def judge(self, case: Case) -> Judgement:
        scores = self.scores(case)
        findings = [self._finding(case, case.sub_queries[key], scores) for key in case.leads]
        ranking = self._ranking(case, scores, findings)
        return Judgement(ranking=ranking, findings=findings, whole=whole_finding(case, findings))

    def answer_confidence(self, case: Case) -> dict[str, float]:
        found = {key: extracts(case, case.sub_queries[key]) for key in case.leads}
        return {
            key: probability(self.weights.answer, answer_features(case, best[0]))
            for key, best in found.items()
            if best
        }

    def scores(self, case: Case) -> dict[str, float]:
        """For each passage, the chance that it is evidence."""
        scores = dict.fromkeys(case.passages, 0.0)
        if case.has_clues:
            scores = self._clue_scores(case)
        elif not all(map(is_open, case.plan.sub_queries)):
            scores = self._fact_scores(case)
        for key, leads in case.leads.items():
            if case.takes_account(case.sub_queries[key]):
                for lead in leads:
                    scores[lead.passage_id] = max(scores[lead.passage_id], lead.on_topic)
                for lead in filter(lambda lead: lead.continues, leads):
                    inherited = _CONTINUATION * scores.get(lead.continues, 0)
                    scores[lead.passage_id] = max(scores[lead.passage_id], inherited)
            if listed := enumeration_for(case, case.sub_queries[key]):
                scores[listed.passage_id] = max(scores[listed.passage_id], listed.on_topic)
        return self._below_body_text(case, scores | _foreign_scores(case))

    def chain_rows(self, case: Case) -> dict[str, Features]:
        """Each passage's features, by itself and as part of a chain."""
        direct = direct_features(case, self.answer_confidence(case))
        prior = {key: probability(self.weights.direct, row) for key, row in direct.items()}
        linked = pair_features(case, prior)
        pairs = {pair: probability(self.weights.pair, row) for pair, row in linked.items()}
        return {key: direct[key] | row for key, row in chain_features(case, prior, pairs).items()}

    def clue_rows(self, case: Case) -> dict[tuple[str, str], Features]:
        """Each document's features, with how well a hop reached it."""
        rows = clue_features(case)
        for key, chained in self.chain_rows(case).items():
            row = rows[case.document_of(key)]
            for name in ("reached", "whole_named"):
                row[name] = max(row[name], chained.get(name, 0))
        return rows

    def _below_body_text(self, case: Case, scores: dict[str, float]) -> dict[str, float]:
        """A reference list is evidence only where no body text is."""
        lists = {key for key in scores if case.passages[key].reference_list}
        if any(scores[key] >= self.relevance_threshold for key in scores.keys() - lists):
            for key in lists:
                scores[key] *= _NOT_EVIDENCE * self.relevance_threshold
        return scores

    def _fact_scores(self, case: Case) -> dict[str, float]:
        scores = {k: probability(self.weights.chain, r) for k, r in self.chain_rows(case).items()}
        # A passage is at least as likely to be evidence as the answer from it is to be right.
        trust: dict[str, float] = {}
        for key, sure in self.answer_confidence(case).items():
            step = case.sub_queries[key]
            best = extracts(case, step)[0].lead.passage_id
            scores[best] = max(scores[best], min(sure, trust.get(step.dependency, 1.0)))
            trust[key] = min(scores[best], trust.get(step.dependency, 1.0))
        return scores

    def _clue_scores(self, case: Case) -> dict[str, float]:
        """A document's score goes to its clearest passage, and less of it to each further one."""
        left = {k: probability(self.weights.clues, r) for k, r in self.clue_rows(case).items()}
        leads = [lead for leads in case.leads.values() for lead in leads]
        clearest = [lead.passage_id for lead in sorted(leads, key=lambda x: -x.in_one_sentence)]
        scores = {}
        for key in dict.fromkeys([*clearest, *case.passages]):
            scores[key] = left[case.document_of(key)]
            left[case.document_of(key)] *= _FURTHER_PASSAGE
        return scores

    def _finding(self, case: Case, sub_query: SubQuery, scores: dict[str, float]) -> Finding:
        leads = case.leads[sub_query.id]
        match = max((lead.on_topic for lead in leads), default=0)
        finding = Finding(sub_query_id=sub_query.id, match=match)
        ids = [lead.passage_id for lead in leads]
        if wants_phrase(case, sub_query):
            for best in extracts(case, sub_query)[:1]:
                finding.confidence = probability(self.weights.answer, answer_features(case, best))
                astray = case.takes_account(sub_query) and best.lead.on_topic < match - _ASTRAY
                if best.span.margin >= _LEAST_MARGIN and (best.stated or not astray):
                    finding.answer.CopyFrom(best.span)
                    ids.sort(key=lambda key: key != best.lead.passage_id)
        sure = finding.HasField("answer") and finding.confidence >= _SETTLED_CONFIDENCE
        takes_account = case.takes_account(sub_query) or case.rests_on_foreign_text(sub_query)
        if listed := enumeration_for(case, sub_query):
            ids.sort(key=lambda key: key != listed.passage_id)
            finding.ClearField("answer")
            finding.confidence, sure = scores[ids[0]], True
        elif not sure and (takes_account or not wants_phrase(case, sub_query)):
            ids = [lead.passage_id for lead in leads]
            ids.sort(key=lambda key: -scores[key] * (takes_account or sub_query.clue))
            finding.ClearField("answer")
            finding.confidence = max((scores[key] for key in ids[:1]), default=0)
            sure = True
        elif takes_account:
            finding.confidence = max(finding.confidence, finding.match)
        finding.passage_ids.extend(ids)
        finding.settled = sure and bool(ids) and scores[ids[0]] >= self.relevance_threshold
        finding.missing_words.extend(_missing_words(case, sub_query.text, ids[:1]))
        seen = (case.passages[key] for key in ids)
        finding.spellings.update(spellings(finding.missing_words, seen, case.rarity))
        if not finding.settled:
            lacking = ", ".join(finding.missing_words[:3])
            finding.gaps.append(lacking or sub_query.text)
        return finding

    def _ranking(
        self, case: Case, scores: dict[str, float], findings: list[Finding]
    ) -> list[Ranked]:
        """Evidence first; within it, each sub-query's best passage before any one's second best."""
        proves = {f.passage_ids[0]: f for f in reversed(findings) if f.settled}
        origins = _origins(case, scores)
        ranking = []
        for key, score in scores.items():
            ranked = Ranked(passage_id=key, score=score, importance=documents.IMPORTANCE_LOW)
            ranked.reason = (
                f"It holds {case.covered(case.question, key):.0%} of the question's terms"
            )
            if score >= self.relevance_threshold:
                ranked.importance = documents.IMPORTANCE_MEDIUM
            else:
                ranked.reason += ", and nothing makes it likely evidence"
            if key in origins:
                ranked.reached_from, name = origins[key]
                ranked.reason += (
                    f"; “{name}” links it to {label(case.passages[ranked.reached_from])}"
                )
            if finding := proves.get(key):
                ranked.importance = documents.IMPORTANCE_HIGH
                said = f": {finding.answer.text}" if finding.answer.text else ""
                ranked.reason = f"It is the best evidence for {finding.sub_query_id}{said}"
            ranked.reason += "."
            ranking.append(ranked)
        ranking.sort(key=lambda ranked: (ranked.passage_id not in proves, -ranked.score))
        # Past the evidence, a document that has not been shown is worth more than more of one.
        shown: Counter[tuple[str, str]] = Counter()
        repeats = {}
        for ranked in ranking:
            document = case.document_of(ranked.passage_id)
            repeats[ranked.passage_id] = shown[document] * (ranked.score < self.relevance_threshold)
            shown[document] += 1
        ranking.sort(key=lambda ranked: repeats[ranked.passage_id] > 0)
        return sorted(ranking, key=lambda ranked: _is_idle_reference(case, ranked))


def whole_finding(case: Case, findings: list[Finding]) -> Finding:
    """A chain is as sure as its weakest link; independent parts count equally."""
    confidence = {finding.sub_query_id: finding.confidence for finding in findings}
    for sub_query in case.plan.sub_queries:
        own = confidence.get(sub_query.id, 0.0)
        confidence[sub_query.id] = min(own, confidence.get(sub_query.dependency, own))
    needed = {sub_query.dependency for sub_query in case.plan.sub_queries}
    ends = [confidence[key] for key in case.sub_queries if key not in needed]
    return Finding(confidence=sum(ends) / max(1, len(ends)))


def _foreign_scores(case: Case) -> dict[str, float]:
    """The fitted models know only English. Other text counts by a search for it, never by a hop."""
    seen = (hit for search in case.dossier.searches for hit in search.hits if hit.foreign)
    scores = {hit.passage_id: 0.0 for hit in seen if hit.passage_id in case.passages}
    for leads in (*case.leads.values(), case.whole_leads):
        for lead in leads:
            if lead.passage_id in scores:
                scores[lead.passage_id] = max(scores[lead.passage_id], lead.on_topic)
    return scores


def _is_idle_reference(case: Case, ranked: Ranked) -> bool:
    low = ranked.importance == documents.IMPORTANCE_LOW
    return low and case.passages[ranked.passage_id].reference_list


def _origins(case: Case, scores: dict[str, float]) -> dict[str, tuple[str, str]]:
    """For each passage that a hop reached, the likeliest anchor and the name that led from it."""
    links = [
        (scores[search.probe.anchor_id] * hit.link.strength, search.probe.anchor_id, hit)
        for search in case.hops
        if search.probe.anchor_id in scores
        for hit in search.hits
        if hit.link.name
    ]
    links.sort(key=lambda link: link[0])
    return {hit.passage_id: (anchor, hit.link.name) for _, anchor, hit in links}


def _missing_words(case: Case, text: str, best: list[str]) -> list[str]:
    held = set().union(*(case.terms[key] for key in best))
    wanted = [w for w in dict.fromkeys(words(text)) if w not in STOP_WORDS and w not in _ASKING]
    missing = [word for word in wanted if stem(word) not in held]
    return sorted(missing, key=lambda word: -case.rarity.get(stem(word), 0))
