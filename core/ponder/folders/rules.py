"""What is skipped for its name, for its neighbours, or because an ignore file says so.

A path has forward slashes, and a folder's ends in one.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from pathspec import GitIgnoreSpec

from ponder.errors import InvalidInput
from ponder.folders.credentials import HOLDS_CREDENTIALS, is_named_for_credentials

GITIGNORE, PONDERIGNORE = ".gitignore", ".ponderignore"
IGNORE_FILES = (GITIGNORE, PONDERIGNORE)
EXCLUDED = "It is excluded."
# Those for which a file should not have been indexed earlier either.
IGNORED = {name: f"{name} lists it." for name in IGNORE_FILES}

_HIDDEN = "It is hidden."
_GENERATED = "A program made it, or it is other people's code."
_GENERATED_FOLDERS = {
    "node_modules",
    "bower_components",
    "site-packages",
    "__pycache__",
    "__MACOSX",
}
# What virtual environments and build caches hold, whatever they are called.
_FOLDER_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
# The locks of editors and package managers, minified code and Windows' own notes.
_GENERATED_FILES = re.compile(
    r"~\$.*|.*(?:\.lock|[-.]lock\.(?:json|yaml)|\.min\.(?:js|css))|npm-shrinkwrap\.json"
    r"|desktop\.ini|thumbs\.db",
    re.IGNORECASE,
)
# What a site built by Sphinx has beside its pages: their words again, and its scripts.
_SPHINX_MARK = "searchindex.js"
_SPHINX_EXTRAS = re.compile(
    r"_sources|_static|searchindex\.js|(?:genindex[-\w]*|py-modindex|search)\.html"
)


@dataclass(frozen=True)
class _Patterns:
    reason: str
    folder: str
    spec: GitIgnoreSpec
    # The `!` lines that spell out a name. `!*.json` must not let in credentials.json.
    exceptions: GitIgnoreSpec | None = None

    def ignores(self, path: str) -> bool | None:
        return self.spec.check_file(_composed(path.removeprefix(self.folder))).include


@dataclass(frozen=True)
class Rules:
    """Those that hold in one folder. Of each kind, the first that speaks of a path decides."""

    _excluded: tuple[_Patterns, ...] = ()
    _ponders: tuple[_Patterns, ...] = ()
    _gits: tuple[_Patterns, ...] = ()

    def excluding(self, folder: str, patterns: Iterable[str]) -> Self:
        lines = list(patterns)
        if wrong := set(lines) - set(_valid(lines)):
            raise InvalidInput(
                f"{wrong.pop()!r} is not a pattern. Write it as in .gitignore, such as '*.log'.",
                field="exclude",
            )
        return replace(self, _excluded=(_Patterns(EXCLUDED, folder, _spec(lines)),))

    def with_files(self, folder: str, texts: Mapping[str, str]) -> Self:
        """Given the text of the ignore files that a folder has, by their names."""
        rules = self
        if text := texts.get(GITIGNORE):
            git = _Patterns(IGNORED[GITIGNORE], folder, _spec(_lines(text)))
            rules = replace(rules, _gits=(git, *self._gits))
        if text := texts.get(PONDERIGNORE):
            lines = _lines(text)
            named = _spec(line[1:] for line in lines if re.fullmatch(r"![^*?\[]+", line))
            own = _Patterns(IGNORED[PONDERIGNORE], folder, _spec(lines), named)
            rules = replace(rules, _ponders=(own, *self._ponders))
        return rules

    def why_ignored(self, path: str) -> str | None:
        for patterns in (*self._excluded, *self._ponders, *self._gits):
            if (ignored := patterns.ignores(path)) is not None:
                return patterns.reason if ignored else None
        return None

    def is_asked_for(self, path: str) -> bool:
        """Whether a .ponderignore names it after a `!`, and not merely a folder above it."""
        folder = path[: path.rstrip("/").rfind("/") + 1]
        return any(
            own.exceptions.match_file(path.removeprefix(own.folder))
            and own.exceptions.check_file(path.removeprefix(own.folder)).index
            != own.exceptions.check_file(folder.removeprefix(own.folder)).index
            for own in self._ponders
            if own.exceptions
        )

    def why_skipped(self, path: str, neighbours: Collection[str]) -> str | None:
        name = path.rstrip("/").rpartition("/")[2]
        if (reason := self.why_ignored(path)) or self.is_asked_for(path):
            return reason
        if name.startswith("."):
            return _HIDDEN
        if _SPHINX_MARK in neighbours and _SPHINX_EXTRAS.fullmatch(name):
            return _GENERATED
        if path.endswith("/"):
            return _GENERATED if name in _GENERATED_FOLDERS else None
        if _GENERATED_FILES.fullmatch(name):
            return _GENERATED
        return HOLDS_CREDENTIALS if is_named_for_credentials(name) else None

    def why_left_unread(self, folder: str, names: Collection[str]) -> str | None:
        """For what a folder turns out to hold."""
        marked = not _FOLDER_MARKS.isdisjoint(names)
        return _GENERATED if marked and not self.is_asked_for(folder) else None


def _lines(text: str) -> list[str]:
    """A letter in some other encoding stands for any, so that what was meant is still ignored."""
    lines = re.split(r"\r\n?|\n", text.lstrip("\ufeff"))
    return [line if line.startswith("!") else line.replace("\ufffd", "?") for line in lines]


def _composed(text: str) -> str:
    """In a file's name, macOS keeps an accent apart from its letter."""
    return unicodedata.normalize("NFC", text)


def _spec(lines: Iterable[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(_valid(map(_composed, lines)))


def _valid(lines: Iterable[str]) -> Iterator[str]:
    """Git passes over a line that is no pattern, where the library would refuse the whole file."""
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            yield line
