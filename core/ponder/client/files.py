"""Finding the files that an ingestion was pointed at."""

import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ponder.conventions.formats import format_of, holds_words, why_too_large, why_unsupported

# Other people's code and programs' leavings. Hidden folders are skipped too.
_SKIPPED_FOLDERS = {"node_modules", "bower_components", "site-packages", "__pycache__", "__MACOSX"}
# What virtual environments and build caches hold, whatever they are called.
_FOLDER_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
# Hidden files, the locks of editors and package managers, minified code and Windows' own notes.
_SKIPPED_FILES = re.compile(
    r"(?:\.|~\$).*|.*(?:\.lock|-lock\.(?:json|yaml)|\.min\.(?:js|css))|desktop\.ini|thumbs\.db",
    re.IGNORECASE,
)
# What a site built by Sphinx has beside its pages: their words again, and its scripts.
_SPHINX_MARK = "searchindex.js"
_SPHINX_EXTRAS = re.compile(
    r"_sources|_static|searchindex\.js|(?:genindex[-\w]*|py-modindex|search)\.html"
)


@dataclass
class Found:
    sizes: dict[Path, int] = field(default_factory=dict)  # by absolute path
    problems: dict[Path, str] = field(default_factory=dict)
    # In folders: files with words that Ponder cannot read, and the count of all other kinds.
    unsupported: dict[Path, str] = field(default_factory=dict)
    passed_over: int = 0


def find_files(paths: Iterable[Path]) -> Found:
    """What is named is never skipped: it is taken, or is a problem with a reason."""
    found = Found()
    visited: set[tuple[int, int]] = set()
    for path in paths:
        # Links stay unresolved: a file's id is the path that the user knows it by.
        _visit(Path(os.path.normpath(path.absolute())), found, visited)
    return found


def document_id(path: Path) -> str:
    """Bytes of a name that are not UTF-8 are spelled out, so two such names stay apart."""
    absolute = Path(os.path.normpath(path.absolute()))
    return os.fsencode(absolute.as_posix()).decode(errors="backslashreplace")


def is_gone(source: str) -> bool:
    """Only if the system says so: a file that cannot be reached may still be there."""
    spelled = os.fsencode(source)
    raw = re.sub(rb"\\x([89a-f][0-9a-f])", lambda byte: bytes([int(byte[1], 16)]), spelled)
    for name in {spelled, raw}:
        try:
            if not stat.S_ISDIR(Path(os.fsdecode(name)).stat().st_mode):
                return False
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError):
            return False
    return True


def _visit(path: Path, found: Found, visited: set[tuple[int, int]]) -> None:
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            readable = format_of(path.name)
            if reason := why_too_large(status.st_size) if readable else why_unsupported(path.name):
                found.problems[path] = reason
            else:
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
        if _is_skipped(path):
            continue
        if path.is_dir() or format_of(path.name):
            _visit(path, found, visited)
        elif holds_words(path.name):
            found.unsupported[path] = why_unsupported(path.name)
        else:
            found.passed_over += 1


def _is_skipped(path: Path) -> bool:
    # Unlike Path's, these functions do not raise where a folder may not be read.
    if _SPHINX_EXTRAS.fullmatch(path.name) and os.path.lexists(path.parent / _SPHINX_MARK):
        return True
    if not os.path.isdir(path):  # noqa: PTH112
        dangling = path.is_symlink() and not os.path.exists(path)  # noqa: PTH110
        return dangling or bool(_SKIPPED_FILES.fullmatch(path.name))
    marked = any(os.path.lexists(path / mark) for mark in _FOLDER_MARKS)
    # A link to a folder above would lead out of the one that the user named, and back into it.
    loops = path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())
    return path.name.startswith(".") or path.name in _SKIPPED_FOLDERS or marked or loops
