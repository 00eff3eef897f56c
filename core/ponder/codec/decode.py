"""From JSON to a message. Whatever is wrong raises InvalidInput, naming the field."""

import difflib
import json
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from typing import Any, NoReturn, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from ponder.codec.layout import (
    INTEGER_BITS,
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
from ponder.errors import InvalidInput
from ponder.v1.events_pb2 import Event

M = TypeVar("M", bound=Message)

# Each level of a Struct costs three of the 100 that protobuf's parser allows a message.
MAX_STRUCT_DEPTH = 20

_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_json(data: bytes | str) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput(f"The body is not valid JSON: {error.msg} ({where}).") from None
    except UnicodeDecodeError:
        raise InvalidInput("The body is not valid JSON: encode it as UTF-8.") from None
    except RecursionError:
        raise InvalidInput("The body's JSON is nested too deeply. Flatten it.") from None
    except ValueError:
        raise InvalidInput("The body holds a number with too many digits.") from None


def from_json(value: Any, kind: type[M], *, strict: bool = True) -> M:
    """A null is the same as a field left out.

    A client passes `strict=False`, to skip the fields and enum values of a newer server.
    """
    message = kind()
    _Decoder(strict).fill(message, value, "")
    return message


def event_from_json(kind: str, sequence: int, data: Json) -> Event:
    """The inverse of `event_to_json`. An event of a newer server's kind comes back with none."""
    event = Event(run_id=data["runId"], sequence=sequence)
    field = Event.DESCRIPTOR.fields_by_name.get(kind)
    if field and field.containing_oneof:
        _Decoder(strict=False).fill(getattr(event, kind), data, "")
    return event


@dataclass(frozen=True)
class _Decoder:
    strict: bool

    def fill(self, message: Any, value: Any, path: str) -> None:
        message.SetInParent()
        kind = message.DESCRIPTOR.full_name
        if is_list(message.DESCRIPTOR):
            self._set(message, message.DESCRIPTOR.fields[0], value, path)
        elif kind == STRUCT:
            message.update(_struct_value(_object(value, path), path, depth=0))
        elif kind == TIMESTAMP:
            message.FromDatetime(_time(value, path))
        else:
            self._fill_members(message, _object(value, path), path)

    def _fill_members(self, message: Message, given: Json, path: str) -> None:
        known = members(message.DESCRIPTOR)
        for name, value in given.items():
            if member := known.get(name):
                if value is not None:
                    holder = reduce(getattr, member.inside, message)
                    self._set(holder, member.field, value, _below(path, name))
            elif self.strict:
                _refuse_unknown(name, known, path)

    def _set(self, holder: Any, field: Descriptor, value: Any, path: str) -> None:
        target = getattr(holder, field.name)
        if values := map_value(field):
            for key, item in _object(value, path).items():
                if values.message_type:
                    self.fill(target[_text(key)], item, _below(path, key))
                else:
                    target[_text(key)] = self._scalar(values, item, _below(path, key))
        elif field.is_repeated:
            if not isinstance(value, list):
                _refuse(path, "a list", value)
            for index, item in enumerate(value):
                if field.message_type:
                    self.fill(target.add(), item, f"{path}[{index}]")
                else:
                    target.append(self._scalar(field, item, f"{path}[{index}]"))
        elif field.message_type:
            self.fill(target, value, path)
        else:
            setattr(holder, field.name, self._scalar(field, value, path))

    def _scalar(self, field: Descriptor, value: Any, path: str) -> Any:
        if field.enum_type:
            return self._enum(field.enum_type, value, path)
        if field.type in INTEGER_BITS:
            return _integer(value, path, INTEGER_BITS[field.type])
        if field.type == FieldDescriptor.TYPE_DOUBLE:
            return _number(value, path)
        if field.type == FieldDescriptor.TYPE_BOOL:
            return value if isinstance(value, bool) else _refuse(path, "true or false", value)
        return _text(value) if isinstance(value, str) else _refuse(path, "a string", value)

    def _enum(self, enum: Descriptor, value: Any, path: str) -> int:
        for number, word in words(enum).items():
            if word == value:
                return number
        if self.strict:
            *others, last = words(enum).values()
            _refuse(path, f"{', '.join(others)} or {last}", value)
        return 0


def _object(value: Any, path: str) -> Json:
    return value if isinstance(value, dict) else _refuse(path, "a JSON object", value)


def _text(value: str) -> str:
    """JSON can spell half of a surrogate pair, as when text was cut mid-emoji. UTF-8 cannot."""
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def _number(value: Any, path: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        _refuse(path, "a number", value)
    if isinstance(value, int) and abs(value) > LARGEST_EXACT_INTEGER:
        _refuse(path, "a number that a double holds exactly (or, in metadata, a string)", value)
    return float(value) if math.isfinite(value) else _refuse(path, "a finite number", value)


def _integer(value: Any, path: str, bits: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int):
        _refuse(path, "a whole number", value)
    if value.bit_length() >= bits:
        raise InvalidInput(f"{path} is far out of range. Give a smaller number.", field=path)
    return value


def _time(value: Any, path: str) -> datetime:
    try:
        time = datetime.fromisoformat(value)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        _refuse(path, "a time such as 2030-01-31T09:00:00Z", value)


def _struct_value(value: Any, path: str, depth: int) -> Any:
    if isinstance(value, dict | list) and depth == MAX_STRUCT_DEPTH:
        raise InvalidInput(
            f"{path} is nested more than {MAX_STRUCT_DEPTH} levels deep. Flatten it.", field=path
        )
    match value:
        case dict():
            return {
                _text(key): _struct_value(item, _below(path, key), depth + 1)
                for key, item in value.items()
            }
        case list():
            return [_struct_value(item, f"{path}[{i}]", depth + 1) for i, item in enumerate(value)]
        case str():
            return _text(value)
        case None | bool():
            return value
    return _number(value, path)


def _below(path: str, name: str) -> str:
    name = _text(name[:64])
    return f"{path}.{name}" if path else name


def _refuse(path: str, expected: str, value: Any) -> NoReturn:
    if isinstance(value, dict | list):
        found = "an object" if isinstance(value, dict) else "a list"
    else:
        found = _text(json.dumps(value, ensure_ascii=False))
        found = found if len(found) <= 40 else f"{found[:40]}…"
    raise InvalidInput(f"{path or 'The body'} must be {expected}, not {found}.", field=path or None)


def _refuse_unknown(name: str, known: Collection[str], path: str) -> NoReturn:
    close = difflib.get_close_matches(name[:64], known, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The fields are {', '.join(known)}."
    field = _below(path, name)
    raise InvalidInput(f"{field} is not a known field. {hint}", field=field)
