"""Sources, and what their syncs did."""

import time
from collections.abc import Sequence

from rich.text import Text

from ponder.codec import word_for
from ponder.v1 import sources_pb2 as pb
from ponder_cli.terminal import counted, err, one_line, out, plain, print_error, print_warning

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
_LISTED = 10


def name_of(source: pb.Source) -> str:
    parts = {"branch": source.branch, "folder": source.folder, "at": source.endpoint}
    details = ", ".join(f"{word} {value}" for word, value in parts.items() if value)
    return f"{source.address} ({details})" if details else source.address


def row_of(source: pb.Source) -> tuple[str | int, ...]:
    last, now = "never", time.time()
    if source.HasField("last_sync"):
        last = f"{_length(now - source.last_sync.ended_at.seconds)} ago"
    following = word_for(pb.SourceState, source.state)
    if source.state == pb.SOURCE_STATE_IDLE:
        following = f"in {_length(source.next_sync_at.seconds - now)}"
    kind = word_for(pb.SourceKind, source.kind)
    return source.id, kind, name_of(source), source.collection, source.documents, last, following


def print_synced(source: pb.Source, before: pb.Source) -> None:
    change = source.last_change if source.last_change != before.last_change else pb.Sync()
    counts = {word: getattr(change, word) for word in ("added", "replaced", "moved", "dropped")}
    did = ", ".join(f"{counted(n, 'file')} {word}" for word, n in counts.items() if n)
    held = f"{counted(source.documents, 'document')} of {name_of(source)} in {source.collection}"
    if did or not source.last_sync.error:
        out.print(plain(f"Indexed {held}: {did or 'nothing has changed'}."), soft_wrap=True)
    if source.skips != before.skips:
        _print_files(source.skips, source.skipped, ("Skipped: ", "bold yellow"))
    print_trouble(source)


def print_trouble(source: pb.Source, prefix: str = "") -> None:
    sync = source.last_sync
    _print_files(source.failures, source.failed, (f"Failed: {prefix}", "bold red"))
    if sync.warning:
        confirming = f"`ponder sources sync {source.id} --drop-missing`"
        advice = f" If the {counted(sync.missing, 'file')} should go, run {confirming}."
        print_warning(prefix + sync.warning + advice * bool(sync.missing))
    if sync.error:
        print_error(f"{prefix}{sync.error} Its documents stay.")


def print_pace(source: pb.Source) -> None:
    pace = f"synced every {_length(source.interval_seconds).removeprefix('1 ')}"
    kept = "watched for changes" if source.kind == pb.SOURCE_KIND_FOLDER else pace
    err.print(f"It is the source {source.id}, and is {kept} while a server runs.", style="dim")


def is_sound(source: pb.Source) -> bool:
    return not (source.last_sync.error or source.last_sync.missing or source.failed)


def _print_files(files: Sequence[pb.SourceFile], count: int, label: tuple[str, str]) -> None:
    shown = files[:_LISTED] if err.is_terminal else files
    lines = [f"{each.path}: {each.reason}" for each in shown]
    if count > len(shown):
        lines.append(f"{count - len(shown):,} more.")
    for line in lines:
        err.print(Text.assemble(label, one_line(line)), soft_wrap=True)


def _length(seconds: float) -> str:
    unit, size = next((each for each in _UNITS if seconds >= 0.95 * each[1]), _UNITS[-1])
    return counted(max(0, round(seconds / size)), unit)
