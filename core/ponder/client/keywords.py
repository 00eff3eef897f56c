"""What the client takes in place of protos: their fields as plain values, under the same names."""

import datetime
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Required, TypedDict

from ponder.codec import Json, from_json
from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder.v1.search_pb2 import Question

SourceType = Literal["document", "transcript"]

_LISTS = ("collections", "document_ids", "recording_ids", "speakers")


class SearchOptions(TypedDict, total=False):
    """None is the same as leaving one out. A lone string stands for a list of one."""

    mode: Literal["standard", "keyword", "hybrid", "hierarchical", "agentic"] | None
    limit: int | None
    threshold: float | None
    rerank: bool | None
    collections: str | Iterable[str] | None
    document_ids: str | Iterable[str] | None
    recording_ids: str | Iterable[str] | None
    source_type: SourceType | None
    metadata: Mapping[str, Any] | None
    after: str | datetime.date | None
    before: str | datetime.date | None
    speakers: str | Iterable[str] | None
    max_iterations: int | None
    enable_self_reflection: bool | None


class EarlierTurn(TypedDict, total=False):
    query: Required[str]
    answer: str
    short_answer: str | None


class AskOptions(SearchOptions, total=False):
    conversation_id: str | None
    history: Iterable[EarlierTurn] | None


class Text(TypedDict, total=False):
    """A document that is no file. With no `id`, one is derived from the content."""

    text: Required[str]
    id: str | None
    title: str | None
    source: str | None
    source_type: SourceType | None
    recording_id: str | None
    metadata: Mapping[str, Any] | None
    date: str | datetime.date | None
    readers: Iterable[str] | None


def question_from(query: str, options: Mapping[str, Any], shape: type) -> Question:
    fields = dict(options)
    for name in _LISTS:
        if isinstance(fields.get(name), str):
            fields[name] = [fields[name]]
    fields |= {name: day_from(fields[name]) for name in ("after", "before") if name in fields}
    if (turns := fields.get("history")) is not None:
        fields["history"] = [_as_json(turn, EarlierTurn) for turn in turns]
    return from_json({"query": query, **_as_json(fields, shape)}, Question)


def document_from(text: str | Text) -> Document:
    return from_json(_as_json({"text": text} if isinstance(text, str) else text, Text), Document)


def day_from(given: str | datetime.date | None) -> str | None:
    """A datetime stands for its day."""
    return given.isoformat()[:10] if isinstance(given, datetime.date) else given


def _as_json(fields: Mapping[str, Any], shape: type) -> Json:
    """As the HTTP API would be sent them, so that one decoder checks every value."""
    known = shape.__annotations__
    if not isinstance(fields, Mapping):
        raise TypeError(f"Expected a dict of {', '.join(known)}, not {type(fields).__name__}.")
    for name in fields:
        if name not in known:
            raise TypeError(f"{name!r} is not one of {', '.join(known)}.")
    plain = json.loads(json.dumps(fields, default=_plain))
    return {_camel_case(name): value for name, value in plain.items()}


def _plain(value: object) -> object:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise InvalidInput(f"JSON has no form for {type(value).__name__}. Give it as a string.")


def _camel_case(name: str) -> str:
    """Not pydantic's, which a program that only calls Ponder would then have to load."""
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))
