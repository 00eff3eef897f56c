"""The decomposition service's handlers."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ponder.errors import InvalidInput
from ponder.questions import checked_question
from ponder.runtime import Runtime
from ponder.v1 import decomposition_pb2 as pb
from ponder.v1.decomposition_pb2_grpc import DecompositionServiceServicer
from ponder.v1.plan_pb2 import Thinking
from ponder.v1.search_pb2 import SEARCH_MODE_AGENTIC, Question
from ponder_decomposition.planner import plan_for
from ponder_decomposition.replanning import replan

_SERVICE = "decomposition"


@asynccontextmanager
async def open_service(runtime: Runtime) -> AsyncIterator["DecompositionService"]:
    yield DecompositionService(runtime.settings.max_subqueries)


class DecompositionService(DecompositionServiceServicer):
    def __init__(self, max_sub_queries: int) -> None:
        self._max_sub_queries = max_sub_queries

    async def Decompose(
        self, request: pb.DecomposeRequest, context: object
    ) -> pb.DecomposeResponse:
        question = checked_question(Question(query=request.question), SEARCH_MODE_AGENTIC)
        plan = plan_for(question.query, self._max_sub_queries)
        thinking = Thinking(service=_SERVICE, text=plan.reasoning)
        return pb.DecomposeResponse(plan=plan, thinking=[thinking])

    async def Fill(self, request: pb.FillRequest, context: object) -> pb.FillResponse:
        response = pb.FillResponse(sub_queries=request.sub_queries)
        for sub_query in response.sub_queries:
            sub_query.text = re.sub(
                r"\{(q\d+)\}",
                lambda needed: request.answers.get(needed[1], needed[0]),
                sub_query.template or sub_query.text,
            )
            found = request.answers.get(sub_query.dependency, "")
            response.thinking.add(
                service=_SERVICE,
                sub_query_id=sub_query.id,
                text=f"With {found} from {sub_query.dependency}, I can ask “{sub_query.text}”",
            )
        return response

    async def Replan(self, request: pb.ReplanRequest, context: object) -> pb.ReplanResponse:
        response = pb.ReplanResponse()
        for shortfall in request.shortfalls:
            if not shortfall.tried:
                raise InvalidInput("A shortfall needs the searches that were tried.", field="tried")
            if remedy := replan(shortfall, request.term_rarity):
                probe, reason = remedy
                response.probes.append(probe)
                response.thinking.add(
                    service=_SERVICE,
                    text=reason,
                    strategy=probe.strategy,
                    sub_query_id=probe.sub_query_id,
                )
        return response
