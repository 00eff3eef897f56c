"""What a judge does, and the one that does it with local models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ponder.conventions.steps import filled, is_digest, needs_of
from ponder.providers.failures import note_language
from ponder.v1.evaluation_pb2 import JudgeRequest, JudgeResponse
from ponder.v1.evidence_pb2 import Finding, Judgement
from ponder.v1.search_pb2 import Usage
from ponder_evaluation.calibration.model import Calibration
from ponder_evaluation.commentary import comments
from ponder_evaluation.conclusion import conclude
from ponder_evaluation.evidence import Evidence
from ponder_evaluation.findings import finding_for, ranking_of
from ponder_evaluation.piecing import Piecing
from ponder_evaluation.reading import Readers
from ponder_evaluation.scoring import Scores

# Passages that give this chance when read together are not also read one by one.
_SETTLES = 0.6


class Judge(Protocol):
    async def judge(self, evidence: Evidence, request: JudgeRequest) -> JudgeResponse: ...


@dataclass(frozen=True)
class LocalJudge:
    readers: Readers
    calibration: Calibration
    threshold: float  # Below it, a passage that is not quoted is not evidence.

    async def judge(self, evidence: Evidence, request: JudgeRequest) -> JudgeResponse:
        response = JudgeResponse()
        scores = await self.read(evidence, request, response.usage)
        response.judgement.CopyFrom(self.judgement(scores, self.findings(scores)))
        response.thinking.extend(comments(evidence, response.judgement, request.sub_query_ids))
        return response

    async def read(self, evidence: Evidence, request: JudgeRequest, usage: Usage) -> Scores:
        if any(map(evidence.is_foreign, evidence.plan.sub_queries)):
            note_language("reader", "it picks no short answer", usage)
        await self.readers.score(evidence, usage)
        scores = Scores(evidence, self.calibration)
        if await self.readers.extract(scores, usage):
            scores = Scores(evidence, self.calibration)
        if request.hurried:
            return scores
        if is_digest(evidence.ends[0]):
            if evidence.matches:
                await self.readers.sift(scores.weighing, usage)
            return scores
        searched = list(request.sub_query_ids)
        if len(evidence.sub_queries) == 1 and await self._put_together(scores, usage):
            searched = []
        if await self.readers.generate(scores, searched, usage):
            scores = Scores(evidence, self.calibration)
        while await self.readers.confirm(scores, searched, usage):
            scores = Scores(evidence, self.calibration)
        await self._put_together(scores, usage)
        return scores

    def findings(self, scores: Scores) -> list[Finding]:
        return [finding_for(scores, step, self.threshold) for step in scores.evidence.searched]

    def judgement(self, scores: Scores, findings: Sequence[Finding]) -> Judgement:
        conclusion = conclude(scores, findings)
        ranking = ranking_of(scores, findings, conclusion.proofs, self.threshold)
        return Judgement(ranking=ranking, findings=findings, conclusion=conclusion)

    async def _put_together(self, scores: Scores, usage: Usage) -> bool:
        """Whether that settled it. It waits while a later step is about to be searched."""
        findings = {finding.sub_query_id: finding for finding in self.findings(scores)}
        phrases = {key: finding.phrase for key, finding in findings.items() if finding.phrase}
        for step in scores.evidence.plan.sub_queries:
            ready = step.template and needs_of(step) <= phrases.keys()
            if ready and filled(step.template, phrases) != step.text:
                return False
        piecing = Piecing(scores, findings)
        await self.readers.put_together(scores.evidence, piecing.questions(), usage)
        return any(scores.chance("pieced", each.features) >= _SETTLES for each in piecing.answers())
