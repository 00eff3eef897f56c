import asyncio
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

import pytest

from ponder.calls import Call, acting_as
from ponder.errors import FailedPrecondition, Unavailable
from ponder.models import Models
from ponder.settings import Settings
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID, Question
from ponder_retrieval.catalogue import Catalogue
from ponder_retrieval.service import open_service


@pytest.fixture(scope="module")
def models():
    models = Models(Settings())
    yield models
    asyncio.run(models.aclose())


@pytest.fixture
def retrieval(tmp_path, models):
    @asynccontextmanager
    async def opened():
        runtime = SimpleNamespace(settings=Settings(ponder_data=tmp_path), models=models)
        with acting_as(Call("acme")):
            async with open_service(runtime) as service:
                yield service

    return opened


async def put(service, text):
    async def parts():
        yield pb.IngestRequest(document=Document(id="note", text=text))

    return (await service.Ingest(parts(), None)).job.documents[0].status


async def found(service):
    request = pb.RetrievalServiceSearchRequest(
        question=Question(query="the fox", mode=SEARCH_MODE_HYBRID)
    )
    return [passage.text for passage in (await service.Search(request, None)).result.results]


async def test_the_same_id_replaces_and_the_same_text_changes_nothing(retrieval):
    async with retrieval() as service:
        assert await put(service, "The fox is red.") == pb.INGEST_STATUS_ADDED
        assert await put(service, "The fox is red.") == pb.INGEST_STATUS_UNCHANGED
        assert await put(service, "The fox is grey.") == pb.INGEST_STATUS_REPLACED
        assert await found(service) == ["The fox is grey."]


async def test_a_write_cut_off_before_the_switch_is_never_seen(retrieval, monkeypatch, tmp_path):
    async def fail(*_):
        raise Unavailable("The disk is full.")

    async with retrieval() as service:
        await put(service, "The fox is red.")
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr(Catalogue, "put", fail)
            await put(service, "The fox is grey.")
        assert await found(service) == ["The fox is red."]
    async with retrieval() as service:
        assert await found(service) == ["The fox is red."]
    with closing(sqlite3.connect(tmp_path / "library/index/vectors.db")) as vectors:
        assert vectors.execute("SELECT count(*) FROM vectors").fetchone() == (1,)


@pytest.mark.parametrize("lost", ["index", "index/keywords"])
async def test_a_lost_index_is_rebuilt_from_the_catalogue(retrieval, tmp_path, lost):
    async with retrieval() as service:
        await put(service, "The fox is red.")
    shutil.rmtree(tmp_path / "library" / lost)
    async with retrieval() as service:
        assert await found(service) == ["The fox is red."]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE properties SET value = 'other/model'", "indexed with other/model"),
        ("PRAGMA user_version = 99", "format version 99"),
    ],
)
async def test_a_library_that_cannot_be_used_is_refused(retrieval, tmp_path, change, message):
    async with retrieval() as service:
        await put(service, "The fox is red.")
    with closing(sqlite3.connect(tmp_path / "library/catalogue.db")) as catalogue:
        catalogue.executescript(change)
    with pytest.raises(FailedPrecondition, match=message):
        async with retrieval():
            pass
