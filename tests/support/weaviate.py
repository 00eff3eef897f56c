"""The real Weaviate that WEAVIATE_URL names. Without one, the tests that need it are skipped."""

import os
import uuid
from contextlib import asynccontextmanager

import pytest

from ponder.settings import Settings

# Read on import, before the developer's settings are taken out of the environment.
_NAMES = ("WEAVIATE_URL", "WEAVIATE_GRPC_URL", "WEAVIATE_API_KEY")
GIVEN = {name: os.environ[name] for name in _NAMES if os.environ.get(name)}


def weaviate_settings():
    """As keywords of `Settings`."""
    if "WEAVIATE_URL" not in GIVEN:
        pytest.skip("WEAVIATE_URL is not set.")
    return {name.lower(): value for name, value in GIVEN.items()}


@asynccontextmanager
async def weaviate_home(library=None, **overrides):
    """Of a new library, or of this one. Its collections are deleted afterwards."""
    settings = Settings(database_url="postgresql://unused", **weaviate_settings() | overrides)

    from ponder_retrieval.index.weaviate.connection import Weaviate
    from ponder_retrieval.index.weaviate.home import Collections

    async with Weaviate.open(settings) as server:
        home = Collections(server, library or uuid.uuid4().hex)
        try:
            yield home
        finally:
            await server.client.collections.delete(await collections_of(home))


async def collections_of(home):
    every = await home.server.client.collections.list_all()
    return sorted(name for name in every if name.startswith(f"Ponder_{home.library}_"))
