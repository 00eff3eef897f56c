"""`ponder ingest`."""

import io
import os
import re
import stat
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rich.text import Text

from ponder.client import Client
from ponder.codec import word_for
from ponder.conventions.formats import why_too_large
from ponder.conventions.questions import checked_name
from ponder.errors import InvalidInput, NotFound
from ponder.settings import load_settings
from ponder.v1.retrieval_pb2 import IngestOutcome, IngestStatus
from ponder_cli.connection import open_client
from ponder_cli.files import Found, find_files
from ponder_cli.terminal import counted, err, out, plain, print_warning
from ponder_cli.uploads import Upload, failure, upload_all


@dataclass
class Tally:
    """Counts outcomes, and names each failure as it comes."""

    statuses: Counter[str] = field(default_factory=Counter)
    passages: int = 0

    def add(self, outcome: IngestOutcome) -> None:
        self.statuses[word_for(IngestStatus, outcome.status)] += 1
        self.passages += outcome.passages
        for warning in outcome.warnings.values:
            print_warning(f"{outcome.id}: {warning}")
        if outcome.status == IngestStatus.INGEST_STATUS_FAILED:
            name = outcome.id or outcome.source
            if outcome.source not in name:
                name = f"{outcome.source}, id {name}"
            line = Text.assemble(("Failed: ", "bold red"), plain(f"{name}: {outcome.error}"))
            err.print(line, soft_wrap=True)

    def summary(self, collection: str) -> str:
        kept = self.statuses.total() - self.statuses["failed"] - self.statuses["deleted"]
        order = ("added", "replaced", "unchanged", "deleted", "failed")
        counts = ", ".join(f"{self.statuses[s]:,} {s}" for s in order if self.statuses[s])
        indexed = f"{counted(kept, 'document')} ({counted(self.passages, 'passage')})"
        return f"Indexed {indexed} in {collection}: {counts or 'the files hold none'}."


async def ingest(paths: Sequence[Path], collection: str, sync: bool = False) -> int:
    checked_name(collection, "--collection")
    settings = load_settings()
    found = find_files(paths)
    if not found.sizes and not found.problems and not sync:
        _print_passed_over(found)
        raise InvalidInput(f"There is no file that Ponder reads in {', '.join(map(str, paths))}.")

    tally, uploads = Tally(), []
    for path, reason in found.problems.items():
        tally.add(failure(document_id(path), reason))
    for path, size in found.sizes.items():
        if reason := why_too_large(size) or "":
            tally.add(failure(document_id(path), reason))
        else:
            uploads.append(Upload(document_id(path), size, partial(io.FileIO, path)))
    if uploads or sync:
        async with open_client(settings) as client:
            if uploads:
                await upload_all(client, uploads, collection, tally.add)
                out.print(tally.summary(collection), soft_wrap=True)
            if sync:
                dropped = counted(await _drop_deleted(client, paths, collection), "document")
                out.print(f"Dropped {dropped} of deleted files.")
    _print_passed_over(found)
    return 1 if tally.statuses["failed"] else 0


def document_id(path: Path) -> str:
    """Bytes of a name that are not UTF-8 are spelled out, so two such names stay apart."""
    absolute = Path(os.path.normpath(path.absolute()))
    return os.fsencode(absolute.as_posix()).decode(errors="backslashreplace")


async def _drop_deleted(client: Client, paths: Sequence[Path], collection: str) -> int:
    """A folder that is itself missing may be a drive that is not mounted, so it loses nothing."""
    folders = tuple(f"{document_id(path).rstrip('/')}/" for path in paths if path.is_dir())
    gone = [
        document.id
        async for document in client.list_documents(collection)
        if document.source.startswith(folders) and _is_gone(document.source)
    ]
    for each in gone:
        with suppress(NotFound):
            await client.delete_document(each, collection)
    return len(gone)


def _is_gone(source: str) -> bool:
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


def _print_passed_over(found: Found) -> None:
    for path, reason in found.unsupported.items():
        line = Text.assemble(("Skipped: ", "bold yellow"), plain(f"{document_id(path)}: {reason}"))
        err.print(line, soft_wrap=True)
    if found.passed_over:
        err.print(f"Passed over {counted(found.passed_over, 'file')} of other kinds.", style="dim")
