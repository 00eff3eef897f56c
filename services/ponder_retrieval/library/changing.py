"""Deletes documents and sets their readers, for a caller who may read them."""

import asyncio
from collections.abc import Sequence

from ponder.conventions.readers import as_field, readers_of
from ponder.errors import InvalidInput, NotFound
from ponder.v1.files_pb2 import DeleteDocumentsResponse, PutReadersRequest, PutReadersResponse
from ponder_retrieval.library import Library, selection
from ponder_retrieval.library.selection import Selection
from ponder_retrieval.library.shelf import Shelf, no_document


async def delete(
    shelf: Shelf, collection: str, ids: Sequence[str], paths: Sequence[str], *, purge: bool
) -> DeleteDocumentsResponse:
    """A purge rewrites whole stores, so there is one for them all."""
    response, erased = DeleteDocumentsResponse(), list[str]()
    for path in paths:
        _check_path(path)
    for choose, names in ((_by_id, ids), (_by_path, paths)):
        for name in dict.fromkeys(names):
            chosen, awaited = await choose(shelf, collection, name)
            held = [*(each.id for each in chosen.current), *awaited]
            deleted = held and await shelf.library.catalogue.delete(shelf.call, collection, held)
            gone = chosen.current + chosen.former if purge else chosen.current
            if deleted or gone:
                response.ids.extend(map(shelf.id_of, gone) if gone else awaited)
                erased += [*held, *(each.id for each in gone)]
            else:
                response.not_found.append(name)
    if purge and erased:
        await shelf.library.purge(shelf.organisation, collection, erased)
    else:
        await asyncio.shield(shelf.library.tidy(shelf.organisation))
    response.ids[:] = list(dict.fromkeys(response.ids))
    return response


async def delete_document(shelf: Shelf, collection: str, name: str, *, purge: bool) -> list[str]:
    if ids := (await delete(shelf, collection, [name], [], purge=purge)).ids:
        return list(ids)
    raise no_document(collection, name)


async def delete_files(shelf: Shelf, collection: str, path: str, *, purge: bool) -> list[str]:
    if ids := (await delete(shelf, collection, [], [path], purge=purge)).ids:
        return list(ids)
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
        _check_path(request.path)
        chosen = await selection.at_path(shelf, collection, request.path)
        if not (ids := [each.id for each in chosen.current]):
            raise _no_files(collection, request.path)
    else:
        shelf.require_open(collection)
    await shelf.library.put_readers(shelf.organisation, collection, ids, readers)
    return PutReadersResponse(readers=as_field(readers), documents=len(ids or ()))


async def _by_id(shelf: Shelf, collection: str, name: str) -> tuple[Selection, list[str]]:
    """What is held, and the names to keep out of running jobs, where more may be on its way."""
    chosen = await selection.named(shelf, collection, name)
    exists = await shelf.library.catalogue.by_id(shelf.organisation, collection, [name])
    return chosen, [] if exists or collection in shelf.closed else [name]


async def _by_path(shelf: Shelf, collection: str, path: str) -> tuple[Selection, list[str]]:
    chosen = await selection.at_path(shelf, collection, path)
    files = list({each.file for each in chosen.current if each.file and each.file != each.id})
    # A file's name may also be the id of a document that is none of its own.
    taken = await shelf.library.catalogue.by_id(shelf.organisation, collection, files)
    return chosen, [name for name in files if name not in taken]


def _check_path(path: str) -> None:
    if not path:
        raise InvalidInput("The path is empty. Name a file or a folder.", field="path")


def _no_files(collection: str, path: str) -> NotFound:
    return NotFound(f"Collection '{collection}' has no file or folder at {path!r}.", field="path")
