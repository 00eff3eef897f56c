"""What the library promises, with each write stopped at the moment that puts it to the test."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from ponder.calls import Call, acting_as
from ponder.errors import FailedPrecondition, Overloaded, PermissionDenied, Unavailable
from ponder.settings import Settings
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.files_pb2 import DeleteDocumentsRequest
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_QUEUED, RUN_STATUS_RUNNING
from ponder_retrieval.catalogue.sqlite import SqliteCatalogue
from ponder_retrieval.index.embedded import EmbeddedIndex
from ponder_retrieval.ingesting import ingestion
from ponder_retrieval.reindexing import reindex
from tests.support.disk import files_holding, snapshot
from tests.support.retrieval import Gate, WatchedEmbedder, lines, statuses
from tests.support.waiting import until

RED, GREY, OWL = "The fox is red.", "The fox is grey.", "The owl is brown."
SECRET = "The fox is called Zqxwvut."


@pytest.fixture
async def other_embedder(models):
    return WatchedEmbedder(await models.embedder(), name="other", dimensions=96, max_tokens=48)


@pytest.fixture
def hold(monkeypatch, embedder):
    """Stops the next write before one of its steps."""

    def before(step):
        gate = Gate()
        if step == "embed":
            embedder.gate = gate
            return gate
        owner = EmbeddedIndex if step in ("add", "remove") else SqliteCatalogue
        real = getattr(owner, step)

        async def held(*arguments):
            if not gate.reached.is_set():
                await gate()
            return await real(*arguments)

        monkeypatch.setattr(owner, step, held)
        return gate

    return before


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(ingestion, "_BATCH_CHARACTERS", 1)


def indexed(data):
    with closing(sqlite3.connect(data / "library/index/vectors.db")) as vectors:
        return vectors.execute("SELECT count(*) FROM vectors").fetchone()[0]


async def test_the_same_again_changes_nothing_and_embeds_nothing(opened, embedder, tmp_path):
    files = {"/a/note.md": RED, "/b/note.md": GREY, "/lines.jsonl": lines(x="One.", y="Two.")}
    async with opened() as library:
        assert statuses(await library.send(files)) + await library.put(owl=OWL) == ["added"] * 5
        results = (await library.search()).results
    index = snapshot(tmp_path / "library/index")
    assert len(results) == len(embedder.embedded) == 5

    async with opened() as library:
        assert statuses(await library.send(files)) + await library.put(owl=OWL) == ["unchanged"] * 5
        assert (await library.search()).results == results
    assert len(embedder.embedded) == 5
    assert snapshot(tmp_path / "library/index") == index


async def test_a_changed_file_embeds_only_its_changed_documents(opened, embedder, tmp_path):
    async with opened() as library:
        await library.send({"/f.jsonl": lines(fox=RED, owl=OWL, gone="Gone.")})
        embedder.embedded.clear()
        job = await library.send({"/f.jsonl": lines(fox=GREY, owl=OWL)})
        assert statuses(job) == ["replaced", "unchanged"]
        assert await library.found() == [GREY, OWL]
    assert (len(embedder.embedded), indexed(tmp_path)) == (1, 2)


async def test_a_file_that_no_longer_reads_keeps_its_last_version(opened):
    async with opened() as library:
        await library.send({"/a.txt": RED})
        [outcome] = (await library.send({"/a.txt": ""})).documents
        assert "earlier version stays" in outcome.error
        assert await library.found() == [RED]


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("step", ["embed", "add", "switch", "remove"])
async def test_a_search_sees_all_of_one_version_of_a_file(opened, hold, step):
    old, new = ["Old fox.", "Old owl."], ["New fox.", "New hare."]
    async with opened() as library:
        await library.send({"/f.jsonl": lines(fox=old[0], owl=old[1])})
        gate = hold(step)
        job = await library.send({"/f.jsonl": lines(fox=new[0], hare=new[1])}, background=True)
        await gate.reached.wait()
        meanwhile = await library.found()
        gate.open()
        await library.job(job)
        assert meanwhile == (new if step == "remove" else old)
        assert await library.found() == new


@pytest.mark.parametrize("step", ["embed", "add", "switch"])
@pytest.mark.parametrize("purge", [False, True])
async def test_a_document_deleted_during_its_ingestion_stays_deleted(
    opened, hold, tmp_path, step, purge
):
    files = {"fox.txt": SECRET, "owl.txt": OWL}
    async with opened() as library:
        gate = hold(step)
        job = await library.send(files, background=True)
        await gate.reached.wait()
        catalogue = library.library.catalogue
        deleting = asyncio.create_task(library.delete("fox.txt", purge=purge))
        await until(lambda: catalogue.deleted("acme", "default", "fox.txt"))
        gate.open()
        await deleting
        assert statuses(await library.job(job)) == ["deleted", "added"]
        assert (await library.found(), indexed(tmp_path)) == ([OWL], 1)
        if purge:
            assert files_holding(tmp_path, "Zqxwvut") == []
        assert statuses(await library.send(files)) == ["added", "unchanged"]


async def test_a_collection_deleted_during_an_ingestion_does_not_come_back(opened, hold, tmp_path):
    async with opened() as library:
        await library.put(owl=OWL)
        gate = hold("switch")
        job = await library.send({"fox.txt": RED}, background=True)
        await gate.reached.wait()
        await library.service.DeleteCollection(pb.DeleteCollectionRequest(name="default"), None)
        gate.open()
        assert "collection was deleted" in (await library.job(job)).error.message
        with pytest.raises(FailedPrecondition, match="library is empty"):
            await library.search()
    async with opened():
        assert indexed(tmp_path) == 0


@pytest.mark.usefixtures("small_batches")
async def test_a_job_shows_each_file_and_searches_say_that_it_is_under_way(opened, embedder):
    async with opened() as library:
        embedder.gate = Gate(passes=1)
        files = {"a.txt": RED, "b.jsonl": lines(x=GREY, y=OWL), "c.txt": "Last."}
        job = await library.send(files, background=True)
        job = await library.job(job, until=lambda job: job.done and job.total == 3)
        assert [(file.name, file.status, file.done, file.total) for file in job.files] == [
            ("a.txt", RUN_STATUS_COMPLETED, 1, 1),
            ("b.jsonl", RUN_STATUS_RUNNING, 0, 2),
            ("c.txt", RUN_STATUS_QUEUED, 0, 0),
        ]
        meanwhile = await library.search()
        assert (meanwhile.count, meanwhile.degraded) == (1, ["index:incomplete"])

        embedder.gate.open()
        assert {file.status for file in (await library.job(job)).files} == {RUN_STATUS_COMPLETED}
        after = await library.search()
        assert (after.count, after.degraded) == (4, [])


async def test_a_burst_of_uploads_stops_at_the_limit_and_shuts_nobody_else_out(opened, embedder):
    async with opened() as library:
        embedder.gate = Gate()
        sending = (library.send({f"{n}.txt": RED}, background=True) for n in range(20))
        replies = await asyncio.gather(*sending, return_exceptions=True)
        for other in (Call("acme", "bo"), Call("globex")):
            with acting_as(other):
                job = await library.send({"own.txt": OWL}, background=True)
                assert job.status == RUN_STATUS_RUNNING
        embedder.gate.open()
        jobs = [reply for reply in replies if not isinstance(reply, Overloaded)]
        assert [(await library.job(job)).status for job in jobs] == [RUN_STATUS_COMPLETED] * 16


async def test_a_write_that_fails_before_the_switch_leaves_nothing(opened, monkeypatch, tmp_path):
    async def fail(*_):
        raise Unavailable("The disk is full.")

    async with opened() as library:
        await library.put(fox=RED)
        monkeypatch.setattr(SqliteCatalogue, "switch", fail)
        with pytest.raises(Unavailable, match="disk is full"):
            await library.put(fox=GREY)
        assert (await library.found(), indexed(tmp_path)) == ([RED], 1)


@pytest.mark.parametrize("lost", ["index", "index/keywords"])
async def test_a_lost_index_is_rebuilt_from_the_catalogue(opened, tmp_path, lost):
    async with opened() as library:
        await library.put(fox=RED)
        results = (await library.search()).results
    shutil.rmtree(tmp_path / "library" / lost)
    async with opened() as library:
        assert (await library.search()).results == results


async def test_another_embedder_is_refused_until_a_reindexing(opened, other_embedder, tmp_path):
    files = {"fox.txt": " ".join(f"The fox ran {miles} miles that day." for miles in range(15))}
    async with opened() as library:
        await library.send(files)
        before = await library.found()
    with pytest.raises(FailedPrecondition, match=r"MiniLM.*names other.*`ponder reindex`"):
        async with opened(other_embedder):
            pass

    passages = await reindex(Settings(ponder_data=tmp_path), other_embedder, lambda *_: None)

    async with opened(other_embedder) as library:
        after = await library.found()
        assert statuses(await library.send(files)) == ["unchanged"]
    assert len(before) < len(after) == passages == len(other_embedder.embedded)
    assert all(other_embedder.count_tokens(text) <= 48 for text in after)
    assert [folder.name for folder in tmp_path.glob("library/index*")] == ["index-1"]


@pytest.mark.parametrize("step", ["stage", "adopt_stage"])
async def test_a_reindexing_that_is_cut_off_leaves_the_old_index_in_use(
    opened, embedder, other_embedder, hold, tmp_path, step
):
    async with opened() as library:
        await library.put(fox=RED)
    gate = hold(step)
    task = asyncio.create_task(reindex(Settings(ponder_data=tmp_path), other_embedder, max))
    await gate.reached.wait()
    task.cancel()
    await asyncio.wait([task])
    async with opened() as library:
        assert await library.found() == [RED]
    assert len(embedder.embedded) == 1
    assert [folder.name for folder in tmp_path.glob("library/index*")] == ["index"]


@pytest.mark.parametrize("store", ["catalogue.db", "index/vectors.db"])
async def test_a_newer_format_is_refused_untouched(opened, embedder, tmp_path, store):
    async with opened() as library:
        await library.put(fox=RED)
    with closing(sqlite3.connect(tmp_path / "library" / store)) as newer:
        newer.execute("PRAGMA user_version = 99")
    before = snapshot(tmp_path)

    with pytest.raises(FailedPrecondition, match="format version 99"):
        async with opened():
            pass
    with pytest.raises(FailedPrecondition, match="format version 99"):
        await reindex(Settings(ponder_data=tmp_path), embedder, lambda *_: None)
    assert snapshot(tmp_path) == before


async def test_an_admin_erases_every_byte_of_its_own_organisation(opened, tmp_path):
    erase, doomed = pb.RetrievalServiceDeleteOrganisationRequest(), "Wvutzqx"
    async with opened() as library:
        await library.put(owl=OWL)
        with acting_as(Call(doomed, role="write")):
            await library.send({"Zqxwvut.txt": SECRET, "Zqxwvut.md": RED})
            await library.delete("Zqxwvut.md")
            with pytest.raises(PermissionDenied):
                await library.service.DeleteOrganisation(erase, None)
        assert files_holding(tmp_path, doomed)
        with acting_as(Call(doomed, role="admin")):
            assert (await library.service.DeleteOrganisation(erase, None)).documents == 1
        assert files_holding(tmp_path, doomed) == files_holding(tmp_path, "Zqxwvut") == []
        assert list(tmp_path.rglob(doomed.encode().hex())) == []
        assert await library.found() == [OWL]


async def test_several_documents_are_purged_with_one_rewriting_of_the_stores(opened, monkeypatch):
    erased = []

    async def erase(_, organisation):
        erased.append(organisation)

    monkeypatch.setattr(EmbeddedIndex, "erase", erase)
    async with opened() as library:
        await library.send(dict.fromkeys(("a.md", "b.md", "c.md", "den/d.md"), "A fox."))
        await library.delete("b.md")
        named = {"ids": ["a.md", "b.md", "never.md"], "paths": ["den"]}
        deleted = await library.ask("DeleteDocuments", DeleteDocumentsRequest(**named, purge=True))
        assert (deleted.ids, deleted.not_found) == (["a.md", "b.md", "den/d.md"], ["never.md"])
        assert await library.ids() == ["c.md"] and len(erased) == 1
