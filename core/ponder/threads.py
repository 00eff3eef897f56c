"""Slow work, off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")

# Threads are made as they are needed, and this is more than there are jobs at once.
_FOR_JOBS = ThreadPoolExecutor(64, thread_name_prefix="job")


async def in_its_own_thread(work: Callable[[], T]) -> T:
    """For a job's long steps. A few would take all the threads of `asyncio.to_thread`."""
    return await asyncio.get_running_loop().run_in_executor(_FOR_JOBS, copy_context().run, work)


async def in_the_background(work: Callable[[], T]) -> T:
    """In a thread that a command need not wait for when it ends: it may take minutes."""
    result: Future[T] = Future()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
