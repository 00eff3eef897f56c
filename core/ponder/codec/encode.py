"""From a message to JSON values."""

import math
from collections.abc import Callable
from functools import cache, reduce
from operator import methodcaller
from typing import Any

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct, Value

from ponder.codec.layout import (
    LARGEST_EXACT_INTEGER,
    STRUCT,
    TIMESTAMP,
    Descriptor,
    Json,
    Member,
    is_list,
    map_value,
    members,
    words,
)
from ponder.v1.events_pb2 import Event

Encoder = Callable[[Any], Any]


def to_json(message: Message) -> Json:
    """A message as the HTTP API writes it."""
    encoded: Json = {}
    for name, member, encode in _encoders(message.DESCRIPTOR):
        holder = reduce(getattr, member.inside, message) if member.inside else message
        field = member.field
        if not field.has_presence or holder.HasField(field.name):
            encoded[name] = encode(getattr(holder, field.name))
        elif member.nullable:
            encoded[name] = None
    return encoded


def event_to_json(event: Event) -> tuple[str, Json]:
    """An event's type, and its data: the run's id beside the fields of its kind."""
    kind = event.WhichOneof("kind")
    assert kind is not None
    return kind, {"runId": event.run_id, **to_json(getattr(event, kind))}


@cache
def _encoders(message: Descriptor) -> list[tuple[str, Member, Encoder]]:
    """Chosen once, since asking a descriptor takes longer than encoding a value."""
    return [(name, member, _field(member.field)) for name, member in members(message).items()]


def _field(field: Descriptor) -> Encoder:
    values = map_value(field)
    single = _single(values or field)
    if values:
        return lambda entries: {key: single(entries[key]) for key in sorted(entries)}
    return (lambda items: list(map(single, items))) if field.is_repeated else single


def _single(field: Descriptor) -> Encoder:
    if field.enum_type:
        return words(field.enum_type).get
    if not field.message_type:
        return _scalar
    if is_list(field.message_type):
        items = _field(field.message_type.fields[0])
        return lambda wrapper: items(wrapper.values)
    special: dict[str, Encoder] = {STRUCT: _struct, TIMESTAMP: methodcaller("ToJsonString")}
    return special.get(field.message_type.full_name, to_json)


def _scalar(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _struct(struct: Struct) -> Json:
    return {key: _struct_value(struct.fields[key]) for key in sorted(struct.fields)}


def _struct_value(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "struct_value":
            return _struct(value.struct_value)
        case "list_value":
            return [_struct_value(item) for item in value.list_value.values]
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
        case "number_value" if math.isfinite(number := value.number_value):
            whole = number.is_integer() and abs(number) <= LARGEST_EXACT_INTEGER
            return int(number) if whole else number
    return None
