"""What a judge does, and the one that does it with local models."""

from dataclasses import dataclass
from typing import Protocol

from ponder.models.reader import Reader
from ponder.providers.failures import note_language
from ponder.v1.evaluation_pb2 import JudgeRequest, JudgeResponse
from ponder_evaluation.case import Case
from ponder_evaluation.commentary import comments
from ponder_evaluation.judging.extraction import read_leads
from ponder_evaluation.judging.findings import Judge


class RoundJudge(Protocol):
    async def judge(self, case: Case, request: JudgeRequest) -> JudgeResponse: ...


@dataclass(frozen=True)
class LocalJudge:
    scorer: Judge
    reader: Reader

    async def judge(self, case: Case, request: JudgeRequest) -> JudgeResponse:
        response = JudgeResponse()
        response.readings.extend(await read_leads(case, self.reader, response.usage))
        if any(map(case.rests_on_foreign_text, case.plan.sub_queries)):
            note_language("reader", "it picks no short answer", response.usage)
        response.judgement.CopyFrom(self.scorer.judge(case))
        response.thinking.extend(comments(case, response.judgement, request.sub_query_ids))
        return response
