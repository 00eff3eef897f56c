"""`ponder ingest`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.text import Text

from ponder.client import Client
from ponder.client.files import Found, document_id, find_files
from ponder.client.uploads import (
    Progress,
    Upload,
    drop_deleted,
    failures_of,
    name_of,
    upload_files,
    uploads_of,
)
from ponder.codec import word_for
from ponder.conventions.formats import path_of
from ponder.conventions.questions import checked_name
from ponder.errors import InvalidInput
from ponder.settings import load_settings
from ponder.v1.retrieval_pb2 import IngestOutcome, IngestStatus
from ponder_cli.connection import open_client
from ponder_cli.terminal import counted, err, out, plain, print_warning, printable, progress_bar

_NAME_WIDTH = 24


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
            reason = plain(f"{name_of(outcome)}: {outcome.error}")
            err.print(Text.assemble(("Failed: ", "bold red"), reason), soft_wrap=True)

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

    tally, uploads = Tally(), uploads_of(found)
    for outcome in failures_of(found):
        tally.add(outcome)
    if uploads or sync:
        async with open_client(settings) as client:
            if uploads:
                await upload_all(client, uploads, collection, tally)
                out.print(tally.summary(collection), soft_wrap=True)
            if sync:
                dropped = counted(await drop_deleted(client, paths, collection), "document")
                out.print(f"Dropped {dropped} of deleted files.")
    _print_passed_over(found)
    return 1 if tally.statuses["failed"] else 0


async def upload_all(
    client: Client, uploads: Sequence[Upload], collection: str, tally: Tally
) -> None:
    """Behind one progress bar."""
    with progress_bar() as bar:
        task = bar.add_task("Indexing", total=sum(file.size for file in uploads), detail="")

        def show(progress: Progress) -> None:
            name = printable(path_of(progress.under_way).name)[:_NAME_WIDTH]
            detail = f"{progress.files_done:,} of {counted(len(uploads), 'file')}  {name}"
            bar.update(task, completed=progress.bytes_done, detail=detail)

        async for outcome in upload_files(client, uploads, collection, show):
            tally.add(outcome)


def _print_passed_over(found: Found) -> None:
    for path, reason in found.unsupported.items():
        line = Text.assemble(("Skipped: ", "bold yellow"), plain(f"{document_id(path)}: {reason}"))
        err.print(line, soft_wrap=True)
    if found.passed_over:
        err.print(f"Passed over {counted(found.passed_over, 'file')} of other kinds.", style="dim")
