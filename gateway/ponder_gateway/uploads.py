"""From the body of `POST /api/documents` to the parts of retrieval's Ingest stream."""

import re
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from ponder.conventions.readers import MAX_READERS
from ponder.conventions.recordings import is_recording
from ponder.disk import no_room
from ponder.errors import InvalidInput
from ponder.v1.http_pb2 import DocumentBatch
from ponder.v1.retrieval_pb2 import IngestOptions, IngestRequest
from ponder_gateway.exchange import MIB, Exchange
from ponder_gateway.problems import TooLarge

MAX_FILES = 1000
"""The files of one HTTP upload. The command and the Python client send a folder in many."""
_FIX = "Send it in parts, or raise the server's PONDER_MAX_UPLOAD_MB."
_FIX_RECORDINGS = "Send fewer or only their sound, or see the server's PONDER_MAX_RECORDING_MB."
_FIX_EITHER = "Send less, or see the server's PONDER_MAX_UPLOAD_MB and PONDER_MAX_RECORDING_MB."


class _File(NamedTuple):
    upload: UploadFile
    moved_from: str


@dataclass
class _Parts:
    """They can be read again, for another replica if the first one dies."""

    read: Callable[[], AsyncIterator[IngestRequest]]

    def __aiter__(self) -> AsyncIterator[IngestRequest]:
        return self.read()


@asynccontextmanager
async def ingest_parts(
    exchange: Exchange, options: IngestOptions
) -> AsyncIterator[AsyncIterable[IngestRequest]]:
    """The whole body is read and checked first, so a request that is refused indexes nothing."""
    limit = exchange.runtime.settings.ponder_max_upload_mb * MIB
    if not exchange.header_lists("content-type", "multipart/form-data"):
        batch = await exchange.body(DocumentBatch, limit=limit, fix=_FIX)
        _check_batch(batch, options)
        yield _Parts(partial(_document_parts, options, batch))
        return
    form = await _read_form(exchange, limit)
    try:
        yield _Parts(partial(_file_parts, options, _checked_files(form, options)))
    finally:
        await form.close()


def _check_batch(batch: DocumentBatch, options: IngestOptions) -> None:
    if not batch.documents:
        raise InvalidInput('documents is empty. Send [{"text": "..."}].', field="documents")
    _choose_collection(options, batch.collection, "collection")
    if batch.HasField("readers"):
        _add_readers(options, batch.readers.values)
    if batch.HasField("date"):
        options.date = batch.date
    for index, document in enumerate(batch.documents):
        _choose_collection(options, document.collection, f"documents[{index}].collection")


def _choose_collection(options: IngestOptions, named: str, field: str) -> None:
    if named and options.collection and named != options.collection:
        raise InvalidInput(
            f"{field} differs from a collection named earlier. Send a request for each.",
            field=field,
        )
    options.collection = options.collection or named


def _add_readers(options: IngestOptions, names: Iterable[str]) -> None:
    options.readers.SetInParent()
    options.readers.values.extend(names)


class _FormParser(MultiPartParser):
    """Starlette's takes a body that stops short for a whole one, less its last file."""

    reached_the_end = False
    # In bytes. Recordings have a limit of their own.
    recorded = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if (file := self._current_part.file) and is_recording(file.filename or ""):
            self.recorded += end - start
        super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self.reached_the_end = True


async def _read_form(exchange: Exchange, limit: int) -> FormData:
    recordings = exchange.runtime.settings.ponder_max_recording_mb * MIB

    async def within_limits() -> AsyncGenerator[bytes, None]:
        received = 0
        async with aclosing(exchange.chunks(limit + recordings, _FIX_EITHER)) as chunks:
            async for chunk in chunks:
                yield chunk
                received += len(chunk)
                if parser.recorded > recordings:
                    raise TooLarge(
                        f"Its recordings are over {recordings // MIB} MiB. {_FIX_RECORDINGS}"
                    )
                if received - parser.recorded > limit:
                    raise TooLarge(f"The request is over {limit // MIB} MiB. {_FIX}")

    try:
        async with aclosing(within_limits()) as chunks:
            parser = _FormParser(
                exchange.request.headers,
                chunks,
                max_files=MAX_FILES,
                max_fields=MAX_FILES + MAX_READERS + 2,
            )
            form = await parser.parse()
    except MultiPartException as error:
        raise InvalidInput(f"The multipart body cannot be read: {error.message}") from None
    except OSError as error:
        raise no_room(error) from error
    if not parser.reached_the_end:
        await form.close()
        raise InvalidInput("The multipart body stops before its closing boundary. Send it again.")
    return form


def _checked_files(form: FormData, options: IngestOptions) -> list[_File]:
    files, moved_from = [], ""
    for field, value in form.multi_items():
        if isinstance(value, UploadFile) and value.filename:
            files.append(_File(value, moved_from))
            moved_from = ""
        elif field == "collection" and isinstance(value, str):
            _choose_collection(options, value, field)
        elif field == "readers" and isinstance(value, str):
            _add_readers(options, filter(None, [value]))
        elif field == "date" and isinstance(value, str):
            options.date = value
        elif field == "movedFrom" and isinstance(value, str):
            moved_from = value
        else:
            raise InvalidInput(
                f"The form field {field[:64]!r} has no file name, and is not `collection`, "
                "`readers`, `date` or `movedFrom`. Send files as in `curl -F files=@notes.md`.",
                field=field[:64],
            )
    if not files:
        raise InvalidInput("The form holds no file. Send one as in `curl -F files=@notes.md`.")
    return files


async def _document_parts(
    options: IngestOptions, batch: DocumentBatch
) -> AsyncIterator[IngestRequest]:
    yield IngestRequest(options=options)
    for document in batch.documents:
        yield IngestRequest(document=document)


async def _file_parts(options: IngestOptions, files: list[_File]) -> AsyncIterator[IngestRequest]:
    yield IngestRequest(options=options)
    for file, moved_from in files:
        # Browsers and curl escape these three characters of a file's name, and no others.
        name = re.sub("%22|%0A|%0D", lambda escape: unquote(escape[0]), file.filename or "")
        yield IngestRequest(file_name=name)
        if moved_from:
            yield IngestRequest(moved_from=moved_from)
        await file.seek(0)
        while content := await file.read(MIB):
            yield IngestRequest(file_content=content)
