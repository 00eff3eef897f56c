"""`ponder ingest`."""

import io
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rich.text import Text

from ponder.codec import word_for
from ponder.errors import InvalidInput
from ponder.questions import checked_name
from ponder.settings import load_settings
from ponder.v1.retrieval_pb2 import IngestOutcome, IngestStatus
from ponder_cli.connection import open_client
from ponder_cli.files import SUFFIXES, find_files
from ponder_cli.terminal import counted, err, out, plain
from ponder_cli.uploads import Upload, failure, upload_all

_KINDS = f"{', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"


@dataclass
class Tally:
    """Counts outcomes, and names each failure as it comes."""

    statuses: Counter[str] = field(default_factory=Counter)
    passages: int = 0

    def add(self, outcome: IngestOutcome) -> None:
        self.statuses[word_for(IngestStatus, outcome.status)] += 1
        self.passages += outcome.passages
        if outcome.status == IngestStatus.INGEST_STATUS_FAILED:
            name = outcome.id or outcome.source
            if outcome.source not in name:
                name = f"{outcome.source}, id {name}"
            line = Text.assemble(("Failed: ", "bold red"), plain(f"{name}: {outcome.error}"))
            err.print(line, soft_wrap=True)

    def summary(self, collection: str) -> str:
        kept = self.statuses.total() - self.statuses["failed"]
        order = ("added", "replaced", "unchanged", "failed")
        counts = ", ".join(f"{self.statuses[s]:,} {s}" for s in order if self.statuses[s])
        indexed = f"{counted(kept, 'document')} ({counted(self.passages, 'passage')})"
        return f"Indexed {indexed} in {collection}: {counts or 'the files hold none'}."


async def ingest(paths: Sequence[Path], collection: str) -> int:
    checked_name(collection, "--collection")
    settings = load_settings()
    found = find_files(paths)
    if not found.sizes and not found.problems:
        raise InvalidInput(f"There is no {_KINDS} file in {', '.join(map(str, paths))}.")

    tally = Tally()
    for path, reason in found.problems.items():
        tally.add(failure(document_id(path), reason))
    if found.sizes:
        uploads = [
            Upload(document_id(path), size, partial(io.FileIO, path))
            for path, size in found.sizes.items()
        ]
        async with open_client(settings) as client:
            await upload_all(client, uploads, collection, tally.add)
        out.print(tally.summary(collection), soft_wrap=True)
    if found.passed_over:
        err.print(f"Passed over {counted(found.passed_over, 'file')} not {_KINDS}.", style="dim")
    return 1 if tally.statuses["failed"] else 0


def document_id(path: Path) -> str:
    """Bytes of a name that are not UTF-8 are spelled out, so two such names stay apart."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")
