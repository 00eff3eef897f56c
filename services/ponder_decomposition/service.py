"""The decomposition service's handlers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ponder.conventions.questions import checked_question
from ponder.conventions.steps import filled
from ponder.errors import InvalidInput
from ponder.profiles import check_profile
from ponder.runtime import Runtime
from ponder.v1 import decomposition_pb2 as pb
from ponder.v1.decomposition_pb2_grpc import DecompositionServiceServicer
from ponder.v1.search_pb2 import SEARCH_MODE_AGENTIC, Question
from ponder_decomposition.language_model.planner import ModelPlanner
from ponder_decomposition.planning import SERVICE, LocalPlanner, Planner
from ponder_decomposition.profiles import use_corpus_words


@asynccontextmanager
async def open_service(runtime: Runtime) -> AsyncIterator["DecompositionService"]:
    local = LocalPlanner(runtime.settings.max_subqueries)
    chat = await runtime.models.reasoning_chat()
    yield DecompositionService(ModelPlanner(chat, local) if chat else local)


class DecompositionService(DecompositionServiceServicer):
    def __init__(self, planner: Planner) -> None:
        self._planner = planner

    async def Decompose(
        self, request: pb.DecomposeRequest, context: object
    ) -> pb.DecomposeResponse:
        checked_question(Question(query=request.question), SEARCH_MODE_AGENTIC)
        for profile in request.profiles:
            check_profile(profile)
        response = await self._planner.plan(request)
        use_corpus_words(response.plan, request.profiles)
        return response

    async def Fill(self, request: pb.FillRequest, context: object) -> pb.FillResponse:
        response = pb.FillResponse(sub_queries=request.sub_queries)
        for sub_query in response.sub_queries:
            sub_query.text = filled(sub_query.template or sub_query.text, request.answers)
            found = request.answers.get(sub_query.dependency, "")
            response.thinking.add(
                service=SERVICE,
                sub_query_id=sub_query.id,
                text=f"Now that I have {found}, I can ask “{sub_query.text}”",
            )
        return response

    async def Replan(self, request: pb.ReplanRequest, context: object) -> pb.ReplanResponse:
        if not all(shortfall.tried for shortfall in request.shortfalls):
            raise InvalidInput("A shortfall needs the searches that were tried.", field="tried")
        return await self._planner.replan(request)
