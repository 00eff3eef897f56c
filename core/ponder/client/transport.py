"""A client of the HTTP API. It takes and returns the protos, and raises the server's errors."""

import uuid
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import IO, TypeVar
from urllib.parse import quote

import httpx2
from google.protobuf.message import Message

from ponder.addresses import Address
from ponder.client.sending import IDEMPOTENCY_KEY, Sender
from ponder.codec import event_from_json, from_json, parse_json, to_json
from ponder.conventions.readers import as_field
from ponder.errors import InvalidInput
from ponder.v1.conversations_pb2 import Conversation
from ponder.v1.documents_pb2 import Collection, Document
from ponder.v1.events_pb2 import Event
from ponder.v1.files_pb2 import (
    DeleteDocumentsRequest,
    DeleteDocumentsResponse,
    DeleteFilesResponse,
    HeldFile,
    ListFilesResponse,
    PutReadersResponse,
)
from ponder.v1.http_pb2 import AcceptedRun, DocumentBatch, ErasedOrganisation, Readers
from ponder.v1.orchestration_pb2 import (
    ListConversationsResponse,
    ListRewritesResponse,
    RateRunResponse,
)
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.retrieval_pb2 import Job, ListCollectionsResponse, ListDocumentsResponse
from ponder.v1.runs_pb2 import Feedback, Run
from ponder.v1.search_pb2 import GetRelatedPassagesResponse, Question, SearchResult
from ponder.v1.sources_pb2 import (
    AddSourceRequest,
    DeleteSourceResponse,
    ListSourcesResponse,
    Source,
    UpdateSourceRequest,
)

M = TypeVar("M", bound=Message)
Page = TypeVar("Page", ListDocumentsResponse, ListFilesResponse)

# The server bounds its own work, so reading has no limit here but the streams' heartbeat.
_TIMEOUT = httpx2.Timeout(None, connect=10)


@asynccontextmanager
async def connect(url: str, api_key: str | None = None) -> AsyncIterator["Client"]:
    """Open a `Client`, in an `async with` block."""
    async with aclosing(Client(http_client(url, api_key))) as client:
        yield client


def http_client(url: str, api_key: str | None) -> httpx2.AsyncClient:
    address = httpx2.URL(url)
    local = Address(address.host, 0).is_loopback
    return httpx2.AsyncClient(
        base_url=url,
        headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
        timeout=_TIMEOUT,
        # A proxy from the environment cannot reach this machine's loopback.
        trust_env=not local,
        # Loading certificates is slow, and here none can be met: no redirect is followed.
        verify=not (local and address.scheme == "http"),
    )


