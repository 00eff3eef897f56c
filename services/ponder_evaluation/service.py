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
from ponder_evaluation.commentary import comments, on_conclusion, on_verification
from ponder_evaluation.concluding import Concluding
from ponder_evaluation.extraction import read_leads
from ponder_evaluation.judging import Judge
from ponder_evaluation.verifying import verify
from ponder_evaluation.weights import Weights


@asynccontextmanager
async def open_service(runtime: Runtime) -> AsyncIterator["EvaluationService"]:
    judge = Judge(Weights.shipped(), runtime.settings.relevance_threshold)
    yield EvaluationService(judge, await runtime.models.reader(), await runtime.models.reranker())


class EvaluationService(EvaluationServiceServicer):
    def __init__(self, judge: Judge, reader: Reader, reranker: Reranker) -> None:
        self._judge = judge
        self._reader = reader
        self._reranker = reranker

    async def Judge(self, request: pb.JudgeRequest, context: object) -> pb.JudgeResponse:
        case, response = _case(request.dossier), pb.JudgeResponse()
        response.readings.extend(await read_leads(case, self._reader, response.usage))
        response.judgement.CopyFrom(self._judge.judge(case))
        response.thinking.extend(comments(case, response.judgement, request.sub_query_ids))
        return response

    async def Conclude(self, request: pb.ConcludeRequest, context: object) -> pb.ConcludeResponse:
        case, response = _case(request.dossier), pb.ConcludeResponse()
        work = Concluding(case, request.judgement, self._reader, self._reranker, response.usage)
        response.conclusion.CopyFrom(await work.conclude())
        response.thinking.extend(on_conclusion(case, response.conclusion))
        return response

    async def Verify(self, request: pb.VerifyRequest, context: object) -> pb.VerifyResponse:
        verify(request.answer, request.question)
        return pb.VerifyResponse(answer=request.answer, thinking=on_verification(request.answer))


def _case(dossier: Dossier) -> Case:
    if not dossier.plan.sub_queries:
        raise InvalidInput("The dossier needs a plan with a sub-query.", field="dossier")
    return Case(dossier)
