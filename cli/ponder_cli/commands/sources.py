"""`ponder sources`."""

import getpass
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ponder.auth.keys import service_token
from ponder.client import Client
from ponder.client.sources import kind_named, settings_from, synced
from ponder.codec import to_json
from ponder.conventions.sources import owner_proof
from ponder.disk import as_text
from ponder.errors import InvalidInput, NotFound
from ponder.settings import Settings, load_settings
from ponder.v1 import sources_pb2 as pb
from ponder_cli.connection import open_client
from ponder_cli.terminal import counted, err, out, plain, print_json, print_table, progress_bar
from ponder_cli.terminal import sources_view as view
from ponder_cli.terminal.asking import agrees, can_ask

_HEADERS = ("Id", "Kind", "Address", "Collection", "Documents", "Last sync", "Next")
# It begins with a scheme, a login or a host's name.
_REMOTE = re.compile(r"[^/]*:|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/|$)")


async def add(
    address: str,
    collection: str,
    kind: str | None,
    branch: str | None,
    folder: str | None,
    endpoint: str | None,
    no_wait: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    settings = load_settings()
    request = pb.AddSourceRequest(
        address=_resolved(address),
        collection=collection,
        kind=kind_named(kind),
        branch=branch,
        folder=folder,
        endpoint=endpoint,
        settings=_settings(**flags),
        owner_proof=_proof(settings),
    )
    async with open_client(settings) as client:
        source = await client.add_source(request)
        [ended], status = await _follow(client, [source], no_wait, as_json)
    if as_json:
        print_json(to_json(ended))
    else:
        view.print_pace(ended)
    return status


async def show(as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        sources = await client.list_sources()
    if as_json:
        print_json(to_json(pb.ListSourcesResponse(sources=sources)))
    elif sources:
        print_table(_HEADERS, map(view.row_of, sources))
        for source in sources:
            view.print_trouble(source, f"{source.id}: ")
    else:
        err.print("There are no sources yet. Connect one with `ponder sources add PATH_OR_URL`.")
    return 0


async def change(name: str, no_wait: bool, as_json: bool, **flags: Any) -> int:
    settings = load_settings()
    request = pb.UpdateSourceRequest(settings=_settings(**flags), owner_proof=_proof(settings))
    if not request.settings.ByteSize():
        raise InvalidInput("Say what to change. `ponder sources change --help` lists the options.")
    async with open_client(settings) as client:
        request.id = _named(await client.list_sources(), name).id
        source = await client.update_source(request)
        [ended], status = await _follow(client, [source], no_wait, as_json)
    if as_json:
        print_json(to_json(ended))
    return status


async def sync(names: Sequence[str], drop_missing: bool, no_wait: bool, as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        every = await client.list_sources()
        chosen = [_named(every, name) for name in names] or every
        asked = [await client.sync_source(each.id, drop_missing=drop_missing) for each in chosen]
        ended, status = await _follow(client, asked, no_wait, as_json)
    if as_json:
        print_json(to_json(pb.ListSourcesResponse(sources=ended)))
    elif not ended:
        err.print("There are no sources to sync.")
    return status


async def remove(name: str, keep_documents: bool, yes: bool, as_json: bool) -> int:
    async with open_client(load_settings()) as client:
        source = _named(await client.list_sources(), name)
        question = (
            f"This deletes the {counted(source.documents, 'document')} of {view.name_of(source)} "
            f"from {source.collection}. --keep-documents would keep them.\nRemove it?"
        )
        if not (yes or keep_documents) and can_ask() and not await agrees(question):
            return 1
        removed = await client.delete_source(source.id, keep_documents=keep_documents)
    if as_json:
        print_json(to_json(removed))
    else:
        documents = f"its {counted(removed.documents, 'document')}"
        fate = f"kept {documents} in" if removed.kept else f"deleted {documents} from"
        said = f"Removed {view.name_of(source)}, and {fate} {source.collection}."
        out.print(plain(said), soft_wrap=True)
    return 0


async def _follow(
    client: Client, sources: Sequence[pb.Source], no_wait: bool, quietly: bool
) -> tuple[list[pb.Source], int]:
    """Each as its sync leaves it, and the exit status."""
    if no_wait:
        return list(sources), 0
    ended = []
    for source in sources:
        with progress_bar() as bar:
            task = bar.add_task("Syncing", total=None, detail="")

            def count(now: pb.Source, bar: Any = bar, task: Any = task) -> None:
                bar.update(task, detail=counted(now.documents, "document"))

            ended.append(await synced(client, source.id, count))
        if not quietly:
            view.print_synced(ended[-1], source)
    return ended, 0 if all(map(view.is_sound, ended)) else 1


def _named(sources: Sequence[pb.Source], name: str) -> pb.Source:
    address = _resolved(name).rstrip("/").removesuffix(".git")
    found = [each for each in sources if each.id == name] or [
        each
        for each in sources
        if each.address.rstrip("/").removesuffix(".git") in (address, f"https://{address}")
    ]
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise InvalidInput(f"Several sources have that address. Give one of their ids: {ids}.")
    if not found:
        raise NotFound("No source has that id or address. `ponder sources list` shows them.")
    return found[0]


def _resolved(address: str) -> str:
    """A path on this machine becomes absolute. Anything else is the server's to understand."""
    path = os.path.expanduser(address)  # noqa: PTH111 (Path's own raises on a name such as ~draft)
    if not path or (_REMOTE.match(address.strip().lstrip("\"'<")) and not os.path.lexists(path)):
        return address
    return os.path.normpath(Path(path).absolute())


def _proof(settings: Settings) -> str | None:
    """It is for the server that holds PONDER_DATA, and is shown to no other."""
    return None if settings.ponder_url else owner_proof(service_token(settings))


def _settings(
    readers: Sequence[str],
    everyone: bool,
    exclude: Sequence[str],
    every: int | None,
    asks_password: bool,
    private_key: Path | None,
    **others: Any,
) -> pb.SourceSettings:
    password = None
    if asks_password:
        password = getpass.getpass("Password: ") if can_ask() else sys.stdin.readline()
        password = password.lstrip("\ufeff").rstrip("\r\n")
    return settings_from(
        {
            "readers": readers or None,
            "clear_readers": everyone,
            "exclude": exclude or None,
            "interval_seconds": every,
            "password": password,
            "private_key": private_key and as_text(private_key.read_bytes(), errors="replace"),
            **others,
        }
    )
