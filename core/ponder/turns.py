"""Takes turns between organisations, then between their users, and then between each user's jobs.

So whoever has little to do waits for a piece of another's work, and never for all of it.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

from ponder.shares import Asker

T = TypeVar("T")

_job: ContextVar[tuple[str, ...]] = ContextVar("job", default=("", "", ""))


@contextmanager
def taking_turns_as(sender: Asker, job_id: str) -> Iterator[None]:
    token = _job.set((*sender, job_id))
    try:
        yield
    finally:
        _job.reset(token)


class Turns(Generic[T]):
    """A queue. What is added belongs to the current job, whose own items keep their order."""

    def __init__(self) -> None:
        self._items: deque[T] = deque()
        self._parties: dict[str, Turns[T]] = {}  # The next to be served stands first.

    def __bool__(self) -> bool:
        return bool(self._items or self._parties)

    def add(self, item: T) -> None:
        line = self
        for name in _job.get():
            if name not in line._parties:
                line._parties[name] = Turns()
            line = line._parties[name]
        line._items.append(item)

    def take(self) -> T:
        if self._items:
            return self._items.popleft()
        name = next(iter(self._parties))
        line = self._parties.pop(name)
        item = line.take()
        if line:
            self._parties[name] = line
        return item


class LockInTurn:
    """For threads. A plain lock is usually taken again by the thread that has just released it."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._is_held = False
        self._waiting: Turns[threading.Event] = Turns()

    def __enter__(self) -> None:
        with self._guard:
            if not self._is_held:
                self._is_held = True
                return
            self._waiting.add(granted := threading.Event())
        granted.wait()

    def __exit__(self, *_: object) -> None:
        with self._guard:
            if self._waiting:
                self._waiting.take().set()
            else:
                self._is_held = False
