"""An absolute path tells of its owner's machine, so other people see an alias in its place."""

import hashlib
import re

from google.protobuf.message import Message

_ALIAS = re.compile(r"~[0-9a-f]{12}(?:/|$)")
_ABSOLUTE = re.compile(r"/|\\\\|[A-Za-z]:[/\\]")
# The fields that may hold a file's path, in any message.
_PATH_FIELDS = {"source", "document_id", "document_ids", "renamed_from", "kept_as"}
_NAMED_BY_PATH = {
    ("Document", "id"),
    ("DocumentKey", "id"),
    ("IngestOutcome", "id"),
    ("FileProgress", "name"),
}


def is_absolute(name: str) -> bool:
    """On whichever system it came from."""
    return bool(_ABSOLUTE.match(name))


def is_alias(name: str) -> bool:
    return bool(_ALIAS.match(name))


def folder_of(name: str) -> str:
    """With its last slash."""
    return name[: max(name.rfind("/"), name.rfind("\\")) + 1]


def name_of(name: str) -> str:
    return name.removeprefix(folder_of(name))


def without_alias(name: str) -> str:
    """`~1f0c9a7be2d4/notes.md` becomes `notes.md`."""
    return name[found.end() :] if (found := _ALIAS.match(name)) else name


def alias_of(name: str) -> str:
    """`/home/ada/notes.md` becomes `~1f0c9a7be2d4/notes.md`. Other names stay as they are."""
    if not is_absolute(name):
        return name
    folder = folder_of(name)
    digest = hashlib.blake2b(folder.encode(), digest_size=6).hexdigest()
    return f"~{digest}/{name.removeprefix(folder)}"


def public_id(document_id: str, source: str) -> str:
    """An id that only looks like a path, such as a web page's `/pricing`, is its giver's choice."""
    from_its_path = is_absolute(source) and document_id.startswith(folder_of(source))
    return alias_of(document_id) if from_its_path else document_id


def hide_paths(message: Message) -> None:
    """Put aliases in place of the paths anywhere in a record that is shown to someone else."""
    for field, value in message.ListFields():
        holds_paths = (
            field.name in _PATH_FIELDS or (message.DESCRIPTOR.name, field.name) in _NAMED_BY_PATH
        )
        if holds_paths and isinstance(value, str):
            setattr(message, field.name, alias_of(value))
        elif holds_paths:
            names = value if field.is_repeated else value.values
            names[:] = list(map(alias_of, names))
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for inner in value if field.is_repeated else [value]:
                hide_paths(inner)
