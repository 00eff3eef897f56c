"""The files inside an archive, a mailbox or a message."""

from typing import NamedTuple


class Member(NamedTuple):
    # Its extension says how it is read. It stays the same when other members come and go.
    name: str
    content: bytes


class LeftPacked(NamedTuple):
    name: str
    reason: str
    # It should have been read, and was not merely unwanted.
    failed: bool = False
