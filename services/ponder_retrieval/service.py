"""The retrieval service's handlers."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ponder.calls import current_call, require_admin
from ponder.conventions.questions import (
    DEFAULT_COLLECTION,
    MAX_QUERY_CHARACTERS,
    RECALLED_TURNS,
    check_range,
    checked_name,
    checked_question,
)
from ponder.errors import InvalidInput, NotFound
from ponder.models import Models
from ponder.profiles import check_profile
from ponder.providers.failures import degradations
from ponder.runtime import Runtime
from ponder.v1 import files_pb2 as files
from ponder.v1 import gathering_pb2 as gathering
from ponder.v1 import listings_pb2 as listings
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1 import sources_pb2
from ponder.v1 import viewing_pb2 as viewing
from ponder.v1.retrieval_pb2_grpc import RetrievalServiceServicer
from ponder.v1.search_pb2 import (
    SEARCH_MODE_AGENTIC,
    SEARCH_MODE_STANDARD,
    GetRelatedPassagesRequest,
    GetRelatedPassagesResponse,
)
from ponder.v1.tables_pb2 import ReadRowsRequest, ReadRowsResponse
from ponder_retrieval.gathering.round import gather
from ponder_retrieval.gathering.vocabulary import vocabulary_of
from ponder_retrieval.grouping import group_questions
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.ingesting.transcribing import Ears
from ponder_retrieval.library import (
    Library,
    changing,
    explaining,
    fetching,
    listing,
    pages,
)
from ponder_retrieval.library.recordings import play
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.querying.tabulating import tabulate
from ponder_retrieval.searching.related import related
from ponder_retrieval.searching.search import search
from ponder_retrieval.sources.keeper import Keeper
from ponder_retrieval.sources.managing import Sources
from ponder_retrieval.stores import Stores, open_stores
from ponder_retrieval.tables import browsing
from ponder_retrieval.upkeep import kept_up


@asynccontextmanager
async def open_service(runtime: Runtime) -> AsyncIterator["RetrievalService"]:
    settings, models = runtime.settings, runtime.models
    is_replica = settings.ponder_weaviate_url is not None
    async with open_stores(settings) as stores, stores.library(await models.embedder()) as library:
        await models.reranker()
        jobs = Jobs(library, Ears(models.transcriber))
        keeper = Keeper(settings, library, jobs, lasts=runtime.lasts)
        sources = Sources(settings, library, keeper)
        try:
            async with kept_up(
                stores, library, jobs, keeper, is_replica=is_replica, lasts=runtime.lasts
            ):
                yield RetrievalService(stores, library, jobs, sources, models)
        finally:
            await keeper.aclose()
            # A replica is stopped in the ordinary course of things, so it finishes what it can.
            await jobs.close(settings.ponder_drain_timeout_ms / 1000 if is_replica else 0)


class RetrievalService(RetrievalServiceServicer):
    def __init__(
        self, stores: Stores, library: Library, jobs: Jobs, sources: Sources, models: Models
    ) -> None:
        self._stores = stores
        self._library = library
        self._jobs = jobs
        self._sources = sources
        self._models = models

    async def check_stores(self) -> None:
        await self._stores.check(self._library)

    async def Search(
        self, request: pb.RetrievalServiceSearchRequest, context: object
    ) -> pb.RetrievalServiceSearchResponse:
        started = time.monotonic()
        question = checked_question(request.question, SEARCH_MODE_STANDARD)
        if question.mode == SEARCH_MODE_AGENTIC:
            raise InvalidInput("Agentic search is OrchestrationService.Search.", field="mode")
        shelf = await self._shelf()
        await explaining.check_ranges(shelf, question.filter)
        losses = await explaining.indexing_under_way(shelf, question.filter)
        losses += await explaining.documents_left_out(shelf, question.filter)
        response = await search(shelf, self._models, question, result_only=request.result_only)
        response.usage.failures.extend(losses)
        result = response.result
        if not result.results and (why := await explaining.why_empty(shelf, question.filter)):
            result.why_empty = why
        result.query, result.mode = question.query, question.mode
        result.degraded.extend(degradations(response.usage))
        result.count = result.metadata.chunks_retrieved = len(result.results)
        result.metadata.iteration_count = result.metadata.sub_queries_executed = 1
        result.timings.total_ms = round((time.monotonic() - started) * 1000)
        return response

    async def CheckFilter(
        self, request: gathering.CheckFilterRequest, context: object
    ) -> gathering.CheckFilterResponse:
        shelf = await self._shelf()
        collections = shelf.collections_for(request.filter)
        profiles = await shelf.profiles(collections)
        await explaining.check_ranges(shelf, request.filter)
        return gathering.CheckFilterResponse(
            collections=collections,
            profiles=profiles,
            why_empty=await explaining.why_empty(shelf, request.filter),
            failures=await explaining.documents_left_out(shelf, request.filter),
        )

    async def CheckDocuments(
        self, request: gathering.CheckDocumentsRequest, context: object
    ) -> gathering.CheckDocumentsResponse:
        check_range("documents", len(request.documents), 0, 10_000)
        return await listing.check_documents(await self._shelf(), request.documents)

    async def Recognise(
        self, request: gathering.RecogniseRequest, context: object
    ) -> gathering.RecogniseResponse:
        check_range("texts", len(request.texts), 1, RECALLED_TURNS + 1)
        texts = [text[:MAX_QUERY_CHARACTERS] for text in request.texts]
        response = gathering.RecogniseResponse()
        found = await vocabulary_of(await self._shelf(), request.filter, texts, response.usage)
        response.vocabulary.CopyFrom(found)
        return response

    async def GroupQuestions(
        self, request: gathering.GroupQuestionsRequest, context: object
    ) -> gathering.GroupQuestionsResponse:
        return await group_questions(request.texts, await self._models.embedder())

    async def Gather(
        self, request: gathering.GatherRequest, context: object
    ) -> gathering.GatherResponse:
        shelf = await self._shelf()
        losses = await explaining.indexing_under_way(shelf, request.filter)
        response = await gather(shelf, self._models, request)
        response.usage.failures.extend(losses)
        return response

    async def Tabulate(
        self, request: gathering.TabulateRequest, context: object
    ) -> gathering.TabulateResponse:
        check_range("earlier_questions", len(request.earlier_questions), 0, RECALLED_TURNS)
        for text in (request.question, *request.earlier_questions):
            check_range("question", len(text), 1, MAX_QUERY_CHARACTERS)
        chat = None if request.skip_llm else await self._models.reasoning_chat()
        return await tabulate(await self._shelf(), chat, request)

    async def Ingest(
        self, request_iterator: AsyncIterator[pb.IngestRequest], context: object
    ) -> pb.IngestResponse:
        return pb.IngestResponse(job=await self._jobs.ingest(current_call(), request_iterator))

    async def GetJob(self, request: pb.GetJobRequest, context: object) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=await self._jobs.get(current_call(), request.id))

    async def CancelJob(
        self, request: pb.CancelJobRequest, context: object
    ) -> pb.CancelJobResponse:
        return pb.CancelJobResponse(job=await self._jobs.cancel(current_call(), request.id))

    async def GetDocument(
        self, request: pb.GetDocumentRequest, context: object
    ) -> pb.GetDocumentResponse:
        shelf, collection = await self._shelf(), _collection(request.collection)
        return pb.GetDocumentResponse(
            document=await fetching.document(shelf, collection, request.id)
        )

    async def GetOriginal(
        self, request: pb.GetOriginalRequest, context: object
    ) -> AsyncIterator[pb.GetOriginalResponse]:
        shelf, collection = await self._shelf(), _collection(request.collection)
        async for part in fetching.original(shelf, collection, request.id):
            yield part

    async def GetRecording(
        self, request: viewing.GetRecordingRequest, context: object
    ) -> AsyncIterator[viewing.GetRecordingResponse]:
        shelf, collection = await self._shelf(), _collection(request.collection)
        held = await fetching.find(shelf, collection, request.id)
        async for part in play(shelf, collection, held, request):
            yield part

    async def ViewPage(
        self, request: viewing.ViewPageRequest, context: object
    ) -> viewing.ViewPageResponse:
        check_range("quote", len(request.quote), 0, pages.MAX_QUOTE_CHARACTERS)
        shelf, collection = await self._shelf(), _collection(request.collection)
        number = request.page if request.HasField("page") else 1
        return await fetching.page(shelf, collection, request.document_id, number, request.quote)

    async def ReadRows(self, request: ReadRowsRequest, context: object) -> ReadRowsResponse:
        reach = request.reach if request.HasField("reach") else browsing.USUAL_REACH
        check_range("reach", reach, 0, browsing.MAX_REACH)
        shelf, collection = await self._shelf(), _collection(request.collection)
        held = await fetching.find(shelf, collection, request.document_id)
        return await browsing.rows_around(shelf, collection, held.id, request.at, reach)

    async def ListDocuments(
        self, request: pb.ListDocumentsRequest, context: object
    ) -> pb.ListDocumentsResponse:
        shelf, collection = await self._shelf(), _collection(request.collection)
        return await listing.documents_on(shelf, collection, _limit_of(request), request)

    async def ListSpeakers(
        self, request: listings.ListSpeakersRequest, context: object
    ) -> listings.ListSpeakersResponse:
        shelf, collection = await self._shelf(), _collection(request.collection)
        found = await listing.speakers_on(shelf, collection, request.search, _limit_of(request))
        return listings.ListSpeakersResponse(speakers=found)

    async def ListFiles(
        self, request: files.ListFilesRequest, context: object
    ) -> files.ListFilesResponse:
        shelf, collection = await self._shelf(), _collection(request.collection)
        return await listing.files_on(shelf, collection, request.cursor, _limit_of(request))

    async def DeleteDocument(
        self, request: pb.DeleteDocumentRequest, context: object
    ) -> pb.DeleteDocumentResponse:
        shelf, collection = await self._shelf(), _collection(request.collection)
        ids = await changing.delete_document(shelf, collection, request.id, purge=request.purge)
        return pb.DeleteDocumentResponse(ids=ids)

    async def DeleteFiles(
        self, request: files.DeleteFilesRequest, context: object
    ) -> files.DeleteFilesResponse:
        shelf, collection = await self._shelf(), _collection(request.collection)
        ids = await changing.delete_files(shelf, collection, request.path, purge=request.purge)
        return files.DeleteFilesResponse(ids=ids)

    async def DeleteDocuments(
        self, request: files.DeleteDocumentsRequest, context: object
    ) -> files.DeleteDocumentsResponse:
        ids, paths = request.ids, request.paths
        check_range("ids", len(ids) + len(paths), 1, 10_000)
        shelf, collection = await self._shelf(), _collection(request.collection)
        return await changing.delete(shelf, collection, ids, paths, purge=request.purge)

    async def PutReaders(
        self, request: files.PutReadersRequest, context: object
    ) -> files.PutReadersResponse:
        shelf, collection = await self._shelf(), _collection(request.collection)
        return await changing.put_readers(shelf, collection, request)

    async def GetRelatedPassages(
        self, request: GetRelatedPassagesRequest, context: object
    ) -> GetRelatedPassagesResponse:
        return await related(await self._shelf(), request)

    async def ListCollections(
        self, request: pb.ListCollectionsRequest, context: object
    ) -> pb.ListCollectionsResponse:
        found = await listing.collections_on(await self._shelf())
        return pb.ListCollectionsResponse(collections=found)

    async def PutCollection(
        self, request: listings.PutCollectionRequest, context: object
    ) -> listings.PutCollectionResponse:
        name = checked_name(request.name, "collection")
        (await self._shelf()).require_open(name)
        await self._library.catalogue.add_collection(_organisation(), name)
        return listings.PutCollectionResponse()

    async def DeleteCollection(
        self, request: pb.DeleteCollectionRequest, context: object
    ) -> pb.DeleteCollectionResponse:
        require_admin("delete a collection")
        name = checked_name(request.name, "collection")
        await changing.delete_collection(self._library, _organisation(), name, purge=request.purge)
        return pb.DeleteCollectionResponse()

    async def DeleteOrganisation(
        self, request: pb.RetrievalServiceDeleteOrganisationRequest, context: object
    ) -> pb.RetrievalServiceDeleteOrganisationResponse:
        require_admin("erase an organisation")
        held = await self._library.catalogue.collections(_organisation())
        await self._library.delete_organisation(_organisation())
        return pb.RetrievalServiceDeleteOrganisationResponse(
            documents=sum(collection.document_count for collection in held)
        )

    async def GetProfile(
        self, request: pb.GetProfileRequest, context: object
    ) -> pb.GetProfileResponse:
        collection = await self._existing(request.collection)
        if not (found := await self._library.catalogue.profiles(_organisation(), [collection])):
            raise NotFound(
                f"Collection '{collection}' has no profile. Give it one with `ponder profile set`."
            )
        return pb.GetProfileResponse(profile=found[0])

    async def PutProfile(
        self, request: pb.PutProfileRequest, context: object
    ) -> pb.PutProfileResponse:
        check_profile(request.profile)
        request.profile.collection = await self._existing(request.profile.collection)
        await self._library.catalogue.put_profile(_organisation(), request.profile)
        return pb.PutProfileResponse(profile=request.profile)

    async def DeleteProfile(
        self, request: pb.DeleteProfileRequest, context: object
    ) -> pb.DeleteProfileResponse:
        collection = await self._existing(request.collection)
        await self._library.catalogue.delete_profile(_organisation(), collection)
        return pb.DeleteProfileResponse()

    async def AddSource(
        self, request: sources_pb2.AddSourceRequest, context: object
    ) -> sources_pb2.AddSourceResponse:
        return await self._sources.add(request)

    async def ListSources(
        self, request: sources_pb2.ListSourcesRequest, context: object
    ) -> sources_pb2.ListSourcesResponse:
        return sources_pb2.ListSourcesResponse(sources=await self._sources.all())

    async def UpdateSource(
        self, request: sources_pb2.UpdateSourceRequest, context: object
    ) -> sources_pb2.UpdateSourceResponse:
        source = await self._sources.update(request.id, request.settings, request.owner_proof)
        return sources_pb2.UpdateSourceResponse(source=source)

    async def SyncSource(
        self, request: sources_pb2.SyncSourceRequest, context: object
    ) -> sources_pb2.SyncSourceResponse:
        source = await self._sources.sync(request.id, drop_missing=request.drop_missing)
        return sources_pb2.SyncSourceResponse(source=source)

    async def DeleteSource(
        self, request: sources_pb2.DeleteSourceRequest, context: object
    ) -> sources_pb2.DeleteSourceResponse:
        return await self._sources.remove(request.id, keep_documents=request.keep_documents)

    async def _shelf(self) -> Shelf:
        return await Shelf.open(self._library, current_call())

    async def _existing(self, name: str) -> str:
        collection = _collection(name)
        known = (await self._shelf()).collections
        if collection not in (each.name for each in known):
            raise NotFound(
                f"There is no collection named '{collection}'. Add its documents first.",
                field="collection",
            )
        return collection


def _limit_of(
    request: pb.ListDocumentsRequest | files.ListFilesRequest | listings.ListSpeakersRequest,
) -> int:
    limit = request.limit if request.HasField("limit") else 100
    check_range("limit", limit, 1, 1000)
    return limit


def _organisation() -> str:
    return current_call().organisation


def _collection(name: str) -> str:
    return checked_name(name or DEFAULT_COLLECTION, "collection")
