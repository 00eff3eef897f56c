"""What the catalogue is given to keep, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ponder.calls import Call
from ponder.conventions.paths import public_id
from ponder.conventions.readers import Readers, admits
from ponder.v1.documents_pb2 import Document, Passage
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.tables.building import KeptTable

# A file is kept, and sent, in parts of this size.
PART_BYTES = 2**20
# A connected source owns its documents as a user would, under a name that no user's begins like.
ANY_SOURCE = "\x1f"
# In SQL: an owner, with every source taken for one.
OWNER_OR_SOURCE = f"CASE substr(owner, 1, 1) WHEN '{ANY_SOURCE}' THEN '{ANY_SOURCE}' ELSE owner END"


def source_owner(source_id: str) -> str:
    return ANY_SOURCE + source_id


def is_source(owner: str) -> bool:
    return owner.startswith(ANY_SOURCE)


class Occasion(NamedTuple):
    """What a document holds of one day. The day is empty where people speak on none."""

    day: str
    is_meeting: bool
    # As its passages are indexed with, each with the speaker that it stands for, if any.
    tags: Sequence[tuple[str, str | None]]


@dataclass(frozen=True)
class Edition:
    """A document as it stands in one version, with its passages."""

    document: Document
    version: str
    passages: list[Passage]
    file: str | None = None
    # Those that its passages are indexed with. Unless the document names its own, it keeps the
    # readers of the one that it replaces, whatever they are by then.
    readers: Readers = None
    # The id that it had before its file moved.
    succeeds: str | None = None
    tables: Sequence[KeptTable] = ()
    occasions: Sequence[Occasion] = ()


@dataclass(frozen=True)
class Revision:
    """A held document, read again. It keeps its owner, its readers and its original."""

    held: "Held"
    # A passage that reads as it did keeps its id, and with that its place in the index.
    edition: Edition


@dataclass(frozen=True)
class File:
    """A file that has been read to its end."""

    name: str
    # None if some of it failed, so that it is read, and reported, again.
    digest: str | None
    # Of every document that it now holds, by id.
    versions: Mapping[str, str]
    # By id, the bytes of each that is the file itself, or a whole file inside it.
    originals: Mapping[str, bytes]
    fingerprint: str | None = None
    # Some of it could not be read, so a document that seems to be gone may not be.
    damaged: bool = False
    # The name under which it was kept before it moved, and the one that it has now been sent under.
    moved: tuple[str, str] | None = None
    # Of a recording whose words are to follow: whether it is new to the library.
    awaited: Literal["new", "held"] | None = None


@dataclass(frozen=True)
class Arrival:
    """A file that needs a name to be kept under."""

    name: str
    fingerprint: str
    # Then it is not taken for a colleague's identical file, whose readers it would change.
    sets_readers: bool = False


@dataclass(frozen=True)
class Held:
    """A document as in a listing, or all that is left of a former one."""

    document: Document
    file: str | None = None
    owner: str = ""
    version: str = ""
    fingerprint: str | None = None
    added_at: float = 0

    @property
    def id(self) -> str:
        return self.document.id

    @property
    def public_id(self) -> str:
        return public_id(self.document.id, self.document.source)

    @property
    def readers(self) -> Readers:
        return tuple(self.document.readers.values) if self.document.HasField("readers") else None

    def yields_to(self, call: Call, file: str | None) -> bool:
        """Whether what this caller sends in this file may take its place."""
        if is_source(self.owner):
            return self.owner == call.user
        if is_source(call.user):  # It is given only the names of the files that it takes over.
            return self.file == key_of(file or "")
        return admits(self.readers, call)


class NewReaders(NamedTuple):
    """For a document of which nothing else has changed."""

    id: str
    readers: Readers


class Filed(NamedTuple):
    """A current passage, with what its document says of who may see it."""

    passage: Passage
    opens_document: bool
    owner: str
    readers: Readers


class Switched(NamedTuple):
    """The ids that a job's switch left out."""

    # Since the job began.
    deleted: set[str]
    # Held by documents that the job's user may not read.
    refused: set[str]
