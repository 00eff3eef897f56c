"""Fixtures that every test may use."""

import asyncio
import gc
import os
from pathlib import Path

import hypothesis
import pytest

from ponder import settings_files
from ponder.models import Models
from ponder.settings import Settings
from tests.support.memo import remembering
from tests.support.nats import find_nats_server
from tests.support.organisations import NAMES, Organisation, shared_server
from tests.support.postgres import PostgresServer
from tests.support.processes import UNHURRIED, is_setting

# Workers take a file at a time. With the slowest first, they finish together.
_SLOWEST = (
    *("system", "page", "manual", "deploy", "cli", "tests", "providers", "access"),
    *("gateway", "retrieval", "search", "tables", "released"),
)
_SETTINGS_FILES = {name: getattr(settings_files, name) for name in ("OWN_FILE", "SHARED_FILE")}

# The same examples on every run, however long each takes.
hypothesis.settings.register_profile(
    "steady", derandomize=True, deadline=None, database=None, suppress_health_check=["too_slow"]
)
hypothesis.settings.load_profile("steady")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays, so the collector need not walk it, now or in any test."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    place = {folder: number for number, folder in enumerate(_SLOWEST)}
    items.sort(key=lambda item: place.get(item.path.parent.name, len(place)))


@pytest.fixture(scope="session", autouse=True)
def _without_the_developers_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(is_setting, list(os.environ)):
            patch.delenv(name)
        for name, value in {"PONDER_DATA": tmp_path_factory.mktemp("data"), **UNHURRIED}.items():
            patch.setenv(name, str(value))
        for name in _SETTINGS_FILES:
            patch.setattr(settings_files, name, os.devnull)
        yield


@pytest.fixture(scope="session", autouse=True)
def _reading_each_prompt_once(tmp_path_factory, worker_id):
    """Many tests ask the same questions, and the generative reader is most of an answer's time."""
    from ponder.models import generative

    own = tmp_path_factory.getbasetemp()
    path = (own if worker_id == "master" else own.parent) / "readings.sqlite"
    remembering.spare_the_generative_reader(generative, path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(remembering.FILE_VARIABLE, str(path))
        patch.setenv("PYTHONPATH", str(Path(remembering.__file__).parent), prepend=os.pathsep)
        yield


@pytest.fixture
def working_folder(tmp_path, monkeypatch):
    """An empty one, whose files of settings are read."""
    monkeypatch.chdir(tmp_path)
    for name, file in _SETTINGS_FILES.items():
        monkeypatch.setattr(settings_files, name, file)
    return tmp_path


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The whole system in one `ponder serve` process, with real models and with keys on."""
    with shared_server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="session")
def new_organisation(server):
    """Returns a new, empty organisation on the shared server each time that it is called."""
    names = iter(NAMES)
    return lambda: Organisation(server, next(names))


@pytest.fixture
def organisation(new_organisation):
    return new_organisation()


@pytest.fixture(scope="module")
def models():
    models = Models(Settings())
    yield models
    asyncio.run(models.aclose())


@pytest.fixture(scope="session")
def nats_binary():
    return find_nats_server()


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    url = postgres.new_database()
    yield url
    postgres.drop_database(url)
