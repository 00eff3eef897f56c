"""One process owns each embedded store. It holds an OS lock, and leaves a note of its address."""

import asyncio
import json
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ponder.disk import make_private, own_entries
from ponder.errors import FailedPrecondition

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Holder:
    process: int
    command: str
    # A command hosts only for as long as it runs.
    temporary: bool = False
    # Where it listens. Absent while it starts and while it stops.
    address: str | None = None
    # Where its settings put the library, which may not be where a visitor's would.
    library: str | None = None

    def __str__(self) -> str:
        at = f", at {self.address}" if self.address else ""
        return f"{self.command} (process {self.process}{at})"


class Ownership:
    """One process's claim on the stores of some services."""

    def __init__(self, data: Path, services: Iterable[str]) -> None:
        self._data = data
        self._folder = data / "owners"
        self._locks = {name: FileLock(self._folder / f"{name}.lock") for name in sorted(services)}
        # Held for an instant around each change, so that no one sees a lock without its note.
        self._gate = FileLock(self._folder / "gate.lock")

    def claim(self, claimant: Holder) -> Holder | None:
        """Take all the stores, or take none and return who holds one."""
        if not self._locks:
            return None
        with self._in_the_gate():
            for name, lock in self._locks.items():
                if not _try(lock):
                    self.release()
                    return self._read_note(name)
            self._close_to_others()
            self._write_notes(claimant)
            return None

    def announce(self, holder: Holder) -> None:
        if self._locks:
            with self._in_the_gate():
                self._write_notes(holder)

    def release(self) -> None:
        for lock in self._locks.values():
            lock.release()

    @contextmanager
    def visiting(self) -> Iterator[None]:
        """Keep a temporary holder from leaving. Enter this before learning its address."""
        with self._in_the_gate():
            lock = FileLock(self._folder / f"{uuid.uuid4().hex}.guest")
            lock.acquire()
        try:
            yield
        finally:
            with self._in_the_gate():
                _discard(lock)

    def has_guests(self) -> bool:
        with self._in_the_gate():
            for path in self._folder.glob("*.guest"):
                if not _try(lock := FileLock(path)):
                    return True
                _discard(lock)  # Its process was killed.
            return False

    async def guests_gone(self) -> None:
        while self.has_guests():  # noqa: ASYNC110 (other processes' locks can only be polled)
            await asyncio.sleep(POLL_SECONDS)

    @contextmanager
    def _in_the_gate(self) -> Iterator[None]:
        try:
            self._data.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._folder.mkdir(exist_ok=True, mode=0o700)
            with self._gate:
                yield
        except OSError as error:
            cause = "it is not a folder" if self._data.is_file() else error.strerror
            raise FailedPrecondition(
                f"Cannot use {self._data}: {cause}. Set PONDER_DATA to a folder that you can write."
            ) from error

    def _close_to_others(self) -> None:
        """An earlier release, a backup or a volume may have left them open."""
        for path in own_entries(self._data):
            make_private(path)

    def _write_notes(self, holder: Holder) -> None:
        for name in self._locks:
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as private:
                json.dump(asdict(holder), private)
            Path(private.name).replace(self._folder / f"{name}.json")

    def _read_note(self, name: str) -> Holder:
        try:
            return Holder(**json.loads((self._folder / f"{name}.json").read_text()))
        except (FileNotFoundError, ValueError, TypeError):
            raise FailedPrecondition(
                f"Another process holds {self._data}. Stop it, or choose another PONDER_DATA."
            ) from None


def this_process(command: str, *, temporary: bool = False) -> Holder:
    return Holder(os.getpid(), command, temporary)


def _try(lock: BaseFileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked


def _discard(lock: BaseFileLock) -> None:
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
