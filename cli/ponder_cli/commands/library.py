"""`ponder documents`, `ponder collections` and `ponder reindex`."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing
from pathlib import Path

from rich.table import Table

from ponder.client import Client
from ponder.client.files import document_id
from ponder.codec import to_json
from ponder.errors import FailedPrecondition, NotFound
from ponder.models import Models
from ponder.settings import load_settings
from ponder.v1.retrieval_pb2 import ListCollectionsResponse, ListDocumentsResponse
from ponder_cli.connection import open_client
from ponder_cli.hosting.ownership import Ownership, this_process
from ponder_cli.hosting.whereabouts import library_of, say_library
from ponder_cli.terminal import counted, err, one_line, out, print_error, print_json, progress_bar


async def list_documents(collection: str, as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        documents = [document async for document in client.list_documents(collection)]
    if as_json:
        print_json(to_json(ListDocumentsResponse(documents=documents)))
    elif documents:
        rows = ((d.id, d.title, d.passage_count) for d in documents)
        _print_table(("Id", "Title", "Passages"), rows)
    else:
        err.print(one_line(f"{collection} has no documents. See `ponder collections list`."))
    return 0


async def remove_documents(names: Sequence[str], collection: str, purge: bool) -> int:
    removed, status = 0, 0
    async with open_client(load_settings()) as client:
        for name in names:
            if count := await _remove(client, name, collection, purge):
                removed += count
            else:
                status = 1
                print_error(f"{collection} has no document with the id or the path {name!r}.")
    if removed:
        verb = "Purged" if purge else "Removed"
        out.print(f"{verb} {counted(removed, 'document')} from {collection}.")
    return status


async def list_collections(as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        collections = await client.list_collections()
    if as_json:
        print_json(to_json(ListCollectionsResponse(collections=collections)))
    elif collections:
        rows = ((c.name, c.document_count, c.passage_count) for c in collections)
        _print_table(("Name", "Documents", "Passages"), rows)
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


async def _remove(client: Client, name: str, collection: str, purge: bool) -> int:
    """The document with this id, or else those of the file at this path. Counts them."""
    if not name:
        return 0
    path = document_id(Path(name))
    for candidate in dict.fromkeys([name, path]):
        if await _delete(client, candidate, collection, purge):
            return 1
    within = [d.id async for d in client.list_documents(collection) if d.source == path]
    return sum([await _delete(client, each, collection, purge) for each in within])


async def _delete(client: Client, name: str, collection: str, purge: bool) -> bool:
    try:
        await client.delete_document(name, collection, purge=purge)
    except NotFound:
        return False
    return True


def _print_table(headers: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    """In a pipe, a line for each row, with tabs between its cells."""
    if not out.is_terminal:
        for row in rows:
            print("\t".join(one_line(str(cell)).plain for cell in row))
        return
    table = Table(box=None, pad_edge=False)
    for header in headers:
        numeric = header in ("Documents", "Passages")
        table.add_column(header, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(one_line(c) if isinstance(c, str) else f"{c:,}" for c in row))
    out.print(table)