class Client(Sender):
    """The HTTP API, call for call, in protos."""

    async def search(self, question: Question) -> SearchResult:
        return await self._ask(SearchResult, "/api/search", question)

    async def related_passages(self, passage_id: str, limit: int = 5) -> GetRelatedPassagesResponse:
        path = f"/api/passages/{_segment(passage_id)}/related"
        return await self._call(GetRelatedPassagesResponse, "GET", path, params={"limit": limit})

    async def ask(self, question: Question) -> Run:
        return await self._ask(Run, "/api/chat", question)

    async def start_run(self, question: Question) -> AcceptedRun:
        return await self._ask(AcceptedRun, "/api/runs", question)

    async def get_run(self, run_id: str) -> Run:
        return await self._call(Run, "GET", f"/api/runs/{_segment(run_id)}")

    async def cancel_run(self, run_id: str) -> Run:
        return await self._call(Run, "POST", f"/api/runs/{_segment(run_id)}/cancel")

    async def delete_run(self, run_id: str) -> None:
        await self._delete(f"/api/runs/{_segment(run_id)}")

    async def watch_run(self, run_id: str) -> AsyncIterator[Event]:
        """Every event of a run, once each, up to its `done` or `error`."""
        async for sent in self._follow(f"/api/runs/{_segment(run_id)}/events"):
            yield event_from_json(sent.event, int(sent.id), parse_json(sent.data))

    async def rate_run(self, run_id: str, feedback: Feedback) -> RateRunResponse:
        path = f"/api/runs/{_segment(run_id)}/feedback"
        return await self._call(RateRunResponse, "POST", path, json=to_json(feedback))

    async def get_conversation(self, conversation_id: str) -> Conversation:
        path = f"/api/conversations/{_segment(conversation_id)}"
        return await self._call(Conversation, "GET", path)

    async def latest_conversation(self) -> Conversation | None:
        """Of those that the caller has asked in. It comes without its turns."""
        path = "/api/conversations?mine=true&limit=1"
        page = await self._call(ListConversationsResponse, "GET", path)
        return page.conversations[0] if page.conversations else None

    async def add_documents(self, batch: DocumentBatch) -> Job:
        """They are searchable when this returns."""
        return await self._call(Job, "POST", "/api/documents", json=to_json(batch))

    async def start_ingest(
        self,
        files: Iterable[tuple[str, IO[bytes]]],
        collection: str,
        *,
        replace: bool = False,
        readers: Iterable[str] | None = None,
        moves: Mapping[str, str] | None = None,
        date: str | None = None,
    ) -> Job:
        """Upload files under their names, to be indexed in the background.

        `moves` gives, by a file's name, the one that it had before.
        """
        form: list[tuple[str, tuple[str | None, IO[bytes] | bytes]]] = []
        if readers is not None:
            form += [("readers", (None, name.encode())) for name in list(readers) or [""]]
        if date is not None:
            form.append(("date", (None, date.encode())))
        for name, content in files:
            if moves and name in moves:
                form.append(("movedFrom", (None, moves[name].encode())))
            form.append(("files", (name, content)))
        return await self._call(
            Job,
            "POST",
            "/api/documents",
            params={"collection": collection, "replace": replace},
            files=form,
            headers={"Prefer": "respond-async"},
        )

    async def cancel_job(self, job_id: str) -> Job:
        return await self._call(Job, "POST", f"/api/jobs/{_segment(job_id)}/cancel")

    async def watch_job(self, job_id: str) -> AsyncIterator[Job]:
        """The job each time that it moves. The last has ended, and holds the outcomes."""
        async for sent in self._follow(f"/api/jobs/{_segment(job_id)}/events"):
            yield from_json(parse_json(sent.data), Job, strict=False)

    async def list_documents(
        self,
        collection: str,
        after: str | None = None,
        before: str | None = None,
        speakers: Iterable[str] | None = None,
    ) -> AsyncIterator[Document]:
        """In order of id, and without their text."""
        names = None if speakers is None else list(speakers) or [""]
        filters = {"after": after, "before": before, "speakers": names}
        async for page in self._pages(
            ListDocumentsResponse, "/api/documents", collection, **filters
        ):
            for document in page.documents:
                yield document

    async def list_files(self, collection: str) -> list[HeldFile]:
        """Those that the caller has sent by absolute path."""
        pages = self._pages(ListFilesResponse, "/api/files", collection)
        return [file async for page in pages for file in page.files]

    async def get_document(self, document_id: str, collection: str) -> Document:
        path = f"/api/documents/{_segment(document_id)}"
        return await self._call(Document, "GET", path, params={"collection": collection})

    async def get_original(self, document_id: str, collection: str) -> bytes:
        path = f"/api/documents/{_segment(document_id)}/file"
        response = await self._send("GET", path, params={"collection": collection})
        if not response.is_success:
            raise self._error_of(response)
        return response.content

    async def delete_document(
        self, document_id: str, collection: str, *, purge: bool = False
    ) -> None:
        """`purge` also erases its words from earlier runs, and from the disk."""
        path = f"/api/documents/{_segment(document_id)}"
        await self._delete(path, collection=collection, purge=purge)

    async def delete_files(self, path: str, collection: str, *, purge: bool = False) -> list[str]:
        """The documents of a file, or of every file in a folder. Gives their ids."""
        query = {"path": path, "collection": collection, "purge": purge}
        return list(
            (await self._call(DeleteFilesResponse, "DELETE", "/api/files", params=query)).ids
        )

    async def delete_documents(self, request: DeleteDocumentsRequest) -> DeleteDocumentsResponse:
        path = "/api/documents/delete"
        return await self._call(DeleteDocumentsResponse, "POST", path, json=to_json(request))

    async def put_readers(
        self,
        readers: Iterable[str] | None,
        collection: str,
        *,
        document_id: str | None = None,
        path: str | None = None,
    ) -> PutReadersResponse:
        """Of a document, of a file's or a folder's documents, or else of the collection."""
        route, query = f"/api/collections/{_segment(collection)}", {}
        if document_id is not None and path is not None:
            raise InvalidInput("Give a document's id or a path, and not both.", field="path")
        if document_id is not None:
            route, query = f"/api/documents/{_segment(document_id)}", {"collection": collection}
        elif path is not None:
            route, query = "/api/files", {"collection": collection, "path": path}
        body = to_json(Readers(readers=as_field(readers)))
        return await self._call(
            PutReadersResponse, "PUT", f"{route}/readers", params=query, json=body
        )

    async def delete_collection(self, name: str, *, purge: bool = False) -> None:
        await self._delete(f"/api/collections/{_segment(name)}", purge=purge)

    async def list_collections(self) -> list[Collection]:
        listing = await self._call(ListCollectionsResponse, "GET", "/api/collections")
        return list(listing.collections)

    async def get_profile(self, collection: str) -> Profile:
        return await self._call(Profile, "GET", f"/api/collections/{_segment(collection)}/profile")

    async def put_profile(self, collection: str, profile: Profile) -> Profile:
        path = f"/api/collections/{_segment(collection)}/profile"
        return await self._call(Profile, "PUT", path, json=to_json(profile))

    async def delete_profile(self, collection: str) -> None:
        await self._delete(f"/api/collections/{_segment(collection)}/profile")

    async def list_rewrites(self, collection: str) -> ListRewritesResponse:
        path = f"/api/collections/{_segment(collection)}/rewrites"
        return await self._call(ListRewritesResponse, "GET", path)

    async def delete_rewrites(self, collection: str) -> None:
        await self._delete(f"/api/collections/{_segment(collection)}/rewrites")

    async def add_source(self, request: AddSourceRequest) -> Source:
        return await self._call(Source, "POST", "/api/sources", json=to_json(request))

    async def list_sources(self) -> list[Source]:
        return list((await self._call(ListSourcesResponse, "GET", "/api/sources")).sources)

    async def update_source(self, request: UpdateSourceRequest) -> Source:
        path = f"/api/sources/{_segment(request.id)}"
        return await self._call(Source, "PATCH", path, json=to_json(request))

    async def sync_source(self, source_id: str, *, drop_missing: bool = False) -> Source:
        """It does not wait for the sync."""
        path = f"/api/sources/{_segment(source_id)}/sync"
        return await self._call(Source, "POST", path, params={"dropMissing": drop_missing})

    async def delete_source(
        self, source_id: str, *, keep_documents: bool = False
    ) -> DeleteSourceResponse:
        path, query = f"/api/sources/{_segment(source_id)}", {"keepDocuments": keep_documents}
        return await self._call(DeleteSourceResponse, "DELETE", path, params=query)

    async def erase_organisation(self, name: str) -> ErasedOrganisation:
        path = f"/api/organisations/{_segment(name)}"
        return await self._call(ErasedOrganisation, "DELETE", path)

    async def _pages(
        self, kind: type[Page], path: str, collection: str, **filters: str | list[str] | None
    ) -> AsyncIterator[Page]:
        given = {name: value for name, value in filters.items() if value is not None}
        query = {"collection": collection, "limit": "1000", **given}
        while True:
            yield (page := await self._call(kind, "GET", path, params=query))
            if not page.next_cursor:
                return
            query["cursor"] = page.next_cursor

    async def _ask(self, kind: type[M], path: str, question: Question) -> M:
        headers = {IDEMPOTENCY_KEY: uuid.uuid4().hex}
        return await self._call(kind, "POST", path, json=to_json(question), headers=headers)


def _segment(name: str) -> str:
    """One step of a path, whatever the name holds. A bare ".." would be resolved away."""
    return quote(name, safe="", errors="replace").replace(".", "%2E")
