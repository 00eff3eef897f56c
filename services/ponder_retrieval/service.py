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
from ponder.v1 import gathering_pb2 as gathering
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2_grpc import RetrievalServiceServicer
from ponder.v1.search_pb2 import (
    SEARCH_MODE_AGENTIC,
    SEARCH_MODE_STANDARD,
    GetRelatedPassagesRequest,
    GetRelatedPassagesResponse,
    ProviderFailure,
)
from ponder_retrieval.catalogue import PART_BYTES
from ponder_retrieval.gathering.round import gather
from ponder_retrieval.gathering.vocabulary import vocabulary_of
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.library import Library, no_document
from ponder_retrieval.library.filters import scope_of
from ponder_retrieval.searching.related import related
from ponder_retrieval.searching.search import search
from ponder_retrieval.stores import Stores, open_stores
from ponder_retrieval.upkeep import kept_up

_INCOMPLETE = ProviderFailure(
    part="index",
    reason="incomplete",
    message="Indexing is incomplete, so some text cannot be found yet.",
)


@asynccontextmanager
async def open_service(runtime: Runtime) -> AsyncIterator["RetrievalService"]:
    settings, models = runtime.settings, runtime.models
    is_replica = settings.ponder_weaviate_url is not None
    async with open_stores(settings) as stores, stores.library(await models.embedder()) as library:
        await models.reranker()
        jobs = Jobs(library)
        try:
            async with kept_up(stores, library, jobs, is_replica=is_replica):
                yield RetrievalService(stores, library, jobs, models)
        finally:
            # A replica is stopped in the ordinary course of things, so it finishes what it can.
            await jobs.close(settings.ponder_drain_timeout_ms / 1000 if is_replica else 0)


