"""What `ponder doctor` says of PostgreSQL and Weaviate. Neither is changed."""

import time
from contextlib import closing

from ponder.databases.postgres import UNCONFINED, Postgres
from ponder.errors import FailedPrecondition
from ponder.settings import Settings
from ponder_retrieval.catalogue.postgres import STORE
from ponder_retrieval.catalogue.postgres_schema import MIGRATIONS


async def describe_postgres(settings: Settings) -> str:
    with closing(await Postgres.unmigrated(settings, STORE)) as database:
        if await database.is_unconfined():
            raise FailedPrecondition(UNCONFINED)
        await database.format_version(len(MIGRATIONS))
        began = time.monotonic()
        [(version,)] = await database.read("", "SHOW server_version")
        return f"{version.split()[0]}, as an ordinary role: {_since(began)}"


async def describe_weaviate(settings: Settings) -> str:
    from ponder_retrieval.index.weaviate.connection import Weaviate

    async with Weaviate.open(settings) as server:
        began = time.monotonic()
        return f"{await server.version()}: {_since(began)}"


def _since(began: float) -> str:
    return f"{1000 * (time.monotonic() - began):.0f} ms a request"
