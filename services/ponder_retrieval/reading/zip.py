"""Unpacks a ZIP archive by the rules for a folder.

Each file is a document, with an id such as `export.zip#Team/Leave.md`. Recordings are skipped, and
so are a site's style sheets and a Notion view that repeats its database. Sending the archive again
changes only what changed in it, and drops what is gone.
"""

import io
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ponder.conventions.formats import format_of, holds_words, path_of, why_unsupported
from ponder.disk import as_text
from ponder.errors import InvalidInput
from ponder.folders.credentials import HOLDS_CREDENTIALS
from ponder.folders.rules import IGNORE_FILES, IGNORED
from ponder.folders.sifting import sift
from ponder.v1.http_pb2 import FolderListing
from ponder_retrieval.reading.limits import MAX_ARCHIVED_FILES, check_nesting, check_unpacked
from ponder_retrieval.reading.members import LeftPacked, Member

_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_NOTION_VIEW = re.compile(r"(.* [0-9a-f]{32})\.csv")
_CONFLUENCE_ATTACHMENT = re.compile(r"attachments/\d+/\d+$")  # It may have lost its extension.
_TOP = "top/"


def members(content: bytes) -> Iterator[Member | LeftPacked]:
    archive = ZipFile(io.BytesIO(content))
    entries = [(_name_of(entry), entry) for entry in archive.infolist() if not entry.is_dir()]
    if len(entries) > MAX_ARCHIVED_FILES:
        raise InvalidInput(f"It is over the limit of {MAX_ARCHIVED_FILES:,} files. Split it.")
    check_nesting(max((name.count("/") for name, _ in entries), default=0))
    check_unpacked(sum(e.file_size for name, e in entries if format_of(name) or _ignores(name)))

    skipped = _skipped(archive, entries)
    for name, reason in skipped.items():
        if reason in (HOLDS_CREDENTIALS, *IGNORED.values()):  # Nobody misses a `.DS_Store`.
            yield LeftPacked(name, reason)
    names = {name for name, _ in entries}
    for name, entry in entries:
        above = (f"{folder}/" for folder in path_of(name).parents)
        if name in skipped or any(map(skipped.get, above)) or _dresses_an_export(name, names):
            continue
        if format_of(name):
            yield _unpacked(archive, name, entry)
        elif holds_words(name) or _CONFLUENCE_ATTACHMENT.search(name):
            yield LeftPacked(name, why_unsupported(name))


def _name_of(entry: ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _NAMED_IN_UTF8:
        with suppress(UnicodeError):  # macOS uses it without saying so.
            name = name.encode("cp437").decode()
    return "/".join(step for step in re.split(r"[/\\]", name) if step not in ("", ".", ".."))


def _ignores(name: str) -> bool:
    return path_of(name).name in IGNORE_FILES


def _skipped(archive: ZipFile, entries: list[tuple[str, ZipInfo]]) -> dict[str, str]:
    """The reasons, by the name of a file or a folder."""
    listing = FolderListing(paths=[_TOP + name for name, _ in entries])
    for name, entry in entries:
        if _ignores(name) and isinstance(found := _unpacked(archive, name, entry), Member):
            listing.ignore_files[_TOP + name] = as_text(found.content, errors="replace")
    return {each.path.removeprefix(_TOP): each.reason for each in sift(listing).skipped}


def _dresses_an_export(name: str, names: set[str]) -> bool:
    """A site's style sheet, or the rows of a Notion database that one of its views repeats."""
    if name.endswith(".css"):
        return any(str(folder / "index.html") in names for folder in path_of(name).parents)
    view = _NOTION_VIEW.fullmatch(name)
    return bool(view and f"{view[1]}_all.csv" in names)


def _unpacked(archive: ZipFile, name: str, entry: ZipInfo) -> Member | LeftPacked:
    if stat.S_ISLNK(entry.external_attr >> 16):
        return LeftPacked(name, "It is a link.")
    if entry.flag_bits & _ENCRYPTED:
        return LeftPacked(name, "It is encrypted. Pack it without the password.", failed=True)
    # Python unpacks the others without a bound, whatever size the archive states.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return LeftPacked(name, "It is not packed with Deflate. Unpack it first.", failed=True)
    try:
        with archive.open(entry) as stream:
            return Member(name, stream.read(entry.file_size))
    except (BadZipFile, EOFError, zlib.error):
        return LeftPacked(name, "It is corrupt in its archive. Pack it again.", failed=True)
