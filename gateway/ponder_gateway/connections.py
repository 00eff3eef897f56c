"""HTTP connections that let go of a reader who has stopped reading."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from ponder.telemetry.metrics import DROPPED_READERS


def dropping_stalled_readers(seconds: float) -> type[asyncio.Protocol]:
    """A reply already waits for its reader, so little is buffered. This bounds the wait.

    Ending the reply would not do: the socket stays open for as long as it has unsent bytes.
    """

    class Connection(H11Protocol):
        _check: asyncio.TimerHandle | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self.transport.set_write_buffer_limits(0)  # Any unsent byte pauses writing.

        def pause_writing(self) -> None:
            super().pause_writing()
            self._check_later()

        def resume_writing(self) -> None:
            super().resume_writing()
            self._stop_checking()

        def connection_lost(self, exc: Exception | None) -> None:
            self._stop_checking()
            super().connection_lost(exc)

        def _check_later(self) -> None:
            unsent = self.transport.get_write_buffer_size()
            self._check = self.loop.call_later(seconds, self._drop_unless_below, unsent)

        def _drop_unless_below(self, unsent: int) -> None:
            if self.transport.get_write_buffer_size() < unsent:
                self._check_later()
            else:
                DROPPED_READERS.labels("http").inc()
                self.transport.abort()

        def _stop_checking(self) -> None:
            if self._check:
                self._check.cancel()

    return Connection
