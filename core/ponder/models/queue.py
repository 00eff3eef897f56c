"""One queue for a process's inference, off the event loop."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from enum import IntEnum
from functools import partial
from typing import Any, TypeVar

from ponder.turns import Turns

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 8
# A lull outlasts the gaps between one question's calls.
_LULL_SECONDS = 0.3
_LONGEST_WAIT_SECONDS = 10


_Job = tuple[Callable[[], Any], Future[Any]]


class Priority(IntEnum):
    QUESTION = 0
    INGESTION = 1


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_WORKERS)


class InferenceQueue:
    """A worker for each core, taking one text at a time, so a question waits for one at most.

    Ingestions take turns, text by text.
    """

    def __init__(self) -> None:
        self._jobs = {priority: Turns[_Job]() for priority in Priority}
        self._changed = threading.Condition()
        self._workers: list[threading.Thread] = []
        self._questions, self._idle_since = 0, 0.0
        self._aside = ThreadPoolExecutor(worker_count(), thread_name_prefix="long-inference")
        self._closed = threading.Event()

    async def map(self, work: Callable[[T], R], items: Iterable[T], priority: Priority) -> list[R]:
        """When the caller is cancelled, as at its deadline, what has not begun is dropped."""
        if not self._workers:
            self._start()
        futures = [self._put(priority, partial(work, item)) for item in items]
        self._questions += priority == Priority.QUESTION
        try:
            return await asyncio.gather(*map(asyncio.wrap_future, futures))
        finally:
            if priority == Priority.QUESTION:
                self._questions, self._idle_since = self._questions - 1, time.monotonic()
            for future in futures:
                future.cancel()

    async def in_a_lull(self, work: Callable[[], R]) -> R:
        """For a step of seconds. It takes no worker, so nothing waits behind it, and it begins
        when no question is queued or, so that it ends some day, after a while."""

        def patiently() -> R:
            latest = time.monotonic() + _LONGEST_WAIT_SECONDS
            while (now := time.monotonic()) < latest and (
                self._questions or now < self._idle_since + _LULL_SECONDS
            ):
                if self._closed.wait(_LULL_SECONDS / 3):
                    raise asyncio.CancelledError
            return work()

        return await asyncio.get_running_loop().run_in_executor(self._aside, patiently)

    def close(self) -> None:
        self._closed.set()
        self._aside.shutdown(cancel_futures=True)
        with self._changed:
            self._changed.notify_all()
        while self._workers:
            self._workers.pop().join()

    def _put(self, priority: Priority, job: Callable[[], R]) -> Future[R]:
        future: Future[R] = Future()
        with self._changed:
            self._jobs[priority].add((job, future))
            self._changed.notify()
        return future

    def _take(self) -> _Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed.is_set() or any(self._jobs.values()))
            return None if self._closed.is_set() else next(filter(None, self._jobs.values())).take()

    def _start(self) -> None:
        for _ in range(worker_count()):
            self._workers.append(threading.Thread(target=self._work, name="inference", daemon=True))
            self._workers[-1].start()

    def _work(self) -> None:
        while taken := self._take():
            job, future = taken
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
