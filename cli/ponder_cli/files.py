"""Finding the files that `ponder ingest` was pointed at."""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

SUFFIXES = (".txt", ".md", ".markdown", ".jsonl", ".vtt", ".srt")


@dataclass
class Found:
    sizes: dict[Path, int] = field(default_factory=dict)  # by absolute path
    problems: dict[Path, str] = field(default_factory=dict)
    passed_over: int = 0  # files of other kinds, in folders


def find_files(paths: Iterable[Path]) -> Found:
    """A file that is named is taken whatever it is, so that it fails with a reason if it must."""
    found = Found()
    visited: set[tuple[int, int]] = set()
    for path in paths:
        # Links stay unresolved: a file's id is the path that the user knows it by.
        _visit(Path(os.path.normpath(path.absolute())), found, visited)
    return found


def _visit(path: Path, found: Found, visited: set[tuple[int, int]]) -> None:
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            found.sizes[path] = status.st_size
        elif not stat.S_ISDIR(status.st_mode):
            found.problems[path] = "It is not a regular file."
        elif (identity := (status.st_dev, status.st_ino)) not in visited:
            visited.add(identity)
            _visit_folder(path, found, visited)
    except OSError as error:
        found.problems[path] = f"{error.strerror}."


def _visit_folder(folder: Path, found: Found, visited: set[tuple[int, int]]) -> None:
    # Links come last, so that a folder is met under its own name first.
    for path in sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path)):
        if path.name.startswith(".") or (path.is_symlink() and not path.exists()):
            continue
        if path.is_dir() or path.suffix.lower() in SUFFIXES:
            _visit(path, found, visited)
        else:
            found.passed_over += 1
