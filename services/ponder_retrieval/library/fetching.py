"""One document as a caller is given it: whole, as its file, or as a picture of a page."""

import asyncio
from collections.abc import AsyncIterator

from ponder.conventions.formats import file_of
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2 import GetOriginalResponse
from ponder.v1.viewing_pb2 import ViewPageResponse
from ponder_retrieval.catalogue.records import PART_BYTES, Held
from ponder_retrieval.library import pages
from ponder_retrieval.library.recordings import linked
from ponder_retrieval.library.shelf import Shelf, no_document


async def find(shelf: Shelf, collection: str, name: str) -> Held:
    if held := (await shelf.find(collection, [name])).get(name):
        return held
    raise no_document(collection, name)


async def document(shelf: Shelf, collection: str, name: str) -> Document:
    held = await find(shelf, collection, name)
    whole = await shelf.library.catalogue.document(shelf.organisation, collection, held.id)
    # It may have been replaced meanwhile.
    if whole is None or not shelf.may_read(collection, Held(whole)):
        raise no_document(collection, name)
    return await linked(shelf, collection, held, whole)


async def original(shelf: Shelf, collection: str, name: str) -> AsyncIterator[GetOriginalResponse]:
    """Its file in parts or, if it was not a whole file, its text."""
    catalogue, is_file = shelf.library.catalogue, False
    held = await find(shelf, collection, name)
    if size := held.document.recording.size:
        recordings = catalogue.recordings(shelf.organisation)
        async for content in recordings.content(collection, held.fingerprint or "", 0, size):
            yield GetOriginalResponse(content=content, size=size, is_file=True)
        return
    async for part in catalogue.original(shelf.organisation, collection, held.id):
        is_file = True
        yield part
    if not is_file:
        text = (await document(shelf, collection, name)).text.encode()
        for at in range(0, len(text), PART_BYTES):
            yield GetOriginalResponse(content=text[at : at + PART_BYTES], size=len(text))


async def page(
    shelf: Shelf, collection: str, name: str, number: int, quote: str
) -> ViewPageResponse:
    held = await find(shelf, collection, name)
    parts = shelf.library.catalogue.original(shelf.organisation, collection, held.id)
    content = b"".join([part.content async for part in parts])
    file = file_of(held.id, held.document.source)
    return await asyncio.to_thread(pages.page_of, file, content, number, quote)
