"""Documents, and the jobs that index them."""

import asyncio
from collections.abc import AsyncIterator

from sse_starlette import ServerSentEvent
from starlette.responses import Response

from ponder.calls import within
from ponder.codec import to_json
from ponder.conventions.runs import UNFINISHED, as_failure, raise_if_failed
from ponder.errors import PonderError
from ponder.folders.sifting import sift
from ponder.v1.documents_pb2 import Document
from ponder.v1.files_pb2 import (
    DeleteDocumentsRequest,
    DeleteDocumentsResponse,
    DeleteFilesRequest,
    DeleteFilesResponse,
    ListFilesRequest,
    ListFilesResponse,
)
from ponder.v1.http_pb2 import DocumentBatch, FolderListing, SiftedListing
from ponder.v1.orchestration_pb2 import DeleteQuotesRequest
from ponder.v1.retrieval_pb2 import (
    CancelJobRequest,
    DeleteDocumentRequest,
    GetDocumentRequest,
    GetJobRequest,
    GetOriginalRequest,
    IngestOptions,
    Job,
    ListDocumentsRequest,
    ListDocumentsResponse,
)
from ponder.v1.runs_pb2 import RunStatus
from ponder.v1.viewing_pb2 import ViewPageRequest, ViewPageResponse
from ponder_gateway.exchange import Exchange, reply, sse_event, stream
from ponder_gateway.operations import CALL_SECONDS, PURGE_SECONDS, Operations
from ponder_gateway.originals import original_response
from ponder_gateway.routes.recordings import url_to_play
from ponder_gateway.uploads import ingest_parts

JOB_POLL_SECONDS = 0.2

operations = Operations()


@operations.add(
    "POST",
    "/api/documents",
    query=IngestOptions,
    body=DocumentBatch,
    takes_files=True,
    headers={"Prefer": "`respond-async` answers 202 at once, and indexes in the background."},
    replies={200: Job, 202: Job},
    seconds=None,  # indexing takes as long as there is text
)
async def add_documents(exchange: Exchange) -> Response:
    """Index files or documents.

    They are searchable and durable when this returns 200, with an outcome for each. A document
    replaces the one with the same id. A file's name is its id, slashes and all, but it replaces a
    different file only with `replace`, or where the same user sent that by the same absolute path.
    Otherwise both are kept.

    As multipart, every part with a file name is a file, whose path the server never opens. The
    other fields are `collection`, `date`, `readers` (repeated) and, before a file that has moved,
    `movedFrom`. One failure does not stop the rest.
    """
    options = exchange.query(IngestOptions)
    options.background |= exchange.header_lists("prefer", "respond-async")
    async with ingest_parts(exchange, options) as parts:
        # The stub's type asks for an iterator, which could not be sent twice.
        job = (await exchange.runtime.peers.retrieval.Ingest(parts)).job  # type: ignore[arg-type]
    if options.background:
        headers = {"Location": f"/api/jobs/{job.id}", "Preference-Applied": "respond-async"}
        return reply(job, 202, headers)
    raise_if_failed(job)
    return reply(job)


@operations.add(
    "GET", "/api/documents", query=ListDocumentsRequest, replies={200: ListDocumentsResponse}
)
async def list_documents(exchange: Exchange) -> Response:
    """List or search a collection's documents, without their text."""
    request = exchange.query(ListDocumentsRequest)
    return reply(await exchange.runtime.peers.retrieval.ListDocuments(request))


# Before the next, which would take `/file` for the end of an id.
@operations.add(
    "GET",
    "/api/documents/{id:path}/file",
    query=GetOriginalRequest,
    replies={200: "application/octet-stream"},
    seconds=None,  # a download takes as long as its reader does
)
async def get_original(exchange: Exchange) -> Response:
    """Download the file that a document was read from.

    A PDF opens inline, and HTML is sent as plain text. A document that was not a whole file comes
    as its text.
    """
    request = exchange.query(GetOriginalRequest)
    request.id = exchange.id
    parts = exchange.runtime.peers.retrieval.GetOriginal(request)
    return await original_response(request.id, aiter(parts))


@operations.add(
    "GET", "/api/documents/{id:path}", query=GetDocumentRequest, replies={200: Document}
)
async def get_document(exchange: Exchange) -> Response:
    """Read a document, with its text."""
    request = exchange.query(GetDocumentRequest)
    request.id = exchange.id
    document = (await exchange.runtime.peers.retrieval.GetDocument(request)).document
    if document.HasField("recording"):
        document.recording.url = url_to_play(exchange, document)
    return reply(document)


@operations.add(
    "DELETE",
    "/api/documents/{id:path}",
    query=DeleteDocumentRequest,
    replies={204: None},
    seconds=PURGE_SECONDS,
)
async def delete_document(exchange: Exchange) -> Response:
    """Delete a document.

    Earlier runs stop showing its words. With `purge`, no store keeps its words, and a document
    that was deleted before can be purged too.

    A running job leaves it out, with the outcome `deleted`. A purge waits for the organisation's
    runs under way. If it fails, the document stays deleted: purge again to finish.
    """
    request = exchange.query(DeleteDocumentRequest)
    request.id = exchange.id
    deleted = await exchange.runtime.peers.retrieval.DeleteDocument(request)
    if request.purge:
        await _erase_quotes(exchange, request.collection, request.id, *deleted.ids)
    return Response(status_code=204)


