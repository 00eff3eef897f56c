"""The documents that a caller means by an id or a path, of those that they may read."""

from dataclasses import dataclass

from ponder.conventions.formats import CONTAINERS, format_of
from ponder.conventions.paths import is_absolute
from ponder_retrieval.catalogue.records import Held
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.library.shelf import Shelf


@dataclass
class Selection:
    current: list[Held]
    # What they were before a move, the lines that their files have lost, and what was deleted.
    former: list[Held]
    # The caller has had a file at this path, so it is not a colleague's, even once theirs is gone.
    is_own_path: bool


async def at_path(shelf: Shelf, collection: str, path: str, *, below: bool = True) -> Selection:
    """A file or, with `below`, also a folder. An absolute path is one on the caller's machine."""
    catalogue, key = shelf.library.catalogue, (shelf.organisation, collection, path)
    current, former = [await catalogue.at_path(*key, below=below, former=f) for f in (False, True)]
    user = key_of(shelf.call.user)
    is_own = bool(user and is_absolute(path)) and any(e.owner == user for e in current + former)
    anyones = not is_absolute(path) or (shelf.call.role == "admin" and not is_own)

    def is_meant(held: Held) -> bool:
        return shelf.may_read(collection, held) and (anyones or held.owner in (user, ""))

    return Selection(list(filter(is_meant, current)), list(filter(is_meant, former)), is_own)


async def named(shelf: Shelf, collection: str, name: str) -> Selection:
    """A document with any that came inside it, or all those of the file of this name."""
    catalogue, key = shelf.library.catalogue, (shelf.organisation, collection)
    chosen = await at_path(shelf, collection, name, below=False)
    if not chosen.is_own_path:
        found = (await shelf.find(collection, [name])).get(name)
        # Its name from before a move will do to read a document, but not to change one.
        if not chosen.current and found and name in (found.id, found.public_id):
            chosen.current.append(found)
        deleted = await catalogue.deleted(*key, name)
        chosen.former += [each for each in deleted if shelf.may_read(collection, each)]
    if all(each.file != key_of(name) for each in chosen.current):
        await _add_attachments(shelf, collection, chosen)
    ids = [each.id for each in chosen.current + chosen.former]
    chosen.former += await catalogue.predecessors(*key, ids)
    return chosen


async def _add_attachments(shelf: Shelf, collection: str, chosen: Selection) -> None:
    messages = [e for e in chosen.current + chosen.former if format_of(e.id) in CONTAINERS]
    inside = tuple(f"{message.id}#" for message in messages)
    files = {m.file: m.document.source if is_absolute(m.id) else m.file for m in messages if m.file}
    for file, path in files.items():
        for selected, former in ((chosen.current, False), (chosen.former, True)):
            known = {each.id for each in selected}
            selected += [
                each
                for each in await shelf.library.catalogue.at_path(
                    shelf.organisation, collection, path, former=former
                )
                if each.file == file and each.id not in known and each.id.startswith(inside)
                if shelf.may_read(collection, each)
            ]
