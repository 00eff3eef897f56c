"""A client of the HTTP API. It takes and returns the protos, and raises the server's errors."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import IO, Any, TypeVar
from urllib.parse import quote

import httpx2
from google.protobuf.message import Message

from ponder.addresses import Address
from ponder.codec import event_from_json, from_json, parse_json, to_json
from ponder.conventions.readers import as_field
from ponder.errors import InvalidInput, Overloaded, PonderError, Unavailable, error_with_code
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
from ponder.v1.http_pb2 import AcceptedRun, DocumentBatch, ErasedOrganisation, Problem, Readers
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
_STREAM_TIMEOUT = httpx2.Timeout(60, connect=10)
_RECONNECT_DELAYS = (0.2, 1, *[2] * 15)  # Long enough for a server to restart.
_RETRIES_OF_A_REFUSAL = 3  # The address may just be wrong.
_KEY = "Idempotency-Key"


@asynccontextmanager
async def connect(url: str, api_key: str | None = None) -> AsyncIterator["Client"]:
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


class Client:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http

    async def aclose(self) -> None:
        await self._http.aclose()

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

    async def _delete(self, path: str, **query: str | bool) -> None:
        response = await self._send("DELETE", path, params=query)
        if response.status_code != 204:
            raise self._error_of(response)

    async def _ask(self, kind: type[M], path: str, question: Question) -> M:
        headers = {_KEY: uuid.uuid4().hex}
        return await self._call(kind, "POST", path, json=to_json(question), headers=headers)

    async def _call(self, kind: type[M], method: str, path: str, **request: Any) -> M:
        response = await self._send(method, path, **request)
        if not response.is_success or "json" not in response.headers.get("content-type", ""):
            raise self._error_of(response)
        return from_json(response.json(), kind, strict=False)

    async def _send(self, method: str, path: str, **request: Any) -> httpx2.Response:
        """Again if its gateway is lost, where that cannot do anything twice."""
        repeatable = method in ("GET", "PUT") or _KEY in request.get("headers", ())
        was_cut_off = False
        with self._reaching():
            for retries, delay in enumerate(_RECONNECT_DELAYS if repeatable else ()):
                if retries >= _RETRIES_OF_A_REFUSAL and not was_cut_off:
                    break
                try:
                    response = await self._http.request(method, path, **request)
                    if response.status_code not in (502, 503, 504) or _is_problem(response):
                        return response
                except httpx2.TransportError as error:
                    was_cut_off |= isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError)
                await asyncio.sleep(delay)
            return await self._http.request(method, path, **request)

    async def _follow(self, path: str) -> AsyncIterator[httpx2.ServerSentEvent]:
        """A stream up to its last event, taken up where it left off if the connection drops."""
        resume: dict[str, str] = {}
        delays = iter(_RECONNECT_DELAYS)
        while True:
            try:
                async for sent in self._stream(path, resume):
                    yield sent
                    if sent.event in ("done", "error"):
                        return
                    resume = {"Last-Event-ID": sent.id} if sent.id else {}
                    delays = iter(_RECONNECT_DELAYS)
                raise Unavailable(f"The server at {self._url} stopped before its work had ended.")
            except (Unavailable, Overloaded) as error:
                if (delay := next(delays, None)) is None:
                    raise
                await asyncio.sleep(max(delay, error.retry_after or 0))

    async def _stream(
        self, path: str, headers: dict[str, str]
    ) -> AsyncIterator[httpx2.ServerSentEvent]:
        with self._reaching():
            async with self._http.sse(
                path, headers=headers, timeout=_STREAM_TIMEOUT, max_event_size=None
            ) as source:
                if source.response.status_code != 200:
                    await source.response.aread()
                    raise self._error_of(source.response)
                async for sent in source:
                    yield sent

    @property
    def _url(self) -> str:
        return str(self._http.base_url.copy_with(username=None, password=None)).rstrip("/")

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx2.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise Unavailable(
                f"Cannot reach Ponder at {self._url} ({cause}). "
                "Check that `ponder serve` runs there, and PONDER_URL if it is set."
            ) from None

    def _error_of(self, response: httpx2.Response) -> PonderError:
        if not _is_problem(response):
            return Unavailable(
                f"{self._url} answered {response.status_code} {response.reason_phrase}, "
                "and not as Ponder does. Check PONDER_URL, and any proxy in between."
            )
        problem = from_json(response.json(), Problem, strict=False)
        error = error_with_code(problem.code, problem.detail, field=problem.field or None)
        if (seconds := response.headers.get("retry-after", "")).isdecimal():
            error.retry_after = int(seconds)
        return error


def _is_problem(response: httpx2.Response) -> bool:
    """Whether it is an error of Ponder's own, and not a proxy's."""
    return response.headers.get("content-type", "").startswith("application/problem+json")


def _segment(name: str) -> str:
    """One step of a path, whatever the name holds. A bare ".." would be resolved away."""
    return quote(name, safe="", errors="replace").replace(".", "%2E")
