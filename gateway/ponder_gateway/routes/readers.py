"""Who may read a collection, a document, or the documents of a file or a folder."""

from starlette.responses import Response

from ponder.v1.files_pb2 import PutReadersRequest, PutReadersResponse
from ponder.v1.http_pb2 import FilePath, Readers
from ponder.v1.retrieval_pb2 import GetDocumentRequest
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import PURGE_SECONDS, Operations

operations = Operations()

# Every passage of the documents is indexed again, which takes as long as there are passages.
_DETAILS = {"body": Readers, "replies": {200: PutReadersResponse}, "seconds": PURGE_SECONDS}


@operations.add("PUT", "/api/collections/{name}/readers", **_DETAILS)
async def put_collection_readers(exchange: Exchange) -> Response:
    """Say who may read a collection.

    It need not exist yet, so it can be closed before anything is put in it.
    """
    return await _put(exchange, PutReadersRequest(collection=exchange.name))


@operations.add("PUT", "/api/documents/{id:path}/readers", query=GetDocumentRequest, **_DETAILS)
async def put_document_readers(exchange: Exchange) -> Response:
    """Say who may read a document, of those who may read its collection.

    A replacement keeps its readers unless it names others. A file's new line, a moved file and a
    `name (2)` copy take those of what they follow.
    """
    collection = exchange.query(GetDocumentRequest).collection
    return await _put(exchange, PutReadersRequest(collection=collection, document_id=exchange.id))


@operations.add("PUT", "/api/files/readers", query=FilePath, **_DETAILS)
async def put_file_readers(exchange: Exchange) -> Response:
    """Say who may read the documents of a file, or of every file in a folder."""
    place = exchange.query(FilePath)
    return await _put(exchange, PutReadersRequest(collection=place.collection, path=place.path))


async def _put(exchange: Exchange, request: PutReadersRequest) -> Response:
    body = await exchange.body(Readers)
    if body.HasField("readers"):
        request.readers.CopyFrom(body.readers)
    return reply(await exchange.runtime.peers.retrieval.PutReaders(request))