class RetrievalService(RetrievalServiceServicer):
    def __init__(self, stores: Stores, library: Library, jobs: Jobs, models: Models) -> None:
        self._stores = stores
        self._library = library
        self._jobs = jobs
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
        incomplete = await self._library.is_incomplete(_organisation(), question.filter)
        response = await search(self._library, self._models, _organisation(), question)
        if incomplete:
            response.usage.failures.append(_INCOMPLETE)
        result = response.result
        result.query, result.mode = question.query, question.mode
        result.degraded.extend(degradations(response.usage))
        result.count = result.metadata.chunks_retrieved = len(result.results)
        result.metadata.iteration_count = result.metadata.sub_queries_executed = 1
        result.timings.total_ms = round((time.monotonic() - started) * 1000)
        return response

    async def CheckFilter(
        self, request: gathering.CheckFilterRequest, context: object
    ) -> gathering.CheckFilterResponse:
        collections = await self._library.collections_for(_organisation(), request.filter)
        profiles = await self._library.catalogue.profiles(_organisation(), collections)
        return gathering.CheckFilterResponse(collections=collections, profiles=profiles)

    async def CheckDocuments(
        self, request: gathering.CheckDocumentsRequest, context: object
    ) -> gathering.CheckDocumentsResponse:
        check_range("documents", len(request.documents), 0, 10_000)
        response = gathering.CheckDocumentsResponse()
        for collection in {key.collection for key in request.documents}:
            keys = [key for key in request.documents if key.collection == collection]
            ids = [key.id for key in keys]
            held = await self._library.catalogue.versions(_organisation(), collection, ids)
            response.readable.extend(
                gathering.ReadableDocument(key=k) for k in keys if k.id in held
            )
        return response

    async def Recognise(
        self, request: gathering.RecogniseRequest, context: object
    ) -> gathering.RecogniseResponse:
        check_range("texts", len(request.texts), 1, RECALLED_TURNS + 1)
        texts = [text[:MAX_QUERY_CHARACTERS] for text in request.texts]
        collections = await self._library.collections_for(_organisation(), request.filter)
        scope = scope_of(_organisation(), request.filter, collections)
        response = gathering.RecogniseResponse()
        found = await vocabulary_of(self._library, scope, texts, response.usage)
        response.vocabulary.CopyFrom(found)
        return response

    async def Gather(
        self, request: gathering.GatherRequest, context: object
    ) -> gathering.GatherResponse:
        incomplete = await self._library.is_incomplete(_organisation(), request.filter)
        response = await gather(self._library, self._models, _organisation(), request)
        if incomplete:
            response.usage.failures.append(_INCOMPLETE)
        return response

    async def Ingest(
        self, request_iterator: AsyncIterator[pb.IngestRequest], context: object
    ) -> pb.IngestResponse:
        return pb.IngestResponse(job=await self._jobs.ingest(_organisation(), request_iterator))

    async def GetJob(self, request: pb.GetJobRequest, context: object) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=await self._jobs.get(_organisation(), request.id))

    async def GetDocument(
        self, request: pb.GetDocumentRequest, context: object
    ) -> pb.GetDocumentResponse:
        return pb.GetDocumentResponse(document=await self._document(request.collection, request.id))

    async def GetOriginal(
        self, request: pb.GetOriginalRequest, context: object
    ) -> AsyncIterator[pb.GetOriginalResponse]:
        key, is_file = (_organisation(), _collection(request.collection), request.id), False
        async for part in self._library.catalogue.original(*key):
            is_file = True
            yield part
        if not is_file:
            text = (await self._document(request.collection, request.id)).text.encode()
            for at in range(0, len(text), PART_BYTES):
                yield pb.GetOriginalResponse(content=text[at : at + PART_BYTES], size=len(text))

    async def ListDocuments(
        self, request: pb.ListDocumentsRequest, context: object
    ) -> pb.ListDocumentsResponse:
        limit = request.limit if request.HasField("limit") else 100
        check_range("limit", limit, 1, 1000)
        found = await self._library.catalogue.documents(
            _organisation(), _collection(request.collection), request.cursor, limit + 1
        )
        cursor = found[limit - 1].id if len(found) > limit else None
        return pb.ListDocumentsResponse(documents=found[:limit], next_cursor=cursor)

    async def DeleteDocument(
        self, request: pb.DeleteDocumentRequest, context: object
    ) -> pb.DeleteDocumentResponse:
        name = _collection(request.collection)
        if not await self._library.delete(_organisation(), name, request.id, purge=request.purge):
            raise no_document(name, request.id)
        return pb.DeleteDocumentResponse(ids=[request.id])

    async def GetRelatedPassages(
        self, request: GetRelatedPassagesRequest, context: object
    ) -> GetRelatedPassagesResponse:
        return await related(self._library, _organisation(), request)

    async def ListCollections(
        self, request: pb.ListCollectionsRequest, context: object
    ) -> pb.ListCollectionsResponse:
        found = await self._library.catalogue.collections(_organisation())
        return pb.ListCollectionsResponse(collections=found)

    async def DeleteCollection(
        self, request: pb.DeleteCollectionRequest, context: object
    ) -> pb.DeleteCollectionResponse:
        require_admin("delete a collection")
        name = checked_name(request.name, "collection")
        if not await self._library.delete(_organisation(), name, None, purge=request.purge):
            raise NotFound(f"There is no collection named '{name}'.", field="collection")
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

    async def _document(self, collection: str, document_id: str) -> Document:
        name = _collection(collection)
        document = await self._library.catalogue.document(_organisation(), name, document_id)
        if document is None:
            raise no_document(name, document_id)
        return document

    async def _existing(self, name: str) -> str:
        collection = _collection(name)
        known = await self._library.catalogue.collections(_organisation())
        if collection not in (each.name for each in known):
            raise NotFound(
                f"There is no collection named '{collection}'. Add its documents first.",
                field="collection",
            )
        return collection


def _organisation() -> str:
    return current_call().organisation


def _collection(name: str) -> str:
    return checked_name(name or DEFAULT_COLLECTION, "collection")
