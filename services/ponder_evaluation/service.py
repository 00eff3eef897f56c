"""The evaluation service's handlers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ponder.errors import InvalidInput
from ponder.models.reader import Reader
from ponder.models.reranker import Reranker
from ponder.runtime import Runtime
from ponder.v1 import evaluation_pb2 as pb
from ponder.v1.evaluation_pb2_grpc import EvaluationServiceServicer
from ponder.v1.evidence_pb2 import Dossier
from ponder_evaluation.case import Case
from ponder_evaluation.commentary import on_conclusion
from ponder_evaluation.concluding import Concluding
from ponder_evaluation.judging import LocalJudge, RoundJudge
from ponder_evaluation.judging.findings import Judge
from ponder_evaluation.judging.model_judge import ModelJudge
from ponder_evaluation.judging.weights import Weights
from ponder_evaluation.look_ups import conclude_look_up, judge_look_up
from ponder_evaluation.verifying import verify


@asynccontextmanager
async def open_service(runtime: Runtime) -> AsyncIterator["EvaluationService"]:
    settings, models = runtime.settings, runtime.models
    reader, chat = await models.reader(), await models.chat()
    local = LocalJudge(Judge(Weights.shipped(), settings.relevance_threshold), reader)
    judge = ModelJudge(chat, local, settings.ponder_llm_passages) if chat else local
    yield EvaluationService(judge, reader, await models.reranker())


class EvaluationService(EvaluationServiceServicer):
    def __init__(self, judge: RoundJudge, reader: Reader, reranker: Reranker) -> None:
        self._judge = judge
        self._reader = reader
        self._reranker = reranker

    async def Judge(self, request: pb.JudgeRequest, context: object) -> pb.JudgeResponse:
        case = _case(request.dossier)
        if case.plan.look_up:
            return judge_look_up(request.dossier)
        return await self._judge.judge(case, request)

    async def Conclude(self, request: pb.ConcludeRequest, context: object) -> pb.ConcludeResponse:
        case, response = _case(request.dossier), pb.ConcludeResponse()
        if case.plan.look_up:
            return pb.ConcludeResponse(conclusion=conclude_look_up(request.dossier))
        work = Concluding(case, request.judgement, self._reader, self._reranker, response.usage)
        response.conclusion.CopyFrom(await work.conclude())
        response.thinking.extend(on_conclusion(case, response.conclusion))
        return response

    async def Verify(self, request: pb.VerifyRequest, context: object) -> pb.VerifyResponse:
        return verify(request)


def _case(dossier: Dossier) -> Case:
    if not dossier.plan.sub_queries:
        raise InvalidInput("The dossier needs a plan with a sub-query.", field="dossier")
    return Case(dossier)
