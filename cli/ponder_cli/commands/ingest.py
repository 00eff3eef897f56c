"""`ponder ingest`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.text import Text

from ponder.client import Client
from ponder.client.comparing import Changes, compare
from ponder.client.files import Found, document_id, find_files
from ponder.client.uploads import (
    Progress,
    Terms,
    Upload,
    drop_files,
    failures_of,
    name_of,
    uncaptioned,
    upload_files,
    uploads_of,
    warnings_of,
)
from ponder.codec import word_for
from ponder.conventions.days import checked_day
from ponder.conventions.formats import path_of
from ponder.conventions.questions import checked_name
from ponder.conventions.readers import checked_readers
from ponder.errors import InvalidInput
from ponder.folders.credentials import HOLDS_CREDENTIALS
from ponder.settings import load_settings
from ponder.v1.retrieval_pb2 import IngestOutcome, IngestStatus
from ponder_cli.connection import open_client
from ponder_cli.terminal import (
    counted,
    err,
    out,
    plain,
    print_error,
    print_warning,
    printable,
    progress_bar,
)
from ponder_cli.terminal.asking import agrees, can_ask

_NAME_WIDTH = 24
_LISTED = 10
_NOT_KEPT = ("deleted", "skipped", "failed")


@dataclass(frozen=True)
class Options:
    paths: Sequence[Path]
    collection: str
    exclude: Sequence[str]
    readers: Sequence[str]
    replace: bool
    date: str | None
    sync: bool
    yes: bool


@dataclass
class Tally:
    """Counts outcomes, and names each failure as it comes."""

    statuses: Counter[str] = field(default_factory=Counter)
    passages: int = 0
    lines_renamed: int = 0
    # Names by reason.
    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, outcome: IngestOutcome) -> None:
        self.statuses[word_for(IngestStatus, outcome.status)] += 1
        self.passages += outcome.passages
        self.lines_renamed += outcome.renamed_from not in ("", outcome.source)
        for warning in warnings_of(outcome):
            print_warning(warning)
        if outcome.captions and outcome.status != IngestStatus.INGEST_STATUS_UNCHANGED:
            said = f"{name_of(outcome)} is not transcribed, since {outcome.captions} has its words."
            err.print(plain(said), style="dim", soft_wrap=True)
        if outcome.status == IngestStatus.INGEST_STATUS_FAILED:
            reason = plain(f"{name_of(outcome)}: {outcome.error}")
            err.print(Text.assemble(("Failed: ", "bold red"), reason), soft_wrap=True)
        elif outcome.status == IngestStatus.INGEST_STATUS_SKIPPED:
            self.skipped[outcome.error].append(name_of(outcome))

    def summary(self, collection: str) -> str:
        kept = self.statuses.total() - sum(self.statuses[s] for s in _NOT_KEPT)
        order = ("added", "replaced", "moved", "unchanged", *_NOT_KEPT)
        counts = ", ".join(f"{self.statuses[s]:,} {s}" for s in order if self.statuses[s])
        indexed = f"{counted(kept, 'document')} ({counted(self.passages, 'passage')})"
        return f"Indexed {indexed} in {collection}: {counts or 'the files hold none'}."


async def ingest(options: Options) -> int:
    collection = checked_name(options.collection, "--collection")
    readers = checked_readers(options.readers, "--reader") if options.readers else None
    day = None if options.date is None else checked_day(options.date, "--date", with_time=True)
    settings = load_settings()
    found = find_files(options.paths, options.exclude)
    if not (found.sizes or found.problems or options.sync):
        _print_skipped(found)
        places = ", ".join(map(str, options.paths))
        raise InvalidInput(f"There is no file that Ponder reads in {places}.")

    tally, uploads, synced = Tally(), uploads_of(found), True
    for outcome in failures_of(found):
        tally.add(outcome)
    _print_skipped(found)
    if uploads or options.sync:
        async with open_client(settings) as client:
            changes = compare(await client.list_files(collection), found, options.paths)
            if uploads:
                terms = Terms(options.replace, readers, changes.moves, day)
                await upload_all(client, uploads, collection, tally, terms)
                _print_reasons(tally.skipped)
                out.print(tally.summary(collection), soft_wrap=True)
            if tally.lines_renamed:
                lines = counted(tally.lines_renamed, "line")
                print_warning(f"Other documents have the ids of {lines}, now kept as FILE#id=ID.")
            if options.sync:
                synced = await _sync(client, changes, options)
                if synced and (again := uncaptioned(uploads, changes.stale)):
                    await upload_all(client, again, collection, tally)
                    out.print(
                        f"Sent {counted(len(again), 'recording')} again, for lack of captions."
                    )
            else:
                _print_unwanted(changes)
    return 0 if synced and not tally.statuses["failed"] else 1


async def upload_all(
    client: Client,
    uploads: Sequence[Upload],
    collection: str,
    tally: Tally,
    terms: Terms | None = None,
) -> None:
    """Behind one progress bar."""
    with progress_bar() as bar:
        task = bar.add_task("Indexing", total=sum(file.size for file in uploads), detail="")

        def show(progress: Progress) -> None:
            name = printable(path_of(progress.under_way).name)[:_NAME_WIDTH]
            detail = f"{progress.files_done:,} of {counted(len(uploads), 'file')}  {name}"
            bar.update(
                task,
                description="Transcribing" if progress.transcribed else "Indexing",
                completed=progress.bytes_done,
                detail=f"{name}  {progress.transcribed}" if progress.transcribed else detail,
            )

        async for outcome in upload_files(client, uploads, collection, terms or Terms(), show):
            tally.add(outcome)


async def _sync(client: Client, changes: Changes, options: Options) -> bool:
    question = f"{changes.why_held_back()}\nDrop them?"
    if changes.emptied and not options.yes and not (can_ask() and await agrees(question)):
        print_error(f"{changes.why_held_back()} Nothing was dropped. To go ahead, add --yes.")
        return False
    dropped = await drop_files(client, changes.stale, options.collection)
    out.print(f"Dropped {counted(dropped, 'document')} of deleted or skipped files.")
    return True


def _print_reasons(by_reason: Mapping[str, Sequence[str]]) -> None:
    """A terminal is shown only the first few of a kind. A pipe gets them all."""
    for reason, names in by_reason.items():
        shown = names[:_LISTED] if err.is_terminal and reason != HOLDS_CREDENTIALS else names
        lines = [f"{name}: {reason}" for name in shown]
        if unshown := len(names) - len(shown):
            lines.append(f"{unshown:,} more for the same reason.")
        for line in lines:
            err.print(Text.assemble(("Skipped: ", "bold yellow"), plain(line)), soft_wrap=True)


def _print_skipped(found: Found) -> None:
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for path, reason in found.skipped.items():
        by_reason[reason].append(document_id(path))
    _print_reasons(by_reason)
    if found.passed_over:
        err.print(f"Passed over {counted(found.passed_over, 'file')} of other kinds.", style="dim")
    for path in found.with_credentials:
        print_warning(f"{document_id(path)} holds credentials, and is indexed as you named it.")


def _print_unwanted(changes: Changes) -> None:
    for file in changes.unwanted:
        print_warning(
            f"{file.path} is skipped now, but is indexed from before. --sync drops it, and "
            "`ponder documents remove --purge` erases it."
        )
