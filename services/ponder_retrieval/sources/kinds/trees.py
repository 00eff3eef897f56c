"""Lists folders that are not on this machine, by the rules for those that are."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from ponder.conventions.formats import format_of, holds_words, why_too_large, why_unsupported
from ponder.disk import as_text
from ponder.errors import InvalidInput
from ponder.folders.rules import IGNORE_FILES, Rules
from ponder_retrieval.sources.connector import (
    PART_BYTES,
    Item,
    Listing,
    Write,
    folders_above,
    reason_of,
)

# A server that follows a link to a folder above has no bottom.
_DEEPEST = 40
# With two such links, there are 2**40 folders above that depth.
_MOST_NAMES = 1_000_000


class Entry(NamedTuple):
    kind: Literal["file", "folder", "link"]
    version: str = ""
    size: int = 0  # where it is known


class Tree(Protocol):
    """A folder's path ends in a slash, and the top's is empty."""

    async def entries(self, folder: str) -> Mapping[str, Entry]: ...

    async def read(self, path: str, write: Write) -> None: ...

    def url_of(self, path: str) -> str: ...


async def walk(tree: Tree, exclude: Iterable[str], top: str = "") -> Listing:
    """The ignore files above `top` count too, unless they ignore `top` itself."""
    rules, listing = Rules(), Listing()
    chain = ["", *folders_above(top), top] if top else []
    for outer, inner in pairwise(chain):
        rules = await _rules_in(tree, outer, await tree.entries(outer), rules)
        rules = Rules() if rules.why_ignored(f"/{inner}") else rules
    waiting = [(top, rules.excluding(f"/{top}", exclude))]
    names = 0
    while waiting and names < _MOST_NAMES:
        folder, above = waiting.pop()
        shown = folder.removeprefix(top)
        try:
            if shown.count("/") > _DEEPEST:
                raise InvalidInput(f"It is over {_DEEPEST} folders deep.")
            entries = await tree.entries(folder)
            if shown and (reason := above.why_left_unread(f"/{folder}", entries)):
                listing.skipped[shown] = reason
                continue
            rules = await _rules_in(tree, folder, entries, above)
        except Exception as error:
            if not shown:
                raise
            listing.problems[shown] = reason_of(error)
            continue
        names += len(entries)
        if shown and not entries:
            listing.hollow.append(shown)
        for name, entry in entries.items():
            path = folder + name + "/" * (entry.kind == "folder")
            own = path.removeprefix(top)
            if reason := rules.why_skipped(f"/{path}", entries) or _why_unread(name, entry):
                if name not in IGNORE_FILES:
                    listing.skipped[own] = reason
            elif entry.kind == "folder":
                waiting.append((path, rules))
            elif format_of(name) and (reason := why_too_large(entry.size, name)):
                listing.problems[own] = reason
            elif format_of(name):
                asked_for = rules.is_asked_for(f"/{path}")
                listing.items.append(Item(own, entry.version, tree.url_of(path), asked_for))
    if waiting:
        listing.cut_short = f"The listing stopped at its limit of {_MOST_NAMES:,} names."
    return listing


def _why_unread(name: str, entry: Entry) -> str | None:
    if entry.kind == "link":
        return "It is a link."
    return why_unsupported(name) if entry.kind == "file" and holds_words(name) else None


async def _rules_in(tree: Tree, folder: str, entries: Mapping[str, Entry], above: Rules) -> Rules:
    names = [name for name in IGNORE_FILES if name in entries and entries[name].kind == "file"]
    return above.with_files(f"/{folder}", {n: await _text_of(tree, folder + n) for n in names})


async def _text_of(tree: Tree, path: str) -> str:
    content = bytearray()

    def write(part: bytes) -> None:
        content.extend(part)
        if len(content) > PART_BYTES:
            raise InvalidInput(f"{path} is over 1 MiB, which is too much for an ignore file.")

    await tree.read(path, write)
    return as_text(bytes(content), errors="replace")
