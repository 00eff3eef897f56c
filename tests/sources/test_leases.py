"""A sync runs once, and another takes it up where it died."""

import asyncio
from contextlib import asynccontextmanager, closing

import pytest

from ponder.errors import Cancelled
from ponder_retrieval.catalogue.postgres import PostgresCatalogue
from ponder_retrieval.catalogue.sources import HeldSources
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.library import Library
from ponder_retrieval.sources import syncing
from ponder_retrieval.sources.keeper import Keeper
from ponder_retrieval.sources.kinds.folder import Folder
from tests.support.retrieval import Gate
from tests.support.sources import counts, reasons

FILES = {f"{name}.md": f"The fox is {name}." for name in ("grey", "old", "red")}


@pytest.fixture
def fetched(monkeypatch):
    paths, fetch = [], Folder.fetch
    monkeypatch.setattr(
        Folder, "fetch", lambda *given: paths.append(given[1].path) or fetch(*given)
    )
    monkeypatch.setattr(syncing, "BATCH_FILES", 1)
    return paths


@asynccontextmanager
async def replica_of(admin):
    """A keeper with connections of its own to the same catalogue."""
    first = admin.retrieval.library
    with closing(await PostgresCatalogue.open(admin.settings, 60)) as catalogue:
        library = Library(catalogue, first.index, first.embedder)
        jobs = Jobs(library, admin.retrieval.service._jobs._ears)
        keeper = Keeper(admin.settings, library, jobs, lasts=True)
        yield keeper
        await keeper.aclose()


@asynccontextmanager
async def dying(opened, monkeypatch):
    """As after `kill -9`, its lease is never given back."""

    async def nothing(*_, **__):
        pass

    with monkeypatch.context() as patch:
        patch.setattr(HeldSources, "release", nothing)
        async with opened() as admin:
            yield admin


async def test_two_replicas_sync_once(opened, folder, fetched, embedder, database_url):
    async with opened(ponder_database_url=database_url) as admin, replica_of(admin) as other:
        held, own = (
            admin.retrieval.library.catalogue.sources,
            admin.keeper,
        )
        source = await admin.add(folder)
        folder.put(FILES)
        embedder.gate = gate = Gate()
        await held.make_due("acme", source.id, drop_missing=False)
        await asyncio.gather(own.look_around(), other.look_around())
        await gate.reached.wait()
        await asyncio.gather(own.look_around(), other.look_around())
        gate.open()
        assert counts(await admin.synced(source)) == {"added": 3}
        assert fetched == list(FILES)

        await held.make_due("acme", source.id, drop_missing=False)
        dead = await held.claim("acme", source.id, seconds=0)
        folder.put({"old.md": None})
        await other.look_around()
        assert counts(await admin.synced(source)) == {"dropped": 1}
        with pytest.raises(Cancelled):
            await held.note_files(dead, f"{folder.path}/", [], ["red.md"])
        await admin.change(source, readers="user:ada")
        assert list((await admin.retrieval.readers()).values()) == [["user:ada"]] * 2


async def test_after_a_crash_only_the_rest_is_fetched(
    opened, folder, fetched, embedder, monkeypatch
):
    folder.put(FILES)
    async with dying(opened, monkeypatch) as admin:
        embedder.gate = Gate(passes=1)
        source = await admin.start(folder)
        await embedder.gate.reached.wait()
    embedder.gate = None
    fetched.clear()
    async with opened() as admin:
        assert (await admin.synced(source)).documents == 3
        assert fetched == ["old.md", "red.md"]


async def test_a_file_that_kills_the_server_is_given_up(opened, folder, embedder, monkeypatch):
    folder.put({"fatal.md": "The fox is fatal."})
    for _ in range(3):
        embedder.gate = Gate()
        async with dying(opened, monkeypatch) as admin:
            source = (await admin.all() or [await admin.start(folder)])[0]
            await embedder.gate.reached.wait()
    embedder.gate = None
    folder.put(FILES)
    async with opened() as admin:
        source = await admin.synced(source)
        assert source.documents == 3
        assert "stopped 3 times" in reasons(source.failures)["fatal.md"]


async def test_an_edit_waits_for_one_batch_of_a_long_sync(opened, folder, fetched, embedder):
    folder.put(FILES)
    async with opened() as admin:
        embedder.gate = gate = Gate()
        source = await admin.start(folder)
        await gate.reached.wait()
        folder.put({"sly.md": "The fox is sly."})
        await admin.keeper._hurry("acme", source.id)  # as its watch would
        gate.open()
        assert (await admin.synced(source)).last_change.added == 4
        assert fetched == ["grey.md", "sly.md", "old.md", "red.md"]
