"""Notices changes in a folder as they happen. A network mount tells of none."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from watchfiles import Change, watch

from ponder.conventions.formats import format_of
from ponder.errors import PonderError
from ponder.folders.rules import IGNORE_FILES
from ponder_retrieval.sources.reach import Reach

# Changes are gathered until there is a lull this long, so that a save in several steps is one.
_LULL_MS = 200
_LONGEST_GATHERING_MS = 3000
_LOOKING_MS = 1000
_RETRY_SECONDS, _RETRY_SECONDS_AFTER_A_REFUSAL = 2, 600

_log = logging.getLogger(__name__)


class Watch:
    """Calls `on_change` from a thread of its own: first when it has begun, for what it missed."""

    def __init__(self, folder: Path, reach: Reach, on_change: Callable[[], object]) -> None:
        self._folder, self._reach, self._on_change = folder, reach, on_change
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="ponder-watch", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def join(self) -> None:
        self._thread.join(_RETRY_SECONDS)

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._watch(self._reach.checked_folder(self._folder))
            except (FileNotFoundError, PonderError):
                self._stopped.wait(_RETRY_SECONDS)
            except (OSError, RuntimeError) as error:  # such as the system's limit on watches
                _log.warning("%s cannot be watched, and is only rescanned: %s", self._folder, error)
                self._stopped.wait(_RETRY_SECONDS_AFTER_A_REFUSAL)

    def _watch(self, top: Path) -> None:
        """Until another folder stands in its place, as when a drive is mounted."""
        stores, identity = self._reach.stores, _identity_of(self._folder)

        def matters(change: Change, name: str) -> bool:
            path = Path(name)
            steps = path.relative_to(top).parts if path.is_relative_to(top) else ()
            if any(step.startswith(".") and step not in IGNORE_FILES for step in steps):
                return False
            is_read = bool(format_of(name)) or path.name in IGNORE_FILES or path.is_dir()
            return (is_read or change == Change.deleted) and not any(
                map(path.is_relative_to, stores)
            )

        batches = watch(
            top,
            watch_filter=matters,
            step=_LULL_MS,
            debounce=_LONGEST_GATHERING_MS,
            rust_timeout=_LOOKING_MS,
            yield_on_timeout=True,
            stop_event=self._stopped,
            ignore_permission_denied=True,
        )
        for number, changes in enumerate(batches):
            if changes or not number:
                self._on_change()
            if (Change.deleted, str(top)) in changes or _identity_of(self._folder) != identity:
                return


def _identity_of(folder: Path) -> tuple[int, int]:
    status = folder.stat()
    return status.st_dev, status.st_ino
