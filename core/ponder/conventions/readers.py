"""Who may read a document or a collection."""

import re
from collections.abc import Iterable
from typing import Literal, Protocol

from ponder.calls import Call
from ponder.errors import InvalidInput
from ponder.v1.json_pb2 import StringList

# In order, and each once. None is the whole organisation, and no name at all leaves only admins.
Readers = tuple[str, ...] | None

MAX_READERS = 1000
_READER = re.compile(r"(?:user|group):(?!\s)[^\x00-\x1f\x7f]{1,255}(?<!\s)")


class HasReaders(Protocol):
    @property
    def readers(self) -> StringList: ...

    def HasField(self, name: Literal["readers"], /) -> bool: ...


def admits(readers: Readers, call: Call) -> bool:
    """An admin could name themselves, so nothing is closed to one."""
    return readers is None or call.role == "admin" or not call.principals.isdisjoint(readers)


def within(readers: Readers, limit: Readers) -> Readers:
    """The names that both have. Nothing here knows who is in a group, so that may admit fewer."""
    if readers is None or limit is None:
        return limit if readers is None else readers
    return tuple(name for name in readers if name in limit)


def checked_readers(names: Iterable[str], field: str = "readers") -> tuple[str, ...]:
    readers = tuple(sorted(set(names)))
    if len(readers) > MAX_READERS:
        raise InvalidInput(f"{field} has over {MAX_READERS:,} names. Use a group.", field=field)
    for name in readers:
        if not _READER.fullmatch(name):
            raise InvalidInput(
                f"{field} has {name[:80]!r}. Write each as user:NAME or group:NAME.", field=field
            )
    return readers


def readers_of(message: HasReaders) -> Readers:
    """Raises if they are not well formed."""
    return checked_readers(message.readers.values) if message.HasField("readers") else None


def as_field(readers: Iterable[str] | None) -> StringList | None:
    return None if readers is None else StringList(values=readers)
