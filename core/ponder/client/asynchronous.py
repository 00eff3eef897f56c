"""The client for async programs."""

import asyncio
import datetime
import logging
from collections.abc import AsyncGenerator, Iterable, Mapping
from os import PathLike, fspath
from os.path import expanduser
from pathlib import Path
from typing import Self, Unpack, cast

from ponder.client.comparing import compare
from ponder.client.files import document_id, find_files
from ponder.client.keywords import (
    AskOptions,
    SearchOptions,
    Text,
    day_from,
    document_from,
    question_from,
)
from ponder.client.server import checked_key, checked_url
from ponder.client.sources import Kind, SourceOptions, kind_named, settings_from, synced
from ponder.client.transport import Client, http_client
from ponder.client.uploads import (
    Terms,
    drop_files,
    failures_of,
    name_of,
    uncaptioned,
    upload_documents,
    upload_files,
    uploads_of,
    warnings_of,
)
from ponder.conventions.days import checked_day
from ponder.conventions.questions import DEFAULT_COLLECTION, checked_name
from ponder.conventions.readers import checked_readers
from ponder.conventions.runs import raise_if_failed
from ponder.errors import FailedPrecondition, InvalidInput
from ponder.v1.documents_pb2 import Collection, Document
from ponder.v1.events_pb2 import Event
from ponder.v1.retrieval_pb2 import INGEST_STATUS_FAILED, IngestOutcome
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import SearchResult
from ponder.v1.sources_pb2 import AddSourceRequest, Source, UpdateSourceRequest

log = logging.getLogger(__name__)

AnyPath = str | PathLike[str]

_FAILURES_NAMED = 10


class IngestFailed(InvalidInput):
    """Some documents could not be indexed, and are in `failures`. The rest were, and are kept."""

    def __init__(self, outcomes: list[IngestOutcome]) -> None:
        self.outcomes = outcomes
        self.failures = [each for each in outcomes if each.status == INGEST_STATUS_FAILED]
        lines = [f"{len(self.failures):,} of {len(outcomes):,} could not be indexed."]
        lines += [f"{name_of(each)}: {each.error}" for each in self.failures[:_FAILURES_NAMED]]
        if len(self.failures) > _FAILURES_NAMED:
            lines.append("The others are in this error's `failures`.")
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[type[Self], tuple[list[IngestOutcome]]]:
        """So that it can come back from a pool of processes."""
        return type(self), (self.outcomes,)


