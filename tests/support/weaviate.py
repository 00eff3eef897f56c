"""The real Weaviate that PONDER_WEAVIATE_URL names. Without one, its tests are skipped."""

import asyncio
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager
from urllib.parse import urlsplit

import pytest

from ponder.settings import Settings
from ponder_retrieval.catalogue.postgres import PostgresCatalogue

# Read on import, before the developer's settings are taken out of the environment.
_NAMES = ("PONDER_WEAVIATE_URL", "PONDER_WEAVIATE_GRPC_URL", "PONDER_WEAVIATE_API_KEY")
GIVEN = {name: os.environ[name] for name in _NAMES if os.environ.get(name)}


@contextmanager
def scaled_stores(database_url):
    """Keywords of `Settings`. The library's collections are deleted afterwards."""
    settings = _settings(database_url)

    async def identity():
        with closing(await PostgresCatalogue.open(Settings(**settings), 1)) as catalogue:
            return await catalogue.identity()

    yield settings
    with ThreadPoolExecutor() as thread:  # The caller's may be running a loop.
        _delete(thread.submit(asyncio.run, identity()).result())


@asynccontextmanager
async def weaviate_home():
    """Of a new library, whose collections are deleted afterwards."""
    settings, library = Settings(**_settings("postgresql://unused")), uuid.uuid4().hex

    from ponder_retrieval.index.weaviate.connection import Weaviate
    from ponder_retrieval.index.weaviate.home import Collections

    async with Weaviate.open(settings) as server:
        yield Collections(server, library)
    _delete(library)


def weaviate_client():
    """A synchronous one, to look behind Ponder's back."""
    import weaviate

    http = urlsplit(GIVEN["PONDER_WEAVIATE_URL"])
    grpc = urlsplit(GIVEN.get("PONDER_WEAVIATE_GRPC_URL", f"{http.scheme}://{http.hostname}:50051"))
    ends = [(url.hostname, url.port or 443, url.scheme == "https") for url in (http, grpc)]
    return weaviate.connect_to_custom(
        *ends[0],
        *ends[1],
        auth_credentials=GIVEN.get("PONDER_WEAVIATE_API_KEY"),
        skip_init_checks=True,
    )


def collections_of(client, library):
    return sorted(n for n in client.collections.list_all() if n.startswith(f"Ponder_{library}_"))


def _settings(database_url):
    if "PONDER_WEAVIATE_URL" not in GIVEN:
        pytest.skip("PONDER_WEAVIATE_URL is not set.")
    return {"ponder_database_url": database_url} | {
        name.lower(): value for name, value in GIVEN.items()
    }


def _delete(library):
    with weaviate_client() as client:
        client.collections.delete(collections_of(client, library))
