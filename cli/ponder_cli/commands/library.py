"""`ponder documents`, `ponder collections` and `ponder reindex`."""

from collections.abc import Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import NamedTuple

from ponder.client import Client
from ponder.client.files import document_id
from ponder.codec import to_json
from ponder.errors import FailedPrecondition, NotFound
from ponder.models import Models
from ponder.settings import load_settings
from ponder.v1.files_pb2 import DeleteDocumentsRequest
from ponder.v1.retrieval_pb2 import ListCollectionsResponse, ListDocumentsResponse
from ponder_cli.connection import open_client
from ponder_cli.hosting.ownership import Ownership, this_process
from ponder_cli.hosting.whereabouts import library_of, say_library
from ponder_cli.terminal import (
    counted,
    err,
    one_line,
    out,
    print_error,
    print_json,
    print_table,
    progress_bar,
)

_AT_ONCE = 1000


async def list_documents(
    collection: str, after: str | None, before: str | None, speakers: Sequence[str], as_json: bool
) -> int:
    async with open_client(load_settings()) as client:
        found = client.list_documents(collection, after, before, speakers or None)
        documents = [document async for document in found]
    if as_json:
        print_json(to_json(ListDocumentsResponse(documents=documents)))
    elif documents:
        shown = 4 if out.is_terminal else 3  # Scripts split a piped line in three.
        rows = ((d.id, d.title, d.passage_count, d.date)[:shown] for d in documents)
        print_table(("Id", "Title", "Passages", "Date"), rows)
    elif after or before or speakers:
        err.print(one_line(f"No document of {collection} matched. Try fewer filters."))
    else:
        err.print(one_line(f"{collection} has no documents. See `ponder collections list`."))
    return 0


async def remove_documents(names: Sequence[str], collection: str, purge: bool) -> int:
    async with open_client(load_settings()) as client:
        removed, unknown = await _remove(client, names, collection, purge)
    for name in unknown:
        no_such_name(collection, name)
    if removed:
        verb = "Purged" if purge else "Removed"
        out.print(f"{verb} {counted(removed, 'document')} from {collection}.")
    return 1 if unknown else 0


async def list_collections(as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        collections = await client.list_collections()
    if as_json:
        print_json(to_json(ListCollectionsResponse(collections=collections)))
    elif collections:
        rows = ((c.name, c.document_count, c.passage_count) for c in collections)
        print_table(("Name", "Documents", "Passages"), rows)
    else:
        err.print("There are no collections yet. Make one with `ponder ingest PATH`.")
    return 0


async def remove_collection(name: str, purge: bool) -> int:
    async with open_client(load_settings()) as client:
        await client.delete_collection(name, purge=purge)
    out.print(f"{'Purged' if purge else 'Removed'} the collection {name}.")
    return 0


async def reindex() -> int:
    from ponder_retrieval import reindexing

    settings = load_settings()
    if settings.ponder_url:
        raise FailedPrecondition(
            "Reindexing works on PONDER_DATA itself, and PONDER_URL is set. Stop that server, and "
            "run this on its machine, with its settings."
        )
    say_library(library_of(settings))
    ownership = Ownership(settings.ponder_data, ["retrieval"])
    if holder := ownership.claim(this_process("`ponder reindex`", temporary=True)):
        raise FailedPrecondition(f"{settings.ponder_data} is held by {holder}. Stop it first.")
    try:
        async with aclosing(Models(settings)) as models:
            embedder = await models.embedder()
            with progress_bar() as bar:
                task = bar.add_task("Reindexing", total=None, detail="")

                def show(done: int, total: int) -> None:
                    bar.update(task, completed=done, total=total, detail=counted(done, "document"))

                passages = await reindexing.reindex(settings, embedder, show)
    finally:
        ownership.release()
    out.print(f"Reindexed {counted(passages, 'passage')} with {embedder.name}.", soft_wrap=True)
    return 0


class Place(NamedTuple):
    name: str
    is_path: bool


async def places_for(client: Client, name: str, collection: str) -> list[Place]:
    """What a name may stand for: an id, a path on this machine, or a folder added in the page.

    An id that is not held comes last, since deleting any id succeeds while a job runs.
    """
    if not name:
        return []
    path, name = document_id(Path(name)), name.encode(errors="replace").decode()
    if not Path(name).is_absolute():
        with suppress(NotFound):
            await client.get_document(name, collection)
            return [Place(name, is_path=False)]
    places = [Place(path, True), Place(name, True), Place(name, False), Place(path, False)]
    return list(dict.fromkeys(places))


def no_such_name(collection: str, name: str) -> None:
    print_error(f"{collection} has no document with the id or the path {name!r}.")


async def _remove(
    client: Client, names: Sequence[str], collection: str, purge: bool
) -> tuple[int, list[str]]:
    """How many documents went, and the names that stood for none.

    Each name's likeliest place goes in one request, and then the next for those not found.
    """
    untried = {name: await places_for(client, name, collection) for name in names}
    removed: set[str] = set()
    while tried := {name: places.pop(0) for name, places in untried.items() if places}:
        for some in (list(tried)[at : at + _AT_ONCE] for at in range(0, len(tried), _AT_ONCE)):
            request = DeleteDocumentsRequest(collection=collection, purge=purge)
            for place in map(tried.__getitem__, some):
                (request.paths if place.is_path else request.ids).append(place.name)
            deleted = await client.delete_documents(request)
            removed.update(deleted.ids)
            for name in some:
                if tried[name].name not in deleted.not_found:
                    del untried[name]
    return len(removed), list(untried)
