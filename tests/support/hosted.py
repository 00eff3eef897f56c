"""A whole Ponder in this process, so that a test can change its settings between runs."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx2

from ponder.client import Client, connect
from ponder.models import Models
from ponder.settings import GATEWAY, Settings
from ponder.v1.search_pb2 import Question
from ponder_cli.hosting.host import Host
from ponder_cli.hosting.plan import ANY_PORT, EVERYTHING
from tests.support.http import LOOPBACK


@dataclass
class Ponder:
    settings: Settings
    client: Client
    url: str
    models: Models

    async def post(self, path, **body):
        async with httpx2.AsyncClient(**LOOPBACK) as http:
            return await http.post(f"{self.url}{path}", json=body)

    async def ingest(self, documents, collection="default"):
        reply = await self.post("/api/documents", documents=documents, collection=collection)
        assert reply.status_code == 200, reply.text

    async def ask(self, query, **fields):
        """The run and its events."""
        run_id = (await self.client.start_run(Question(query=query, **fields))).run_id
        events = [event async for event in self.client.watch_run(run_id)]
        return await self.client.get_run(run_id), events


@asynccontextmanager
async def hosted(data, **settings):
    chosen = Settings(ponder_data=data, **settings)
    async with Host.open(chosen, dict.fromkeys(EVERYTHING, ANY_PORT)) as host:
        await host.load(*EVERYTHING)
        url = f"http://{host.addresses[GATEWAY]}"
        async with connect(url) as client:
            yield Ponder(chosen, client, url, host.runtime.models)
