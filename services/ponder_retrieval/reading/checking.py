"""What every document must satisfy, however it arrived."""

import hashlib
import json
import logging

from ponder.conventions.formats import file_of, format_of, path_of
from ponder.conventions.readers import readers_of
from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import (
    SOURCE_TYPE_DOCUMENT,
    SOURCE_TYPE_TRANSCRIPT,
    Document,
    SourceType,
)
from ponder.v1.retrieval_pb2 import INGEST_STATUS_FAILED, INGEST_STATUS_SKIPPED, IngestOutcome
from ponder_retrieval.reading.code import code_blocks
from ponder_retrieval.reading.dating import add_dates, take_given_date
from ponder_retrieval.reading.limits import MAX_DOCUMENT_BYTES, check_length
from ponder_retrieval.reading.markdown import markdown_outline, plain_outline
from ponder_retrieval.reading.turns import mark_turns
from ponder_retrieval.tables import coverage

NO_TEXT = "It has no text."
NO_WORDS = "It is a picture with no words."
_MAX_ID_CHARACTERS = 4096
"""The characters of a document's id."""

_log = logging.getLogger(__name__)

Read = Document | IngestOutcome


def checked(document: Document) -> Read:
    """A caller's document with its defaults filled in, or why it cannot be indexed."""
    # Only a reader of files may set these.
    document.ClearField("outline")
    document.ClearField("warnings")
    document.ClearField("recording")
    document.ClearField("url")
    try:
        take_given_date(document)
    except InvalidInput as error:
        return failure(document.id[:_MAX_ID_CHARACTERS], document.source, str(error))
    return completed(document)


def completed(document: Document, *, from_file: bool = False) -> Read:
    """The same for a document that Ponder has read itself, whose outline can be trusted."""
    try:
        _check(document)
    except InvalidInput as error:
        long = len(document.id) > _MAX_ID_CHARACTERS
        return failure(document.id[:80] if long else document.id, document.source, str(error))
    if not document.id:
        content = json.dumps([document.title, document.text]).encode()
        document.id = hashlib.blake2b(content, digest_size=8).hexdigest()
    if not document.outline.HasField("blocks"):
        _add_outline(document)
    if format_of(file_of(document.id, document.source)) != "code":
        mark_turns(document, may_rewrite=from_file)
    document.source_type = document.source_type or SOURCE_TYPE_DOCUMENT
    add_dates(document)
    for warning in coverage.warnings_of(document.text, document.outline):
        if warning not in document.warnings.values:
            document.warnings.values.append(warning)
    document.ClearField("passage_count")
    document.ClearField("updated_at")
    return document


def failure(document_id: str, source: str, reason: str) -> IngestOutcome:
    return IngestOutcome(
        id=document_id, source=source or None, status=INGEST_STATUS_FAILED, error=reason
    )


def skipped(document_id: str, source: str, reason: str) -> IngestOutcome:
    return IngestOutcome(id=document_id, source=source, status=INGEST_STATUS_SKIPPED, error=reason)


def why_unreadable(name: str, error: Exception) -> str:
    """A damaged file can make a parser raise anything, and must not stop the files after it."""
    if isinstance(error, InvalidInput):
        return str(error)
    _log.debug("Could not read %r", name, exc_info=error)
    return f"It is corrupt, or not really a {path_of(name).suffix} file. Save it again."


def _add_outline(document: Document) -> None:
    """From its text alone. One that an earlier release made lacks only its blocks."""
    text, outline = document.text, document.outline
    kind = format_of(file_of(document.id, document.source))
    if kind == "markdown":
        outline.CopyFrom(markdown_outline(text, document.title))
    elif kind == "code":
        outline.blocks.CopyFrom(code_blocks(text))
    elif outline.parts:
        outline.blocks.CopyFrom(plain_outline(text).blocks)
    else:
        spoken = document.source_type == SOURCE_TYPE_TRANSCRIPT
        outline.CopyFrom(plain_outline(text, by_line=spoken))


def _check(document: Document) -> None:
    text = document.text
    if not text.strip():
        raise InvalidInput(" ".join([NO_TEXT, *document.warnings.values]))
    unsearched = sum(end - start for start, end in coverage.unsearched(text, document.outline))
    check_length(len(text), unsearched)
    if unsearched and document.ByteSize() > MAX_DOCUMENT_BYTES:
        raise InvalidInput(
            f"As text, its rows are over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB. Split it."
        )
    readers_of(document)
    if len(document.id) > _MAX_ID_CHARACTERS:
        raise InvalidInput(f"Its id is longer than {_MAX_ID_CHARACTERS} characters.")
    if document.source_type not in SourceType.values():
        raise InvalidInput("sourceType must be document or transcript.")
