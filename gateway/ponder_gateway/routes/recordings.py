"""Recordings, in the ranges that a player asks for."""

import re
from collections.abc import AsyncIterator
from urllib.parse import quote, urlencode

from starlette.responses import Response, StreamingResponse

from ponder.calls import current_call
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2 import GetDocumentRequest
from ponder.v1.viewing_pb2 import GetRecordingRequest
from ponder_gateway.exchange import Exchange
from ponder_gateway.operations import Operations
from ponder_gateway.problems import OutOfRange, problem_response
from ponder_gateway.run_tokens import recording_named

# Any other, such as a list of them, is ignored, as RFC 9110 allows.
_ONE_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", re.IGNORECASE | re.ASCII)
_MEDIA_TYPES = ("audio/*", "video/*")

operations = Operations()


@operations.add(
    "GET",
    "/api/documents/{id:path}/recording",
    query=GetDocumentRequest,
    headers={"Range": "One range of bytes, as in `bytes=1000-`."},
    replies={200: _MEDIA_TYPES, 206: _MEDIA_TYPES},
    credential="key or recording token",
    seconds=None,  # it takes as long as it plays
)
async def play_recording(exchange: Exchange) -> Response:
    """Play a document's recording: its own file, or the one beside a caption file.

    A player cannot send a key, so give it the document's `recording.url`.
    """
    asked, headers = exchange.request, {"Accept-Ranges": "bytes"}
    # No validator is given out, so none in an If-Range can hold.
    wanted = None if "if-range" in asked.headers else _range(asked.headers.get("range", ""))
    request = wanted or GetRecordingRequest()
    request.collection, request.id = asked.query_params.get("collection", ""), exchange.id
    parts = aiter(exchange.runtime.peers.retrieval.GetRecording(request))
    first = await anext(parts)  # Now, while a failure can still be a problem document.
    size = first.recording.size
    if first.start == first.end:
        refusal = problem_response(OutOfRange(f"It has only {size:,} bytes.", field="Range"))
        refusal.headers["Content-Range"] = f"bytes */{size}"
        return refusal
    if wanted:
        headers["Content-Range"] = f"bytes {first.start}-{first.end - 1}/{size}"
    headers |= {
        "Content-Length": str(first.end - first.start),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",  # A purge cannot reach a browser's cache.
    }

    async def content() -> AsyncIterator[bytes]:
        if asked.method != "HEAD":
            async for part in parts:
                yield part.content

    status = 206 if wanted else 200
    return StreamingResponse(content(), status, headers, first.recording.media_type)


def url_to_play(exchange: Exchange, document: Document) -> str:
    query = {"collection": document.collection}
    if exchange.runtime.callers.must_authenticate:
        query["token"] = exchange.access.recording_tokens.issue(
            current_call(),
            exchange.request.headers.get("authorization"),
            recording_named(document.collection, document.id),
        )
    return f"/api/documents/{quote(document.id, safe='')}/recording?{urlencode(query)}"


def _range(header: str) -> GetRecordingRequest | None:
    if not (found := _ONE_RANGE.fullmatch(header.strip())):
        return None
    first, last, at_the_end = found.groups()
    if at_the_end:
        return GetRecordingRequest(start=-int(at_the_end) or 2**62)
    if last and int(last) < int(first):
        return None
    return GetRecordingRequest(start=int(first), end=int(last) + 1 if last else 0)
