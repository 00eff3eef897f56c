"""How a command gets its client."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ponder.client import Client, connect
from ponder.settings import Settings
from ponder_cli.hosting.reaching import reach_gateway


@asynccontextmanager
async def open_client(settings: Settings) -> AsyncIterator[Client]:
    key = settings.ponder_api_key
    async with (
        reach_gateway(settings) as url,
        connect(url, key.get_secret_value() if key else None) as client,
    ):
        yield client
