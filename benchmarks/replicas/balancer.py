"""Deals connections out to the gateways that take them, as a Kubernetes Service does."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from itertools import cycle

from ponder.addresses import LOOPBACK, Address


@asynccontextmanager
async def balancing(gateways: Sequence[Address]) -> AsyncIterator[str]:
    """Gives its URL. A connection whose gateway dies is closed, and never moved."""
    in_turn = cycle(gateways)

    async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.CancelledError):  # or asyncio would log it
            for _ in gateways:
                with suppress(ConnectionRefusedError):
                    replies, requests = await asyncio.open_connection(*next(in_turn))
                    await asyncio.gather(_copy(reader, requests), _copy(replies, writer))
                    return

    with closing(await asyncio.start_server(join, LOOPBACK)) as server:
        yield f"http://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(ConnectionError):
        while data := await source.read(2**16):
            sink.write(data)
            await sink.drain()
