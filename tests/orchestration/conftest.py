from contextlib import AsyncExitStack
from functools import partial

import pytest

from ponder.bus import open_bus
from ponder.calls import Call, acting_as
from ponder.settings import Settings
from ponder_orchestration.runs.store import open_store
from tests.support.runs import Replica, Work


@pytest.fixture(autouse=True)
def _acting():
    with acting_as(Call("acme", "ada")):
        yield


@pytest.fixture(scope="session")
def runs_database(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    return request.param


@pytest.fixture
def store_settings(backend, request, tmp_path):
    if backend == "sqlite":
        return {"ponder_data": tmp_path}
    return {"ponder_database_url": request.getfixturevalue("runs_database")}


@pytest.fixture
async def settings(store_settings):
    """Makes settings that all name the same store, which is empty at first."""
    settings = partial(Settings, **store_settings)
    yield settings
    async with open_store(settings()) as store:
        for organisation in ("acme", "other"):
            await store.delete_organisation(organisation)


@pytest.fixture
async def store(settings):
    async with open_store(settings()) as store:
        yield store


async def _warm():
    pass


@pytest.fixture
async def replica(settings):
    """Starts one, with its own connections."""
    async with AsyncExitStack() as exits:

        async def start(work=None, *, lasts=True, warm_up=_warm, **chosen):
            own = settings(**chosen)
            store = await exits.enter_async_context(open_store(own))
            bus = await exits.enter_async_context(open_bus(own))
            replica = Replica(store, bus, own, work or Work(released=True), lasts=lasts)
            await replica.worker.start(warm_up)
            exits.push_async_callback(replica.worker.drain, 0)
            return replica

        yield start
