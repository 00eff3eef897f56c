"""Orchestration's gRPC handlers."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from google.protobuf.timestamp_pb2 import Timestamp

from ponder.calls import current_call, require_admin
from ponder.conventions.questions import (
    DEFAULT_COLLECTION,
    check_range,
    checked_name,
    checked_question,
)
from ponder.conventions.runs import UNFINISHED
from ponder.errors import FailedPrecondition, InvalidInput
from ponder.runtime import Runtime
from ponder.telemetry import current_trace_id
from ponder.v1 import orchestration_pb2 as api
from ponder.v1 import unanswered_pb2 as unanswered
from ponder.v1.analytics_pb2 import GetAnalyticsRequest, GetAnalyticsResponse
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceServicer
from ponder.v1.retrieval_pb2 import RetrievalServiceSearchRequest
from ponder.v1.runs_pb2 import Review
from ponder.v1.search_pb2 import SearchMode
from ponder_orchestration.conversations import conversation_of, runs_of
from ponder_orchestration.metrics import count_rating
from ponder_orchestration.rewrites import check_feedback, worth_remembering
from ponder_orchestration.runs.manager import RunManager
from ponder_orchestration.runs.ownership import check_named_user, visible_run, visible_user
from ponder_orchestration.runs.purge import Purge
from ponder_orchestration.runs.reader import RunReader
from ponder_orchestration.runs.retention import retaining
from ponder_orchestration.runs.store import open_store
from ponder_orchestration.runs.worker import Worker
from ponder_orchestration.starting import Starter
from ponder_orchestration.unanswered import Unanswered
from ponder_orchestration.work import RunWork

DEFAULT_PAGE = 20


@asynccontextmanager
async def open_service(runtime: Runtime) -> AsyncIterator["Orchestration"]:
    settings = runtime.settings
    async with open_store(settings) as store:
        work = RunWork(runtime, store, RunReader(store, runtime.peers.retrieval.CheckDocuments))
        worker = Worker(store, runtime.bus, settings, work, lasts=runtime.lasts)
        await worker.start(runtime.warm_up)
        try:
            with retaining(store, settings.ponder_run_retention_days):
                yield Orchestration(work, worker)
        finally:
            await worker.drain(settings.ponder_drain_timeout_ms / 1000)


class Orchestration(OrchestrationServiceServicer):
    def __init__(self, work: RunWork, worker: Worker) -> None:
        self._runtime = work.runtime
        self._store = work.store
        self._reader = work.reader
        self._runs = RunManager(work.store, work.reader, work.runtime.bus, worker)
        self._starter = Starter(work, worker, self._runs)
        group = work.runtime.peers.retrieval.GroupQuestions
        self._unanswered = Unanswered(work.store, work.reader, group)

    async def check_stores(self) -> None:
        await self._store.check()

    async def Search(self, request: api.SearchRequest, _: object) -> api.SearchResponse:
        question = checked_question(request.question, SearchMode.SEARCH_MODE_STANDARD)
        if question.mode == SearchMode.SEARCH_MODE_AGENTIC:
            run = await self._starter.search(question, request.idempotency_key)
            return api.SearchResponse(result=(await self._runs.result(run.search.run_id)).search)
        found = await self._runtime.peers.retrieval.Search(
            RetrievalServiceSearchRequest(question=question, result_only=True)
        )
        found.result.trace_id = current_trace_id()
        return api.SearchResponse(result=found.result)

    async def Ask(self, request: api.AskRequest, _: object) -> api.AskResponse:
        run = await self._starter.ask(request.question, request.idempotency_key)
        return api.AskResponse(run=await self._runs.result(run.search.run_id))

    async def AskStream(
        self, request: api.AskStreamRequest, _: object
    ) -> AsyncIterator[api.AskStreamResponse]:
        run = await self._starter.ask(request.question, request.idempotency_key)
        async for event in self._runs.watch(run.search.run_id, after=0):
            yield api.AskStreamResponse(event=event)

    async def StartRun(self, request: api.StartRunRequest, _: object) -> api.StartRunResponse:
        run = await self._starter.ask(
            request.question,
            request.idempotency_key,
            in_background=True,
            anywhere_by_default=request.anywhere_by_default,
        )
        return api.StartRunResponse(run=run)

    async def WatchRun(
        self, request: api.WatchRunRequest, _: object
    ) -> AsyncIterator[api.WatchRunResponse]:
        async for event in self._runs.watch(request.run_id, _checked_after(request.after)):
            yield api.WatchRunResponse(event=event)

    async def ListRunEvents(
        self, request: api.ListRunEventsRequest, _: object
    ) -> api.ListRunEventsResponse:
        return await self._reader.events(request.run_id, _checked_after(request.after))

    async def GetRun(self, request: api.GetRunRequest, _: object) -> api.GetRunResponse:
        run = await visible_run(self._store, request.run_id)
        await self._reader.show([run])
        return api.GetRunResponse(run=run)

    async def ListRuns(self, request: api.ListRunsRequest, _: object) -> api.ListRunsResponse:
        _settle_limit(request)
        _check_period(request)
        check_named_user(request)
        if (user := visible_user()) is not None:
            request.user = user
        page = await self._store.history(current_call().organisation, request)
        await self._reader.show(page.runs)
        for run in page.runs:
            del run.search.results[:], run.thinking[:], run.iterations[:]
            del run.stages[:], run.consulted[:]
        return page

    async def CancelRun(self, request: api.CancelRunRequest, _: object) -> api.CancelRunResponse:
        return api.CancelRunResponse(run=await self._runs.cancel(request.run_id))

    async def DeleteRun(self, request: api.DeleteRunRequest, _: object) -> api.DeleteRunResponse:
        await self._runs.delete(request.run_id)
        return api.DeleteRunResponse()

    async def RateRun(self, request: api.RateRunRequest, _: object) -> api.RateRunResponse:
        check_feedback(request.feedback)
        call, feedback, rewrites = current_call(), request.feedback, []
        run = await visible_run(self._store, request.run_id)
        if run.status in UNFINISHED:
            raise FailedPrecondition("The run has not ended. Rate it once it has.")
        if run.user == call.user:
            learnt = worth_remembering(run, feedback)
            await self._store.rate(call.organisation, run, feedback, learnt)
            known = await self._reader.rewrites(call.user, [one.collection for one in learnt])
            rewrites = [rewrite for rewrite in known if rewrite.run_id == request.run_id]
        else:
            review = Review(user=call.user, feedback=feedback)
            await self._store.review(call.organisation, request.run_id, review)
        count_rating(run, feedback.rating)
        return api.RateRunResponse(feedback=feedback, remembered=_to_send(rewrites))

    async def GetAnalytics(self, request: GetAnalyticsRequest, _: object) -> GetAnalyticsResponse:
        _check_period(request)
        check_named_user(request)
        return await self._store.analytics(current_call().organisation, request)

    async def ListUnanswered(
        self, request: unanswered.ListUnansweredRequest, _: object
    ) -> unanswered.ListUnansweredResponse:
        require_admin("see everyone's unanswered questions")
        return await self._unanswered.topics(_checked_time(request.since, "since"))

    async def ListRatedQuestions(
        self, request: unanswered.ListRatedQuestionsRequest, _: object
    ) -> unanswered.ListRatedQuestionsResponse:
        require_admin("export everyone's rated questions")
        return await self._unanswered.rated(_checked_time(request.since, "since"))

    async def GetConversation(
        self, request: api.GetConversationRequest, _: object
    ) -> api.GetConversationResponse:
        runs = await runs_of(self._store, request)
        await self._reader.show(runs)
        return api.GetConversationResponse(conversation=conversation_of(runs))

    async def ListConversations(
        self, request: api.ListConversationsRequest, _: object
    ) -> api.ListConversationsResponse:
        _settle_limit(request)
        call = current_call()
        user = call.user if request.mine else visible_user()
        return await self._store.conversations(call.organisation, user, request)

    async def DeleteConversation(
        self, request: api.DeleteConversationRequest, _: object
    ) -> api.DeleteConversationResponse:
        runs = await runs_of(self._store, request)
        await self._runs.delete(*(run.search.run_id for run in runs))
        return api.DeleteConversationResponse()

    async def ListRewrites(
        self, request: api.ListRewritesRequest, _: object
    ) -> api.ListRewritesResponse:
        collection = checked_name(request.collection, "collection")
        found = await self._reader.rewrites(visible_user(), [collection])
        return api.ListRewritesResponse(rewrites=_to_send(found))

    async def DeleteRewrites(
        self, request: api.DeleteRewritesRequest, _: object
    ) -> api.DeleteRewritesResponse:
        collection = checked_name(request.collection, "collection")
        await self._store.delete_rewrites(current_call().organisation, visible_user(), collection)
        return api.DeleteRewritesResponse()

    async def DeleteQuotes(
        self, request: api.DeleteQuotesRequest, _: object
    ) -> api.DeleteQuotesResponse:
        collection = checked_name(request.collection or DEFAULT_COLLECTION, "collection")
        named = [request.document_id] if request.HasField("document_id") else []
        if not (named := [*named, *request.document_ids]):
            require_admin("purge a collection")
        await self._runs.purge(Purge(collection, named or None))
        return api.DeleteQuotesResponse()

    async def DeleteOrganisation(
        self, request: api.OrchestrationServiceDeleteOrganisationRequest, _: object
    ) -> api.OrchestrationServiceDeleteOrganisationResponse:
        require_admin("erase an organisation")
        deleted = await self._runs.delete_organisation()
        return api.OrchestrationServiceDeleteOrganisationResponse(runs=deleted)


def _settle_limit(request: api.ListRunsRequest | api.ListConversationsRequest) -> None:
    if not request.HasField("limit"):
        request.limit = DEFAULT_PAGE
    check_range("limit", request.limit, 1, 100)


def _checked_after(after: int) -> int:
    if after < 0:
        raise InvalidInput("after must be 0, or the number of an event.", field="after")
    return after


def _check_period(request: api.ListRunsRequest | GetAnalyticsRequest) -> None:
    _checked_time(request.since, "since")
    _checked_time(request.until, "until")


def _checked_time(time: Timestamp, field: str) -> int:
    """In microseconds."""
    try:
        time.ToDatetime()
    except (ValueError, OverflowError):
        raise InvalidInput(f"{field} is not a time in the years 1-9999.", field=field) from None
    return time.ToMicroseconds()


def _to_send(rewrites: Sequence[Rewrite]) -> Sequence[Rewrite]:
    for rewrite in rewrites:
        rewrite.ClearField("provenance")
    return rewrites
