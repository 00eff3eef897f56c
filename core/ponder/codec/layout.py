"""Where a message's fields stand in JSON, and how enum values are spelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from ponder.v1 import json_pb2

Json = dict[str, Any]

# The stubs type each descriptor as a union of protobuf's C and Python classes.
Descriptor = Any

# Messages that have a JSON form of their own.
STRUCT = "google.protobuf.Struct"
TIMESTAMP = "google.protobuf.Timestamp"

# A Struct holds numbers as doubles, which are exact up to here.
LARGEST_EXACT_INTEGER = 2**53

INTEGER_BITS = {FieldDescriptor.TYPE_INT32: 32, FieldDescriptor.TYPE_INT64: 64}


@dataclass(frozen=True)
class Member:
    """A member of a JSON object, and the field that holds it."""

    field: Descriptor
    nullable: bool
    inside: tuple[str, ...] = ()  # the `inline` fields on the way to it


@cache
def members(message: Descriptor) -> Mapping[str, Member]:
    """A message's members by their JSON names, in order."""
    found = {}
    for field in message.fields:
        options = field.GetOptions().Extensions
        if options[json_pb2.inline]:
            for name, inner in members(field.message_type).items():
                found[name] = Member(inner.field, inner.nullable, (field.name, *inner.inside))
        elif not options[json_pb2.hidden]:
            found[field.json_name] = Member(field, options[json_pb2.nullable])
    return found


def map_value(field: Descriptor) -> Descriptor | None:
    """The field that describes a map's values, or None if this is no map."""
    entry = field.message_type
    return entry.fields_by_name["value"] if entry and entry.GetOptions().map_entry else None


@cache
def words(enum: Descriptor) -> Mapping[int, str]:
    """SEARCH_MODE_HYBRID is `hybrid`. The unspecified value has no word: in JSON it is null."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {
        value.number: value.name.removeprefix(prefix).lower()
        for value in enum.values
        if value.number
    }


def word_for(enum: Any, number: int) -> str:
    """How a value is spelled, as in `word_for(Intent, plan.intent)`. Empty when unspecified."""
    return words(enum.DESCRIPTOR).get(number, "")


def is_list(message: Descriptor) -> bool:
    """A message that only wraps `values`, so that a list can be absent. In JSON it is an array."""
    return [field.name for field in message.fields] == ["values"]
