"""Finding the files that an ingestion was pointed at."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ponder.conventions.formats import format_of, holds_words, why_too_large, why_unsupported
from ponder.disk import as_text
from ponder.folders.credentials import HOLDS_CREDENTIALS, SCANNED_BYTES, holds_credentials
from ponder.folders.rules import GITIGNORE, IGNORE_FILES, IGNORED, Rules

LEAVES_THE_FOLDER = "It is a link that leads out of the folder."
# A file that is skipped for one of these should not be in the library from earlier either.
UNWANTED = (*IGNORED.values(), HOLDS_CREDENTIALS, LEAVES_THE_FOLDER)


@dataclass
class Found:
    sizes: dict[Path, int] = field(default_factory=dict)  # by absolute path
    # Of the same files: what changes whenever their content does.
    versions: dict[Path, str] = field(default_factory=dict)
    # Those of them that a .ponderignore names.
    asked_for: set[Path] = field(default_factory=set)
    named: set[Path] = field(default_factory=set)
    problems: dict[Path, str] = field(default_factory=dict)
    # In folders: what was left out and why, and the count of files that hold no words.
    skipped: dict[Path, str] = field(default_factory=dict)
    passed_over: int = 0
    # Files that were named, and so are taken, though they hold credentials.
    with_credentials: list[Path] = field(default_factory=list)


def find_files(
    paths: Iterable[Path], exclude: Iterable[str] = (), *, opening: bool = True
) -> Found:
    """What is named is never skipped: it is taken, or is a problem with a reason.

    Without `opening` them, it is for the caller to leave out those that hold credentials.
    """
    walk, patterns = _Walk(opening), list(exclude)
    # Links stay unresolved: a file's id is the path that the user knows it by.
    named = [Path(os.path.normpath(path.absolute())) for path in paths]
    for path in named:
        walk.visit(path, _rules_above(path).excluding(_as_folder(path), patterns), named=True)
    walk.follow_links([_real(path) for path in named])
    found = walk.found
    found.named = set(named)
    found.skipped = {
        path: reason
        for path, reason in found.skipped.items()
        if path not in named and path not in found.sizes
    }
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


class _Walk:
    def __init__(self, opening: bool) -> None:
        self.found = Found()
        self._opening = opening
        self._folders: set[tuple[int, int]] = set()
        self._links: list[tuple[Path, Rules]] = []
        # The real paths of all that no rule has skipped.
        self._allowed: set[Path] = set()

    def visit(self, path: Path, rules: Rules, *, named: bool = False) -> None:
        try:
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                self._visit_file(path, status, rules, named)
            elif not stat.S_ISDIR(status.st_mode):
                self.found.problems[path] = "It is not a regular file."
            elif (identity := (status.st_dev, status.st_ino)) not in self._folders:
                self._visit_folder(path, identity, rules, named)
        except OSError as error:
            # Such as an ignore file, without which a folder is not safe to read.
            self.found.problems[Path(error.filename or path)] = f"{error.strerror}."

    def follow_links(self, roots: list[Path]) -> None:
        """Last, since a link must not bring in what was skipped under its own name."""
        for link, rules in self._links:
            target = _real(link)
            if not os.path.exists(link):  # noqa: PTH110 (Path's may raise)
                self.found.skipped[link] = "It is a link that leads nowhere."
            elif not any(map(target.is_relative_to, roots)):
                self.found.skipped[link] = LEAVES_THE_FOLDER
            elif target not in self._allowed:
                self.found.skipped[link] = "It is a link to something that is skipped."
            elif not target.is_dir():
                self._visit_entry(link, rules)

    def _visit_file(self, path: Path, status: os.stat_result, rules: Rules, named: bool) -> None:
        name, size = path.name, status.st_size
        if reason := why_too_large(size, name) if format_of(name) else why_unsupported(name):
            self.found.problems[path] = reason
            return
        if rules.is_asked_for(path.as_posix()):
            self.found.asked_for.add(path)
        secret = self._opening and _holds_credentials(path)
        if secret and named:
            self.found.with_credentials.append(path)
        elif secret and path not in self.found.asked_for:
            self.found.skipped[path] = HOLDS_CREDENTIALS
            return
        self.found.sizes[path] = size
        # A copy may keep a file's size and its time of writing, but not its time of change.
        self.found.versions[path] = f"{size} {status.st_mtime_ns} {status.st_ctime_ns}"
        self._allowed.add(_real(path))

    def _visit_folder(
        self, folder: Path, identity: tuple[int, int], above: Rules, named: bool
    ) -> None:
        entries = {path.name: path for path in sorted(folder.iterdir())}
        if not named and (reason := above.why_left_unread(_as_folder(folder), entries)):
            self.found.skipped[folder] = reason
            return
        rules = above.with_files(_as_folder(folder), _ignore_files(folder))
        self._folders.add(identity)
        self._allowed.add(_real(folder))
        for name, path in entries.items():
            is_folder = os.path.isdir(path)  # noqa: PTH112 (Path's may raise)
            if reason := rules.why_skipped(
                _as_folder(path) if is_folder else path.as_posix(), entries
            ):
                if name not in IGNORE_FILES:
                    self.found.skipped[path] = reason
            elif os.path.islink(path):  # noqa: PTH114
                self._links.append((path, rules))
            elif is_folder:
                self.visit(path, rules)
            else:
                self._visit_entry(path, rules)

    def _visit_entry(self, path: Path, rules: Rules) -> None:
        if format_of(path.name):
            self.visit(path, rules)
            return
        self._allowed.add(_real(path))
        if holds_words(path.name):
            self.found.skipped[path] = why_unsupported(path.name)
        else:
            self.found.passed_over += 1


def _holds_credentials(path: Path) -> bool:
    with path.open("rb") as file:
        return holds_credentials(path.name, file.read(SCANNED_BYTES))


def _rules_above(path: Path) -> Rules:
    """Those of the repository that it is in. They lapse in a named folder that they ignore."""
    above = list(reversed(path.parents))
    tops = [at for at, folder in enumerate(above) if os.path.lexists(folder / ".git")]
    rules = Rules()
    if os.path.lexists(path / ".git"):
        return rules.with_files(_as_folder(path), _gits_own(path))
    if tops:
        chain = [*above[tops[-1] :], path]
        rules = rules.with_files(_as_folder(chain[0]), _gits_own(chain[0]))
        for folder, inner in pairwise(chain):
            with suppress(OSError):
                rules = rules.with_files(_as_folder(folder), _ignore_files(folder))
            if rules.why_ignored(_as_folder(inner)):
                rules = Rules()
    return rules


def _gits_own(top: Path) -> dict[str, str]:
    with suppress(OSError):
        return {GITIGNORE: _text_of(top / ".git" / "info" / "exclude")}
    return {}


def _ignore_files(folder: Path) -> dict[str, str]:
    return {name: _text_of(folder / name) for name in IGNORE_FILES if (folder / name).is_file()}


def _text_of(path: Path) -> str:
    return as_text(path.read_bytes(), errors="replace")


def _as_folder(path: Path) -> str:
    return f"{path.as_posix().rstrip('/')}/"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
