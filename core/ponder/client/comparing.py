"""Compares the files on disk with those in the library: what has moved, and what is gone."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ponder.client.files import UNWANTED, Found, document_id, is_gone
from ponder.conventions.paths import folder_of
from ponder.v1.files_pb2 import HeldFile

# A folder within another may be a drive too. Below this, deleting one is everyday tidying.
_FILES_OF_A_DRIVE = 10


@dataclass
class Changes:
    # By a file's path, the one that it had before.
    moves: dict[str, str] = field(default_factory=dict)
    # Held, and now skipped: ignored, holding credentials, or reached by a link that leaves.
    unwanted: list[HeldFile] = field(default_factory=list)
    # What a sync drops: those, and the files that are gone.
    stale: list[HeldFile] = field(default_factory=list)
    # The folders that would lose all or most of their files, and so how many of how many.
    emptied: dict[str, tuple[int, int]] = field(default_factory=dict)

    def why_held_back(self) -> str:
        losses = (f"{lost:,} of the {n:,} files of {at}" for at, (lost, n) in self.emptied.items())
        return f"Syncing would drop {' and '.join(losses)}. If that is a drive, is it mounted?"


def compare(held: Sequence[HeldFile], found: Found, named: Sequence[Path]) -> Changes:
    """A named folder that is missing may be a drive that is not mounted, so it loses nothing."""
    present = {document_id(path): path for path in found.sizes}
    absent = [file for file in held if file.path not in present]
    gone = {file.path: file for file in absent if is_gone(file.path)}
    known = {file.path for file in held}
    new = {name: path for name, path in present.items() if name not in known}
    changes = Changes(_identical(gone, new))
    renamed = _renamed_folders(changes.moves, gone)
    _add_edited(changes.moves, renamed, gone, new)

    skipped = {document_id(path) for path, why in found.skipped.items() if why in UNWANTED}
    changes.unwanted = [
        file
        for file in absent
        if file.path not in gone
        and any(at.rstrip("/") in skipped for at in (file.path, *_folders_above(file.path)))
    ]
    folders = [f"{document_id(path).rstrip('/')}/" for path in named if path.is_dir()]
    vanished = [old for old, _ in renamed if not os.path.lexists(old)]
    moved = set(changes.moves.values())
    lost = [f for f in gone.values() if f.path.startswith((*folders, *vanished))]
    changes.stale = [file for file in lost if file.path not in moved] + changes.unwanted
    changes.emptied = _emptied(held, changes.stale, folders)
    return changes


def _identical(gone: dict[str, HeldFile], new: dict[str, Path]) -> dict[str, str]:
    by_content = defaultdict(list)
    for file in gone.values():
        by_content[file.sha256].append(file.path)
    moves = {}
    for name, path in new.items() if gone else ():
        with suppress(OSError), path.open("rb") as content:  # Its upload will say what is wrong.
            if twins := by_content[hashlib.file_digest(content, "sha256").hexdigest()]:
                moves[name] = min(twins, key=lambda old: len(_differing(old, name)[1]))
                twins.remove(moves[name])
    return moves


def _renamed_folders(moves: dict[str, str], gone: dict[str, HeldFile]) -> list[tuple[str, str]]:
    """Most of what a folder has lost must have turned up: any two may share a licence."""
    went = Counter(_differing(old, new) for new, old in moves.items())
    lost = Counter(folder for path in gone for folder in _folders_above(path))
    return [pair for pair, files in went.items() if 2 * files > lost[pair[0]] > 0]


def _add_edited(
    moves: dict[str, str],
    renamed: list[tuple[str, str]],
    gone: dict[str, HeldFile],
    new: dict[str, Path],
) -> None:
    unmatched = gone.keys() - moves.values()
    for before, after in renamed:
        for old in [path for path in unmatched if path.startswith(before)]:
            if (name := after + old.removeprefix(before)) in new and name not in moves:
                moves[name] = old
                unmatched.remove(old)


def _emptied(
    held: Sequence[HeldFile], stale: Sequence[HeldFile], named: Sequence[str]
) -> dict[str, tuple[int, int]]:
    had = Counter(folder for file in held for folder in _folders_above(file.path))
    loses = Counter(folder for file in stale for folder in _folders_above(file.path))
    emptied: dict[str, tuple[int, int]] = {}
    for folder in sorted(loses):
        like_a_drive = had[folder] >= _FILES_OF_A_DRIVE or (had[folder] > 1 and _is_empty(folder))
        counts = folder in named or (folder.startswith(tuple(named)) and like_a_drive)
        if counts and 2 * loses[folder] > had[folder] and not folder.startswith(tuple(emptied)):
            emptied[folder] = (loses[folder], had[folder])
    return emptied


def _is_empty(folder: str) -> bool:
    """As a mount point is, without its drive."""
    with suppress(OSError):
        return not any(Path(folder).iterdir())
    return False


def _differing(old: str, new: str) -> tuple[str, str]:
    """What is left of two paths without the steps that they end in alike."""
    before, after = old.split("/"), new.split("/")
    slash = ""
    while len(before) > 1 and len(after) > 1 and before[-1] == after[-1]:
        del before[-1], after[-1]
        slash = "/"
    return "/".join(before) + slash, "/".join(after) + slash


def _folders_above(path: str) -> Iterator[str]:
    while path := folder_of(path[:-1]):
        yield path
