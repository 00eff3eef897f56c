"""A source's settings as plain values, and waiting for its sync."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict

from ponder.client.transport import Client
from ponder.codec import from_json
from ponder.errors import NotFound, Overloaded
from ponder.v1 import sources_pb2 as pb

Kind = Literal["folder", "git", "website", "s3", "webdav", "sftp"]

_CREDENTIALS = ("user", "password", "private_key")
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 1.0


class SourceOptions(TypedDict, total=False):
    """As in `SourceSettings` and `SourceCredentials`. None is the same as leaving one out."""

    readers: str | Iterable[str] | None
    clear_readers: bool | None
    exclude: str | Iterable[str] | None
    interval_seconds: int | None
    max_pages: int | None
    host_key: str | None
    user: str | None
    password: str | None
    private_key: str | None


def settings_from(options: Mapping[str, Any]) -> pb.SourceSettings:
    if unknown := options.keys() - SourceOptions.__annotations__.keys():
        raise TypeError(f"{min(unknown)!r} is not a setting of a source.")
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"readers", "exclude"}:
        given[name] = {"values": [given[name]] if isinstance(given[name], str) else [*given[name]]}
    if credentials := {name: given.pop(name) for name in _CREDENTIALS if name in given}:
        given["credentials"] = credentials
    return pb.SourceSettings(**given)


def kind_named(kind: str | None) -> pb.SourceKind.ValueType:
    return from_json({"kind": kind}, pb.AddSourceRequest).kind


async def synced(
    client: Client, source_id: str, on_progress: Callable[[pb.Source], None] = lambda _: None
) -> pb.Source:
    """The source, once no sync of it is due or under way."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        await asyncio.sleep(pause)
        try:
            sources = await client.list_sources()
        except Overloaded as refusal:
            pause = refusal.retry_after or _LONGEST_PAUSE_SECONDS
            continue
        if not (source := next((each for each in sources if each.id == source_id), None)):
            raise NotFound(f"The source {source_id} was removed during its sync.")
        if source.state == pb.SOURCE_STATE_IDLE:
            return source
        on_progress(source)
        pause = min(1.3 * pause, _LONGEST_PAUSE_SECONDS)
