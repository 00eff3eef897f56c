"""Turns a file's bytes into documents."""

import codecs
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ponder.codec import from_json
from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import SOURCE_TYPE_DOCUMENT, Document, SourceType
from ponder.v1.retrieval_pb2 import INGEST_STATUS_FAILED, IngestOutcome
from ponder_retrieval.chunking import first_heading
from ponder_retrieval.transcripts import read_transcript

_MARKDOWN = (".md", ".markdown")
_MAX_ID_CHARACTERS = 4096
_JSON_FIELDS = ("title", "text", "metadata", "sourceType", "recordingId")

Read = Document | IngestOutcome


def read_file(name: str, content: bytes) -> Iterator[Read]:
    """Its documents, and a failed outcome for whatever part of it cannot be read."""
    path = _path(name)
    extension = path.suffix.lower()
    try:
        if extension == ".jsonl":
            yield from _read_lines(name, _decode(content))
        elif extension in (".vtt", ".srt"):
            document = read_transcript(_decode(content), extension[1:])
            document.id = document.source = name
            document.title = document.recording_id = path.stem
            yield checked(document)
        elif extension in (".txt", *_MARKDOWN):
            text = _decode(content)
            title = first_heading(text) if extension in _MARKDOWN else ""
            yield checked(Document(id=name, source=name, title=title or path.stem, text=text))
        else:
            raise InvalidInput(
                f"Ponder cannot read {extension or 'extensionless'} files. "
                "Save it as .txt, .md, .jsonl, .vtt or .srt."
            )
    except InvalidInput as error:
        yield failure(name, name, str(error))


def checked(document: Document) -> Read:
    """The document with its defaults filled in, or why it cannot be indexed."""
    if not document.text.strip():
        return failure(document.id, document.source, "It has no text.")
    if len(document.id) > _MAX_ID_CHARACTERS:
        reason = f"Its id is longer than {_MAX_ID_CHARACTERS} characters."
        return failure(document.id[:80], document.source, reason)
    if document.source_type not in SourceType.values():
        return failure(document.id, document.source, "sourceType must be document or transcript.")
    if not document.id:
        content = json.dumps([document.title, document.text]).encode()
        document.id = hashlib.blake2b(content, digest_size=8).hexdigest()
    document.source_type = document.source_type or SOURCE_TYPE_DOCUMENT
    document.ClearField("passage_count")
    document.ClearField("updated_at")
    return document


def failure(document_id: str, source: str, reason: str) -> IngestOutcome:
    return IngestOutcome(
        id=document_id, source=source or None, status=INGEST_STATUS_FAILED, error=reason
    )


def is_markdown(document: Document) -> bool:
    return _path(document.source or document.id).suffix.lower() in _MARKDOWN


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _decode(content: bytes) -> str:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"It is not UTF-8 or UTF-16 text (at byte {error.start}). Save it as UTF-8."
        ) from error
    if not text.strip():
        raise InvalidInput("It is empty.")
    if text.count("\0") > len(text) // 10:
        raise InvalidInput("It is binary, or UTF-16 with no byte order mark. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", text.replace("\0", ""))


def _read_lines(name: str, text: str) -> Iterator[Read]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            document = _from_record(json.loads(line))
            document.source = name
            document.id = document.id or f"{name}#{number}"
            yield checked(document)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply or holds a vast number")
            yield failure(f"{name}#{number}", name, f"Line {number} is not valid JSON: {cause}.")
        except InvalidInput as error:
            yield failure(f"{name}#{number}", name, f"Line {number}: {error}")


def _from_record(record: Any) -> Document:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise InvalidInput('It must be an object with a "text" string.')
    fields = {key: record[key] for key in _JSON_FIELDS if record.get(key) is not None}
    given_id = record.get("_id", record.get("id"))
    if given_id is not None:
        fields["id"] = str(given_id) if isinstance(given_id, int | float) else given_id
    if isinstance(fields.get("title"), int | float):
        fields["title"] = str(fields["title"])
    return from_json(fields, Document)