class AsyncPonder:
    """A client of the server at `url`. Every call returns protos, or raises a PonderError.

    The defaults are PONDER_URL, else http://127.0.0.1:8080, and PONDER_API_KEY.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None) -> None:
        self._url, self._key = checked_url(url), checked_key(api_key)
        self._opened: tuple[asyncio.AbstractEventLoop, Client] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Close its connections. A later call opens new ones."""
        opened, self._opened = self._opened, None
        if opened and opened[0] is asyncio.get_running_loop():
            await opened[1].aclose()

    async def ingest(
        self,
        paths: AnyPath | Iterable[AnyPath] = (),
        *,
        texts: str | Text | Iterable[str | Text] = (),
        collection: str = DEFAULT_COLLECTION,
        sync: bool = False,
        drop_most: bool = False,
        exclude: str | Iterable[str] = (),
        replace: bool = False,
        readers: str | Iterable[str] | None = None,
        date: str | datetime.date | None = None,
    ) -> list[IngestOutcome]:
        """Index files, folders and texts, and return each document's outcome once it is searchable.

        If any fails, the rest are indexed and IngestFailed is raised. `sync` also drops the
        documents of files that are gone from the folders, or are now ignored. Where that is most
        of a folder it raises FailedPrecondition instead, unless `drop_most` is set. `date` is that
        of all but the texts that have their own.
        """
        checked_name(collection, "collection")
        allowed = None if readers is None else checked_readers(_several(readers))
        day = (
            None
            if (given := day_from(date)) is None
            else checked_day(given, "date", with_time=True)
        )
        named = list(map(_path, [paths] if isinstance(paths, str | PathLike) else paths))
        listed = [texts] if isinstance(texts, str | Mapping) else texts
        documents = list(map(document_from, cast("Iterable[str | Text]", listed)))
        found = await asyncio.to_thread(find_files, named, _several(exclude))
        for path, reason in found.skipped.items():
            log.warning("Skipped %s: %s", document_id(path), reason)
        for path in found.with_credentials:
            log.warning("%s holds credentials, and is indexed as you named it.", document_id(path))
        if not (found.sizes or found.problems or documents or sync):
            places = ", ".join(map(str, named)) or "the paths given"
            raise InvalidInput(f"There is no text, and no file that Ponder reads in {places}.")

        client, outcomes = self._client(), failures_of(found)
        held = await client.list_files(collection) if named else []
        changes = await asyncio.to_thread(compare, held, found, named)
        uploads = uploads_of(found)
        files = upload_files(
            client, uploads, collection, Terms(replace, allowed, changes.moves, day)
        )
        outcomes += [each async for each in files]
        outcomes += [
            each async for each in upload_documents(client, documents, collection, allowed, day)
        ]
        for outcome in outcomes:
            for warning in warnings_of(outcome):
                log.warning("%s", warning)
        if sync and changes.emptied and not drop_most:
            raise FailedPrecondition(f"{changes.why_held_back()} To go ahead, pass drop_most=True.")
        if sync:
            await drop_files(client, changes.stale, collection)
            again = upload_files(client, uncaptioned(uploads, changes.stale), collection, Terms())
            heard = {each.id: each async for each in again}
            outcomes = [heard.get(each.id, each) for each in outcomes]
        for file in [] if sync else changes.unwanted:
            log.warning("%s is skipped now, but is indexed from before. Sync drops it.", file.path)
        if any(outcome.status == INGEST_STATUS_FAILED for outcome in outcomes):
            raise IngestFailed(outcomes)
        return outcomes

    async def search(self, query: str, **options: Unpack[SearchOptions]) -> SearchResult:
        """Find passages, with no written answer. The mode is `standard` unless you choose."""
        return await self._client().search(question_from(query, options, SearchOptions))

    async def ask(self, query: str, **options: Unpack[AskOptions]) -> Run:
        """Answer a question, with citations. The mode is `agentic` unless you choose."""
        run = await self._client().ask(question_from(query, options, AskOptions))
        raise_if_failed(run)
        return run

    async def stream(self, query: str, **options: Unpack[AskOptions]) -> AsyncGenerator[Event]:
        """Answer a question, and yield its events up to `done`. A run that fails raises instead.

        A dropped connection is taken up where it left off. Leaving early does not stop the run.
        """
        client = self._client()
        accepted = await client.start_run(question_from(query, options, AskOptions))
        async for event in client.watch_run(accepted.run_id):
            raise_if_failed(event)
            yield event

    async def get_run(self, run_id: str) -> Run:
        """Read a run, finished or not."""
        return await self._client().get_run(run_id)

    async def cancel_run(self, run_id: str) -> Run:
        """Stop a run, which still answers from what it has."""
        return await self._client().cancel_run(run_id)

    async def list_collections(self) -> list[Collection]:
        """Those that you may read, with their sizes."""
        return await self._client().list_collections()

    async def list_documents(
        self,
        collection: str = DEFAULT_COLLECTION,
        *,
        after: str | datetime.date | None = None,
        before: str | datetime.date | None = None,
        speakers: str | Iterable[str] | None = None,
    ) -> list[Document]:
        """In order of id, and without their text. The filters are those of a search."""
        names = None if speakers is None else _several(speakers)
        found = self._client().list_documents(collection, day_from(after), day_from(before), names)
        return [document async for document in found]

    async def get_document(
        self, document_id: str, collection: str = DEFAULT_COLLECTION
    ) -> Document:
        """With its text, in which a citation's `start` and `end` count."""
        return await self._client().get_document(document_id, collection)

    async def delete_document(
        self, document_id: str, collection: str = DEFAULT_COLLECTION, *, purge: bool = False
    ) -> None:
        """`purge` also erases its words from earlier runs, and from the disk."""
        await self._client().delete_document(document_id, collection, purge=purge)

    async def delete_files(
        self, path: AnyPath, collection: str = DEFAULT_COLLECTION, *, purge: bool = False
    ) -> list[str]:
        """Delete the documents of a file or a folder on this machine, and give their ids."""
        return await self._client().delete_files(_id_of(path), collection, purge=purge)

    async def set_readers(
        self,
        readers: str | Iterable[str] | None,
        collection: str = DEFAULT_COLLECTION,
        *,
        document_id: str | None = None,
        path: AnyPath | None = None,
    ) -> None:
        """Say who may read a document, a file or a folder, or with neither the collection.

        Each reader is `user:NAME` or `group:NAME`. None is the whole organisation.
        """
        await self._client().put_readers(
            None if readers is None else checked_readers(_several(readers)),
            collection,
            document_id=document_id,
            path=None if path is None else _id_of(path),
        )

    async def add_source(
        self,
        address: AnyPath,
        collection: str = DEFAULT_COLLECTION,
        *,
        kind: Kind | None = None,
        branch: str | None = None,
        folder: str | None = None,
        endpoint: str | None = None,
        wait: bool = True,
        **options: Unpack[SourceOptions],
    ) -> Source:
        """Connect a URL, or a folder on the server's machine, and wait for its first sync.

        The server must allow it. A sync that fails does not raise: see `last_sync` and `failures`.
        """
        request = AddSourceRequest(
            address=address if isinstance(address, str) else _id_of(address),
            collection=collection,
            kind=kind_named(kind),
            branch=branch,
            folder=folder,
            endpoint=endpoint,
            settings=settings_from(options),
        )
        source = await self._client().add_source(request)
        return await synced(self._client(), source.id) if wait else source

    async def list_sources(self) -> list[Source]:
        """Each with its last sync, and the files that failed."""
        return await self._client().list_sources()

    async def update_source(self, source_id: str, **options: Unpack[SourceOptions]) -> Source:
        """Change its credentials, its readers or its pace. Its documents stay."""
        request = UpdateSourceRequest(id=source_id, settings=settings_from(options))
        return await self._client().update_source(request)

    async def sync_source(
        self, source_id: str, *, drop_missing: bool = False, wait: bool = True
    ) -> Source:
        """`drop_missing` confirms that the files which it no longer lists are gone."""
        source = await self._client().sync_source(source_id, drop_missing=drop_missing)
        return await synced(self._client(), source_id) if wait else source

    async def remove_source(self, source_id: str, *, keep_documents: bool = False) -> int:
        """Counts its documents, which are deleted unless you keep them."""
        removed = await self._client().delete_source(source_id, keep_documents=keep_documents)
        return removed.documents

    def _client(self) -> Client:
        """Connections belong to one event loop, and a program may run several in turn."""
        loop, opened = asyncio.get_running_loop(), self._opened
        if opened is None or opened[0] is not loop:
            opened = self._opened = loop, Client(http_client(self._url, self._key))
        return opened[1]


def _several(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _id_of(path: AnyPath) -> str:
    return document_id(_path(path))


def _path(path: AnyPath) -> Path:
    if not fspath(path):  # Path would take it for the working folder.
        raise InvalidInput('A path is empty. The working folder is ".".', field="paths")
    return Path(expanduser(path))  # noqa: PTH111 (Path's own raises on a name such as ~draft.md)
