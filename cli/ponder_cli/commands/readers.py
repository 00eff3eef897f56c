"""`ponder readers`."""

from collections.abc import Sequence
from contextlib import suppress

from ponder.client import Client
from ponder.conventions.readers import Readers, checked_readers, readers_of
from ponder.errors import NotFound
from ponder.settings import load_settings
from ponder_cli.commands.library import no_such_name, places_for
from ponder_cli.connection import open_client
from ponder_cli.terminal import counted, one_line, out, print_table


async def set_readers(readers: Sequence[str] | None, names: Sequence[str], collection: str) -> int:
    chosen = None if readers is None else checked_readers(readers, "READER")
    async with open_client(load_settings()) as client:
        if not names:
            await client.put_readers(chosen, collection)
            out.print(one_line(f"{collection} is for {_spelled(chosen)}."), soft_wrap=True)
            return 0
        counts = [await _set_for(client, chosen, name, collection) for name in names]
    if any(counts):
        whom = f"whoever may read {collection}" if chosen is None else _spelled(chosen)
        out.print(one_line(f"{counted(sum(counts), 'document')} for {whom}."), soft_wrap=True)
    return 0 if all(counts) else 1


async def show_readers(collection: str) -> int:
    async with open_client(load_settings()) as client:
        found = [each for each in await client.list_collections() if each.name == collection]
        if not found:
            raise NotFound(f"There is no collection named {collection!r}.")
        documents = [d async for d in client.list_documents(collection) if d.HasField("readers")]
    out.print(one_line(f"{collection} is for {_spelled(readers_of(found[0]))}."), soft_wrap=True)
    if documents:
        print_table(("Id", "Readers"), ((d.id, _spelled(readers_of(d))) for d in documents))
    return 0


async def _set_for(client: Client, readers: Readers, name: str, collection: str) -> int:
    for place in await places_for(client, name, collection):
        with suppress(NotFound):
            where = {"path" if place.is_path else "document_id": place.name}
            return (await client.put_readers(readers, collection, **where)).documents
    no_such_name(collection, name)
    return 0


def _spelled(readers: Readers) -> str:
    return "the whole organisation" if readers is None else ", ".join(readers) or "admins only"
