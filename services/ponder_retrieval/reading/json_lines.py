"""Reads JSON Lines, in which each line with a `text` is a document.

A line may also have `_id` or `id`, `title`, `metadata`, `readers`, `date`, `sourceType` and
`recordingId`. With no id it is `FILE#NUMBER`, and if another document has its id, `FILE#id=ID`. A
bad line is named by its number, and the file loses no document until that is mended. A file with no
`text` field at all, such as a log, is one document with a row for each line.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ponder.codec import from_json
from ponder.conventions.formats import path_of
from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.checking import Read, checked, completed, failure
from ponder_retrieval.reading.dating.opening import in_fields
from ponder_retrieval.reading.decoding import decode_any_length, storable
from ponder_retrieval.reading.json import document_of, parse_as_written
from ponder_retrieval.reading.limits import check_length, check_nesting

_FIELDS = ("title", "text", "metadata", "readers", "sourceType", "recordingId")


def read_lines(name: str, content: bytes, kept_as: str) -> Iterator[Read]:
    text = decode_any_length(content)
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    if '"text"' not in text:  # A log or an export, whose records make one document.
        check_length(len(text))
        with suppress(json.JSONDecodeError):
            document = document_of([parse_as_written(line) for line in lines.values()])
            document.MergeFrom(Document(id=kept_as, source=name, title=path_of(kept_as).stem))
            yield completed(document)
            return
    for number, line in lines.items():
        try:
            document = _from_record(json.loads(line.lstrip("\ufeff"), strict=False))
            document.source = name
            document.id = document.id or f"{kept_as}#{number}"
            yield checked(document)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply or holds a vast number")
            cause = cause.removesuffix(" at").removesuffix(" starting")  # A column would follow.
            yield failure(f"{kept_as}#{number}", name, f"Line {number} is not valid JSON: {cause}.")
        except InvalidInput as error:
            yield failure(f"{kept_as}#{number}", name, f"Line {number}: {error}")


def _from_record(record: Any) -> Document:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise InvalidInput('It must be an object with a "text" string.')
    fields = {key: record[key] for key in _FIELDS if record.get(key) is not None}
    if (given_id := record.get("_id", record.get("id"))) is not None:
        fields["id"] = given_id
    for key in ("id", "title", "recordingId"):
        if isinstance(number := fields.get(key), int | float):
            fields[key] = str(number).removesuffix(".0")
    # Exports write it in many ways, and a line is not refused for one that cannot be read.
    if day := in_fields({key: value for key, value in record.items() if isinstance(value, str)}):
        fields["date"] = day.isoformat()
    return from_json(_storable(fields, 0), Document)


def _storable(value: Any, depth: int) -> Any:
    check_nesting(depth)
    if isinstance(value, dict):
        return {storable(key): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return storable(value) if isinstance(value, str) else value
