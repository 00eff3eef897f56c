"""What a caller is shown of collections, documents, speakers and files."""

from collections.abc import Sequence
from dataclasses import dataclass

from ponder.conventions.listings import holds_all, sought_words
from ponder.conventions.paths import is_absolute
from ponder.conventions.readers import admits
from ponder.errors import InvalidInput
from ponder.text import fold
from ponder.v1.documents_pb2 import Collection
from ponder.v1.files_pb2 import HeldFile, ListFilesResponse
from ponder.v1.gathering_pb2 import CheckDocumentsResponse
from ponder.v1.listings_pb2 import DOCUMENT_ORDER_ID, DOCUMENT_ORDER_UNSPECIFIED, DocumentOrder
from ponder.v1.retrieval_pb2 import ListDocumentsRequest, ListDocumentsResponse
from ponder.v1.runs_pb2 import DocumentKey
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.catalogue.labels import Listing, Position, position_of
from ponder_retrieval.catalogue.occasions import Wanted
from ponder_retrieval.catalogue.records import Held
from ponder_retrieval.library.filters import occasion_groups
from ponder_retrieval.library.recordings import linked
from ponder_retrieval.library.shelf import Shelf

_LEAST_PAGE = 200
_FILTERS = ("after", "before", "speakers")
_BY_ID = (DOCUMENT_ORDER_UNSPECIFIED, DOCUMENT_ORDER_ID)


async def collections_on(shelf: Shelf) -> list[Collection]:
    """Counting only what the caller may read."""
    listed = {each.name: each for each in shelf.collections}
    if shelf.clearance:
        for readers, part in await shelf.library.catalogue.restricted_parts(shelf.organisation):
            if part.name in listed and not admits(readers, shelf.call):
                listed[part.name].document_count -= part.document_count
                listed[part.name].passage_count -= part.passage_count
    return list(listed.values())


async def documents_on(
    shelf: Shelf, collection: str, limit: int, request: ListDocumentsRequest
) -> ListDocumentsResponse:
    if request.order not in DocumentOrder.values():
        raise InvalidInput("order must be id, title, newest, oldest or date.", field="order")
    words, occasion = sought_words(request.search), _occasion_in(request, collection)
    pages = _Pages(shelf, Listing(collection, shelf.owners, words, occasion), request.order)
    found: list[Held] = []
    after, size = request.cursor, max(limit + 1, _LEAST_PAGE) if shelf.clearance else limit + 1
    while len(found) <= limit and collection not in shelf.closed:
        page = await pages.after(after, size)
        found += [each for each in page if shelf.may_read(collection, each)]
        if len(page) < size:
            break
        after = pages.cursor_at(page[-1])
    cursor = pages.cursor_at(found[limit - 1]) if len(found) > limit else None
    shown = [await linked(shelf, collection, each, each.document) for each in found[:limit]]
    return ListDocumentsResponse(documents=shown, next_cursor=cursor)


@dataclass(frozen=True)
class _Pages:
    shelf: Shelf
    listing: Listing
    order: DocumentOrder.ValueType

    async def after(self, cursor: str, size: int) -> list[Held]:
        labels = self.shelf.library.catalogue.labels(self.shelf.organisation)
        if self.order in _BY_ID:
            return await labels.in_order_of_id(self.listing, cursor, size)
        position = _position_in(cursor) if cursor else None
        return await labels.in_order(self.listing, self.order, position, size)

    def cursor_at(self, held: Held) -> str:
        if self.order in _BY_ID:
            return self.shelf.id_of(held)
        return ".".join(part.encode().hex() for part in position_of(held, self.order))


def _position_in(cursor: str) -> Position:
    try:
        value, public_id = (bytes.fromhex(part).decode() for part in cursor.split("."))
    except ValueError:
        message = "cursor must be the nextCursor of the page before, in the same order."
        raise InvalidInput(message, field="cursor") from None
    return value, public_id


def _occasion_in(request: ListDocumentsRequest, collection: str) -> Wanted | None:
    given = {f.name: value for f, value in request.ListFields() if f.name in _FILTERS}
    groups = occasion_groups(Filter(**given))
    return Wanted(collection, request.after, request.before, tag_groups=groups) if given else None


async def speakers_on(shelf: Shelf, collection: str, search: str, limit: int) -> list[str]:
    held, sought = shelf.library.catalogue.occasions(shelf.organisation), sought_words(search)
    every = [] if collection in shelf.closed else await held.every_speaker(collection)
    found: list[str] = []
    for name in sorted((name for name in every if holds_all(name, sought)), key=fold):
        if len(found) == limit:
            break
        audiences = await held.audiences(collection, name) if shelf.clearance else [None]
        if any(admits(readers, shelf.call) for readers in audiences):
            found.append(name)
    return found


async def files_on(shelf: Shelf, collection: str, after: str, limit: int) -> ListFilesResponse:
    found: dict[str, HeldFile] = {}
    while len(found) <= limit and (
        page := await shelf.library.catalogue.files(
            shelf.organisation, collection, shelf.owners, after, limit + 1
        )
    ):
        for each, documents in page:
            after = path = each.document.source
            if is_absolute(path) and shelf.may_read(collection, each):
                file = found.setdefault(path, HeldFile(path=path, sha256=each.fingerprint or ""))
                file.document_count += documents
    files = list(found.values())
    cursor = files[limit - 1].path if len(files) > limit else None
    return ListFilesResponse(files=files[:limit], next_cursor=cursor)


async def check_documents(shelf: Shelf, keys: Sequence[DocumentKey]) -> CheckDocumentsResponse:
    response = CheckDocumentsResponse()
    for collection in sorted({key.collection for key in keys}):
        asked = [key for key in keys if key.collection == collection]
        found = await shelf.library.catalogue.by_any_name(
            shelf.organisation, collection, [key.id for key in asked]
        )
        for key in asked:
            if key.id in found and shelf.may_read(collection, found[key.id]):
                held = found[key.id]
                readable = response.readable.add(key=key, updated_at=held.document.updated_at)
                readable.since.FromMicroseconds(round(held.added_at * 1e6))
    return response
