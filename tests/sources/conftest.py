import uuid
from contextlib import ExitStack, asynccontextmanager
from functools import cache

import pytest

from ponder_retrieval.sources.keeper import Keeper
from tests.support import places
from tests.support.retrieval import WatchedEmbedder, open_retrieval
from tests.support.sources import Admin


@pytest.fixture(autouse=True)
def _without_the_developers_logins(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("SSH_AUTH_SOCK", "AWS_ACCESS_KEY_ID", "AWS_PROFILE", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="package")
def storage(tmp_path_factory):
    """Gives a new place on the server of a kind."""
    with ExitStack() as servers:

        @cache
        def server(kind):
            return servers.enter_context(places.Storage(kind, tmp_path_factory.mktemp(kind)))

        yield lambda kind: server(kind).place(f"place-{uuid.uuid4().hex[:8]}")


@pytest.fixture
def web(tmp_path):
    with places.WebServer(tmp_path / "web") as server:
        yield server


@pytest.fixture
def folder(tmp_path):
    return places.Folder(tmp_path / "allowed" / "notes")


@pytest.fixture
async def embedder(models):
    return WatchedEmbedder(await models.embedder())


@pytest.fixture
def opened(tmp_path, models, embedder, monkeypatch):
    """Unless it is `watching`, a folder is synced only when the test says."""

    @asynccontextmanager
    async def opened(*, watching=False, **settings):
        if not watching:
            monkeypatch.setattr(Keeper, "watch", lambda *_: None)
        settings["ponder_source_folders"] = str(tmp_path / "allowed")
        async with open_retrieval(tmp_path / "data", models, embedder, **settings) as retrieval:
            yield Admin(retrieval)

    return opened