@operations.add(
    "POST",
    "/api/documents/delete",
    body=DeleteDocumentsRequest,
    replies={200: DeleteDocumentsResponse},
    seconds=PURGE_SECONDS,
)
async def delete_documents(exchange: Exchange) -> Response:
    """Delete several documents, files and folders.

    A purge of many takes about as long as that of one.
    """
    request = await exchange.body(DeleteDocumentsRequest)
    deleted = await exchange.runtime.peers.retrieval.DeleteDocuments(request)
    if request.purge and deleted.ids:
        found = {*request.ids, *request.paths} - {*deleted.not_found}
        await _erase_quotes(exchange, request.collection, *found, *deleted.ids)
    return reply(deleted)


@operations.add("POST", "/api/pages/view", body=ViewPageRequest, replies={200: ViewPageResponse})
async def view_page(exchange: Exchange) -> Response:
    """See a page of a PDF or a scan as a picture, with the places of a quote's words on it."""
    request = await exchange.body(ViewPageRequest)
    return reply(await exchange.runtime.peers.retrieval.ViewPage(request))


@operations.add("POST", "/api/files/sift", body=FolderListing, replies={200: SiftedListing})
async def sift_files(exchange: Exchange) -> Response:
    """Learn which of a folder's files to send, by the rules of `ponder ingest`. Nothing is kept."""
    listing = await exchange.body(FolderListing, fix="Pick the folders within it, a few at a time.")
    return reply(await asyncio.to_thread(sift, listing))


@operations.add("GET", "/api/files", query=ListFilesRequest, replies={200: ListFilesResponse})
async def list_files(exchange: Exchange) -> Response:
    """List the files that you have sent by absolute path, to compare with those on your disk."""
    return reply(await exchange.runtime.peers.retrieval.ListFiles(exchange.query(ListFilesRequest)))


@operations.add(
    "DELETE",
    "/api/files",
    query=DeleteFilesRequest,
    replies={200: DeleteFilesResponse},
    seconds=PURGE_SECONDS,
)
async def delete_files(exchange: Exchange) -> Response:
    """Delete the documents of a file, or of every file in a folder.

    With `purge`, no store keeps the words of any document that those files ever held.

    For an admin who has no files at that path, it stands for anyone's.
    """
    request = exchange.query(DeleteFilesRequest)
    deleted = await exchange.runtime.peers.retrieval.DeleteFiles(request)
    if request.purge:
        await _erase_quotes(exchange, request.collection, request.path, *deleted.ids)
    return reply(deleted)


@operations.add("GET", "/api/jobs/{id}", replies={200: Job})
async def get_job(exchange: Exchange) -> Response:
    """Read how far an ingestion of yours has come. An admin may read anyone's.

    A job that was cut off fails with a retryable error. Send it again, and what it had finished is
    skipped. While one runs, searches in its collection list `index:incomplete` under `degraded`.
    """
    return reply(await _read_job(exchange))


@operations.add("POST", "/api/jobs/{id}/cancel", replies={200: Job})
async def cancel_job(exchange: Exchange) -> Response:
    """Stop an ingestion.

    What it has indexed stays. A recording that it was transcribing goes, and if that is sent again
    within a day, it carries on from where it was.
    """
    request = CancelJobRequest(id=exchange.id)
    return reply((await exchange.runtime.peers.retrieval.CancelJob(request)).job)


@operations.add("GET", "/api/jobs/{id}/events", streams="job")
async def watch_job(exchange: Exchange) -> Response:
    """Stream an ingestion's progress.

    Each event is the job as it stands: `progress` when it moves, then one `done` or `error`.
    """
    return stream(_job_events(exchange, await _read_job(exchange)))


async def _erase_quotes(exchange: Exchange, collection: str, *names: str) -> None:
    """A file's path also finds the lines that it lost before the catalogue kept track of those."""
    quotes = DeleteQuotesRequest(collection=collection, document_ids=names)
    await exchange.runtime.peers.orchestration.DeleteQuotes(quotes)


async def _job_events(exchange: Exchange, job: Job) -> AsyncIterator[ServerSentEvent]:
    sent = None
    while job.status in UNFINISHED:
        if job != sent:
            sent = job
            yield sse_event("progress", to_json(job))
        await asyncio.sleep(JOB_POLL_SECONDS)
        try:
            job = await _read_job(exchange)
        except PonderError as error:
            job.status = RunStatus.RUN_STATUS_FAILED
            job.error.CopyFrom(as_failure(error))
    yield sse_event("error" if job.HasField("error") else "done", to_json(job))


async def _read_job(exchange: Exchange) -> Job:
    with within(CALL_SECONDS):
        return (await exchange.runtime.peers.retrieval.GetJob(GetJobRequest(id=exchange.id))).job
