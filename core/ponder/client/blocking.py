"""The client for scripts and notebooks: AsyncPonder's calls, run on a thread that has a loop."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from ponder.client.asynchronous import AsyncPonder

P = ParamSpec("P")
T = TypeVar("T")

_starting = threading.Lock()


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork leaves the thread behind."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ponder-client", daemon=True).start()
    return loop


def _wait(call: Coroutine[Any, Any, T]) -> T:
    with _starting:
        loop = _loop_of(os.getpid())
    future = asyncio.run_coroutine_threadsafe(call, loop)
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, an upload must not go on unseen.


def _blocking(
    method: Callable[Concatenate[AsyncPonder, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Ponder", P], T]:
    @wraps(method)
    def call(self: "Ponder", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _wait(method(self._ponder, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncPonder, P], AsyncGenerator[T]],
) -> Callable[Concatenate["Ponder", P], Generator[T]]:
    @wraps(method)
    def iterate(self: "Ponder", /, *args: P.args, **kwargs: P.kwargs) -> Generator[T]:
        # Left early, it is closed on its own loop by asyncio, with no wait here.
        items = method(self._ponder, *args, **kwargs)

        async def following() -> T | None:
            return await anext(items, None)

        while (item := _wait(following())) is not None:
            yield item

    return iterate


class Ponder:
    """A client of the server at `url`. Every call returns protos, or raises a PonderError.

    The defaults are PONDER_URL, else http://127.0.0.1:8080, and PONDER_API_KEY. Calls block. They
    work inside a running event loop too, as in a notebook, and threads may share one client.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None) -> None:
        self._ponder = AsyncPonder(url, api_key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _blocking(AsyncPonder.aclose)
    ingest = _blocking(AsyncPonder.ingest)
    search = _blocking(AsyncPonder.search)
    ask = _blocking(AsyncPonder.ask)
    stream = _iterating(AsyncPonder.stream)
    get_run = _blocking(AsyncPonder.get_run)
    cancel_run = _blocking(AsyncPonder.cancel_run)
    list_collections = _blocking(AsyncPonder.list_collections)
    list_documents = _blocking(AsyncPonder.list_documents)
    get_document = _blocking(AsyncPonder.get_document)
    delete_document = _blocking(AsyncPonder.delete_document)
    delete_files = _blocking(AsyncPonder.delete_files)
    set_readers = _blocking(AsyncPonder.set_readers)
    add_source = _blocking(AsyncPonder.add_source)
    list_sources = _blocking(AsyncPonder.list_sources)
    update_source = _blocking(AsyncPonder.update_source)
    sync_source = _blocking(AsyncPonder.sync_source)
    remove_source = _blocking(AsyncPonder.remove_source)
