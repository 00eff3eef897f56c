"""From a message to JSON values."""

import math
from functools import reduce
from typing import Any

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct, Value

from ponder.codec.layout import (
    LARGEST_EXACT_INTEGER,
    STRUCT,
    TIMESTAMP,
    Descriptor,
    Json,
    is_list,
    map_value,
    members,
    words,
)
from ponder.v1.events_pb2 import Event


def to_json(message: Message) -> Json:
    encoded: Json = {}
    for name, member in members(message.DESCRIPTOR).items():
        holder, field = reduce(getattr, member.inside, message), member.field
        if not field.has_presence or holder.HasField(field.name):
            encoded[name] = _field(field, getattr(holder, field.name))
        elif member.nullable:
            encoded[name] = None
    return encoded


def event_to_json(event: Event) -> tuple[str, Json]:
    """An event's type, and its data: the run's id beside the fields of its kind."""
    kind = event.WhichOneof("kind")
    assert kind is not None
    return kind, {"runId": event.run_id, **to_json(getattr(event, kind))}


def _field(field: Descriptor, value: Any) -> Any:
    if values := map_value(field):
        return {key: _single(values, value[key]) for key in sorted(value)}
    if field.is_repeated:
        return [_single(field, item) for item in value]
    return _single(field, value)


def _single(field: Descriptor, value: Any) -> Any:
    if field.enum_type:
        return words(field.enum_type).get(value)
    if not field.message_type:
        return None if isinstance(value, float) and not math.isfinite(value) else value
    kind = field.message_type.full_name
    if is_list(field.message_type):
        return [_single(field.message_type.fields[0], item) for item in value.values]
    if kind == STRUCT:
        return _struct(value)
    if kind == TIMESTAMP:
        return value.ToJsonString()
    return to_json(value)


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
