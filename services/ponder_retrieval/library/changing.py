"""Deletes documents and sets their readers, for a caller who may read them."""

import asyncio

from ponder.conventions.readers import as_field, readers_of
from ponder.errors import InvalidInput, NotFound
from ponder.v1.retrieval_pb2 import PutReadersRequest, PutReadersResponse
from ponder_retrieval.library import Library, no_document, selection
from ponder_retrieval.library.selection import Selection
from ponder_retrieval.library.shelf import Shelf


async def delete_document(shelf: Shelf, collection: str, name: str, *, purge: bool) -> list[str]:
    chosen = await selection.named(shelf, collection, name)
    exists = await shelf.library.catalogue.by_id(shelf.organisation, collection, [name])
    # One that is not there may be on its way, in a job.
    awaited = [] if exists or collection in shelf.closed else [name]
    if ids := await _delete(shelf, collection, chosen, awaited, purge):
        return ids
    raise no_document(collection, name)


async def delete_files(shelf: Shelf, collection: str, path: str, *, purge: bool) -> list[str]:
    chosen = await _at_path(shelf, collection, path)
    files = list({each.file for each in chosen.current if each.file and each.file != each.id})
    # A file's name may also be the id of a document that is none of its own.
    taken = await shelf.library.catalogue.by_id(shelf.organisation, collection, files)
    awaited = [name for name in files if name not in taken]
    if ids := await _delete(shelf, collection, chosen, awaited, purge):
        return ids
    raise _no_files(collection, path)


async def delete_collection(library: Library, organisation: str, name: str, *, purge: bool) -> None:
    catalogue = library.catalogue
    deleted = await catalogue.delete_collection(organisation, name)
    if purge and (deleted or await catalogue.deleted(organisation, name, None)):
        return await library.purge(organisation, name, None)
    await asyncio.shield(library.tidy(organisation))
    if not deleted:
        raise NotFound(f"There is no collection named '{name}'.", field="collection")
    return None


async def put_readers(
    shelf: Shelf, collection: str, request: PutReadersRequest
) -> PutReadersResponse:
    readers, ids = readers_of(request), None
    if request.HasField("document_id"):
        chosen = await selection.named(shelf, collection, request.document_id)
        if not (ids := [each.id for each in chosen.current]):
            raise no_document(collection, request.document_id)
    elif request.HasField("path"):
        chosen = await _at_path(shelf, collection, request.path)
        if not (ids := [each.id for each in chosen.current]):
            raise _no_files(collection, request.path)
    else:
        shelf.require_open(collection)
    await shelf.library.put_readers(shelf.organisation, collection, ids, readers)
    return PutReadersResponse(readers=as_field(readers), documents=len(ids or ()))


async def _at_path(shelf: Shelf, collection: str, path: str) -> Selection:
    if not path:
        raise InvalidInput("The path is empty. Name a file or a folder.", field="path")
    return await selection.at_path(shelf, collection, path)


async def _delete(
    shelf: Shelf, collection: str, chosen: Selection, awaited: list[str], purge: bool
) -> list[str]:
    """Gives the ids that the caller knows them by, and none if there was nothing to do."""
    library, names = shelf.library, [*(each.id for each in chosen.current), *awaited]
    deleted = bool(names) and await library.catalogue.delete(shelf.call, collection, names)
    gone = chosen.current + chosen.former if purge else chosen.current
    if purge and (deleted or gone):
        await library.purge(shelf.organisation, collection, [*names, *(e.id for e in gone)])
    else:
        await asyncio.shield(library.tidy(shelf.organisation))
    return list(dict.fromkeys(map(shelf.id_of, gone))) or (awaited if deleted else [])


def _no_files(collection: str, path: str) -> NotFound:
    return NotFound(f"Collection '{collection}' has no file or folder at {path!r}.", field="path")
