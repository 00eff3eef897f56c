"""Reading what people wrote, and writing files that are whole and one user's alone."""

import json
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from ponder.errors import Unavailable

_OWN_ENTRIES = ("library", "embedders", "owners", "runs.sqlite*", "service-token")


def as_text(content: bytes, errors: str = "strict") -> str:
    """Windows saves text as UTF-16 too, and with a byte order mark."""
    return content.decode(json.detect_encoding(content), errors)


def write_whole(path: Path, content: bytes) -> None:
    """After a kill or a power cut, the file has all of it or is as it was."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(content)
        put_in_place(draft, path)


def put_in_place(draft: Path, path: Path) -> None:
    """Gives a finished file or flat folder its name, once all of it is on the disk."""
    for written in draft.iterdir() if draft.is_dir() else [draft]:
        with written.open("rb+") as file:
            os.fsync(file.fileno())
    draft.replace(path)


def own_entries(data: Path) -> list[Path]:
    """What Ponder keeps in PONDER_DATA. The folder itself may hold other things too."""
    return [path for pattern in _OWN_ENTRIES for path in data.glob(pattern)]


def make_private(path: Path) -> None:
    """Close a file, or a folder and so all that it holds, to other users. It need not exist."""
    # Some file systems have no modes, and refuse to take one.
    with suppress(FileNotFoundError, PermissionError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)


def no_room(error: OSError) -> Unavailable:
    """For a temporary file that could not be written."""
    return Unavailable(
        f"A temporary file cannot be written: {error.strerror}. Make room where the server's "
        "TMPDIR is, and try again."
    )
